package models

import (
	"encoding/json"
	"iter"
	"maps"
	"math"
)

// Metrics says how well a model did on some rows.
type Metrics struct {
	Rows       int // those scored
	Unlabelled int // those left out because they have no target
	Scores
	// Constant holds, for each score, the best that one guess for all these rows can get.
	Constant Scores
}

// Scores are NaN where they do not apply: to the other task, to a model without probabilities,
// and, for R2, to a target that never varies.
type Scores struct {
	Accuracy float64 // from 0 to 1
	LogLoss  float64 // the mean of −ln p, where p is the true class's probability, or at least 1e-15

	RMSE, MAE float64 // in the target's units
	R2        float64
}

func noScores() Scores {
	nan := math.NaN()
	return Scores{nan, nan, nan, nan, nan}
}

// All lists the scores that apply, under their names in JSON.
func (s Scores) All() iter.Seq2[string, float64] {
	names := []string{"accuracy", "log_loss", "rmse", "mae", "r2"}
	return func(yield func(string, float64) bool) {
		for i, value := range []float64{s.Accuracy, s.LogLoss, s.RMSE, s.MAE, s.R2} {
			if !math.IsNaN(value) && !yield(names[i], value) {
				return
			}
		}
	}
}

// MarshalJSON leaves out the scores that do not apply.
func (m Metrics) MarshalJSON() ([]byte, error) {
	fields := map[string]any{"rows": m.Rows, "unlabelled": m.Unlabelled, "constant": maps.Collect(m.Constant.All())}
	for name, value := range m.All() {
		fields[name] = value
	}
	return json.Marshal(fields)
}
