package files

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/xigua-nn/xigua/data"
)

const (
	maxGridColumns = 8    // of numbers, and as many of other kinds, which is evidence enough
	sampleValues   = 1000 // of a column show how its values are spread
)

// grid is the part of a table in which totals are looked for. Its methods count rows by their place in it.
type grid struct {
	rows    []int // in the table
	columns []gridColumn
	labels  map[string]label // of the first texts that were met
}

type gridColumn struct {
	*data.Column
	values   []float64 // NaN for a cell that is no number; nil if the column holds no numbers
	hasWords bool
}

// tellingColumns picks the first columns of words, where labels stand, and the last columns of numbers,
// since IDs come first. Columns that have numbers at both ends of the table go before those.
func tellingColumns(table *data.Table) []int {
	var words, numbers []int
	columns, rows := table.Columns(), table.Len()
	blanks := make([]int, len(columns))
	for i, c := range columns {
		isNumbers := holdsNumbers(c)
		if isNumbers {
			numbers = append(numbers, i)
		}
		hasLabel := false
		for _, row := range edgesOf(rows) {
			cell := c.Text(row)
			hasLabel = hasLabel || isNumbers && cell != "" && !startsWithDigit(cell) && isText(cell)
			if cell == "" {
				blanks[i]++
			}
		}
		if i == 0 || !isNumbers || hasLabel {
			words = append(words, i)
		}
	}
	slices.Reverse(numbers)
	slices.SortStableFunc(numbers, func(a, b int) int { return cmp.Compare(blanks[a], blanks[b]) })
	picked := slices.Concat(words[:min(len(words), maxGridColumns)], numbers[:min(len(numbers), maxGridColumns)])
	slices.Sort(picked)
	return slices.Compact(picked)
}

// holdsNumbers is also true of a column of amounts with a unit, such as 75 kg.
func holdsNumbers(c *data.Column) bool {
	if c.Kind() != data.Text {
		return c.Kind() == data.Number
	}
	const probedRows = 20
	rows, amounts := min(c.Len(), probedRows), 0
	for row := range rows {
		if classify(withoutUnit(c.Text(row))) == numberCell {
			amounts++
		}
	}
	return 2*amounts > rows
}

func withoutUnit(cell string) string {
	return strings.TrimRightFunc(cell, func(r rune) bool { return r == ' ' || unicode.IsLetter(r) })
}

func newGrid(table *data.Table, columns []int) *grid {
	g, all := &grid{rows: span(0, table.Len()), labels: map[string]label{}}, table.Columns()
	for _, i := range columns {
		c := gridColumn{Column: all[i], hasWords: true}
		if c.Kind() == data.Number {
			values, err := c.Floats()
			c.values, c.hasWords = values, err != nil
		}
		if c.hasWords && holdsNumbers(c.Column) {
			c.values = numbersAmongWords(c.Column)
		}
		g.columns = append(g.columns, c)
	}
	return g
}

// numbersAmongWords gives NaN for a word, such as the label of a total.
func numbersAmongWords(column *data.Column) []float64 {
	texts := make([]string, column.Len())
	for row := range texts {
		texts[row] = withoutUnit(column.Text(row))
	}
	mark := cmp.Or(data.DecimalMark(texts), '.')
	values := make([]float64, len(texts))
	for row, text := range texts {
		value, ok := data.ParseNumber(text, mark)
		if !ok {
			value = math.NaN()
		}
		values[row] = value
	}
	return values
}

func (g *grid) len() int { return len(g.rows) }

func (g *grid) text(c gridColumn, row int) string { return c.Text(g.rows[row]) }

func (g *grid) edges() []int { return edgesOf(g.len()) }

// edgesOf lists the first and the last of so many rows.
func edgesOf(rows int) []int {
	return append(span(0, min(headRows, rows)), span(max(headRows, rows-tailRows), rows)...)
}

// without returns a grid that lacks the rows, which are sorted.
func (g *grid) without(rows []int) *grid {
	if len(rows) == 0 {
		return g
	}
	kept := rowsExcept(g.len(), rows)
	rest := &grid{rows: pick(g.rows, kept), columns: slices.Clone(g.columns), labels: g.labels}
	for i, c := range rest.columns {
		if c.values != nil {
			rest.columns[i].values = pick(c.values, kept)
		}
	}
	return rest
}

func pick[T any](values []T, rows []int) []T {
	picked := make([]T, len(rows))
	for i, row := range rows {
		picked[i] = values[row]
	}
	return picked
}

// numbers returns the columns that hold numbers.
func (g *grid) numbers() []gridColumn {
	return slices.DeleteFunc(slices.Clone(g.columns), func(c gridColumn) bool { return c.values == nil })
}

// sampleOf returns evenly spaced values, without the missing ones.
func sampleOf(values []float64) []float64 {
	sample := make([]float64, 0, min(len(values), sampleValues))
	for i := 0; i < len(values); i += 1 + len(values)/sampleValues {
		if !math.IsNaN(values[i]) {
			sample = append(sample, values[i])
		}
	}
	return sample
}
