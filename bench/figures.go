package bench

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/train"
)

// Figure is a measurement of xigua alone, in which less is better.
type Figure struct {
	Name, Description, Unit string
	Limit                   float64 // the most that we aim for, or 0
	Measure                 func() (float64, error)
}

// Figures are the standard ones.
var Figures = []Figure{
	{"compile", "Compiling the mnist step and taking it once", "ms", 20, compileTime},
	{"fit-epoch", "A step in an epoch of Fit on mnist, shuffled and with progress, over the plain step", "times", 1.15, overPlainStep(stepInEpoch)},
	{"fit-call", "The same for a whole Fit of one epoch, which also checks the data and compiles", "times", 0, overPlainStep(stepInCall)},
	{"two-fits", "Two fits on mnist at once, over the two in turn", "times", 1.2, twoFits},
	{"late-step", "A step on tabular after 100,000, with half its inputs dead, over one of the first 500", "times", 1.05, lateOverEarly},
}

// problem is a float32 workload with a model and data.
type problem struct {
	model    *train.Model[float32]
	x, y     data.Matrix[float32]
	settings train.Settings
}

func newProblem(w Workload) (problem, error) {
	model, err := train.New[float32](w.network(), w.Sizes[0], 1)
	x, y := examples[float32](w, w.Batches()*w.Batch)
	return problem{model, x, y, train.Settings{Optimizer: optimizers[w.Optimizer], Batch: w.Batch}}, err
}

func (p problem) fit(epochs int, onProgress func(train.Progress)) error {
	p.settings.Epochs, p.settings.OnProgress = epochs, onProgress
	_, err := p.model.Fit(context.Background(), p.x, p.y, p.settings)
	return err
}

// start compiles a new trainer by taking a step on the first batch.
func (p problem) start() (*train.Trainer[float32], error) {
	trainer, err := train.NewTrainer(p.model, p.x, p.y, p.settings)
	if err == nil {
		_, err = trainer.Step(rowsBetween(0, p.settings.Batch))
	}
	return trainer, err
}

func compileTime() (float64, error) {
	p, err := newProblem(mnist)
	if err != nil {
		return 0, err
	}
	micros, err := Time(func() error {
		_, err := p.start()
		return err
	})
	return micros / 1e3, err
}

func overPlainStep(timeStep func(problem) (float64, error)) func() (float64, error) {
	return func() (float64, error) {
		p, err := newProblem(mnist)
		if err != nil {
			return 0, err
		}
		fitted, fitErr := timeStep(p)
		plain, err := mnist.TimeStep()
		return fitted / plain, errors.Join(fitErr, err)
	}
}

// stepInEpoch times whole epochs from inside a fit: from the end of the first to the end of the last.
func stepInEpoch(p problem) (float64, error) {
	return bestWindow(func(epochs int) (elapsed time.Duration, steps int, err error) {
		var start time.Time
		err = p.fit(1+epochs, func(progress train.Progress) {
			if start.IsZero() && len(progress.Epochs) == 1 {
				start = time.Now()
			}
			elapsed = time.Since(start)
		})
		return elapsed, epochs * p.x.Rows / p.settings.Batch, err
	})
}

func stepInCall(p problem) (float64, error) {
	micros, err := Time(func() error { return p.fit(1, func(train.Progress) {}) })
	return micros / float64(p.x.Rows/p.settings.Batch), err
}

func twoFits() (float64, error) {
	const epochs = 3 // so that the steps outweigh the preparation, which uses one core
	first, firstErr := newProblem(mnist)
	second, secondErr := newProblem(mnist)
	if err := errors.Join(firstErr, secondErr); err != nil {
		return 0, err
	}
	inTurn, turnErr := Time(func() error { return errors.Join(first.fit(epochs, nil), second.fit(epochs, nil)) })
	atOnce, err := Time(func() error {
		done := make(chan error)
		go func() { done <- first.fit(epochs, nil) }()
		return errors.Join(second.fit(epochs, nil), <-done)
	})
	return atOnce / inTurn, errors.Join(turnErr, err)
}

// lateOverEarly shows what subnormal numbers cost. The weights of a dead unit get gradients of
// exactly zero, so Adam's two moments decay into that range, after about 800 and 80,000 steps.
// Random data kills too few units, so half the inputs are zero after the first batch.
func lateOverEarly() (float64, error) {
	const lateSteps, windowSteps, windows = 100_000, 500, 20
	p, err := newProblem(tabular)
	if err != nil {
		return 0, err
	}
	rest := rowsBetween(tabular.Batch, p.x.Rows)
	for _, row := range rest {
		clear(p.x.Row(row)[:p.x.Cols/2])
	}
	old, err := p.start()
	if err != nil {
		return 0, err
	}
	if _, err := timeCalls(lateSteps, cycle(old, rest, tabular.Batch)); err != nil {
		return 0, err
	}
	early, late := math.Inf(1), math.Inf(1)
	for range windows {
		young, err := p.start()
		if err != nil {
			return 0, err
		}
		// Both go over the same rows, which the caches then favour alike.
		youngTime, youngErr := timeCalls(windowSteps, cycle(young, rest, tabular.Batch))
		oldTime, oldErr := timeCalls(windowSteps, cycle(old, rest, tabular.Batch))
		if err := errors.Join(youngErr, oldErr); err != nil {
			return 0, err
		}
		early, late = min(early, youngTime.Seconds()), min(late, oldTime.Seconds())
	}
	return late / early, nil
}
