package data

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/internal/screen"
)

// checkForSentinel refuses a number that is probably a code for no value. One that the inputs foretell, as they
// might a fixed payout, is real unless it is negative and looks like a code: a sensor that fails gives one in the inputs too.
func (c *targetChoice) checkForSentinel(values []float64, known []int) error {
	s, found := sentinelOf(sortedSample(values, known), maxOutliers)
	if !found || c.AsIs || c.Task == Classify {
		return nil
	}
	isCode := func(row int) bool { return values[row] == s.value }
	isOther := func(row int) bool { return !isCode(row) && !math.IsNaN(values[row]) }
	coded, _ := divide(len(values), isCode)
	others, _ := divide(len(values), isOther)
	isClass := c.Task == Auto && mayBeClasses(values) && !areCounts(pick(values, others))
	mayBeReal := !s.looksLikeCode || s.value > 0
	if isClass || mayBeReal && c.tellApart(c.where(isCode), c.where(isOther)) {
		return nil
	}
	return fmt.Errorf("the target %q is %s in %d rows, and from %s to %s in the others. If that stands for no value, list it in the Missing option; if it is real, list the target in the Use option",
		c.target.name, formatNumber(s.value, '.'), len(coded), FormatNumber(s.low, 0, 7), FormatNumber(s.high, 0, 7))
}

func mayBeClasses(values []float64) bool {
	return areWhole(values) && countDistinct(values, maxAutoClasses+1) <= maxAutoClasses
}

// areClasses takes a few whole numbers for classes, unless they are spread as counts are and the inputs keep to
// their order. More are classes only if the inputs plainly do not.
func (c *targetChoice) areClasses(ctx context.Context, values []float64, known []int) bool {
	isFew, distinct := mayBeClasses(values), countDistinct(values, maxNumberedClasses)
	switch values := pick(values, known); {
	case isFew && c.PreferClasses:
		return true
	case isFew && distinct > minRowsToJudge && 3*distinct > 2*len(known): // a class has several rows
		return false
	case isFew && !areCounts(values):
		return true
	case c.Inputs == nil || !isFew && !numberClasses(values, distinct):
		return false
	}
	rows := sampleOf(c.Inputs, known)
	features, target := c.readInputs(ctx, rows), screen.Numbers(pick(values, rows))
	if isFew {
		return screen.Unordered(features, target)
	}
	return screen.Scattered(features, target)
}

// maxNumberedClasses is the most classes that numbers are taken for.
const maxNumberedClasses = 1000

// numberClasses reports whether so many different numbers count up from 0 or 1, with several rows each.
func numberClasses(values []float64, distinct int) bool {
	low, high := slices.Min(values), slices.Max(values)
	return (low == 0 || low == 1) && high-low < 1.1*float64(distinct) && 5*distinct <= len(values) && areWhole(values)
}

// areCounts reports whether whole numbers have one peak and thin out above it. A heap of zeros may stand beside that.
func areCounts(values []float64) bool {
	tally := map[float64]int{}
	for _, v := range values {
		tally[v]++
	}
	low, high := slices.Min(values), slices.Max(values)
	step := 0.0 // as when goods come in packs
	for v := range tally {
		for v > 0 {
			step, v = v, math.Mod(step, v)
		}
	}
	if len(tally) < 3 || low < 0 || high-low > 5*step*float64(len(tally)) || step > 1 && low > 0 {
		return false
	}
	var counts []int // of each step from the lowest number to the highest
	for i := range int((high-low)/step) + 1 {
		counts = append(counts, tally[low+step*float64(i)])
	}
	thinning := 5
	if len(tally) == 3 { // three numbered classes of unequal size are common
		thinning = 25
	}
	if thinning*counts[len(counts)-1] > slices.Max(counts) {
		return false
	}
	if low == 0 {
		counts = counts[1:]
	}
	peak := slices.Index(counts, slices.Max(counts))
	below := slices.Clone(counts[:peak+1])
	slices.Reverse(below)
	return falls(counts[peak:]) && falls(below)
}

// falls reports whether no count is above an earlier one by more than chance.
func falls(counts []int) bool {
	least := counts[0]
	for _, count := range counts {
		if float64(count-least) > 3*math.Sqrt(float64(count+least)) {
			return false
		}
		least = min(least, count)
	}
	return true
}
