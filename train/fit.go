package train

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/optim"
)

// ErrDiverged is the error of a fit whose loss or weights stopped being finite.
var ErrDiverged = optim.ErrDiverged

// Fit trains the model, from its current weights, to give the rows of y for those of x.
// One seed gives the same weights on one CPU tier, whatever the number of threads.
//
// If ctx ends, the model keeps the weights reached so far, and Fit returns the history with the
// context's error. After any other error the model is unchanged.
func (m *Model[T]) Fit(ctx context.Context, x, y data.Matrix[T], settings Settings) (*History, error) {
	if ctx == nil {
		return nil, errors.New("the context is nil: use context.Background()")
	}
	t, err := NewTrainer(m, x, y, settings)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(checkFinite("input", x), checkFinite("target", y)); err != nil {
		return nil, err
	}
	f, err := newFit(t)
	if err != nil {
		return nil, err
	}
	var history *History
	if settings.Search == nil {
		if history, err = f.run(ctx, 0); f.failedRows != nil {
			err = f.explain(ctx, err)
		}
	} else {
		history, err = f.runSearch(ctx)
	}
	if err != nil {
		return nil, err
	}
	m.publish(t.store.Params)
	if history.Reason == Interrupted {
		return history, context.Cause(ctx)
	}
	return history, nil
}

// fit is the state of the loop. The store's Params hold the weights to keep, and the store itself
// the current ones.
type fit[T graph.Float] struct {
	*Trainer[T]
	History
	trained, rows             []int // the rows trained on: ascending, and in this epoch's order
	validationLoss, errorRate func() (float64, error)
	best                      float64
	progress                  Progress
	stepsPerCheck             int
	seed                      uint64
	source                    *rand.PCG
	random                    *rand.Rand

	failedRows []int // of a step whose loss was not finite
	haltAt     int   // if above 0, the step, counted from 1, before which a replay ends
}

// run trains until there is a reason to stop. Each start of a search shuffles in its own way.
func (f *fit[T]) run(ctx context.Context, start int) (*History, error) {
	f.History, f.best, f.progress.Step = History{}, math.Inf(1), 0
	f.rows, f.seed = append(f.rows[:0], f.trained...), f.settings.Seed+uint64(start)<<32
	if err := f.setRate(f.settings.Optimizer.LearningRate()); err != nil {
		return nil, err
	}
	for f.Reason == "" {
		if err := f.runEpoch(ctx); err != nil {
			return nil, err
		}
	}
	if !f.choosesEpoch() || f.Kept == 0 {
		f.keep()
	}
	for _, name := range f.store.Params.Names() {
		if slices.ContainsFunc(f.store.Params.Values(name), notFinite) {
			return nil, fmt.Errorf("%w: %s is no longer finite; try a lower learning rate", ErrDiverged, name)
		}
	}
	return new(f.History), nil
}

// workPerCheck is about how many multiplications pass between two looks at the context.
const workPerCheck = 100_000_000

func newFit[T graph.Float](t *Trainer[T]) (*fit[T], error) {
	s := t.settings
	f := &fit[T]{Trainer: t, source: rand.NewPCG(0, 0)}
	f.random = rand.New(f.source)
	held := make([]bool, t.x.Rows)
	for _, row := range s.Validation {
		if row < 0 || row >= len(held) {
			return nil, fmt.Errorf("there is no row %d among %d to validate on", row, len(held))
		}
		held[row] = true
	}
	for row, isHeld := range held {
		if !isHeld {
			f.trained = append(f.trained, row)
		}
	}
	switch {
	case len(f.trained) == 0:
		return nil, fmt.Errorf("all %d rows are held out for validation", len(held))
	case s.Patience > 0 && len(s.Validation) == 0:
		return nil, errors.New("early stopping needs validation rows")
	case len(s.Validation) > 0:
		f.validationLoss = t.meter(t.model.network.Loss, s.Validation)
	}
	if s.ErrorRate != nil {
		f.errorRate = t.meter(s.ErrorRate, f.trained)
	}
	batch, weights := min(s.Batch, len(f.trained)), 1000 // a step has some cost even without weights
	for _, name := range t.store.Params.Names() {
		weights += t.store.Params.Tensor(name).Size()
	}
	f.stepsPerCheck = max(1, workPerCheck/weights/batch)
	perEpoch := (len(f.trained)-1)/batch + 1
	f.progress.Steps = perEpoch * min(s.Epochs, math.MaxInt/perEpoch)
	return f, nil
}

func (f *fit[T]) runEpoch(ctx context.Context) (err error) {
	s := &f.settings
	if s.Schedule != nil && len(f.Epochs) > 0 {
		if err := f.setRate(s.Schedule(f.Epochs)); err != nil {
			return err
		}
	}
	if !s.InOrder {
		f.source.Seed(f.seed, uint64(len(f.Epochs)))
		f.random.Shuffle(len(f.rows), func(i, j int) { f.rows[i], f.rows[j] = f.rows[j], f.rows[i] })
	}
	epoch := Epoch{Rate: f.rate}
	for rows, untilCheck := f.rows, 0; len(rows) > 0; untilCheck-- {
		if untilCheck == 0 {
			if untilCheck = f.stepsPerCheck; ctx.Err() != nil {
				f.Reason = Interrupted
				return nil
			}
			if len(rows) < len(f.rows) {
				f.report()
			}
		}
		if f.progress.Step+1 == f.haltAt {
			return errHalted
		}
		size := min(s.Batch, len(rows))
		loss, err := f.Step(rows[:size])
		if err != nil {
			return err
		}
		if notFinite(loss) {
			f.failedRows = rows[:size]
			return fmt.Errorf("%w: the loss is %v in epoch %d; try a lower learning rate, or scale the inputs", ErrDiverged, loss, len(f.Epochs)+1)
		}
		if s.MinUpdate > 0 {
			epoch.LargestUpdate = max(epoch.LargestUpdate, float64(f.largestUpdate()))
		}
		epoch.Loss += float64(loss) * float64(size)
		rows = rows[size:]
		f.progress.Step++
	}
	epoch.Loss /= float64(len(f.rows))
	return f.finishEpoch(epoch)
}

func (f *fit[T]) report() {
	if f.settings.OnProgress != nil {
		f.progress.Epochs = f.Epochs
		f.settings.OnProgress(f.progress)
	}
}

func notFinite[T graph.Float](x T) bool { return x*0 != 0 }

func checkFinite[T graph.Float](kind string, m data.Matrix[T]) error {
	for i, x := range m.Values {
		if notFinite(x) {
			return fmt.Errorf("the %s in row %d, column %d is %v", kind, i/m.Cols+1, i%m.Cols+1, x)
		}
	}
	return nil
}
