package optim

// WarmUp raises the rate in a straight line from the optimiser's own, so that the epoch after so many
// has the peak. The next schedule takes that epoch for its first; nil keeps the peak. It is PyTorch's
// SequentialLR of a LinearLR and the other. [WarmedUp] counts steps instead.
func WarmUp(epochs int, peak float64, next Schedule) Schedule {
	return checked(epochs > 0 && peak > 0, func(done []Epoch) float64 {
		switch {
		case len(done) < epochs:
			return done[0].Rate + (peak-done[0].Rate)*float64(len(done))/float64(epochs)
		case len(done) == epochs || next == nil:
			return peak
		}
		return next(done[epochs:])
	})
}
