package files

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/xigua-nn/xigua/data"
)

var groupedByPoints = regexp.MustCompile(`^-?[1-9]\d{0,2}(\.\d{3})+$`)

const (
	// A row holds totals if a real one would match so well with less than this chance.
	maxChance = 1e-6

	// The middle one of so few levels is their mean by design.
	maxDesignLevels = 5

	sumError = 1e-7 // as a share, in float32
)

// standsOut reports whether some of a row's numbers lie far outside those between the edges, or all close to their mean.
func (g *grid) standsOut(row int) bool {
	far, central, ordinary := 0, 0, 0
	for _, c := range g.numbers() {
		value, others := c.values[row], sampleOf(c.values[headRows:g.len()-tailRows])
		if math.IsNaN(value) || len(others) < minSummedRows {
			continue
		}
		mean, deviation := stat.MeanStdDev(others, nil)
		switch distance := math.Abs(value - mean); {
		case distance > 3*deviation && (value > slices.Max(others) || value < slices.Min(others)):
			far++
		case distance <= 4*deviation/math.Sqrt(float64(len(others)))+roundingOf(value):
			central++
		default:
			ordinary++
		}
	}
	return far > 0 && 4*(far+central) >= ordinary || central > 0 && ordinary == 0
}

// grandTotals returns those of the first and the last rows that equal the sums or the means of the rest.
// It tries each range of rows that they could sum up, since their neighbours may be totals too.
func (g *grid) grandTotals() (totals []int) {
	for from := range headRows + 1 {
		for to := max(g.len()-tailRows, from+minSummedRows, from+g.len()/2+1); to <= g.len(); to++ {
			summed, outside := g.sum(from, to), slices.Concat(span(0, from), span(to, g.len()))
			for _, row := range outside {
				e := g.weigh(row, summed)
				e.chance *= math.Pow10(len(outside) - 1) // each other row that is left out is one more way to match
				if e.isConvincing() {
					totals = append(totals, row)
				}
			}
		}
	}
	slices.Sort(totals)
	return slices.Compact(totals)
}

// summedColumn is a range of rows in a column of numbers.
type summedColumn struct {
	gridColumn
	sum    float64
	count  int
	sample []float64
}

func (g *grid) sum(from, to int) (columns []summedColumn) {
	for _, c := range g.numbers() {
		summed := summedColumn{gridColumn: c, sample: sampleOf(c.values[from:to])}
		for _, value := range c.values[from:to] {
			if !math.IsNaN(value) {
				summed.sum += value
				summed.count++
			}
		}
		columns = append(columns, summed)
	}
	return columns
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
}

func (e totalsEvidence) isConvincing() bool {
	hasLabel := e.hasLabel && !e.hasCategory
	switch {
	case e.chance >= maxChance:
		return false
	case !e.hasSum: // a real row may have means in place of its missing inputs
		return e.mismatches == 0 && !e.hasCategory && (e.matches > 1 || hasLabel && e.hasFinerMean)
	case e.matches+e.echoes == 1: // one amount may be made to balance the others
		return !e.hasCategory && e.mismatches == 0 || hasLabel && e.mismatches == 1
	}
	return e.mismatches <= e.matches+e.echoes || hasLabel // a total of ratios is neither a sum nor a mean
}

// weigh compares a row with the sums of others.
func (g *grid) weigh(row int, columns []summedColumn) totalsEvidence {
	e := totalsEvidence{chance: 1}
	var matched [][]float64
	for _, c := range columns {
		value := c.values[row]
		if math.IsNaN(value) {
			continue
		}
		// 2.732 may be 2732, if the rows that showed the decimal mark were too few to reach it.
		if grouped := math.Round(1000 * value); grouped == c.sum && groupedByPoints.MatchString(g.text(c.gridColumn, row)) {
			value = grouped
		}
		isSum := c.roundsToSum(value)
		isMean := math.Abs(value-c.sum/float64(c.count)) <= roundingOf(value)
		switch {
		case len(c.sample) < minSummedRows || !isSum && !isMean:
			e.mismatches++
			continue
		case slices.ContainsFunc(matched, func(other []float64) bool { return moveTogether(c.sample, other) }):
			e.echoes++
		case isSum:
			e.addSum(value, c)
		default:
			e.addMean(value, c.sample)
		}
		matched = append(matched, c.sample)
	}
	if e.chance < maxChance {
		e.hasLabel, e.hasCategory = g.textsOf(row)
	}
	return e
}

// textsOf reports whether a row has a label, which is a word among numbers or dates or a text that no
// other row has, and whether it has a category, which other rows share.
func (g *grid) textsOf(row int) (hasLabel, hasCategory bool) {
	for _, c := range g.columns {
		text := g.text(c, row)
		if c.values != nil || c.Kind() == data.Date {
			hasLabel = hasLabel || isText(text) && !startsWithDigit(text)
			continue
		}
		isShared := slices.ContainsFunc(g.rows, func(other int) bool { return other != g.rows[row] && c.Text(other) == text })
		hasLabel = hasLabel || !isShared
		hasCategory = hasCategory || isShared && text != ""
	}
	return hasLabel, hasCategory
}

// roundsToSum lets a total that dwarfs the numbers differ by their rounding, which may have come after it.
func (c summedColumn) roundsToSum(value float64) bool {
	gap, size := math.Abs(value-c.sum), math.Abs(value)
	if gap <= roundingOf(value) {
		return true
	}
	return gap < size/100 && size > 2*largestOf(c.sample) && gap <= math.Pow10(-decimalsOf(c.sample...))*math.Sqrt(float64(c.count))
}

// largestOf returns the largest magnitude, and passes over missing values.
func largestOf(values []float64) (largest float64) {
	for _, value := range values {
		if math.Abs(value) > largest {
			largest = math.Abs(value)
		}
	}
	return largest
}

func (e *totalsEvidence) addSum(value float64, c summedColumn) {
	size, largest := math.Abs(value), largestOf(c.sample)
	if size <= largest {
		e.add(chanceNear(value, c.sample))
		return
	}
	chanceOfSize := (largest / size) * (largest / size) / float64(c.count) // even under a heavy tail
	chanceOfMatch := 2 * max(roundingOf(value), math.Abs(value-c.sum)) / size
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
