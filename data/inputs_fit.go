package data

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
)

const defaultMaxLevels = 100

// InputOptions adjusts [FitInputs]. The zero value works.
type InputOptions struct {
	// Scaling applies to numbers and dates. The default is Standardize.
	Scaling Scaling
	// MaxLevels bounds the inputs that one text column gives: the most frequent
	// values get one each. The default is 100.
	MaxLevels int
	// FlagMissing gives a column of numbers or dates an input that marks its missing cells, if at least
	// five rows have them. From fewer, a network would learn those rows by heart.
	FlagMissing bool
	// Use lists columns to use as they are, even if they look like IDs, row counters, codes, times or free text.
	Use []string
	// Survey, if set, settles what the cells alone leave open.
	Survey *Survey `json:"-"`
	// AddLogs gives each column of skewed numbers an input for their logarithm.
	AddLogs bool `json:",omitempty"`
	// Weights, if set, says how much each row of the table counts in a mean or a deviation.
	Weights []float64 `json:"-"`
}

// FitInputs learns how to encode the columns of t from the given rows alone,
// so that held-out rows stay unseen. Nil stands for all rows.
func FitInputs(t *Table, rows []int, options InputOptions) (*InputEncoder, error) {
	columns, err := FitColumns(t, rows, options)
	if err != nil {
		return nil, err
	}
	return NewInputEncoder(columns)
}

// FitColumns is the first half of [FitInputs], which several processes can share by columns.
func FitColumns(t *Table, rows []int, options InputOptions) ([]InputColumn, error) {
	if t == nil || len(t.columns) == 0 {
		return nil, errors.New("there is no table to learn from")
	}
	if options.MaxLevels < 0 {
		return nil, fmt.Errorf("MaxLevels is %d, but cannot be negative", options.MaxLevels)
	}
	rows, rowsErr := fittingRows(rows, t.rows)
	forced, useErr := t.columnSet(options.Use)
	if err := cmp.Or(options.Scaling.validate(), rowsErr, useErr, checkWeights(options.Weights, t.rows)); err != nil {
		return nil, err
	}

	columns := make([]InputColumn, len(t.columns))
	err := inParallel(len(t.columns), len(t.columns)*len(rows), func(i int) error {
		c, in := t.columns[i], &columns[i]
		if c.unread != nil && c.kind != Image {
			return c.checkRead()
		}
		*in = newInputColumn(c)
		return in.fit(c, rows, options, forced[c])
	})
	return columns, err
}

// NewInputEncoder is the second half of [FitInputs].
func NewInputEncoder(columns []InputColumn) (*InputEncoder, error) {
	e := &InputEncoder{Columns: slices.Clone(columns)}
	// In a table with no other input, 1, 2, 3, ... is the x of y = f(x).
	for _, reason := range []string{reasonCounter, reasonOrder, reasonID} {
		if e.Width() == 0 {
			e.takeBack(reason)
		}
	}
	if e.Width() == 0 {
		return nil, fmt.Errorf("no column can serve as an input: %v", e.Columns[:min(10, len(e.Columns))])
	}
	if err := e.Validate(); err != nil {
		return nil, err
	}
	return e, nil
}

// Weights returns the cells as weights. The error names the first that is no number from 0 up.
func (c *Column) Weights() ([]float64, error) {
	weights, err := c.boundedFloats(0)
	if row := slices.IndexFunc(weights, func(w float64) bool { return !(w >= 0) }); row >= 0 {
		return nil, c.cellError(row, "is no weight: each row needs a number from 0 up")
	}
	if err == nil && !slices.ContainsFunc(weights, func(w float64) bool { return w > 0 }) {
		return nil, fmt.Errorf("every weight in column %q is 0", c.name)
	}
	return weights, err
}

func checkWeights(weights []float64, rows int) error {
	if weights != nil && (len(weights) != rows || !bounded(weights...) || slices.Min(weights) < 0) {
		return fmt.Errorf("the weights must be %d numbers from 0 up, one for each row", rows)
	}
	return nil
}

