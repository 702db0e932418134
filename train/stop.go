package train

import (
	"fmt"
	"math"
)

// endEpoch measures the weights, keeps them if they are the best so far, and decides whether
// to stop.
func (f *fit[T]) endEpoch(epoch Epoch) (err error) {
	if f.errorRate != nil {
		if epoch.ErrorRate, err = f.errorRate(); err != nil {
			return err
		}
	}
	if f.validationLoss != nil {
		if epoch.ValidationLoss, err = f.validationLoss(); err != nil {
			return err
		}
	}
	score, best := f.scoreOf(epoch), math.Inf(1)
	if f.Kept > 0 {
		best = f.scoreOf(f.Epochs[f.Kept-1])
	}
	if notFinite(score) {
		return fmt.Errorf("%w: the score after epoch %d is %v; try a lower learning rate", ErrDiverged, len(f.Epochs)+1, score)
	}
	f.Epochs = append(f.Epochs, epoch)
	// Of equal error rates the latest has had the most training.
	if f.choosesEpoch() && (score < best || score == best && f.validationLoss == nil) {
		f.keep()
	}
	f.Reason = f.reasonToStop(epoch)
	return nil
}

// scoreOf is the figure by which an epoch is chosen.
func (f *fit[T]) scoreOf(e Epoch) float64 {
	if f.validationLoss != nil {
		return e.ValidationLoss
	}
	return e.ErrorRate
}

// choosesEpoch reports whether the fit keeps its best weights rather than its last.
func (f *fit[T]) choosesEpoch() bool { return f.validationLoss != nil || f.errorRate != nil }

func (f *fit[T]) keep() {
	f.store.WriteBack()
	f.Kept = len(f.Epochs)
}

func (f *fit[T]) reasonToStop(last Epoch) Reason {
	switch s := &f.settings; {
	case s.ErrorRate != nil && last.ErrorRate <= s.MaxErrorRate:
		return LowErrorRate
	case s.Patience > 0 && len(f.Epochs)-f.Kept >= s.Patience:
		return EarlyStop
	case last.LargestUpdate < s.MinUpdate:
		return SmallUpdates
	case len(f.Epochs) >= s.Epochs:
		return EpochLimit
	}
	return ""
}
