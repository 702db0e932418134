package files

import (
	"context"
	"math"
	"regexp"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/xigua-nn/xigua/data"
)

const (
	// Rows of totals are looked for among the first and the last rows.
	headRows, tailRows = 2, 4

	totalsSampleRows  = 1000
	totalsSampleCells = 100_000
	maxTotalsColumns  = 16 // are summed, which is evidence enough
	minSummedRows     = 2
)

var groupedByPoint = regexp.MustCompile(`^-?[1-9]\d{0,2}\.\d{3}$`)

// totalsSearch compares the first and the last rows of a table with the sums and means of the others.
type totalsSearch struct {
	rows    int
	step    int   // from one row of the sample to the next
	edges   []int // those rows
	columns []totalsColumn
}

type totalsColumn struct {
	name   string
	cells  []edgeCell // one for each edge
	sample []float64  // of the rows between the edges, if they are numbers

	isSummed bool
	sum      float64 // of all those rows
	count    int
}

type edgeCell struct {
	value        float64 // NaN unless it is a number
	mayBeGrouped bool    // as 2.732 may be, if the smaller numbers above it prove no decimal mark
	isLabel      bool    // a word among numbers or dates, or a text that no other row has, or none
	isCategory   bool    // a text that other rows have too
}

// findTotals returns, in order, the rows that hold the sums or the means of the others. Columns
// are read in full only if a sample makes a row suspect.
func findTotals(ctx context.Context, table *data.Table, options Options) (totals []int, err error) {
	if table.Len() <= minSummedRows {
		return nil, nil
	}
	s := &totalsSearch{rows: table.Len()}
	if err := s.readSample(ctx, table); err != nil {
		return nil, err
	}
	var suspects []int
	for edge := range s.edges {
		if s.isSuspect(edge) {
			suspects = append(suspects, edge)
		}
	}
	if err := s.sumColumns(ctx, table, suspects); err != nil {
		return nil, err
	}
	for _, edge := range suspects {
		if s.holdsTotals(edge) {
			totals = append(totals, s.edges[edge])
		}
	}
	noteTotals(totals, options)
	return totals, nil
}

func (s *totalsSearch) isEdge(row int) bool { return row < headRows || row >= s.rows-tailRows }

func (s *totalsSearch) readSample(ctx context.Context, table *data.Table) error {
	var inner []int
	s.step = 1 + s.rows/min(totalsSampleRows, max(100, totalsSampleCells/len(table.Names())))
	for row := 0; row < s.rows; row++ {
		if s.isEdge(row) {
			s.edges = append(s.edges, row)
			continue
		}
		inner = append(inner, row)
		row = min(row+s.step-1, s.rows-tailRows-1)
	}
	sample, err := table.Fetch(ctx, slices.Concat(s.edges, inner))
	if err != nil {
		return err
	}
	s.columns = make([]totalsColumn, len(sample.Names()))
	columns := sample.Columns()
	return shareColumns(len(columns), func(from, to int) error {
		for i := from; i < to; i++ {
			s.columns[i] = sampleColumn(columns[i], len(s.edges))
		}
		return nil
	}).Wait()
}

// sampleColumn is given the edges, followed by other rows.
func sampleColumn(column *data.Column, edges int) totalsColumn {
	c, isNumber := totalsColumn{name: column.Name()}, column.Kind() == data.Number
	var values []float64
	counts := map[string]int{}
	if isNumber {
		values = numbersOf(column)
		c.sample = slices.DeleteFunc(slices.Clone(values[edges:]), math.IsNaN)
	} else {
		for row := range column.Len() {
			counts[column.Text(row)]++
		}
	}
	for edge := range edges {
		cell, text := edgeCell{value: math.NaN()}, column.Text(edge)
		switch {
		case isNumber && !math.IsNaN(values[edge]):
			cell.value, cell.mayBeGrouped = values[edge], groupedByPoint.MatchString(text)
		case isNumber || column.Kind() == data.Date:
			cell.isLabel = isText(text)
		default:
			cell.isLabel = counts[text] == 1
			cell.isCategory = text != "" && counts[text] > 1
		}
		c.cells = append(c.cells, cell)
	}
	return c
}

