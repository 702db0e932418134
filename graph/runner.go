package graph

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/internal/backend"
	"github.com/xigua-nn/xigua/internal/compile"
	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// runner moves values between a graph's nodes and its plan.
type runner[T Float] struct {
	options
	stream   translate.Stream
	results  []result[T]
	sets     []int // the results that gorgonia.Set gives to inputs
	views    []view
	skipped  gorgonia.Nodes
	readOnly bool // leave the nodes, and the tensors inside ops, alone

	translation     *translate.Translator
	plan            backend.Plan[T]
	tables, buffers []ir.Data[T] // by slot: the leaves' numbers, and room for those that must be converted
}

// result is where one node's value goes.
type result[T Float] struct {
	node, shaped *gorgonia.Node
	publish      func(gorgonia.Value) error
	value        gorgonia.Value
	output       int // of the plan, or −1 if the plan writes to value itself
	room         ir.Data[T]
}

func newRunner[T Float](g *gorgonia.ExprGraph, o options) (*runner[T], error) {
	r := &runner[T]{options: o, stream: translate.Stream{Seed: o.seed}}
	named := map[*gorgonia.Node]bool{}
	for _, n := range o.outputs {
		named[n] = true
	}
	withGradients := !o.narrow || slices.ContainsFunc(o.outputs, isCost)
	inGraph := map[*gorgonia.Node]bool{} // a subgraph may leave the gradients out
	for _, n := range g.AllNodes() {
		inGraph[n] = true
	}
	withinConv2d := translate.WithinConv2d(g.AllNodes())
	for _, n := range g.AllNodes() {
		switch kind := translate.KindOf(n); {
		case kind == "constantScalar" || kind == "constantTensor":
		case kind == "letOp":
			if err := r.wantSet(n); err != nil {
				return nil, err
			}
		case kind == "readOp":
			read := translate.Children(n)[0]
			r.want(read, read, readInto(translate.ReadTarget(n)))
		case kind == "input" && (inGraph[n.Deriv()] || n.Deriv() != nil && n.Graph() == g) && (withGradients || named[n.Deriv()]):
			// Each input needs a buffer of its own, because solvers zero it and two inputs may
			// share one gradient node.
			r.want(n.Deriv(), n, attachGradient(n))
		case (withinConv2d[n] || translate.IsWithinLoop(n)) && !named[n]:
			r.skipped = append(r.skipped, n)
		case !o.narrow && canBeView(n) && !withinConv2d[translate.Children(n)[0]]:
			r.views = append(r.views, view{node: n})
		case kind != "input" && (!o.narrow || named[n]):
			r.want(n, n, func(v gorgonia.Value) error { translate.Bind(n, v); return nil })
		default:
			r.skipped = append(r.skipped, n)
		}
	}
	if o.watching {
		for _, n := range watched(g) {
			if withGradients || named[n] {
				r.want(n, n, func(v gorgonia.Value) error { return r.checkFinite(n, v) })
			}
		}
	}
	return r, r.compile()
}

// want has each run pass the value of n, in the shape of another node, to publish.
func (r *runner[T]) want(n, shaped *gorgonia.Node, publish func(gorgonia.Value) error) {
	r.results = append(r.results, result[T]{node: n, shaped: shaped, publish: publish})
}

func (r *runner[T]) compile() error {
	var nodes gorgonia.Nodes
	for _, result := range r.results {
		nodes = append(nodes, result.node)
	}
	t := translate.New(ir.Input, &r.stream)
	if err := t.Translate(nodes...); err != nil {
		return err
	}
	if r.readOnly {
		t.Writes = nil
	}
	for _, write := range t.Writes {
		t.Outputs = append(t.Outputs, write.Value)
	}
	var exports [][]T
	for i := range r.results {
		result := &r.results[i]
		if result.node.DataSize() != result.shaped.DataSize() {
			return fmt.Errorf("the gradient of %s is %s", translate.Describe(result.shaped), translate.Describe(result.node))
		}
		result.value, result.output = translate.NewValue(result.shaped), -1
		if own := translate.Memory[T](result.value); own != nil {
			t.Export(len(exports), t.Of(result.node))
			exports = append(exports, own)
		} else {
			result.output, t.Outputs = len(t.Outputs), append(t.Outputs, t.Of(result.node))
		}
	}
	var runs backend.Backend[T] = compile.CPU[T]{Threads: r.threads}
	if r.reference {
		runs = backend.Reference[T]{}
	}
	plan, err := runs.Compile(t.Graph, nil)
	if err != nil {
		return err
	}
	plan.ExportTo(exports)
	r.translation, r.plan = t, plan
	r.tables, r.buffers = make([]ir.Data[T], len(t.Leaves)), make([]ir.Data[T], len(t.Leaves))
	return nil
}

// readInto copies as gorgonia.Read does: into the value that is there, if there is one.
func readInto(target *gorgonia.Value) func(gorgonia.Value) error {
	return func(v gorgonia.Value) (err error) {
		if *target == nil {
			*target, err = gorgonia.CloneValue(v)
		} else {
			_, err = gorgonia.Copy(*target, v)
		}
		return err
	}
}

func attachGradient(n *gorgonia.Node) func(gorgonia.Value) error {
	return func(v gorgonia.Value) error {
		if attached, _ := n.Grad(); attached != v && n.Value() != nil {
			gorgonia.WithGrad(v)(n)
		}
		return nil
	}
}

func (r *runner[T]) profile() (Profile, error) { return profile(r.plan, nil, r.tables) }

func (r *runner[T]) run() error {
	err := r.compute()
	if err == nil {
		return r.publish()
	}
	for _, result := range r.results { // the values of the last run are out of date
		r.unbind(result.shaped)
	}
	return err
}

func (r *runner[T]) compute() error {
	if !r.translation.IsCurrent() {
		if err := r.compile(); err != nil {
			return err
		}
	}
	if err := r.readLeaves(); err != nil {
		return err
	}
	return r.plan.Run(nil, r.tables)
}

func (r *runner[T]) readLeaves() (err error) {
	for slot, leaf := range r.translation.Leaves {
		if leaf.Node != nil && leaf.Node.Dtype() != translate.DtypeOf[T]() && r.buffers[slot].Len() == 0 {
			r.buffers[slot] = ir.NewData[T](translate.TypeOf(leaf.Node.Dtype()), leaf.Size)
		}
		if r.tables[slot], err = translate.ReadLeaf(leaf, r.buffers[slot]); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner[T]) publish() error {
	defer func() { r.stream.Run++ }()
	for i := range r.results {
		result := &r.results[i]
		if err := cmp.Or(r.read(result.output, result.value, &result.room), result.publish(result.value)); err != nil {
			return err
		}
	}
	for i := range r.views {
		if err := r.views[i].publish(); err != nil {
			return err
		}
	}
	for i, write := range r.translation.Writes {
		if err := r.read(i, write.State, new(ir.Data[T])); err != nil {
			return err
		}
	}
	// What another machine left on the other nodes is now out of date.
	for _, n := range r.skipped {
		r.unbind(n)
	}
	return r.applySets()
}

// unbind takes away a computed node's value, or an input's gradient.
func (r *runner[T]) unbind(n *gorgonia.Node) {
	switch {
	case r.readOnly:
	case n.IsVar():
		translate.Bind(n, n.Value())
	default:
		translate.Bind(n, nil)
	}
}

func (r *runner[T]) read(output int, into gorgonia.Value, room *ir.Data[T]) error {
	if output < 0 {
		return nil
	}
	return readValue(r.plan.Output(output), into, room)
}
