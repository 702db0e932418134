package data

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
)

// Parser builds a column from written cells, one at a time, and finds out
// whether they are numbers, dates or text. It is the part that file readers share.
// Set its fields before the first call to Add.
type Parser struct {
	Name string
	// Decimal is the decimal mark, '.' or ','. With 0, the cells must prove it.
	Decimal rune
	// Evidence says how Decimal is known, if it is set.
	Evidence Evidence
	// Dates is the order of day and month. If it is not set, the cells must prove it.
	Dates DateOrder
	// Kind, if set, is the column's kind whatever it holds. With Number or
	// Date, cells of another kind become missing: see [Parser.Discarded].
	Kind Kind
	// Missing lists more cells that mean "no value". Words match in any case,
	// and numbers by value.
	Missing []string
	// Verbatim, with the Kind Text, keeps cells such as NA. Only an empty one is then missing.
	Verbatim bool
	Storage  Storage
	// Rows, unless nil, lists in ascending order the only cells to keep.
	Rows []int
	// Source, if set, makes the column [Unread], so that no cell is kept.
	Source *Source

	seen, rows int // cells, and those that were kept
	numbers    compactBuilder
	texts      *dictionaryBuilder // takes over at the first cell that is no plain number
	markers    spellings

	// These outlast a call to Column.
	firstRow       int
	provedOrder    DateOrder
	hasNumbers     bool // a cell was a number with no word for a unit
	hasUnits       bool // one with such a word came before it
	missingNumbers []float64
	discarded      int
	firstDiscarded string
}

// Add appends a cell. Outer spaces are ignored. The parser keeps no reference to cell.
func (p *Parser) Add(cell string) {
	p.seen++
	if p.Rows != nil && (p.rows == len(p.Rows) || p.Rows[p.rows] != p.seen-1) {
		return
	}
	if p.Source != nil && p.Kind == "" {
		p.rows++
		return
	}
	if cell = strings.TrimSpace(cell); p.Verbatim && p.Source == nil {
		p.addText(cell)
		p.rows++
		return
	}
	if len(p.Missing) > 0 && p.isListedMissing(cell) {
		cell = ""
	}
	if p.Kind == Number && !p.admitsNumber(cell) || p.Kind == Date && !isAnyDate(cell) {
		if p.discarded++; p.discarded == 1 {
			p.firstDiscarded = strings.Clone(cell)
		}
		cell = ""
	}
	// An unread cell has come this far only to be counted if it is discarded.
	if p.Source == nil && (p.texts != nil || p.Kind == Text || p.Kind == Date || !p.addNumber(cell)) {
		p.addText(cell)
	}
	p.rows++
}

// admitsNumber takes 75 kg for a number if the column begins so. Among plain numbers, 5more is a word.
func (p *Parser) admitsNumber(cell string) bool {
	if isAnyNumber(cell) {
		p.hasNumbers = p.hasNumbers || !isMissingNumber(cell)
		return true
	}
	_, isMeasure := parseMeasure(cell)
	p.hasUnits = p.hasUnits || isMeasure && !p.hasNumbers
	return isMeasure && p.hasUnits
}

// Discarded counts the cells that became missing because they were not of the
// parser's Kind, and returns the first of them.
func (p *Parser) Discarded() (count int, first string) { return p.discarded, p.firstDiscarded }

func (p *Parser) isListedMissing(cell string) bool {
	if p.missingNumbers == nil {
		for _, word := range p.Missing {
			value, _, ok := parsePlain(strings.TrimSpace(word), p.Decimal)
			if !ok {
				value = math.NaN()
			}
			p.missingNumbers = append(p.missingNumbers, value)
		}
	}
	if value, _, ok := parsePlain(cell, p.Decimal); ok {
		return slices.Contains(p.missingNumbers, value)
	}
	return slices.ContainsFunc(p.Missing, func(word string) bool { return strings.EqualFold(strings.TrimSpace(word), cell) })
}

