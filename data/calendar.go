package data

import (
	"math"
	"slices"
	"time"
)

// The cycles of the calendar, in days.
const (
	year = 365.2425
	week = 7.0
	day  = 1.0
)

// cyclesOf returns the periods whose sines and cosines tell where in the year, the week and the day
// a date lies. It lists only the cycles that the dates run through, and in which they differ.
func cyclesOf(days []float64, s summary) (periods []float64) {
	days = slices.DeleteFunc(days, math.IsNaN)
	varies := func(part func(float64) float64) bool {
		return slices.ContainsFunc(days, func(d float64) bool { return part(d) != part(days[0]) })
	}
	span := s.max - s.min
	if span > year/2 && varies(func(d float64) float64 { return float64(dateOf(d).Month()) }) {
		periods = append(periods, year, year/2)
	}
	// The weekdays on which months begin would only be noise.
	isMonthly := !varies(func(d float64) float64 { return float64(dateOf(d).Day()) })
	if span > week && !isMonthly && varies(func(d float64) float64 { return float64(dateOf(d).Weekday()) }) {
		periods = append(periods, week, week/2, week/3) // three waves can give each weekday its own value
	}
	if span > day && varies(func(d float64) float64 { return float64(dateOf(d).Hour()) }) {
		periods = append(periods, day, day/2, day/3)
	}
	return periods
}

func dateOf(days float64) time.Time { return time.Unix(int64(math.Round(days*secondsPerDay)), 0).UTC() }

// phase returns the sine and the cosine of a date in a cycle. Those of a week follow whole days.
func phase(days, period float64) (sin, cos float64) {
	if period > day && period <= week {
		days = math.Floor(days)
	}
	turns := days / period
	return math.Sincos(2 * math.Pi * (turns - math.Floor(turns)))
}
