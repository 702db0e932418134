package files

import (
	"context"
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/data"
)

const (
	// Grand totals are looked for among the first and the last rows.
	headRows, tailRows = 2, 4

	minSummedRows     = 2
	maxSubtotalLevels = 3

	// A large table is searched only if a sample of it looks suspect. Half of the sample is its first rows.
	minSampleRows, maxSampleRows = 200, 4000
	totalsSampleCells            = 100_000
)

// findTotals returns, in order, the rows that hold sums or means of others.
func findTotals(ctx context.Context, table *data.Table, options Options) ([]int, error) {
	if table.Len() <= minSummedRows || options.KeepTotals {
		return nil, nil
	}
	g, err := gridToSearch(ctx, table)
	if g == nil {
		return nil, err
	}
	var totals []int
	remove := func(rows []int) {
		for _, row := range rows {
			totals = append(totals, g.rows[row])
		}
		g = g.without(rows)
	}
	for range maxSubtotalLevels {
		subtotals := g.subtotals()
		if subtotals == nil {
			break
		}
		remove(subtotals)
	}
	var asText []string
	for _, name := range options.Text {
		if c, err := table.Column(name); err == nil {
			asText = append(asText, c.Name())
		}
	}
	remove(g.labelledTotals(asText))
	remove(g.grandTotals())
	slices.Sort(totals)
	noteTotals(totals, options)
	g.noteKeptLabels(options)
	return totals, nil
}

// gridToSearch returns all rows of the columns that could show totals, or nil if a sample shows no sign of any.
func gridToSearch(ctx context.Context, table *data.Table) (*grid, error) {
	rows := table.Len()
	half := min(max(totalsSampleCells/len(table.Names()), minSampleRows), maxSampleRows) / 2
	if rows <= 2*half {
		whole, err := table.Fetch(ctx, nil)
		if err != nil {
			return nil, err
		}
		return newGrid(whole, tellingColumns(whole)), nil
	}
	spread := make([]int, half)
	for i := range spread {
		spread[i] = headRows + i*(rows-headRows-tailRows)/half
	}
	sample, err := table.Fetch(ctx, slices.Concat(span(0, half), spread, span(rows-tailRows, rows)))
	if err != nil {
		return nil, err
	}
	columns := tellingColumns(sample)
	g := newGrid(sample, columns)
	first, spreadOut := g.without(span(half, g.len())), g.without(span(headRows, half))
	if len(g.labelledRows()) == 0 && !first.startsWithSubtotals() && !slices.ContainsFunc(spreadOut.edges(), spreadOut.standsOut) {
		return nil, nil
	}
	var names []string
	for _, i := range columns {
		names = append(names, sample.Names()[i])
	}
	whole, err := table.Fetch(ctx, nil, names...)
	if err != nil {
		return nil, err
	}
	return newGrid(whole, columns), nil
}

// span lists the numbers in [from, to).
func span(from, to int) []int {
	numbers := make([]int, max(0, to-from))
	for i := range numbers {
		numbers[i] = from + i
	}
	return numbers
}

// withoutTotals drops the rows of totals from a whole table.
func (s *source) withoutTotals(ctx context.Context, table *data.Table, options Options) (*data.Table, error) {
	totals, err := findTotals(ctx, table, options)
	if err != nil || len(totals) == 0 || options.EveryRow {
		return table, err
	}
	// The cells are parsed again, so that a label leaves no trace in its column's kind or categories.
	parsers, columns, rows := slices.Clone(s.unused), table.Columns(), rowsExcept(table.Len(), totals)
	err = shareColumns(len(columns), func(from, to int) error {
		for i := from; i < to; i++ {
			for _, row := range rows {
				parsers[i].Add(columns[i].Written(row))
			}
		}
		return nil
	}).Wait()
	if err != nil {
		return nil, err
	}
	return data.TableFromParsers(parsers)
}

// rowsExcept lists the rows below count that are not among the sorted ones.
func rowsExcept(count int, sorted []int) []int {
	return slices.DeleteFunc(span(0, count), func(row int) bool {
		_, found := slices.BinarySearch(sorted, row)
		return found
	})
}

func noteTotals(totals []int, options Options) {
	if len(totals) == 0 {
		return
	}
	which := fmt.Sprint("row ", totals[0]+1)
	if len(totals) > 1 {
		which = fmt.Sprintf("%d rows, from row %d to row %d", len(totals), totals[0]+1, totals[len(totals)-1]+1)
	}
	if options.EveryRow {
		options.note("kept what looks like totals or means of other rows: %s", which)
		return
	}
	options.note("skipped %s, as totals or means of other rows: set the KeepTotals option to keep such rows", which)
}
