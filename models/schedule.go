package models

import (
	"fmt"

	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
)

// Schedule names the way in which the learning rate changes from epoch to epoch.
type Schedule string

// The schedules.
const (
	Constant Schedule = "constant"
	// Cosine falls to 0 along half a cosine wave, by the last epoch.
	Cosine Schedule = "cosine"
	// Adaptive is the bold driver. It raises the rate by 5% after an epoch that lowered the loss, and
	// halves it after any other. The rate stays within a factor of 1,000 of the first.
	Adaptive Schedule = "adaptive"
)

// addTo completes settings whose optimiser and number of epochs are known.
func (s Schedule) addTo(settings *train.Settings) error {
	switch s {
	case Constant:
	case Cosine:
		settings.Schedule = optim.Cosine(settings.Epochs)
	case Adaptive:
		settings.Schedule = boldDriver
	default:
		return fmt.Errorf("unknown schedule %q: use %s, %s or %s", s, Constant, Cosine, Adaptive)
	}
	return nil
}

func boldDriver(done []train.Epoch) float64 {
	// Without a bound, noise in the loss would halve the rate until it is 0.
	const raise, cut, reach = 1.05, 0.5, 1000
	first, last := done[0], done[len(done)-1]
	switch {
	case len(done) == 1:
		return first.Rate
	case last.Loss < done[len(done)-2].Loss:
		return min(last.Rate*raise, first.Rate*reach)
	}
	return max(last.Rate*cut, first.Rate/reach)
}
