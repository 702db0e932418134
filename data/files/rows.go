package files

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/xigua-nn/xigua/data"
)

// batchBytes bounds the text of a batch, as batchCells does its cells.
const batchBytes = 1 << 20

// batch is some rows on their way to the parsers.
type batch struct {
	cells []string // row after row
	text  []byte   // which the cells may borrow
}

// rowReader picks the rows of data from the records of a text or a sheet.
type rowReader struct {
	layout
	options Options
	// next returns a record or io.EOF. The cells may borrow text that it appends to space.
	next func(space *[]byte) (record, error)
	hint string // for a row of the wrong length

	parsers          []data.Parser
	filling, parsing batch
	parsed           *errgroup.Group // waits for the batch that is being parsed

	rows, blanks, firstBlank int
	empty, firstEmpty        int      // rows for EveryRow that wait for a row below them
	below                    []string // that row, while they are given out
	totals                   totals
}

func (r *rowReader) open(decimal rune, evidence data.Evidence) (*source, error) {
	names, err := r.names()
	if err != nil {
		return nil, err
	}
	if r.parsers, err = r.options.newParsers(names, decimal, evidence); err != nil {
		return nil, err
	}
	r.parsed = new(errgroup.Group)
	return parsedSource(r.parsers, r.options, r.fill), nil
}

// fill splits one batch of rows while the other cores parse the batch before it.
func (r *rowReader) fill(rows int) (err error) {
	for ; rows > 0 && err == nil; rows-- {
		var cells []string
		if cells, err = r.nextRow(); err == nil {
			r.filling.cells = append(r.filling.cells, cells[:r.width]...)
			r.rows++
		}
	}
	if errors.Is(err, io.EOF) {
		err = r.finish()
	}
	return cmp.Or(err, r.startParsing(), r.parsed.Wait())
}

func (r *rowReader) startParsing() error {
	if err := r.parsed.Wait(); err != nil {
		return err
	}
	r.parsing, r.filling = r.filling, batch{r.parsing.cells[:0], r.parsing.text[:0]}
	cells, parsers := r.parsing.cells, r.parsers
	r.parsed = shareColumns(len(parsers), func(from, to int) error {
		for row := range slices.Chunk(cells, len(parsers)) {
			for i := from; i < to; i++ {
				parsers[i].Add(row[i])
			}
		}
		return nil
	})
	return nil
}

func (r *rowReader) nextRow() ([]string, error) {
	for {
		if len(r.filling.cells) >= batchCells || len(r.filling.text) >= batchBytes {
			if err := r.startParsing(); err != nil {
				return nil, err
			}
		}
		if r.below != nil && r.empty > 0 {
			r.empty--
			return make([]string, r.width), nil
		}
		if cells := r.below; cells != nil {
			r.below = nil
			return cells, nil
		}
		record, err := r.next(&r.filling.text)
		if err != nil {
			return nil, explain(err)
		}
		switch isRow, err := r.check(record); {
		case err != nil:
			return nil, err
		case isRow && r.empty == 0:
			return record.cells, nil
		case isRow:
			for _, cell := range record.cells {
				r.below = append(r.below, strings.Clone(cell))
			}
		}
	}
}

// check reports whether a record is a row of data, and counts the blank ones.
func (r *rowReader) check(record record) (isRow bool, err error) {
	switch extent := record.extent(); {
	case record.line < r.first.line, record.line == r.first.line && r.hasHeader:
	case r.options.EveryRow && r.width > 1 && len(record.cells) > 1 && extent == 0:
		if r.empty++; r.empty == 1 {
			r.firstEmpty = record.line
		}
	case r.width > 1 && (extent == 0 || r.rows == 0 && record.isDashes()): // in a lone column, these are missing values
		if r.blanks++; r.blanks == 1 {
			r.firstBlank = record.line
		}
	case len(record.cells) < r.width || extent > r.width:
		count := len(record.cells)
		if extent > r.width {
			count = extent
		}
		return false, fmt.Errorf("line %d should have %d cells like line %d, but has %d%s", record.line, r.width, r.first.line, count, r.hint)
	case r.hasHeader && r.options.Header != HeaderYes && slices.Equal(record.cells, r.first.cells):
		return false, fmt.Errorf("line %d repeats the header on line %d", record.line, r.first.line)
	default:
		r.totals.see(record.cells[0])
		return true, nil
	}
	return false, nil
}

func (r *rowReader) finish() error {
	if r.blanks+r.empty > 0 {
		r.options.note("skipped blank rows: %d, the first on line %d", r.blanks+r.empty, cmp.Or(r.firstBlank, r.firstEmpty))
	}
	switch {
	case r.rows == 0 && !r.options.EveryRow:
		return fmt.Errorf("there are no rows below the header on line %d", r.first.line)
	case r.rows > 2 && r.totals.last != "" && r.totals.counts[r.totals.last] == 1 && r.parsers[0].Kind != data.Text:
		return fmt.Errorf("the last row, %q, looks like a row of totals: delete it, or list column %q in the Text option to keep it", r.totals.last, r.parsers[0].Name)
	}
	return nil
}

var totalsLabel = regexp.MustCompile(`(?i)^((grand )?totals?|sum|合计|总计)[:：]?$`)

// totals watches the first column for a spreadsheet's last row of sums, which
// would pass for a huge outlier.
type totals struct {
	last   string // the label of the latest row, if it names totals
	counts map[string]int
}

func (t *totals) see(label string) {
	t.last = ""
	if label = strings.TrimSpace(label); label == "" || label[0] <= '9' || !totalsLabel.MatchString(label) {
		return
	}
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.last = strings.Clone(label)
	t.counts[t.last]++
}
