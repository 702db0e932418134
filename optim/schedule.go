package optim

import "math"

// Schedule gives the learning rate for the next epoch from those that are done, of which there is at
// least one: the first epoch has the optimiser's own rate. It depends on its argument alone, so one
// schedule serves parallel restarts, and a resumed fit.
//
// Those of this package give NaN, which a fit refuses, if their arguments are out of range.
type Schedule = func(done []Epoch) float64

// Epoch holds what a fit measured in one pass over the rows. What it was not asked for is 0.
type Epoch struct {
	Rate           float64 `json:"rate"`
	Loss           float64 `json:"loss"` // the mean over the rows, each at the time of its step
	ValidationLoss float64 `json:"validation_loss,omitempty"`
	ErrorRate      float64 `json:"error_rate,omitempty"`
	LargestUpdate  float64 `json:"largest_update,omitempty"`
}

// checked returns s if its arguments are valid, and guards it against an empty history.
func checked(valid bool, s Schedule) Schedule {
	return func(done []Epoch) float64 {
		if !valid || len(done) == 0 {
			return math.NaN()
		}
		return s(done)
	}
}