func (p *Parser) addNumber(cell string) bool {
	number, keepSpelling, ok := scanPlain(cell, p.Decimal)
	if !ok {
		if !isMissingNumber(cell) {
			return false
		}
		number, keepSpelling = plain{style: absent}, !isMissingText(cell)
		if !p.hasNumbers { // text may yet follow, among which this may be a name
			p.keepMarker(cell)
		}
	}
	if ok && !p.hasNumbers { // a store for every cell would slow the reading of a file
		p.hasNumbers = true
	}
	if keepSpelling {
		p.numbers.spellings.add(p.rows, cell)
	}
	p.numbers.add(number)
	return true
}

func (p *Parser) addText(cell string) {
	if p.texts == nil {
		p.texts = p.numberColumn().spellOut()
	}
	if !p.Verbatim && isMissingText(cell) {
		p.keepMarker(cell)
		cell = ""
	} else if len(cell) > exactDigits && p.Kind != Text {
		// A long fraction has the same text before the first word as after it.
		if number, keepSpelling, ok := scanPlain(cell, p.Decimal); ok && !keepSpelling {
			cell = number.text(p.Decimal)
		}
	}
	p.texts.add(cell)
}

// keepMarker remembers a missing cell that is spelled as a name could be.
func (p *Parser) keepMarker(cell string) {
	if isMissingText(cell) && cell != "" && !strings.ContainsFunc(cell, func(r rune) bool { return !unicode.IsLetter(r) }) {
		p.markers.add(p.rows, cell)
	}
}

// Column returns the cells added since the last call. A later column goes on
// where this one ends: its errors count the rows from the first, and a decimal
// mark or an order of dates that has been proved still holds.
//
// Numbers or dates with a few stray words among them keep their kind, and give
// an error that names the word when they are used.
func (p *Parser) Column() *Column {
	var c *Column
	switch {
	case p.Source != nil:
		c = Unread(p.Name, cmp.Or(p.Kind, Text), p.rows, p.Source)
	case p.texts == nil:
		c = p.numberColumn()
	default:
		c = p.textColumn()
	}
	p.firstRow, p.rows, p.texts, p.markers = p.firstRow+p.rows, 0, nil, spellings{}
	return c
}

// TableFromParsers makes a table of each parser's [Parser.Column]. Dates that
// do not prove their order of day and month take that of the other columns.
func TableFromParsers(parsers []Parser) (*Table, error) {
	columns := make([]*Column, len(parsers))
	cells := 0
	for i := range parsers {
		cells += parsers[i].rows
	}
	_ = inParallel(len(parsers), cells, func(i int) error {
		columns[i] = parsers[i].Column()
		return nil
	})
	shareDateOrder(columns)
	if isNamed := func(c *Column) bool { return !isDefaultName(c.name) }; !slices.ContainsFunc(columns, isNamed) {
		for _, c := range columns {
			c.reading.Among = len(columns)
		}
	}
	return NewTable(columns...)
}

func (p *Parser) newColumn(kind Kind) *Column {
	c := &Column{
		name: p.Name, kind: cmp.Or(p.Kind, kind), rows: p.rows, firstRow: p.firstRow, isParsed: true, storage: p.Storage,
		decimal: p.Decimal, evidence: p.Evidence, order: cmp.Or(p.Dates, p.provedOrder), orderIsStated: p.Dates != "",
		reading: Reading{Missing: p.Missing, Lenient: p.Kind == Number || p.Kind == Date},
	}
	if p.Decimal == 0 {
		c.evidence = Guessed
	}
	if p.Verbatim {
		c.reading.Missing = nil
	}
	return c
}

func (p *Parser) numberColumn() *Column {
	c := p.newColumn(Number)
	c.compact, c.markers = p.numbers.finish(), p.markers
	return c
}

func (p *Parser) textColumn() *Column {
	c := p.newColumn(Text)
	c.dictionary, c.markers, c.isText = p.texts.dictionary, p.markers, p.Kind == Text
	if c.isText {
		return c
	}
	if order, ok := meantAsDates(c.dictionary); p.Kind == Date || ok && p.Kind == "" {
		c.kind, c.order = Date, cmp.Or(c.order, order)
		p.provedOrder = c.order
	} else if p.Kind == Number || meantAs(c.dictionary, isAnyNumber) {
		c.kind = Number
		if c.decimal == 0 {
			if c.decimal = DecimalMark(c.levels); c.decimal != 0 {
				c.evidence = Proved
				p.Decimal, p.Evidence = c.decimal, c.evidence
			}
		}
	}
	return c
}
