package train

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

func notFinite[T graph.Float](x T) bool { return x*0 != 0 }

func checkFinite[T graph.Float](kind string, m data.Matrix[T]) error {
	for i, x := range m.Values {
		if notFinite(x) {
			return fmt.Errorf("the %s in row %d, column %d is %v", kind, i/m.Cols+1, i%m.Cols+1, x)
		}
	}
	return nil
}

// errHalted ends the replay of a fit, just before the step that diverged.
var errHalted = errors.New("halted")

// halting is a stepper that fails once it has taken so many steps.
type halting struct {
	stepper
	progress *Progress
	steps    int
}

func (h halting) step(ctx context.Context) (outcome, error) {
	if h.progress.Step == h.steps {
		return outcome{}, errHalted
	}
	return h.stepper.step(ctx)
}

// explain adds to the error of a step whose loss was not finite the first node that was not.
// That step has already spoilt the weights, so the fit is run again up to it.
func (f *fit[T]) explain(ctx context.Context, diverged error) error {
	t := f.in(graph.NewStore[T](f.model.Params(), f.settings.Threads))
	t.settings.OnProgress, t.settings.Checkpoint = nil, nil
	if t.settings.Schedule != nil {
		t.settings.Schedule = func(done []Epoch) float64 {
			if len(done) < len(f.Epochs) {
				return f.Epochs[len(done)].Rate
			}
			return f.rate
		}
	}
	replay, err := newFit(t)
	if err != nil {
		return diverged
	}
	replay.stepper = halting{replay.stepper, &replay.progress, f.progress.Step}
	if _, err := replay.run(ctx, 0); !errors.Is(err, errHalted) {
		return diverged
	}
	t.store.WriteBack()
	own := slices.DeleteFunc(slices.Clone(f.nextBatch()), isOtherRanks)
	if len(own) == 0 {
		return diverged
	}
	if err := t.watch(own); errors.Is(err, graph.ErrNotFinite) {
		return fmt.Errorf("%w (%w)", diverged, err)
	}
	return diverged
}

// watch computes the loss of some rows, node by node.
func (t *Trainer[T]) watch(rows []int) error {
	b := t.model.network.declare(t.store.Params, graph.Training, len(rows), t.x.Cols)
	inputs, loss := b.measure(t.loss, t.y.Cols, false)
	if b.Err() != nil {
		return b.Err()
	}
	machine, err := graph.NewMachine(b.Graph(), graph.Outputs(loss), graph.WatchNaN())
	if err = errors.Join(err, let(b.x, t.x, rows), let(inputs[1], t.y, rows)); err != nil {
		return err
	}
	return machine.RunAll()
}

func let[T graph.Float](n *gorgonia.Node, m data.Matrix[T], rows []int) error {
	var values []T
	for _, row := range rows {
		values = append(values, m.Row(row)...)
	}
	return gorgonia.Let(n, tensor.New(tensor.WithShape(n.Shape()...), tensor.WithBacking(values)))
}
