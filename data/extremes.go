package data

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"sort"
)

// sentinel is a number that stands for something else than an amount, as −999 stands for no value.
type sentinel struct {
	value     float64
	low, high float64 // of the other numbers
	// looksLikeCode says that it is written as such codes are: a run of nines, or negative where nothing else is.
	looksLikeCode bool
}

// isNoAmount asks more of an input than of a target, since no one is asked whether it is real.
func (s sentinel) isNoAmount() bool {
	return s.looksLikeCode || max(s.low-s.value, s.value-s.high) > 10*(s.high-s.low)
}

var nines = regexp.MustCompile(`^-?99+(\.9+)?$`)

// sentinelOf looks at both ends of sorted numbers for one that recurs, is not 0, and lies far from all others.
// Negative nines need not recur.
func sentinelOf(sorted []float64, minCount int) (sentinel, bool) {
	if len(sorted) == 0 {
		return sentinel{}, false
	}
	lowest, highest := sorted[0], sorted[len(sorted)-1]
	above := sorted[sort.SearchFloat64s(sorted, math.Nextafter(lowest, math.Inf(1))):]
	below := sorted[:sort.SearchFloat64s(sorted, highest)]
	for _, end := range []struct {
		value  float64
		others []float64
	}{{lowest, above}, {highest, below}} {
		count := len(sorted) - len(end.others)
		if end.value == 0 || len(end.others) == 0 {
			continue
		}
		s := sentinel{value: end.value, low: end.others[0], high: end.others[len(end.others)-1]}
		gap, span := max(s.low-s.value, s.value-s.high), s.high-s.low
		isNines := nines.MatchString(formatNumber(s.value, '.')) && gap > span/4 && span > 0
		s.looksLikeCode = isNines || s.value <= -1 && s.low >= 0 && standsOut(end.others, gap, count)
		if isNines && s.value < 0 && gap > span || count >= minCount && !areFew(end.others) && (s.looksLikeCode || gap > span) {
			return s, true
		}
	}
	return sentinel{}, false
}

// standsOut reports whether so many equal numbers, a gap below the sorted others, are more than their lower tail.
func standsOut(others []float64, gap float64, count int) bool {
	lowest := sort.SearchFloat64s(others, others[0]+0.5)
	return gap > 1 || !areWhole(others) || count > 2*lowest+minRowsToJudge || 10*lowest > len(others)
}

// maxOutliers is the most values that are taken for slips of the hand. More are a tail of the distribution.
const maxOutliers = 3

// outliersOf returns the rows of the few values, if any, that lie many times further from the rest than the rest
// is wide. Where the rest has a heavy tail of its own, they must lie much further still.
func outliersOf(values []float64) []int {
	const minRows = 20
	if len(values) < minRows {
		return nil
	}
	sample := sortedSample(values, allRows(len(values)))
	median, usual := quantile(sample, 0.5), quantile(sample, 0.9)-quantile(sample, 0.1)
	distance := func(row int) float64 { return math.Abs(values[row] - median) }
	var farthest []int
	for row := range values {
		if len(farthest) <= maxOutliers || distance(row) > distance(farthest[maxOutliers]) {
			farthest = append(farthest, row)
			slices.SortFunc(farthest, func(a, b int) int { return cmp.Compare(distance(b), distance(a)) })
			farthest = farthest[:min(len(farthest), maxOutliers+1)]
		}
	}
	for count := maxOutliers; count > 0; count-- {
		rest, factor := distance(farthest[count]), 8.0
		if rest > 10*usual {
			factor = 100
		}
		if rest > 0 && distance(farthest[count-1]) > factor*rest {
			return slices.Sorted(slices.Values(farthest[:count]))
		}
	}
	return nil
}

// Skew returns 1 if numbers have a long upper tail, beside which their small values would be lost, as incomes and
// claims do. They may be negative only by a little. It returns −1 for the mirror image of that, and otherwise 0.
func Skew(values []float64) float64 {
	sorted := sortedSample(values, allRows(len(values)))
	if areFew(sorted) {
		return 0
	}
	s := summarize(values, allRows(len(values)), nil)
	for _, sign := range []float64{1, -1} {
		floor := min(sign*s.min, sign*s.max, 0)
		mean, median := sign*s.mean-floor, sign*quantile(sorted, 0.5)-floor
		if -floor < s.deviation/4 && s.deviation > 1.1*mean && mean > 1.3*median {
			return sign
		}
	}
	return 0
}
