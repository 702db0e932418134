package optim

import "math"

// Plateau multiplies the rate by a factor, between 0 and 1, whenever more than patience epochs in a
// row have not lowered the loss by 0.01% of the best. That is the validation loss, or the training
// loss in a fit without one. It is PyTorch's ReduceLROnPlateau, and like that makes no cut of under 1e-8.
func Plateau(patience int, factor float64) Schedule {
	const leastGain, leastCut = 1e-4, 1e-8
	return checked(patience >= 0 && factor > 0 && factor < 1, func(done []Epoch) float64 {
		rate, best, waited := done[0].Rate, math.Inf(1), 0
		for _, epoch := range done {
			loss := epoch.ValidationLoss
			if done[0].ValidationLoss == 0 {
				loss = epoch.Loss
			}
			if waited++; loss < best*(1-math.Copysign(leastGain, best)) {
				best, waited = loss, 0
			}
			if waited > patience {
				if waited = 0; rate-rate*factor > leastCut {
					rate *= factor
				}
			}
		}
		return rate
	})
}
