package graph

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// Param declares a parameter. If the builder's [Params] does not hold it yet, init makes its
// starting values; nil means zeros. An empty name gets a fresh one. The same name and shape give the
// same node again, so a layer that is applied twice shares its weights.
func (b *Builder) Param(name string, init Init, shape ...int) *gorgonia.Node {
	return b.kept(&b.declared, name, init, shape)
}

// Holds reports whether the builder's [Params] has values under that name already.
func (b *Builder) Holds(name string) bool {
	return b.params != nil && b.params.set().Value(name) != nil
}

// Buffer declares a value that is kept and saved with the parameters, but is no weight: optimisers
// leave it alone, and [Builder.Update] changes it. Running statistics are such values.
// Declared again after an update, it gives the updated value, which may be updated in turn.
func (b *Builder) Buffer(name string, init Init, shape ...int) *gorgonia.Node {
	buffer := b.kept(&b.buffers, name, init, shape)
	for i, u := range b.updates {
		if u.variable == buffer {
			if u.latest == nil {
				b.updates[i].latest = b.Apply(Fresh, b.StopGradient(u.next))
			}
			return b.updates[i].latest
		}
	}
	return buffer
}

func (b *Builder) kept(list *gorgonia.Nodes, name string, init Init, shape ir.Shape) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		if n := b.shared[name]; n != nil && slices.Contains(*list, n) {
			if has := translate.ShapeOf(n); !has.Equal(shape) {
				return b.Failf("the name %q is declared with shape %v and then with shape %v: give two layers two names", name, has, shape)
			}
			return n
		}
		n := b.leaf("param", name, b.dtype, shape)
		if b.err != nil {
			return n
		}
		value, err := b.params.set().Declare(n.Name(), init, shape)
		if err != nil {
			return b.Do(nil, err)
		}
		translate.Bind(n, value)
		*list = append(*list, n)
		if name != "" {
			b.shared[name] = n
		}
		return n
	})
}

// stateKey is what a [Store] knows a state by.
type stateKey struct {
	scope uint64 // 0 for none
	name  string
}

// State declares a variable that is no parameter, such as an optimiser's moment. It lives in the
// [Store] that compiles the graph, and starts as zeros. The store's functions share it by its name
// and its [Builder.Scope].
func (b *Builder) State(name string, shape ...int) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		nodeName := name
		if b.scope != 0 && b.names[name] && b.states[b.graph.ByName(name)[0]].scope != b.scope {
			nodeName = fmt.Sprintf("%s (%x)", name, b.scope)
		}
		n := b.leaf("state", nodeName, b.dtype, shape)
		b.states[n] = stateKey{b.scope, cmp.Or(name, n.Name())}
		return n
	})
}

// Scope keeps the states that are declared until end is called apart from those of any other owner.
// Values are compared by content and pointers by address, and scopes nest. An optimiser names itself and its
// parameters, so that its steps for several batch sizes share a step count, but two optimisers do not.
func (b *Builder) Scope(owner ...any) (end func()) {
	outer, hash := b.scope, fnv.New64a()
	fmt.Fprintf(hash, "%d %#v", outer, owner)
	b.scope = hash.Sum64()
	if b.err == nil {
		b.owners[b.scope] = owner
	}
	return func() { b.scope = outer }
}

// update sets a variable at the end of each run.
type update struct {
	variable, next *gorgonia.Node
	latest         *gorgonia.Node // stands for next in later uses of a buffer
}

// Update makes a [Function] set a parameter, a buffer or a state to next, at the end of each run.
func (b *Builder) Update(variable, next *gorgonia.Node) {
	b.Try(func() *gorgonia.Node {
		earlier := slices.IndexFunc(b.updates, func(u update) bool { return u.latest == variable })
		switch {
		case !variable.IsVar() && earlier < 0 || !translate.ShapeOf(variable).Equal(translate.ShapeOf(next)) || translate.TypeOf(next.Dtype()).IsInteger():
			return b.Failf("cannot update %s with %s", translate.Describe(variable), translate.Describe(next))
		case b.Updates(variable):
			return b.Failf("%s is updated twice", translate.Describe(variable))
		case earlier >= 0:
			b.updates[earlier] = update{variable: b.updates[earlier].variable, next: next}
		default:
			b.updates = append(b.updates, update{variable: variable, next: next})
		}
		return next
	}, variable, next)
}

// Updates reports whether [Builder.Update] has been called for a variable.
func (b *Builder) Updates(variable *gorgonia.Node) bool {
	return slices.ContainsFunc(b.updates, func(u update) bool { return u.variable == variable })
}

// KeepsState reports whether a state has been declared, or an update other than of a buffer in training.
func (b *Builder) KeepsState() bool {
	return len(b.states) > 0 || slices.ContainsFunc(b.updates, func(u update) bool { return b.mode != Training || !slices.Contains(b.buffers, u.variable) })
}