// numbersOf gives NaN for a word, such as the label of a total.
func numbersOf(column *data.Column) []float64 {
	if values, err := column.Floats(); err == nil && column.Kind() == data.Number {
		return values
	}
	texts := make([]string, column.Len())
	for row := range texts {
		texts[row] = column.Text(row)
	}
	mark := '.'
	if data.DecimalMark(texts) == ',' {
		mark = ','
	}
	values := make([]float64, len(texts))
	for row, text := range texts {
		var ok bool
		if values[row], ok = data.ParseNumber(text, mark); !ok {
			values[row] = math.NaN()
		}
	}
	return values
}

// isSuspect reports whether some of a row's numbers lie far outside the sample, or all close to its mean.
func (s *totalsSearch) isSuspect(edge int) bool {
	if s.step == 1 {
		return true
	}
	far, central, ordinary := 0, 0, 0
	for _, c := range s.columns {
		value := c.cells[edge].value
		if math.IsNaN(value) || len(c.sample) < 2 {
			continue
		}
		mean, deviation := stat.MeanStdDev(c.sample, nil)
		switch distance := math.Abs(value - mean); {
		case distance > 3*deviation && (value > slices.Max(c.sample) || value < slices.Min(c.sample)):
			far++
		case distance <= 4*deviation/math.Sqrt(float64(len(c.sample)))+roundingOf(value):
			central++
		default:
			ordinary++
		}
	}
	return far > 0 && 4*(far+central) >= ordinary || central > 0 && ordinary == 0
}

func (s *totalsSearch) sumColumns(ctx context.Context, table *data.Table, suspects []int) error {
	var columns []*totalsColumn
	for i, c := range slices.Backward(s.columns) { // IDs and the like come first
		if len(columns) < maxTotalsColumns && slices.ContainsFunc(suspects, func(edge int) bool { return !math.IsNaN(c.cells[edge].value) }) {
			columns = append(columns, &s.columns[i])
		}
	}
	if len(columns) == 0 {
		return nil
	}
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.name
	}
	table, err := table.Fetch(ctx, nil, names...)
	if err != nil {
		return err
	}
	for _, c := range columns {
		column, err := table.Named(c.name)
		if err != nil {
			return err
		}
		c.isSummed = true
		for row, value := range numbersOf(column) {
			if !s.isEdge(row) && !math.IsNaN(value) {
				c.sum, c.count = c.sum+value, c.count+1
			}
		}
	}
	return nil
}

// withoutTotals drops the rows of totals from a whole table.
func (s *source) withoutTotals(ctx context.Context, table *data.Table, options Options) (*data.Table, error) {
	totals, err := findTotals(ctx, table, options)
	if err != nil || len(totals) == 0 || options.EveryRow {
		return table, err
	}
	// The cells are parsed again, so that a label leaves no trace in its column's kind or categories.
	parsers, columns := slices.Clone(s.unused), table.Columns()
	err = shareColumns(len(columns), func(from, to int) error {
		for i := from; i < to; i++ {
			for row := range table.Len() {
				if !slices.Contains(totals, row) {
					parsers[i].Add(columns[i].Written(row))
				}
			}
		}
		return nil
	}).Wait()
	if err != nil {
		return nil, err
	}
	return data.TableFromParsers(parsers)
}

func noteTotals(totals []int, options Options) {
	for _, row := range totals {
		if options.EveryRow {
			options.note("row %d holds the totals or means of the other rows, and is answered like them", row+1)
		} else {
			options.note("skipped row %d, which holds the totals or means of the other rows", row+1)
		}
	}
}