func (e *InputEncoder) takeBack(reason string) {
	for i := range e.Columns {
		if e.Columns[i].LeftOut == reason {
			e.Columns[i].LeftOut = ""
		}
	}
}

func newInputColumn(c *Column) InputColumn {
	return InputColumn{Name: c.name, Kind: c.kind, Reading: c.reading, Shape: slices.Clone(c.shape)}
}

// fit judges a column by all its rows, so that every split of a table uses the same columns. It learns
// the scale and the levels from the given rows.
func (c *InputColumn) fit(column *Column, rows []int, options InputOptions, asIs bool) error {
	values, alsoCategories, err := c.interpret(column, options.Survey.finding(c.Name), asIs)
	if err != nil || c.Kind == Image {
		return err
	}
	if c.Kind != Text {
		c.fitNumbers(values, rows, options, asIs)
	}
	if c.LeftOut != "" || c.Kind != Text && !c.MixedUnits && !alsoCategories {
		return nil
	}
	cells, err := c.categoriesOf(column)
	if err == nil {
		c.fitLevels(cells, rows, cmp.Or(options.MaxLevels, defaultMaxLevels))
	}
	return err
}

func (c *InputColumn) fitNumbers(values []float64, rows []int, options InputOptions, asIs bool) {
	var sample []float64
	if c.Kind == Number && !asIs && options.Scaling != Raw {
		sample = sortedSample(values, rows)
	}
	if code, found := sentinelOf(sample, minRowsToJudge); found && code.isNoAmount() {
		c.Sentinel, values = &code.value, slices.Clone(values)
		for row, v := range values {
			values[row] = c.withoutSentinel(quantity{value: v}).value
		}
		sample = sortedSample(values, rows)
	}
	s := summarize(values, rows, options.Weights)
	if s.count == 0 {
		c.LeftOut = reasonEmpty
		return
	}
	if c.Kind == Date {
		c.Periods = cyclesOf(pick(values, Sample(rows, quantileRows)), s)
	}
	if options.AddLogs {
		c.Log = newLogScale(sample)
	}
	c.Fill, c.Min, c.Max, c.Complete = s.mean, s.min, s.max, !slices.ContainsFunc(values, math.IsNaN)
	c.Flag = c.Sentinel != nil || options.FlagMissing && len(rows)-s.count >= minRowsToJudge
	switch options.Scaling {
	case Raw:
		c.Center, c.Scale = 0, 1
	case MinMax:
		c.Center, c.Scale = s.min, s.max-s.min
	case Robust:
		c.Center, c.Scale = s.robust(values, rows)
		c.Fill, c.Limit = c.Center, robustLimit
	default:
		c.Center, c.Scale = s.mean, s.deviation
	}
}

// newLogScale returns nil unless the numbers are skewed. It shifts by a part of the smallest size, so that 0 lies a little below that.
func newLogScale(sorted []float64) *LogScale {
	l := &LogScale{Sign: Skew(sorted), Shift: math.Inf(1), Scale: 1}
	for _, v := range sorted {
		if l.Sign*v > 0 {
			l.Shift = min(l.Shift, l.Sign*v/4)
		}
	}
	if l.Shift == 0 || math.IsInf(l.Shift, 1) {
		return nil
	}
	logs := make([]float64, len(sorted))
	for i, v := range sorted {
		logs[i] = l.of(v)
	}
	s := summarize(logs, allRows(len(logs)), nil)
	l.Center, l.Scale = s.mean, cmp.Or(s.deviation, 1)
	return l
}

func (c *InputColumn) fitLevels(cells dictionary, rows []int, maxLevels int) {
	tally := cells.categories(rows, c.Exact)
	levels := slices.SortedFunc(maps.Keys(tally), commonestFirst(tally))
	c.Levels = slices.Sorted(slices.Values(levels[:min(maxLevels, len(levels))]))
	if len(levels) > maxLevels {
		c.Categories = len(levels)
	}
	if c.Kind != Text {
		return
	}
	if len(levels) == 0 {
		c.LeftOut = reasonEmpty
	}
	c.Complete, c.Bool = !slices.Contains(cells.codes, missingCode), len(c.Levels) == 2 && areBools(levels)
}
