package files

import (
	"cmp"
	"errors"
	"io"
	"slices"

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

// rowFunc returns a cell for each column, or io.EOF. The cells may borrow text that it appends to space.
type rowFunc func(space *[]byte) ([]string, error)

// batcher gathers one batch of rows while the other cores parse the batch before it.
type batcher struct {
	next             rowFunc
	parsers          []data.Parser
	filling, parsing batch
	parsed           *errgroup.Group // waits for the batch that is being parsed
}

// rowSource is the source of a format that stores one row after another.
func rowSource(parsers []data.Parser, options Options, next rowFunc) *source {
	b := &batcher{next: next, parsers: parsers, parsed: new(errgroup.Group)}
	return parsedSource(parsers, options, b.fill)
}

func (b *batcher) fill(rows int) (err error) {
	for ; rows > 0 && err == nil; rows-- {
		var cells []string
		cells, err = b.next(&b.filling.text)
		b.filling.cells = append(b.filling.cells, cells...)
		if len(b.filling.cells) >= batchCells || len(b.filling.text) >= batchBytes {
			err = cmp.Or(b.startParsing(), err)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return cmp.Or(err, b.startParsing(), b.parsed.Wait())
}

func (b *batcher) startParsing() error {
	if err := b.parsed.Wait(); err != nil {
		return err
	}
	b.parsing, b.filling = b.filling, batch{b.parsing.cells[:0], b.parsing.text[:0]}
	cells, parsers := b.parsing.cells, b.parsers
	b.parsed = shareColumns(len(parsers), func(from, to int) error {
		for row := range slices.Chunk(cells, len(parsers)) {
			for i := from; i < to; i++ {
				parsers[i].Add(row[i])
			}
		}
		return nil
	})
	return nil
}
