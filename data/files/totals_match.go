package files

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"
)

const (
	// A row holds totals if a real one would match so well with less than this chance.
	maxChance, maxChanceWithLabel = 1e-6, 1e-4

	// The middle one of so few levels is their mean by design.
	maxDesignLevels = 5
)

// holdsTotals tries each run of rows that an edge could sum up, since its neighbours may be totals too.
func (s *totalsSearch) holdsTotals(edge int) bool {
	row := s.edges[edge]
	for from := range headRows + 1 {
		for to := max(s.rows-tailRows, from+minSummedRows); to <= s.rows; to++ {
			isMost := 2*(to-from) > s.rows
			if isMost && (row < from || row >= to) && s.weigh(edge, from, to).isConvincing() {
				return true
			}
		}
	}
	return false
}

// totalsEvidence is how a row compares with the sums and the means of some others.
type totalsEvidence struct {
	chance              float64 // that a real row would match so well
	matches, mismatches int
	echoes              int  // matches in columns that follow from another that matched
	hasSum              bool // which is larger than any value that it sums
	hasFinerMean        bool // with more decimals than any value
	hasLabel            bool
	hasCategory         bool
	isAlone             bool // the row is the only one that was left out of the sums
}

func (e totalsEvidence) isConvincing() bool {
	hasLabel := e.hasLabel && !e.hasCategory
	limit := maxChance
	if hasLabel && e.isAlone && (e.hasSum || e.hasFinerMean) {
		limit = maxChanceWithLabel
	}
	switch {
	case e.chance >= limit:
		return false
	case !e.hasSum: // a real row may have means in place of its missing inputs
		return e.mismatches == 0 && !e.hasCategory && (e.matches > 1 || hasLabel && e.hasFinerMean)
	case e.matches+e.echoes == 1: // one amount may be made to balance the others
		return !e.hasCategory && e.mismatches == 0 || hasLabel && e.mismatches == 1
	}
	return e.mismatches <= e.matches+e.echoes || hasLabel // a total of ratios is neither a sum nor a mean
}

// weigh compares an edge with the rows in [from, to).
func (s *totalsSearch) weigh(edge, from, to int) totalsEvidence {
	e := totalsEvidence{chance: 1, isAlone: to-from == s.rows-1}
	var matched [][]float64
	for _, c := range s.columns {
		cell := c.cells[edge]
		e.hasLabel, e.hasCategory = e.hasLabel || cell.isLabel, e.hasCategory || cell.isCategory
		if !c.isSummed || math.IsNaN(cell.value) {
			continue
		}
		sample, sum, count := slices.Clone(c.sample), c.sum, c.count
		for i, row := range s.edges {
			if value := c.cells[i].value; row >= from && row < to && !math.IsNaN(value) {
				sample, sum, count = append(sample, value), sum+value, count+1
			}
		}
		if grouped := math.Round(1000 * cell.value); cell.mayBeGrouped && grouped == sum {
			cell.value = grouped
		}
		if len(sample) < minSummedRows {
			e.mismatches++
			continue
		}
		isSum := roundsToSum(cell.value, sum, count, sample)
		switch {
		case !isSum && !(math.Abs(cell.value-sum/float64(count)) <= roundingOf(cell.value)):
			e.mismatches++
			continue
		case slices.ContainsFunc(matched, func(other []float64) bool { return moveTogether(sample, other) }):
			e.echoes++
		case isSum:
			e.addSum(cell.value, sum, count, sample)
		default:
			e.addMean(cell.value, sample)
		}
		matched = append(matched, sample)
	}
	return e
}

// roundsToSum lets a total that dwarfs the numbers differ by their rounding, which may have come after it.
func roundsToSum(value, sum float64, count int, sample []float64) bool {
	gap, size := math.Abs(value-sum), math.Abs(value)
	if gap <= roundingOf(value) {
		return true
	}
	return gap < size/100 && size > 2*largestOf(sample) && gap <= math.Pow10(-decimalsOf(sample...))*math.Sqrt(float64(count))
}

func largestOf(sample []float64) float64 { return max(slices.Max(sample), -slices.Min(sample)) }

func (e *totalsEvidence) addSum(value, sum float64, count int, sample []float64) {
	size, largest := math.Abs(value), largestOf(sample)
	if size <= largest {
		e.add(chanceNear(value, sample))
		return
	}
	chanceOfSize := (largest / size) * (largest / size) / float64(count) // even under a heavy tail
	chanceOfMatch := 2 * max(roundingOf(value), math.Abs(value-sum)) / size
	e.add(chanceOfSize * chanceOfMatch)
	e.hasSum = true
}

func (e *totalsEvidence) addMean(value float64, sample []float64) {
	levels := len(slices.Compact(slices.Sorted(slices.Values(sample))))
	if levels <= maxDesignLevels && len(sample) >= 2*levels {
		return
	}
	chance := chanceNear(value, sample)
	if decimalsOf(value) > decimalsOf(sample...) {
		chance, e.hasFinerMean = chance/float64(len(sample)), true
	}
	e.add(chance)
}

func (e *totalsEvidence) add(chance float64) {
	if chance < 0.5 { // more says nothing, as in a column of zeros
		e.chance, e.matches = e.chance*chance, e.matches+1
	}
}

// chanceNear estimates how often a value like those of the sample rounds to the given one.
func chanceNear(value float64, sample []float64) float64 {
	tolerance, near := roundingOf(value), 0
	for _, other := range sample {
		if math.Abs(other-value) <= tolerance {
			near++
		}
	}
	return max(float64(near)/float64(len(sample)), tolerance/stat.StdDev(sample, nil))
}

// moveTogether reports whether one column follows from another, and so adds no evidence.
func moveTogether(a, b []float64) bool {
	return len(a) == len(b) && math.Abs(stat.Correlation(a, b, nil)) > 0.99
}

// roundingOf is how far a written number may lie from the one that it stands for.
func roundingOf(value float64) float64 {
	const sumError = 1e-7 // as a share, in float32
	return 0.5*math.Pow10(-decimalsOf(value)) + sumError*math.Abs(value)
}

// decimalsOf returns the most digits that any of the values has after its decimal mark.
func decimalsOf(values ...float64) (most int) {
	for _, value := range values {
		_, fraction, _ := strings.Cut(strconv.FormatFloat(value, 'f', -1, 64), ".")
		most = max(most, len(fraction))
	}
	return most
}
