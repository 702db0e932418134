package train

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/modelfile"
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

// stream is the loop on the batches of an iterator, and its [stepper].
type stream[T graph.Float] struct {
	loop[T]
	owner    *Step[T]
	batches  Batches
	settings FitSettings

	place      streamPlace
	ranges     int // that this process has ended
	prefetcher *prefetcher
	validator  *validator[T]

	validationLoss float64
	isOver         bool // the epoch
	mustStop       bool
	hasMet         bool // the ranks have compared their sessions
	roll           [2]float64
}

// streamPlace says how far a fit has come in its batches.
type streamPlace struct {
	Ranges  int `json:"ranges"`   // that have ended
	InRange int `json:"in_range"` // steps
	InEpoch int `json:"in_epoch"`
}

func (f *stream[T]) run(ctx context.Context) error {
	s, session := f.settings, f.owner.session
	f.job = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%T %v %q", T(0), []any{
		slices.Index(session.steps, f.owner), s.Steps, s.Epochs, s.StepsPerEpoch, s.Accumulate, s.Validation == nil, f.ranks.Size(),
	}, f.checkpoint.orInMemory().details)))
	if err := f.ranks.Agree("their settings or optimisers", f.job, f.owner.setup(), f.checkpoint == nil); err != nil {
		return err
	}
	if err := f.resume(); err != nil || f.Reason != "" {
		return err
	}
	if err := f.runEpochs(ctx); err != nil {
		return err
	}
	f.Kept = len(f.Epochs)
	for _, name := range f.owner.learned {
		for _, values := range session.param(name).Chunks {
			if slices.ContainsFunc(values, notFinite) {
				return divergedWeight(name)
			}
		}
	}
	if f.Reason == Interrupted || f.ranks.Rank() > 0 {
		return nil
	}
	return f.saveNow(true)
}

func (f *stream[T]) beginEpoch() error {
	f.isOver = false
	return nil
}

func (f *stream[T]) isEpochOver() bool { return f.isOver }

// vote has the answer from the last roll call.
func (f *stream[T]) vote(bool) bool { return f.mustStop }

// rollCall counts the ranks that have batches, and notes whether any is to stop.
func (f *stream[T]) rollCall(ctx context.Context, hasBatches bool) (workers int, err error) {
	f.roll = [2]float64{}
	if hasBatches {
		f.roll[0] = 1
	}
	if ctx.Err() != nil {
		f.roll[1] = 1
	}
	err = ranks.Sum(f.ranks, f.roll[:])
	f.mustStop = f.roll[1] > 0
	return int(f.roll[0]), err
}

func (f *stream[T]) step(ctx context.Context) (outcome, error) {
	if f.hasAllSteps() {
		return outcome{}, f.closeEpoch(ctx)
	}
	group, err := f.nextGroup(ctx)
	if err != nil {
		return outcome{}, err
	}
	workers, err := f.rollCall(ctx, group != nil)
	switch {
	case err != nil || f.mustStop:
		return outcome{}, err
	case workers == 0:
		return outcome{}, f.endRange(ctx)
	}
	o, err := f.train(group, workers)
	if err != nil {
		return o, fmt.Errorf("in step %d: %w", f.progress.Step+1, err)
	}
	f.place.InRange++
	f.place.InEpoch++
	return o, nil
}

// hasAllSteps reports whether the settings end the epoch here.
func (f *stream[T]) hasAllSteps() bool {
	return f.isAtStepLimit() || f.settings.StepsPerEpoch > 0 && f.place.InEpoch >= f.settings.StepsPerEpoch
}

func (f *stream[T]) isAtStepLimit() bool {
	return f.settings.Steps > 0 && f.progress.Step >= f.settings.Steps
}

func (f *stream[T]) train(group []graph.Tensors, workers int) (outcome, error) {
	if f.settings.Rate != nil {
		if err := f.owner.SetRate(f.settings.Rate(f.progress.Step)); err != nil {
			return outcome{}, fmt.Errorf("the schedule or its arguments are wrong: %w", err)
		}
	}
	if f.ranks == nil && f.settings.Accumulate == 1 {
		return f.owner.run(group[0])
	}
	if err := f.meet(group); err != nil {
		return outcome{}, err
	}
	o, err := f.owner.runParts(group, f.settings.Accumulate, f.ranks)
	if err != nil {
		return o, err
	}
	return o, f.owner.sum.averageBuffers(f.ranks, group != nil, workers)
}

