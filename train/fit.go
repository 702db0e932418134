package train

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/ranks"
	"github.com/xigua-nn/xigua/optim"
)

// ErrDiverged is the error of a fit whose loss or weights stopped being finite.
var ErrDiverged = optim.ErrDiverged

// Fit trains the model, from its current weights, to give the rows of y for those of x.
// One seed gives the same weights on one CPU tier, whatever the number of threads. Fitting a model that is
// being fitted is an error.
//
// A later fit goes on as one longer fit would: with new shuffles and dropout masks, and with the state of
// an equal optimiser if the model still has the weights of its last step. Only a schedule starts again.
//
// If ctx ends, the model keeps the weights reached so far, and Fit returns the history with the
// context's error. After any other error the model is unchanged.
//
// Under the context of a cluster.World, x and y are this rank's rows, and Batch counts those of all ranks.
// The result is that of one process with the ranks' rows one after another, except that a batch
// normalisation sees a random part of a large batch. With a Search the starts are shared instead,
// so every rank needs every row.
func (m *Model[T]) Fit(ctx context.Context, x, y data.Matrix[T], settings Settings) (*History, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	return m.fitWithLoss(ctx, m.network.Loss, x, y, settings)
}

func (m *Model[T]) fitWithLoss(ctx context.Context, loss Measure, x, y data.Matrix[T], settings Settings) (*History, error) {
	if ctx == nil {
		return nil, errNilContext
	}
	if err := m.beginFit(); err != nil {
		return nil, err
	}
	defer m.endFit()
	team := ranks.In(ctx)
	if settings.Search != nil { // its starts are shared, and not the rows
		team = nil
	}
	t, err := newTrainer(m, x, y, settings, team)
	if err != nil {
		return nil, err
	}
	t.loss = loss.plusAddedLosses
	if err := errors.Join(checkFinite("input", x), checkFinite("target", y)); err != nil {
		return nil, err
	}
	if settings.Search == nil { // or else the weights may be others
		t.initialState = m.optimizer.of(t.settings.Optimizer) // which nothing changes during a fit
	}
	f, err := newFit(t)
	if err != nil {
		return nil, err
	}
	var history *History
	if settings.Search == nil {
		history, err = f.run(ctx, 0)
		if errors.As(err, new(lossError)) {
			err = f.explain(ctx, err)
		}
	} else {
		history, err = f.runSearch(ctx)
	}
	if err != nil {
		return nil, err
	}
	f.handOver(history)
	return result(ctx, history, settings.Checkpoint)
}

// fit is the loop on the rows of a table, and its plain stepper.
// The store's Params hold the weights to keep, and the store itself the current ones.
type fit[T graph.Float] struct {
	*Trainer[T]
	loop[T]
	trained, held             stretch
	rows                      []int // the rows trained on, in this epoch's order
	batch, stepsPerEpoch      int
	leastRows                 int // in a step
	joinsBelow                int // a last batch of fewer rows joins the one before
	validationLoss, errorRate func() (float64, error)
	seed                      uint64
	source                    *rand.PCG
	random                    *rand.Rand
	finalState                map[string][]T // see stateAtEnd
}

// run trains until there is a reason to stop. Each start of a search shuffles in its own way.
func (f *fit[T]) run(ctx context.Context, start int) (*History, error) {
	f.History, f.progress.Step, f.examples, f.current, f.recent = History{}, 0, 0, Epoch{}, tally{}
	f.store.Seek(f.before.Steps, 0, 0)
	f.seed = f.settings.Seed + uint64(start)<<32
	f.setRate(f.optimizer.LearningRate())
	if err := f.resumeStart(start); err != nil {
		return nil, err
	}
	if f.Reason != "" { // it had ended before
		return new(f.History), nil
	}
	if err := f.runEpochs(ctx); err != nil {
		return nil, err
	}
	f.finalState = f.stateAtEnd()
	if !f.choosesEpoch() || f.Kept == 0 {
		f.keep()
	}
	for _, name := range f.store.Params.Names() {
		if slices.ContainsFunc(f.store.Params.Values(name), notFinite) {
			return nil, divergedWeight(name)
		}
	}
	if f.Reason != Interrupted {
		if err := f.saveNow(false); err != nil {
			return nil, err
		}
	}
	return new(f.History), nil
}

// workPerCheck is about how many multiplications pass between two looks at the context.
const workPerCheck = 100_000_000

func newFit[T graph.Float](t *Trainer[T]) (*fit[T], error) {
	s := t.settings
	f := &fit[T]{Trainer: t, source: rand.NewPCG(0, 0)}
	f.loop = loop[T]{descent: &t.descent, ranks: t.team, onProgress: s.OnProgress}
	f.random = rand.New(f.source)
	trained, err := s.trainedRows(t.x.Rows)
	if err != nil {
		return nil, err
	}
	if f.trained, err = newStretch(trained, t.team); err == nil {
		f.held, err = newStretch(s.Validation, t.team)
	}
	switch {
	case err != nil:
		return nil, err
	case f.trained.total == 0:
		return nil, fmt.Errorf("all %d rows are held out for validation", f.held.total)
	case s.Patience > 0 && f.held.total == 0:
		return nil, errors.New("early stopping needs validation rows")
	case f.held.total > 0:
		f.validationLoss = t.lossMeter(s.Validation)
	}
	if s.ErrorRate != nil {
		f.errorRate = t.meter(s.ErrorRate, trained, false)
	}
	f.rows, f.batch = make([]int, f.trained.total), min(s.Batch, f.trained.total)
	weights := 1000 // a step has some cost even without weights
	for _, name := range t.store.Params.Names() {
		weights += t.store.Params.Tensor(name).Size()
	}
	f.stepsPerCheck = max(1, workPerCheck/weights/f.batch)
	if err := t.store.Preset(t.initialState); err != nil {
		return nil, err
	}
	f.stepper, err = f.newStepper()
	return f, err
}

func (f *fit[T]) newStepper() (stepper, error) {
	method, err := optim.FullBatch(f.optimizer, f.store)
	if err != nil {
		return nil, err
	}
	if method != nil {
		return newFullBatch(f, method)
	}
	if err := f.planBatches(); err != nil {
		return nil, err
	}
	if f.team != nil {
		return newPool(f)
	}
	return f, nil
}
