package optim

import "math"

// WarmUpCosine returns the learning rate as a function of the step, counted from 0. It rises in a line to the peak over
// the first warmUp steps, then falls along half a cosine wave to reach final at the step numbered steps, and stays there.
// With no warm-up it is PyTorch's CosineAnnealingLR; with final equal to peak it is only a warm-up.
//
// If an argument is negative, or warmUp exceeds steps, the function gives NaN, which a step refuses.
func WarmUpCosine(peak, final float64, warmUp, steps int) func(step int) float64 {
	return func(step int) float64 {
		switch {
		case peak < 0 || final < 0 || warmUp < 0 || warmUp > steps:
			return math.NaN()
		case step < warmUp:
			return peak * float64(step+1) / float64(warmUp)
		case step >= steps:
			return final
		}
		return final + (peak-final)*(1+math.Cos(math.Pi*float64(step-warmUp)/float64(steps-warmUp)))/2
	}
}