// meet has every rank declare the step before the first, and checks that they start from the same parameters.
// A rank with no batch goes by the shapes of another's.
func (f *stream[T]) meet(group []graph.Tensors) error {
	if f.hasMet || f.ranks == nil {
		return nil
	}
	f.hasMet = true
	var batch graph.Tensors
	var shapes map[string][]int
	if group != nil {
		batch, shapes = group[0], map[string][]int{}
	}
	for name, t := range batch {
		shapes[name] = t.Shape
	}
	all, err := ranks.Gather(f.ranks, shapes)
	if err != nil {
		return err
	}
	if group == nil {
		batch = zerosOf(all[slices.IndexFunc(all, func(shapes map[string][]int) bool { return shapes != nil })])
	}
	if _, err := f.owner.parts.For(batch); err != nil {
		return err
	}
	var sum uint32
	for _, name := range f.owner.learned {
		for _, values := range f.owner.session.param(name).Chunks {
			sum = checksum(sum, values)
		}
	}
	return f.ranks.Agree("their networks or starting weights", f.owner.learned, f.owner.terms, f.owner.count, f.owner.rate, sum)
}

// zerosOf returns a batch that suits inputs of any type.
func zerosOf(shapes map[string][]int) graph.Tensors {
	batch := graph.Tensors{}
	for name, shape := range shapes {
		size := 1
		for _, length := range shape {
			size *= max(length, 0)
		}
		batch[name] = graph.NewTensor(make([]uint8, size), shape...)
	}
	return batch
}

// nextGroup returns the batches of the next step, or nil at the end of this rank's range.
func (f *stream[T]) nextGroup(ctx context.Context) ([]graph.Tensors, error) {
	for ; f.ranges < f.place.Ranges; f.ranges++ { // so that an iterator that shuffles is where it was before the checkpoint
		f.prefetcher = prefetch(ctx, f.batches, portion{skip: math.MaxInt})
		_, err := f.prefetcher.next(ctx)
		if err != nil || ctx.Err() != nil {
			return nil, err
		}
		f.stopPrefetching()
	}
	if f.prefetcher == nil {
		size := f.settings.Accumulate
		f.prefetcher = prefetch(ctx, f.batches, portion{f.place.InRange * size, size, cmp.Or(f.progress.Steps, math.MaxInt) - f.progress.Step})
	}
	return f.prefetcher.next(ctx)
}

func (f *stream[T]) stopPrefetching() {
	p := f.prefetcher
	f.prefetcher = nil
	p.stop()
}

func (f *stream[T]) endRange(ctx context.Context) error {
	switch {
	case f.place.InRange > 0:
	case f.place.Ranges == 0:
		return errors.New("there are no batches")
	default:
		return errors.New("the batches have ended, and ranging over them again gave none")
	}
	if f.settings.StepsPerEpoch == 0 {
		if err := f.closeEpoch(ctx); err != nil || f.mustStop {
			return err
		}
	}
	f.stopPrefetching()
	f.ranges++
	f.place.Ranges, f.place.InRange = f.ranges, 0
	return nil
}

// closeEpoch validates. If that is interrupted, the epoch stays open.
func (f *stream[T]) closeEpoch(ctx context.Context) error {
	if f.settings.Validation == nil {
		f.isOver = true
		return nil
	}
	if f.validator == nil {
		f.validator = newValidator(f.owner)
	}
	own, err := f.validator.measure(ctx, f.settings.Validation)
	if err != nil {
		return fmt.Errorf("in validation: %w", err)
	}
	if _, err := f.rollCall(ctx, false); err != nil || f.mustStop {
		return err
	}
	f.validationLoss, f.progress.ValidationTerms, err = f.validator.means(own, f.ranks)
	f.isOver = true
	return err
}

func (f *stream[T]) endEpoch(epoch Epoch) error {
	epoch.ValidationLoss = f.validationLoss
	if notFinite(epoch.ValidationLoss) {
		return fmt.Errorf("%w: the validation loss after epoch %d is %v", ErrDiverged, len(f.Epochs)+1, epoch.ValidationLoss)
	}
	f.Epochs = append(f.Epochs, epoch)
	f.place.InEpoch = 0
	switch {
	case f.isAtStepLimit():
		f.Reason = StepLimit
	case len(f.Epochs) == f.settings.Epochs:
		f.Reason = EpochLimit
	}
	return nil
}

func (f *stream[T]) save(state *savedFit, tensors map[string]modelfile.Tensor) {
	state.Place, state.Session = f.place, f.owner.session.saveState(tensors)
}

func (f *stream[T]) restore(state savedFit, tensors map[string]modelfile.Tensor) error {
	if state.Job != f.job {
		return ErrOtherFit
	}
	f.place = state.Place
	return f.owner.session.restoreState(state.Session, tensors)
}
