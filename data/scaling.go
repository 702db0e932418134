package data

import (
	"fmt"
	"math"
	"slices"
)

// Scaling says how input numbers are brought to a common range.
type Scaling string

// The scalings. The zero value stands for Standardize.
const (
	Standardize Scaling = "standardize" // mean 0, standard deviation 1
	MinMax      Scaling = "minmax"      // from 0 to 1, as in the textbook
	Raw         Scaling = "raw"         // unchanged
	// Robust is close to Standardize for well-behaved numbers, but outliers neither set its scale nor
	// reach the network: it bends smoothly to stay within ±4.
	Robust Scaling = "robust"
)

const robustLimit = 4

func (s Scaling) validate() error {
	switch s {
	case "", Standardize, MinMax, Raw, Robust:
		return nil
	}
	return fmt.Errorf("unknown scaling %q: use %s, %s, %s or %s", s, Standardize, MinMax, Raw, Robust)
}

// summary describes the values in some rows of a column, missing ones aside.
type summary struct {
	count                     int
	mean, deviation, min, max float64
}

// roundingError is the relative difference between 0.3 and 0.1 + 0.2.
const roundingError = 3e-16

// summarize counts each row by its weight, if there are weights.
func summarize(values []float64, rows []int, weights []float64) summary {
	weightOf := func(row int) float64 {
		if weights == nil {
			return 1
		}
		return weights[row]
	}
	s := summary{min: math.Inf(1), max: math.Inf(-1)}
	var total, sum, squares float64
	for _, row := range rows {
		if v, w := values[row], weightOf(row); !math.IsNaN(v) && w > 0 {
			s.count++
			total, sum = total+w, sum+w*v
			s.min, s.max = min(s.min, v), max(s.max, v)
		}
	}
	if s.count > 0 && s.max-s.min <= roundingError*math.Abs(s.max) {
		s.mean, s.max = s.min, s.min // the rounded sum would give a constant a tiny spread
		return s
	}
	s.mean = sum / total
	for _, row := range rows {
		if d := values[row] - s.mean; !math.IsNaN(d) {
			squares += weightOf(row) * d * d
		}
	}
	s.deviation = math.Sqrt(squares / total)
	return s
}

// robust returns the mean and the deviation, as far as the quantiles bear them out.
func (s summary) robust(values []float64, rows []int) (center, scale float64) {
	sample := sortedSample(values, rows)
	if len(sample) == 0 || s.deviation == 0 {
		return s.mean, s.deviation
	}
	at := func(share float64) float64 { return quantile(sample, share) }
	center = min(max(s.mean, at(0.25)), at(0.75))
	if quartiles := at(0.75) - at(0.25); quartiles > 0 {
		// A normal distribution has 1.35 deviations between these quantiles, and 3.3 between those.
		return center, min(s.deviation, max(2*quartiles/1.35, (at(0.95)-at(0.05))/3.3))
	}
	// Nearly all are one value. Their small deviation would blow the others up.
	others := slices.DeleteFunc(sample, func(v float64) bool { return v == center })
	if len(others) == 0 {
		return center, (s.max - s.min) / 3
	}
	for i, v := range others {
		others[i] = math.Abs(v - center)
	}
	slices.Sort(others)
	return center, others[len(others)*9/10] / 2
}

const quantileRows = 10_000

// sortedSample returns the values of up to quantileRows of the rows, without the missing ones.
func sortedSample(values []float64, rows []int) []float64 {
	sample := slices.DeleteFunc(pick(values, Sample(rows, quantileRows)), math.IsNaN)
	slices.Sort(sample)
	return sample
}

func quantile(sorted []float64, share float64) float64 {
	return sorted[int(math.Round(share*float64(len(sorted)-1)))]
}

// bounded reports whether all values are numbers within twice float32's range,
// which is as far as the spread of a column can reach.
func bounded(values ...float64) bool {
	for _, v := range values {
		if math.IsNaN(v) || math.Abs(v) > 2*math.MaxFloat32 {
			return false
		}
	}
	return true
}
