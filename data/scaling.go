package data

import (
	"fmt"
	"math"
)

// Scaling says how input numbers are brought to a common range.
type Scaling string

// The scalings. The zero value stands for Standardize.
const (
	Standardize Scaling = "standardize" // mean 0, standard deviation 1
	MinMax      Scaling = "minmax"      // from 0 to 1, as in the textbook
	Raw         Scaling = "raw"         // unchanged
)

func (s Scaling) validate() error {
	switch s {
	case "", Standardize, MinMax, Raw:
		return nil
	}
	return fmt.Errorf("unknown scaling %q: use %s, %s or %s", s, Standardize, MinMax, Raw)
}

// summary describes the values in some rows of a column, missing ones aside.
type summary struct {
	count                     int
	mean, deviation, min, max float64
}

func summarize(values []float64, rows []int) summary {
	s := summary{min: math.Inf(1), max: math.Inf(-1)}
	var sum, squares float64
	for _, row := range rows {
		if v := values[row]; !math.IsNaN(v) {
			s.count++
			sum += v
			s.min, s.max = min(s.min, v), max(s.max, v)
		}
	}
	if s.min == s.max {
		s.mean = s.min // the rounded sum would give a constant a tiny spread
		return s
	}
	s.mean = sum / float64(s.count)
	for _, row := range rows {
		if d := values[row] - s.mean; !math.IsNaN(d) {
			squares += d * d
		}
	}
	s.deviation = math.Sqrt(squares / float64(s.count))
	return s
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
