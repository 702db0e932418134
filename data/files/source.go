package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sync/errgroup"

	"github.com/xigua-nn/xigua/data"
)

// batchCells is how many cells are handed to the parsers at a time.
const batchCells = 1 << 15

// source is an open file of any format.
type source struct {
	width    int   // cells or pixels in a row
	rows     int64 // if a header says so; 0 otherwise
	isImages bool
	// mayHaveTotals is for the formats that people, and not only programs, fill.
	mayHaveTotals bool
	unused        []data.Parser // the columns' parsers, as they were before the first cell
	// next returns the next rows. Fewer than were asked for are the last.
	next func(rows int) (*data.Table, error)
}

func (s *source) read(rows int) (table *data.Table, err error) {
	defer explainDamage(&err)
	return s.next(rows)
}

func (s *source) readWhole(ctx context.Context, options Options) (*data.Table, error) {
	table, err := s.readAll(options.part)
	switch {
	case err != nil || !s.mayHaveTotals:
		return table, err
	case options.part != nil:
		return table, options.part.findTotals(ctx, table, options)
	}
	return s.withoutTotals(ctx, table, options)
}

func (s *source) readAll(p *part) (*data.Table, error) {
	limit := maxCells / s.width
	if p != nil && p.rows == nil {
		limit = maxCells / max(1, len(p.columns))
	}
	if s.isImages || p != nil && p.rows != nil && len(p.rows) <= limit {
		limit = maxCells
	}
	if s.rows > int64(limit) {
		return nil, errTooManyCells
	}
	table, err := s.read(limit + 1)
	if err == nil && table.Len() > limit {
		return nil, errTooManyCells
	}
	return table, err
}

var errCutShort = errors.New("the file is cut short")

// explainDamage is deferred around the libraries that read files, which panic on some damaged ones.
func explainDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the file is damaged: %v", cause)
	} else if errors.Is(*err, io.ErrUnexpectedEOF) && !errors.Is(*err, errCutShort) {
		*err = fmt.Errorf("%w: %w", errCutShort, *err)
	}
}

// parsedSource is a source whose cells are spelled out for parsers, which is why a table is the same
// in every format. fill gives them up to a number of rows, and fewer only at the end.
func parsedSource(parsers []data.Parser, options Options, fill func(rows int) error) *source {
	return &source{width: len(parsers), unused: slices.Clone(parsers), next: func(rows int) (*data.Table, error) {
		if err := fill(rows); err != nil {
			return nil, err
		}
		table, err := data.TableFromParsers(parsers)
		if err != nil || table.Len() == rows {
			return table, err
		}
		for i := range parsers {
			if count, first := parsers[i].Discarded(); count > 0 {
				options.note("column %q has cells that are no %s, taken as missing: %d, such as %.80q", parsers[i].Name, parsers[i].Kind, count, first)
			}
		}
		return table, nil
	}}
}

// shareColumns starts work on ranges of columns, enough of them to keep every core busy.
func shareColumns(columns int, work func(from, to int) error) *errgroup.Group {
	group := new(errgroup.Group)
	parts := min(columns, 2*runtime.GOMAXPROCS(0))
	for part := range parts {
		group.Go(func() (err error) {
			defer explainDamage(&err)
			return work(part*columns/parts, (part+1)*columns/parts)
		})
	}
	return group
}

// borrow views bytes as a string, for as long as they do not change. Copying every cell would make
// garbage, and the collector lets garbage double the memory that a table takes.
func borrow(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// keep copies a cell to space, and borrows it from there.
func keep(space *[]byte, cell string) string {
	*space = append(*space, cell...)
	return borrow((*space)[len(*space)-len(cell):])
}
