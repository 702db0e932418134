package optim

import (
	"slices"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/weights"
	"gorgonia.org/gorgonia"
)

// Frozen keeps some parameters as they are, also in a [Search]. They get no decay and no state, and a
// compiled step does not compute their gradients. Running statistics are no parameters: they still change.
type Frozen struct {
	Optimizer Optimizer // for the other parameters; default Adam

	// Names has parameters, or prefixes that end before a dot: "conv1" stands for "conv1.weight" and
	// "conv1.bias", but not for "conv10.bias". One that matches nothing is an error.
	Names []string
}

func (o Frozen) inner() Optimizer { return orAdam(o.Optimizer) }

// LearningRate implements [Optimizer].
func (o Frozen) LearningRate() float64 { return o.inner().LearningRate() }

// MarshalJSON includes the type of the optimiser within.
func (o Frozen) MarshalJSON() ([]byte, error) { return marshalWrapper(o, "Names", o.Names) }

// Step implements [Optimizer]. The next value of a frozen parameter is the parameter itself.
func (o Frozen) Step(b *graph.Builder, rate *gorgonia.Node, params, grads gorgonia.Nodes) gorgonia.Nodes {
	free := o.free(b, params)
	var freeGrads gorgonia.Nodes
	for _, w := range free {
		freeGrads = append(freeGrads, grads[slices.Index(params, w)])
	}
	next := slices.Clone(params)
	for i, value := range nextValues(b, o.inner(), rate, free, freeGrads) {
		next[slices.Index(params, free[i])] = value
	}
	return next
}

// free returns the parameters that Names does not match.
func (o Frozen) free(b *graph.Builder, params gorgonia.Nodes) gorgonia.Nodes {
	free := slices.Clone(params)
	for _, name := range o.Names {
		matches := func(w *gorgonia.Node) bool {
			_, isUnder := weights.Under(w.Name(), name)
			return isUnder
		}
		if !slices.ContainsFunc(params, matches) {
			b.Failf("cannot freeze %q: there is no such parameter or layer among %q", name, namesOf(params))
		}
		free = slices.DeleteFunc(free, matches)
	}
	if len(free) == 0 {
		b.Failf("every parameter is frozen, so there is nothing to train")
	}
	return free
}

// Trainable returns the function that lists those of a builder's parameters which o does not freeze.
func Trainable(o Optimizer) func(*graph.Builder) gorgonia.Nodes {
	return func(b *graph.Builder) gorgonia.Nodes {
		if len(b.Params()) == 0 {
			b.Failf(noParams)
		}
		return trainable(b, o, b.Params())
	}
}

// trainable returns the parameters that neither o nor an optimiser within it has frozen.
func trainable(b *graph.Builder, o Optimizer, params gorgonia.Nodes) gorgonia.Nodes {
	switch o := orAdam(o).(type) {
	case *Frozen:
		return trainable(b, *o, params)
	case Frozen:
		return trainable(b, o.inner(), o.free(b, params))
	case wrapper:
		return trainable(b, o.inner(), params)
	}
	return params
}

// namesOf returns the names in alphabetical order.
func namesOf(nodes gorgonia.Nodes) (names []string) {
	for _, n := range nodes {
		if n != nil {
			names = append(names, n.Name())
		}
	}
	slices.Sort(names)
	return names
}
