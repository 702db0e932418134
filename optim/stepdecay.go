package optim

import "math"

// StepDecay multiplies the rate by a factor, above 0 and at most 1, after every so many epochs.
// It is PyTorch's StepLR.
func StepDecay(epochs int, factor float64) Schedule {
	return checked(epochs > 0 && factor > 0 && factor <= 1, func(done []Epoch) float64 {
		// A fit refuses a rate of 0, which a long one would reach.
		return max(done[0].Rate*math.Pow(factor, float64(len(done)/epochs)), math.SmallestNonzeroFloat64)
	})
}
