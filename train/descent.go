package train

import (
	"slices"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/weights"
	"github.com/xigua-nn/xigua/optim"
	"gorgonia.org/gorgonia"
)

// descent is an optimiser at work in a store. It declares the steps of a [Trainer] and of a [Step] alike.
//
// The outputs of a step are its figures: the loss, and then the terms. If it measures its updates, the
// largest change in each parameter follows.
type descent[T graph.Float] struct {
	store      *graph.Store[T]
	optimizer  optim.Optimizer
	prefixes   []string  // of the parameters that learn; none means all
	terms      []string  // the names of the figures after the loss
	termValues []float64 // in the last step

	rate            float64
	rateVaries      bool // so it is a state, and no constant
	measuresUpdates bool
}

const rateName = "(learning rate)"

func (d *descent[T]) declareRate(b *graph.Builder) *gorgonia.Node {
	if d.rateVaries {
		return b.State(rateName)
	}
	return b.Const(d.rate)
}

func (d *descent[T]) setRate(rate float64) {
	d.rate = rate
	if d.rateVaries && d.store.Set(rateName, T(rate)) != nil {
		_ = d.store.Preset(map[string][]T{rateName: {T(rate)}}) // which cannot fail, as the state is not there yet
	}
}

// declareStep declares the gradients of the loss and the update by them, and returns the outputs.
func (d *descent[T]) declareStep(b *graph.Builder, loss *gorgonia.Node) gorgonia.Nodes {
	figures, params := d.declareFigures(b, loss), d.learners(b)
	next := optim.DeclareStep(b, d.optimizer, d.declareRate(b), loss, params...)
	return append(figures, d.declareChanges(b, params, next)...)
}

func (d *descent[T]) declareFigures(b *graph.Builder, loss *gorgonia.Node) gorgonia.Nodes {
	figures, names := gorgonia.Nodes{loss}, []string{}
	for _, term := range b.Terms() {
		figures = append(figures, term.Value)
		names = append(names, term.Name)
	}
	switch {
	case b.Err() != nil:
	case d.terms == nil:
		d.terms, d.termValues = names, make([]float64, len(names))
	case !slices.Equal(d.terms, names):
		b.Failf("the losses and metrics must be the same for every batch, but they were %q and are now %q", d.terms, names)
	}
	return figures
}

func (d *descent[T]) declareChanges(b *graph.Builder, params, next gorgonia.Nodes) (largest gorgonia.Nodes) {
	for i := 0; i < len(next) && d.measuresUpdates; i++ {
		largest = append(largest, b.Max(b.Apply(gorgonia.Abs, b.Sub(next[i], params[i]))))
	}
	return largest
}

// outcomeOf reads the outputs of a step that has run.
func (d *descent[T]) outcomeOf(step *graph.Function[T], examples int) outcome {
	for i := range d.termValues {
		d.termValues[i] = float64(step.Scalar(1 + i))
	}
	return outcome{examples, float64(step.Scalar(0)), d.termValues, largestOutput(step, 1+len(d.terms))}
}

// largestOutput returns the largest of the outputs from first on, or 0.
func largestOutput[T graph.Float](f *graph.Function[T], first int) (largest float64) {
	for i := first; i < f.Outputs(); i++ {
		largest = max(largest, float64(f.Scalar(i)))
	}
	return largest
}

// learners returns those of b's parameters that lie under the prefixes.
func (d *descent[T]) learners(b *graph.Builder) gorgonia.Nodes {
	if len(d.prefixes) == 0 {
		return b.Params()
	}
	var learners gorgonia.Nodes
	var names []string
	for _, param := range b.Params() {
		names = append(names, param.Name())
		if slices.ContainsFunc(d.prefixes, func(prefix string) bool { return isUnder(param.Name(), prefix) }) {
			learners = append(learners, param)
		}
	}
	for _, prefix := range d.prefixes {
		if !slices.ContainsFunc(names, func(name string) bool { return isUnder(name, prefix) }) {
			b.Failf("cannot train %q: there is no such parameter, layer or network among %q", prefix, names)
		}
	}
	return learners
}

func isUnder(name, prefix string) bool {
	_, is := weights.Under(name, prefix)
	return is
}

// withAddedLosses returns the loss plus the terms that b.AddLoss was given.
func withAddedLosses(b *graph.Builder, loss *gorgonia.Node) *gorgonia.Node {
	for _, term := range b.Terms() {
		if term.IsLoss {
			loss = b.Add(b.Reshape(loss), term.Value)
		}
	}
	return loss
}

// plusAddedLosses is [withAddedLosses] for the loss of a [Network].
func (m Measure) plusAddedLosses(b *graph.Builder, output, target *gorgonia.Node) *gorgonia.Node {
	return withAddedLosses(b, m(b, output, target))
}
