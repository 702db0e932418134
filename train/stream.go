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
)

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
	hasCompared    bool       // the ranks' sessions
	tallies        [2]float64 // of a poll, kept here so that a step allocates nothing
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
	if err := session.checkFinite(); err != nil {
		return err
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

func (f *stream[T]) step(ctx context.Context) (outcome, error) {
	if f.hasAllSteps() {
		return outcome{}, f.closeEpoch(ctx)
	}
	group, err := f.nextGroup(ctx)
	if err != nil {
		return outcome{}, err
	}
	workers, err := f.poll(ctx, group != nil)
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
	if err := f.compareRanks(group); err != nil {
		return outcome{}, err
	}
	o, err := f.owner.runParts(group, f.settings.Accumulate, f.ranks)
	if err != nil {
		return o, err
	}
	return o, f.owner.sum.averageBuffers(f.ranks, group != nil, workers)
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
	if _, err := f.poll(ctx, false); err != nil || f.mustStop {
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

func (f *stream[T]) save(state *savedFit, tensors map[string]modelfile.Tensor) (err error) {
	state.Place = f.place
	state.Session, err = f.owner.session.saveState(tensors)
	return err
}

func (f *stream[T]) restore(state savedFit, tensors map[string]modelfile.Tensor) error {
	if state.Job != f.job {
		return ErrOtherFit
	}
	f.place = state.Place
	return f.owner.session.restoreState(state.Session, tensors)
}
