package train

import (
	"errors"
	"fmt"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/plancache"
	"github.com/xigua-nn/xigua/internal/ranks"
	"gorgonia.org/gorgonia"
)

// Trainer takes single steps on the rows of a table, as [Model.Fit] does. For any other loop see [Session].
// It works on its own copy of the weights until [Trainer.Commit]. It is for one goroutine at a time.
type Trainer[T graph.Float] struct {
	descent[T]
	model    *Model[T]
	loss     Measure // the network's, unless a [MultiModel] has fitted it to its targets
	x, y     data.Matrix[T]
	weights  []T // of the rows, with a mean of 1 over those trained on; nil for none
	settings Settings
	team     *ranks.Team // whose other ranks have more rows

	before position // of the model
	taken  int      // steps since

	initialState map[string][]T // of the optimiser, if it goes on from an earlier fit

	steps    plancache.Cache[int, graph.Function[T]] // by rows
	lastSize int
	last     *graph.Function[T]
}

// NewTrainer prepares to train m to give the rows of y for those of x. It keeps x and y without
// copying, and never changes them. Of the settings it uses Optimizer, Weights and Threads, and
// Batch for a profile. Each trainer's optimiser starts afresh.
func NewTrainer[T graph.Float](m *Model[T], x, y data.Matrix[T], settings Settings) (*Trainer[T], error) {
	return newTrainer(m, x, y, settings, nil)
}

func newTrainer[T graph.Float](m *Model[T], x, y data.Matrix[T], settings Settings, team *ranks.Team) (*Trainer[T], error) {
	settings, err := settings.withDefaults()
	switch err = errors.Join(err, m.checkInputs(x), y.Validate()); {
	case err != nil:
		return nil, err
	case m.network.Loss == nil:
		return nil, errors.New("the network has no Loss")
	case x.Rows != y.Rows || x.Rows == 0 && team == nil:
		return nil, fmt.Errorf("there are %d rows of inputs and %d of targets", x.Rows, y.Rows)
	}
	t := Trainer[T]{model: m, loss: m.network.Loss.plusAddedLosses, x: x, y: y, settings: settings, team: team}
	if t.weights, err = rowWeights[T](settings, x.Rows, team); err != nil {
		return nil, err
	}
	packed, before := m.current()
	t.before = before
	return t.in(graph.NewStore[T]((*graph.Params)(packed.RowMajor()), settings.Threads)), nil
}

// in returns a new trainer for the same job, which works on store's weights.
func (t *Trainer[T]) in(store *graph.Store[T]) *Trainer[T] {
	store.Seek(t.before.Steps, 0, 0)
	s := t.settings
	own := &Trainer[T]{
		descent: descent[T]{store: store, optimizer: s.Optimizer, rateVaries: s.Schedule != nil, measuresUpdates: s.MinUpdate > 0},
		model:   t.model, loss: t.loss, x: t.x, y: t.y, weights: t.weights, settings: s, team: t.team, before: t.before, initialState: t.initialState,
	}
	own.setRate(s.Optimizer.LearningRate())
	return own
}

// Step updates the weights once, on the given rows, and returns their loss before the update.
// The first step of each batch size compiles; the later ones allocate nothing. The compiled steps of at least
// the last 64 sizes are kept.
func (t *Trainer[T]) Step(rows []int) (loss T, err error) {
	if len(rows) != t.lastSize || t.last == nil {
		if t.last, err = t.stepFor(len(rows)); err != nil {
			return 0, err
		}
		t.lastSize = len(rows)
	}
	t.taken++
	return t.run(t.last, rows)
}

// Profile times each stage of a step on the first batch of rows, without changing the weights.
func (t *Trainer[T]) Profile() (graph.Profile, error) {
	f, err := t.stepFor(min(t.settings.Batch, t.x.Rows))
	if err != nil {
		return graph.Profile{}, err
	}
	return f.Profile(nil, t.x.Values, t.y.Values, t.weights)
}

// Commit gives the model the weights as they now are. That is an error while the model is being fitted.
func (t *Trainer[T]) Commit() error {
	m := t.model
	m.changing.Lock()
	defer m.changing.Unlock()
	if m.isFitting {
		return errFitting
	}
	t.store.WriteBack()
	m.publish(pack(t.store.Params))
	m.trained = position{t.before.Epochs, t.before.Steps + t.taken}
	return nil
}

func (t *Trainer[T]) run(f *graph.Function[T], rows []int) (T, error) {
	if err := f.Run(rows, t.x.Values, t.y.Values, t.weights); err != nil {
		return 0, err
	}
	return f.Scalar(0), nil
}

// stepFor compiles the whole step: forward, loss, gradients and update.
func (t *Trainer[T]) stepFor(rows int) (*graph.Function[T], error) {
	if f := t.steps.Get(rows); f != nil {
		return f, nil
	}
	if rows == 0 {
		return nil, errors.New("a step needs at least 1 row")
	}
	b, inputs, loss := t.declareLoss(rows)
	f, err := t.store.Compile(b.Builder, inputs, t.declareStep(b.Builder, loss))
	if err == nil {
		t.steps.Put(rows, f, rows)
	}
	return f, err
}

func (t *Trainer[T]) declareLoss(rows int) (b batch, inputs gorgonia.Nodes, loss *gorgonia.Node) {
	b = t.model.network.declare(t.store.Params, graph.Training, rows, t.x.Cols)
	inputs, loss = b.measure(t.loss, t.y.Cols, t.weights != nil)
	return b, inputs, loss
}
