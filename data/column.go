package data

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// Kind says what a column holds.
type Kind string

// The kinds of column.
const (
	Number Kind = "number"
	Text   Kind = "text"
	Date   Kind = "date"
	Image  Kind = "image"
)

// Column is a named list of numbers, texts, dates or images. It never changes
// once built, so goroutines may share it.
type Column struct {
	name string
	kind Kind
	rows int
	err  error // a constructor's complaint, which NewTable and the encoders report

	// The cells are in one of four stores. Dates are in the dictionary, and so is
	// a Number column when some of its cells are not plain numbers.
	numbers []float64 // given by a program
	compact *compact  // read from a file
	dictionary
	pixels []byte
	shape  []int
	unread *unread // set if there are no cells

	markers spellings // the missing texts that could be names, such as NA
	offsets []int32   // from UTC, of dates that a program gave

	decimal   rune     // the decimal mark, or 0 if unknown
	evidence  Evidence // for the decimal mark
	isParsed  bool     // the cells were written out, so numbers may be meant as text
	origin    []int    // each row's index before any Subset; nil if there was none
	firstRow  int      // the rows before this block of a file
	isFeature bool     // the caller has declared it an input
	isText    bool     // the caller has declared it text

	order         DateOrder
	orderIsStated bool
	reading       Reading
	storage       Storage
}

// Numeric is the set of Go types that a column of numbers can be built from.
type Numeric interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// Numbers copies values into a column. NaN marks a missing value. Integers keep all their digits.
func Numbers[T Numeric](name string, values []T) *Column {
	isInteger := T(1)/2 == 0
	if isInteger && slices.ContainsFunc(values, func(v T) bool { return math.Abs(float64(v)) >= exactInteger }) {
		p := Parser{Name: name, Decimal: '.'}
		for _, v := range values {
			p.Add(fmt.Sprintf("%d", any(v)))
		}
		return p.Column()
	}
	numbers := make([]float64, len(values))
	for i, v := range values {
		numbers[i] = float64(v)
	}
	return &Column{name: name, kind: Number, rows: len(values), numbers: numbers}
}

// Texts copies values into a column. The empty string marks a missing value.
func Texts(name string, values []string) *Column {
	var d dictionaryBuilder
	for _, v := range values {
		d.add(v)
	}
	return &Column{name: name, kind: Text, rows: len(values), dictionary: d.dictionary, evidence: Guessed}
}

// Images makes a column with one image of the given shape, such as 28, 28, in
// each row. It keeps pixels without copying, so do not change them afterwards.
func Images(name string, pixels []byte, shape ...int) *Column {
	c := &Column{name: name, kind: Image}
	size := imageSize(shape)
	if size == 0 || len(pixels)%size != 0 {
		c.err = fmt.Errorf("column %q: %d pixels do not make whole images of shape %v", name, len(pixels), shape)
		return c
	}
	c.rows, c.pixels, c.shape = len(pixels)/size, pixels, slices.Clone(shape)
	return c
}

// imageSize returns the number of pixels in an image, or 0 for an impossible shape.
func imageSize(shape []int) int {
	size := min(1, len(shape))
	for _, n := range shape {
		if n <= 0 || size > math.MaxInt32/n {
			return 0
		}
		size *= n
	}
	return size
}

// Name returns the column's name.
func (c *Column) Name() string { return c.name }

// Renamed returns the same cells under another name.
func (c *Column) Renamed(name string) *Column {
	renamed := *c
	renamed.name = name
	return &renamed
}

// Kind says what the column holds.
func (c *Column) Kind() Kind { return c.kind }

// Len returns the number of rows.
func (c *Column) Len() int { return c.rows }

// Pixels returns the bytes and the shape of a column of images, and nil for
// other kinds. Do not change them.
func (c *Column) Pixels() (pixels []byte, shape []int) { return c.pixels, c.shape }

// Text returns a cell as it was written, so 007 stays 007. It returns "" for a
// missing cell, an image, or a row that does not exist.
func (c *Column) Text(row int) string {
	switch {
	case row < 0 || row >= c.rows || c.kind == Image || c.unread != nil:
		return ""
	case c.codes != nil:
		return c.levels[c.codes[row]]
	case c.compact != nil:
		return c.compact.text(row, c.decimal)
	}
	return formatNumber(c.numbers[row], c.decimal)
}

// Present lists the rows that have a value. Use it on a target column, with
// [Table.Subset], to leave out the rows that have no target.
func (c *Column) Present() []int {
	rows := make([]int, 0, c.rows)
	for row := range c.rows {
		if !c.isMissing(row) {
			rows = append(rows, row)
		}
	}
	return rows
}

func (c *Column) isMissing(row int) bool {
	switch {
	case c.kind == Image || c.unread != nil:
		return false
	case c.compact != nil:
		return c.compact.at(row).style&absent != 0
	case c.codes == nil:
		return math.IsNaN(c.numbers[row])
	case c.kind != Text:
		return isMissingNumber(c.Text(row))
	}
	return c.codes[row] == missingCode
}

// Subset copies the given rows, in the given order, into a new column.
func (c *Column) Subset(rows []int) (*Column, error) {
	if err := checkRows(rows, c.rows); err != nil {
		return nil, err
	}
	return c.subset(rows, c.origins(rows)), nil
}

func (c *Column) subset(rows, origin []int) *Column {
	s := *c
	s.rows, s.origin = len(rows), origin
	switch {
	case c.unread != nil:
	case c.kind == Image:
		size := imageSize(c.shape)
		s.pixels = make([]byte, 0, len(rows)*size)
		for _, row := range rows {
			s.pixels = append(s.pixels, c.pixels[row*size:(row+1)*size]...)
		}
	case c.codes != nil:
		s.dictionary, s.markers = c.dictionary.subset(rows), c.markers.subset(rows)
		if c.offsets != nil {
			s.offsets = pick(c.offsets, rows)
		}
	case c.compact != nil:
		s.compact, s.markers = c.compact.subset(rows), c.markers.subset(rows)
	default:
		s.numbers = pick(c.numbers, rows)
	}
	return &s
}

func (c *Column) originalRow(row int) int {
	if c.origin == nil {
		return c.firstRow + row
	}
	return c.origin[row]
}

func (c *Column) origins(rows []int) []int {
	origin := make([]int, len(rows))
	for i, row := range rows {
		origin[i] = c.originalRow(row)
	}
	return origin
}

// asText returns the cells as dictionary codes, whichever store they are in.
func (c *Column) asText() (dictionary, error) {
	if c.kind == Image {
		return dictionary{}, fmt.Errorf("column %q holds images, not text", c.name)
	}
	if c.codes != nil {
		return c.dictionary, nil
	}
	return c.spellOut().dictionary, c.checkRead()
}

func (c *Column) spellOut() *dictionaryBuilder {
	d := new(dictionaryBuilder)
	for row := range c.rows {
		d.add(c.Text(row))
	}
	return d
}

func (c *Column) cellError(row int, complaint string) error {
	return c.cellFault(row, errors.New(complaint))
}

func (c *Column) cellFault(row int, fault error) error {
	return fmt.Errorf("row %d, column %q: %.80q %w", c.originalRow(row)+1, c.name, c.Text(row), fault)
}
