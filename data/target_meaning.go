package data

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/xigua-nn/xigua/internal/screen"
)

// TargetOptions adjusts [ChooseTarget]. The zero value works.
type TargetOptions struct {
	Task Task
	// Inputs, if set, has the other columns of the target's rows. They show whether NA is a class, whether CO and
	// Co are two, and whether numbered classes have an order.
	Inputs *Table
	// PreferClasses keeps counts with up to 20 values classes.
	PreferClasses bool
	// AsIs accepts a number that looks like a code for no value, such as −200 among numbers from 0 to 50.
	AsIs bool
}

// ChooseTarget decides what a target means, and returns its encoder. Rows may lack a target: pass the
// column through [TargetEncoder.Reread] to see which do.
func ChooseTarget(ctx context.Context, target *Column, options TargetOptions) (*TargetEncoder, error) {
	switch {
	case target == nil:
		return nil, errors.New("there is no target column")
	case target.rows == 0:
		return nil, errors.New("there are no rows to learn from")
	case options.Inputs != nil && options.Inputs.rows != target.rows:
		return nil, fmt.Errorf("the inputs have %d rows, but the target %q has %d", options.Inputs.rows, target.name, target.rows)
	}
	if err := cmp.Or(options.Task.validate(), target.err, target.checkRead()); err != nil {
		return nil, err
	}
	options.Task = cmp.Or(options.Task, Auto)
	c := &targetChoice{TargetOptions: options, target: target, encoder: &TargetEncoder{Name: target.name, Task: Classify, Reading: target.reading}}
	if c.Inputs != nil {
		c.rows = sampleOf(c.Inputs, allRows(target.rows))
	}
	c.factors = sync.OnceValue(func() []screen.Factor { return screen.Coarse(c.readInputs(ctx, c.rows)) })
	if err := cmp.Or(c.choose(ctx), c.readErr); err != nil {
		return nil, err
	}
	if err := c.encoder.Validate(); err != nil {
		return nil, err
	}
	return c.encoder, nil
}

// targetChoice reads the inputs only if the target's own cells leave a doubt.
type targetChoice struct {
	TargetOptions
	target  *Column
	encoder *TargetEncoder

	rows       []int // a sample
	factors    func() []screen.Factor
	bySpelling map[string][]int // places in rows
	readErr    error
}

func (c *targetChoice) readInputs(ctx context.Context, rows []int) []screen.Feature {
	if c.Inputs == nil {
		return nil
	}
	columns, err := readSample(ctx, c.Inputs, rows, nil)
	c.readErr = cmp.Or(c.readErr, err)
	// The latest rows may lack their label, or spell it otherwise.
	return featuresOf(slices.DeleteFunc(columns, func(c sampledColumn) bool { return c.Kind == Date || c.countsSteps() || timestampOf(c.Values) != "" }))
}

// where returns the places in the sample of the rows that pass a test.
func (c *targetChoice) where(passes func(row int) bool) []int {
	places, _ := divide(len(c.rows), func(i int) bool { return passes(c.rows[i]) })
	return places
}

// spelled returns the places in the sample of the rows whose target is written so.
func (c *targetChoice) spelled(text string) []int {
	if c.bySpelling == nil {
		c.bySpelling = map[string][]int{}
		for i, row := range c.rows {
			c.bySpelling[c.target.Written(row)] = append(c.bySpelling[c.target.Written(row)], i)
		}
	}
	return c.bySpelling[text]
}

// tellApart reports whether the inputs of two sets of rows differ by more than chance.
func (c *targetChoice) tellApart(one, other []int) bool {
	return len(one) > 1 && len(other) > 1 && screen.TellApart(c.factors(), one, other)
}

func (c *targetChoice) choose(ctx context.Context) error {
	target, e := c.target, c.encoder
	if len(target.Present()) == 0 {
		return fmt.Errorf("none of the %d rows has a value for the target %q", target.rows, target.name)
	}
	in := newInputColumn(target)
	if in.Kind == Number || in.Kind == Text && c.Task != Classify && (!target.isText || c.Task == Regress) {
		in.fitUnits(target)
	}
	switch {
	case in.Kind == Date && c.Task != Classify:
		return fmt.Errorf("target %q holds dates: choose another target, or predict a number of days", target.name)
	case in.Kind == Date || in.Kind == Text && c.Task != Regress || in.MixedUnits && c.Task == Classify:
		return c.chooseClasses()
	case in.MixedUnits && c.Task == Auto && 3*len(target.levels) <= target.rows: // such as the forms 1A to 12E of a school
		return c.chooseClasses()
	case in.MixedUnits:
		return fmt.Errorf("target %q mixes units with no fixed rate between them, %s: bring its numbers into one unit", target.name, listNames(in.unitNames()))
	case in.Kind == Text:
		in.Kind, in.DecimalComma = Number, target.decimal == ','
	}
	values, err := in.trainingValues(target)
	if err != nil {
		return err
	}
	known := slices.DeleteFunc(allRows(len(values)), func(row int) bool { return math.IsNaN(values[row]) })
	if len(known) == 0 {
		return fmt.Errorf("none of the %d rows has a number for the target %q", target.rows, target.name)
	}
	if err := c.checkForSentinel(values, known); err != nil {
		return err
	}
	e.DecimalComma, e.OwnMark = in.DecimalComma, in.OwnMark
	if c.Task == Classify || c.Task == Auto && c.areClasses(ctx, values, known) {
		if in.readsWords() {
			return c.chooseClasses()
		}
		return c.chooseNumberedClasses(values, known)
	}
	s := summarize(values, known, nil)
	e.Task, e.Center, e.Scale, e.Lenient = Regress, s.mean, cmp.Or(s.deviation, 1), in.Lenient
	if len(in.Units) > 1 || in.unitNames() != nil {
		e.Units = in.Units
	}
	return nil
}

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
	if c.Task == Auto && mayBeClasses(values) && !areCounts(pick(values, others)) || !(s.looksLikeCode && s.value < 0) && c.tellApart(c.where(isCode), c.where(isOther)) {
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
