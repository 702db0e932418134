package data

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	defaultMaxLevels = 100
	// minRowsToJudge is the fewest rows in which counting up, or never
	// repeating, is unlikely to be chance.
	minRowsToJudge = 5
	// sentenceWords is how many words a text has that is no longer a name.
	sentenceWords = 6
)

// Reasons for leaving a column out.
const (
	reasonEmpty    = "it has no values"
	reasonCounter  = "it counts the rows"
	reasonID       = "its name says ID, and no value repeats"
	reasonDistinct = "nearly all its values differ, as names and IDs do"
	reasonProse    = "it is free text"
)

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
	// Use lists columns to use even if they look like IDs, row counters or free text.
	Use []string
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
	err := inParallel(len(t.columns), len(t.columns)*len(rows), func(i int) (err error) {
		c, in := t.columns[i], &columns[i]
		if c.unread != nil && c.kind != Image {
			return c.checkRead()
		}
		*in = InputColumn{Name: c.name, Kind: c.kind, Reading: c.reading, Shape: slices.Clone(c.shape)}
		if !forced[c] && !c.isFeature && holdsCodes(c) {
			in.Kind = Text
		}
		switch in.Kind {
		case Number, Date:
			err = in.fitNumbers(c, rows, options, forced[c] || c.isFeature)
		case Text:
			in.fitLevels(c, rows, cmp.Or(options.MaxLevels, defaultMaxLevels), forced[c])
		}
		return err
	})
	return columns, err
}

// NewInputEncoder is the second half of [FitInputs].
func NewInputEncoder(columns []InputColumn) (*InputEncoder, error) {
	e := &InputEncoder{Columns: slices.Clone(columns)}
	// In a table with no other input, 1, 2, 3, ... is the x of y = f(x).
	for _, reason := range []string{reasonCounter, reasonID} {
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

func (c *InputColumn) fitNumbers(column *Column, rows []int, options InputOptions, forced bool) error {
	values, err := column.boundedFloats(0)
	if err != nil {
		return err
	}
	s := summarize(values, rows, options.Weights)
	if s.count == 0 {
		c.LeftOut = reasonEmpty
		return nil
	}
	switch {
	case c.Kind == Date:
		c.Dates, c.Periods = column.dateOrder(), cyclesOf(pick(values, Sample(rows, quantileRows)), s)
	case !forced:
		c.LeftOut = identifiesRows(column, values)
	}
	c.Fill, c.Min, c.Max, c.DecimalComma = s.mean, s.min, s.max, c.Kind == Number && column.decimal == ','
	c.Flag = options.FlagMissing && len(rows)-s.count >= minRowsToJudge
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
	return nil
}

// fitLevels judges a column by all its rows, so that every split of a table uses the same columns.
func (c *InputColumn) fitLevels(column *Column, rows []int, maxLevels int, forced bool) {
	cells, _ := column.asText() // it holds no images
	tally := cells.categories(rows)
	whole := tally
	if len(rows) != column.rows {
		whole = cells.categories(allRows(column.rows))
	}
	switch {
	case len(tally) == 0:
		c.LeftOut = reasonEmpty
	case !forced && isProse(whole):
		c.LeftOut = reasonProse
	case !forced && nearlyAllDistinct(whole):
		c.LeftOut = reasonDistinct
	default:
		levels := slices.SortedFunc(maps.Keys(tally), commonestFirst(tally))
		if c.Levels = slices.Sorted(slices.Values(levels[:min(maxLevels, len(levels))])); len(levels) > maxLevels {
			c.Categories = len(levels)
		}
	}
}

func cellsIn(tally map[string]int) (cells int) {
	for _, count := range tally {
		cells += count
	}
	return cells
}

func nearlyAllDistinct(tally map[string]int) bool {
	distinct, cells := len(tally), cellsIn(tally)
	return distinct == cells && distinct >= minRowsToJudge || distinct > maxAutoClasses && 3*distinct > 2*cells
}

// isProse reports whether the texts are mostly sentences that seldom repeat.
func isProse(tally map[string]int) bool {
	sentences := 0
	for text := range tally {
		if strings.Count(text, " ") >= sentenceWords-1 {
			sentences++
		}
	}
	return len(tally) > maxAutoClasses && 2*sentences > len(tally) && 4*len(tally) > cellsIn(tally)
}
