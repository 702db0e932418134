package files

import (
	"bytes"
	"fmt"
	"io"
	"math"

	"github.com/xigua-nn/xigua/data"
)

// array is what the header of an IDX or npy file says about the values after it.
type array struct {
	format     string
	shape      []int64
	valueBytes int64
	spell      speller
	isImages   bool
	name       string // of a lone column, if the format has one

	values io.Reader // row after row
	done   int64     // bytes read
}

// check refuses sizes past the limits, so that no product of them overflows.
func (a *array) check(options Options) error {
	total := a.valueBytes
	for i, size := range a.shape {
		switch {
		case size == 0 && (i > 0 || !options.EveryRow):
			return fmt.Errorf("the %s file is empty: its sizes are %v", a.format, a.shape)
		case a.shape[0] > maxCells || size > math.MaxInt32 || total > maxArrayBytes/max(1, size):
			return fmt.Errorf("the %s sizes %v are past the limits of %d rows and %d GiB", a.format, a.shape, maxCells, maxArrayBytes>>30)
		}
		total *= max(1, size)
	}
	if !a.isImages && a.width() > maxColumns {
		return errWideRow
	}
	return nil
}

// width is the number of values in a row.
func (a *array) width() int64 {
	width := int64(1)
	for _, size := range a.shape[1:] {
		width *= size
	}
	return width
}

func (a *array) rowBytes() int64   { return a.width() * a.valueBytes }
func (a *array) totalBytes() int64 { return a.shape[0] * a.rowBytes() }

func (a *array) open(values io.Reader, options Options) (*source, error) {
	if err := a.check(options); err != nil {
		return nil, err
	}
	a.values = values
	if a.isImages {
		s := &source{width: int(a.width()), rows: a.shape[0], isImages: true, next: a.images}
		if options.part != nil {
			s.next = func(int) (*data.Table, error) { return a.someImages(options.part) }
		}
		return s, nil
	}
	// Columns are made only once the file has shown a row of them.
	var first bytes.Buffer
	if err := a.read(&first, 1); err != nil {
		return nil, err
	}
	a.values, a.done = io.MultiReader(&first, values), 0
	names := make([]string, a.width())
	for i := range names {
		names[i] = data.DefaultName(i)
	}
	if a.name != "" {
		names[0] = a.name
	}
	parsers, err := options.newParsers(names, '.', data.Stated)
	if err != nil {
		return nil, err
	}
	s := parsedSource(parsers, options, func(rows int) error { return a.fill(parsers, rows) })
	s.rows = a.shape[0]
	return s, nil
}

// read writes the bytes of up to a number of rows to a buffer. That grows with what arrives, so a
// false header costs nothing.
func (a *array) read(into *bytes.Buffer, rows int) error {
	into.Reset()
	_, err := into.ReadFrom(a.limit(rows))
	return a.account(into.Len(), rows, err)
}

// limit returns a reader of up to a number of rows. At the end it asks for one byte more, which
// finds trailing data and makes gzip verify its checksum.
func (a *array) limit(rows int) io.Reader {
	left := a.totalBytes() - a.done
	if int64(rows) < left/a.rowBytes() {
		return io.LimitReader(a.values, int64(rows)*a.rowBytes())
	}
	return io.LimitReader(a.values, left+1)
}

// account checks the number of bytes that came when rows were asked for.
func (a *array) account(got, rows int, err error) error {
	want := min(int64(rows), (a.totalBytes()-a.done)/a.rowBytes()) * a.rowBytes()
	a.done += int64(got)
	if err != nil || int64(got) == want {
		return err
	}
	return a.sizeError(a.done)
}

func (a *array) sizeError(size int64) error {
	if size < a.totalBytes() {
		return fmt.Errorf("the %s file is cut short: sizes %v need %d bytes, but it has %d", a.format, a.shape, a.totalBytes(), size)
	}
	return fmt.Errorf("the %s file has more than the %d bytes that its sizes %v need", a.format, a.totalBytes(), a.shape)
}

func (a *array) images(rows int) (*data.Table, error) {
	pixels, err := io.ReadAll(a.limit(rows)) // which, unlike a buffer, keeps no spare room
	if err := a.account(len(pixels), rows, err); err != nil {
		return nil, err
	}
	return data.NewTable(data.Images(imageName, pixels, a.imageShape()...))
}

func (a *array) imageShape() (shape []int) {
	for _, size := range a.shape[1:] {
		shape = append(shape, int(size))
	}
	return shape
}

func (a *array) fill(parsers []data.Parser, rows int) error {
	var buffer bytes.Buffer
	size, rowBytes := int(a.valueBytes), int(a.rowBytes())
	for rows > 0 {
		if err := a.read(&buffer, min(rows, max(1, batchBytes/rowBytes))); err != nil || buffer.Len() == 0 {
			return err
		}
		values := buffer.Bytes()
		rows -= len(values) / rowBytes
		err := shareColumns(len(parsers), func(from, to int) error {
			var cell []byte
			for start := 0; start < len(values); start += rowBytes {
				for i := from; i < to; i++ {
					cell = a.spell(cell[:0], values[start+i*size:][:size])
					parsers[i].Add(borrow(cell))
				}
			}
			return nil
		}).Wait()
		if err != nil {
			return err
		}
	}
	return nil
}
