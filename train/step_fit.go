package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/xigua-nn/xigua/internal/ranks"
)

// FitSettings says how [Step.Fit] trains. The zero value ranges over the batches once.
type FitSettings struct {
	// The fit ends at whichever limit comes first; 0 means none. With neither, it has one epoch.
	Steps, Epochs int

	// StepsPerEpoch, if set, is the length of an epoch, as for batches that never end. Otherwise an epoch is
	// one range over the batches.
	StepsPerEpoch int

	// Rate, if set, gives the learning rate for each step of this fit, counted from 0: see optim.WarmUpCosine.
	Rate func(step int) float64

	// Accumulate is how many batches make one step; default 1. Each counts by its number of examples, so that
	// the step equals one on them all. The last step of a range takes what is left.
	Accumulate int

	// Validation, if set, is ranged over after each epoch, to measure the loss in mode graph.Predicting.
	Validation Batches

	// Checkpoint, if set, is where the fit saves the whole session now and then, and continues from. A fit that
	// continues ranges over the batches that were used, without training, so they must come in the same order again.
	Checkpoint *Checkpoint

	// OnProgress, if set, is called after each epoch, and within one after every ReportEvery steps; default 100.
	// It may run the session's functions.
	OnProgress  func(Progress)
	ReportEvery int
}

func (s FitSettings) withDefaults() (FitSettings, error) {
	if least := min(s.Steps, s.Epochs, s.StepsPerEpoch, s.Accumulate, s.ReportEvery); least < 0 {
		return s, fmt.Errorf("one of Steps, Epochs, StepsPerEpoch, Accumulate and ReportEvery is %d, but they cannot be negative", least)
	}
	if s.Steps == 0 {
		s.Epochs = cmp.Or(s.Epochs, 1)
	}
	s.Accumulate, s.ReportEvery = cmp.Or(s.Accumulate, 1), cmp.Or(s.ReportEvery, 100)
	if s.Checkpoint.isZero() {
		return s, errZeroCheckpoint
	}
	return s, nil
}

// mostSteps returns 0 if that is not known.
func (s FitSettings) mostSteps() int {
	if s.StepsPerEpoch == 0 || s.Epochs == 0 {
		return s.Steps
	}
	return min(cmp.Or(s.Steps, math.MaxInt), s.StepsPerEpoch*min(s.Epochs, math.MaxInt/s.StepsPerEpoch))
}

// Fit runs the step on each batch, and ranges over the batches again as often as the settings need.
//
// The iterator runs on another goroutine, one step ahead, so it must not use the session. Its batches are copied.
// Its error is returned, and its panic goes on in the caller. Fit returns only once the iterator has, so one that may
// wait for long should watch ctx.
//
// If ctx ends, Fit returns the history with the context's error. After that or any other error, the session has the
// parameters reached so far. A loss or a parameter that is no longer finite gives [ErrDiverged].
//
// Under the context of a cluster.World each rank brings its own batches, and a step is one on those of all ranks.
// A rank whose batches end early joins the steps of the others until theirs end too.
func (s *Step[T]) Fit(ctx context.Context, batches Batches, settings FitSettings) (*History, error) {
	settings, err := settings.withDefaults()
	switch {
	case s.check() != nil:
		return nil, s.check()
	case err != nil:
		return nil, err
	case ctx == nil:
		return nil, errNilContext
	case batches == nil:
		return nil, errors.New("the batches are nil")
	}
	f := &stream[T]{owner: s, batches: batches, settings: settings}
	f.loop = loop[T]{
		stepper: f, descent: &s.descent, ranks: ranks.In(ctx), checkpoint: settings.Checkpoint.Part(sessionPart),
		isEpochFull:   f.hasAllSteps,
		stepsPerCheck: 1, stepsPerReport: settings.ReportEvery, onProgress: settings.OnProgress, progress: Progress{Steps: settings.mostSteps()},
	}
	defer f.stopPrefetching()
	if err := f.run(ctx); err != nil {
		return nil, err
	}
	return result(ctx, new(f.History), settings.Checkpoint)
}
