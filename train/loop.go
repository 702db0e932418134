package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/modelfile"
	"github.com/xigua-nn/xigua/internal/ranks"
)

// stepper is what a [loop] drives: plain steps on the rows of a table, the steps of a pool of ranks, the
// iterations of L-BFGS, or steps on the batches of an iterator.
type stepper interface {
	// beginEpoch is also called for an epoch that a checkpoint has partly done.
	beginEpoch() error
	// isEpochOver is asked before each step.
	isEpochOver() bool
	// step may take none, if it finds that the epoch or the context has ended.
	step(ctx context.Context) (outcome, error)
	// vote reports whether to stop now. All ranks get the same answer at the same step.
	vote(wantsToStop bool) bool
	// endEpoch adds the epoch to the history, and gives the loop its Reason if it is to stop.
	endEpoch(epoch Epoch) error

	// save adds the weights, and all else that the loop does not know, to a checkpoint's entry.
	save(state *savedFit, tensors map[string]modelfile.Tensor) error
	// restore undoes save.
	restore(state savedFit, tensors map[string]modelfile.Tensor) error
}

// outcome is what a step measured.
type outcome struct {
	examples      int // 0 if no step was taken
	loss          float64
	terms         []float64
	largestUpdate float64
}

// loop is the one training loop. It keeps the history, reports, writes checkpoints, and ends when its context does.
type loop[T graph.Float] struct {
	History
	stepper stepper
	descent *descent[T]
	ranks   *ranks.Team

	stepsPerCheck  int // between two looks at the context
	stepsPerReport int // at least, within an epoch
	onProgress     func(Progress)
	isEpochFull    func() bool // if set, it says that the epoch's own report comes next

	progress Progress
	examples int   // of the current epoch that are done
	current  Epoch // its figures so far; the loss is still a sum
	recent   tally // since the last report

	checkpoint *Checkpoint // this fit's part
	job        string      // tells this fit's checkpoint from another's
	saved      time.Time
}

// tally adds up the outcomes of some steps.
type tally struct {
	steps, examples int
	loss            float64
	terms           []float64
}

func (t *tally) add(o outcome) {
	t.steps++
	t.examples += o.examples
	t.loss += o.loss * float64(o.examples)
	for i, term := range o.terms {
		if i == len(t.terms) {
			t.terms = append(t.terms, 0)
		}
		t.terms[i] += term * float64(o.examples)
	}
}

// means returns the mean loss, and the mean of each term under its name.
func (t *tally) means(names []string) (loss float64, terms map[string]float64) {
	if len(t.terms) > 0 {
		terms = map[string]float64{}
	}
	for i, sum := range t.terms {
		terms[names[i]] = sum / float64(t.examples)
	}
	return t.loss / float64(t.examples), terms
}

// lossError is that of a step whose loss was not finite. The loop has not counted the step.
type lossError struct{ error }

func (e lossError) Unwrap() error { return e.error }

var errNilContext = errors.New("the context is nil: use context.Background()")

// runEpochs trains until there is a reason to stop.
func (l *loop[T]) runEpochs(ctx context.Context) error {
	for l.Reason == "" {
		if err := l.runEpoch(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (l *loop[T]) runEpoch(ctx context.Context) error {
	if err := l.stepper.beginEpoch(); err != nil {
		return err
	}
	for untilCheck := 0; !l.stepper.isEpochOver(); untilCheck-- {
		if untilCheck == 0 {
			untilCheck = l.stepsPerCheck
			if err := l.check(ctx); err != nil || l.Reason != "" {
				return err
			}
		}
		o, err := l.stepper.step(ctx)
		if err != nil {
			return err
		}
		if notFinite(o.loss) {
			return lossError{fmt.Errorf("%w: the loss is %v in epoch %d; try a lower learning rate, or scale the inputs", ErrDiverged, o.loss, len(l.Epochs)+1)}
		}
		if o.examples > 0 {
			l.record(o)
		}
	}
	epoch := l.current
	epoch.Rate, epoch.Loss = l.descent.rate, epoch.Loss/float64(l.examples)
	l.examples, l.current = 0, Epoch{}
	if err := l.stepper.endEpoch(epoch); err != nil {
		return err
	}
	l.report()
	return nil
}

// check does what is due between steps.
func (l *loop[T]) check(ctx context.Context) error {
	if l.examples > 0 && l.recent.steps >= l.stepsPerReport && (l.isEpochFull == nil || !l.isEpochFull()) {
		l.report()
	}
	interrupted := l.stepper.vote(ctx.Err() != nil)
	if err := l.saveIfDue(interrupted); err != nil || !interrupted {
		return err
	}
	l.Reason = Interrupted
	return l.ranks.Total(new(0.0)) // no rank leaves before rank 0 has saved
}

func (l *loop[T]) record(o outcome) {
	l.current.Loss += o.loss * float64(o.examples)
	if o.largestUpdate != 0 {
		l.current.LargestUpdate = max(l.current.LargestUpdate, o.largestUpdate)
	}
	l.examples += o.examples
	l.progress.Step++
	if l.onProgress != nil {
		l.recent.add(o)
	}
}

func (l *loop[T]) report() {
	if l.onProgress == nil {
		return
	}
	if l.recent.steps > 0 {
		l.progress.Loss, l.progress.Terms = l.recent.means(l.descent.terms)
		l.recent = tally{terms: l.recent.terms[:0]}
	}
	l.progress.Epochs, l.progress.Rate = l.Epochs, l.descent.rate
	l.onProgress(l.progress)
}

// result is what a fit returns once it has stopped.
func result(ctx context.Context, history *History, checkpoint *Checkpoint) (*History, error) {
	history.CheckpointErr = checkpoint.Err()
	if history.Reason == Interrupted {
		return history, cmp.Or(context.Cause(ctx), context.Canceled) // it may be another rank's that ended
	}
	return history, nil
}

func divergedWeight(name string) error {
	return fmt.Errorf("%w: %s is no longer finite; try a lower learning rate", ErrDiverged, name)
}
