package optim

import "math"

// Cosine lowers the rate towards 0 along half a cosine wave, over so many epochs, as PyTorch's
// CosineAnnealingLR does. Any later epoch keeps the last rate.
func Cosine(epochs int) Schedule {
	return checked(epochs > 0, func(done []Epoch) float64 {
		return done[0].Rate * (1 + math.Cos(math.Pi*float64(min(len(done), epochs-1))/float64(epochs))) / 2
	})
}
