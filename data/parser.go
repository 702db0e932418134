package data

import (
	"math"
	"slices"
	"strings"
)

// chunkRows is how many numbers a Parser stores in one piece. Growing a single
// slice instead would copy the column several times over.
const chunkRows = 4096

// Parser builds a column from written cells, one at a time, and finds out
// whether they are numbers or text. It is the part that file readers share.
// Set its fields before the first call to Add.
type Parser struct {
	Name string
	// Decimal is the decimal mark, '.' or ','. With 0, the cells must prove it.
	Decimal rune
	// Evidence says how Decimal is known, if it is set.
	Evidence Evidence
	// AsText makes a column of text even if the cells look like numbers.
	AsText bool

	rows      int
	full      [][]float64
	chunk     []float64
	spellings spellings
	texts     *dictionaryBuilder // takes over at the first cell that is no plain number
}

// Add appends a cell. Outer spaces are ignored.
func (p *Parser) Add(cell string) {
	cell = strings.TrimSpace(cell)
	if p.texts == nil {
		if !p.AsText && p.addNumber(cell) {
			return
		}
		p.texts = p.numberColumn().spellOut()
		p.full, p.chunk, p.spellings = nil, nil, spellings{}
	}
	if isMissingText(cell) {
		cell = ""
	}
	p.texts.add(cell)
	p.rows++
}

func (p *Parser) addNumber(cell string) bool {
	value, keepSpelling, ok := parsePlain(cell, p.Decimal)
	if !ok {
		if !isMissingNumber(cell) {
			return false
		}
		value, keepSpelling = math.NaN(), !isMissingText(cell)
	}
	if keepSpelling {
		p.spellings.add(p.rows, cell)
	}
	if len(p.chunk) == chunkRows {
		p.full, p.chunk = append(p.full, p.chunk), make([]float64, 0, chunkRows)
	}
	p.chunk = append(p.chunk, value)
	p.rows++
	return true
}

// Column returns the cells added so far and empties the parser.
//
// Numbers with a few stray words among them are still of kind [Number], and
// give an error that names the word when they are used.
func (p *Parser) Column() *Column {
	defer func() { *p = Parser{Name: p.Name, Decimal: p.Decimal, Evidence: p.Evidence, AsText: p.AsText} }()
	if p.texts == nil {
		return p.numberColumn()
	}
	c := p.newColumn(Text)
	c.dictionary = p.texts.dictionary
	if !p.AsText && meantAsNumbers(c.dictionary) {
		c.kind = Number
		if c.decimal == 0 {
			if c.decimal = DecimalMark(c.levels); c.decimal != 0 {
				c.evidence = Proved
			}
		}
	}
	return c
}

func (p *Parser) newColumn(kind Kind) *Column {
	c := &Column{name: p.Name, kind: kind, rows: p.rows, decimal: p.Decimal, evidence: p.Evidence, isParsed: true}
	if p.Decimal == 0 {
		c.evidence = Guessed
	}
	return c
}

func (p *Parser) numberColumn() *Column {
	c := p.newColumn(Number)
	c.numbers, c.spellings = slices.Concat(append(p.full, p.chunk)...), p.spellings
	return c
}

// meantAsNumbers tells numbers with mistakes from codes such as 2, 3, 4, 5more.
func meantAsNumbers(d dictionary) bool {
	var numbers, words struct{ cells, distinct int }
	for level, count := range d.tally(allRows(len(d.codes))) {
		if isMissingNumber(level) {
			continue
		}
		group := &words
		if parses(level, '.') || parses(level, ',') {
			group = &numbers
		}
		group.cells += count
		group.distinct++
	}
	wordsAreRare := words.cells <= max(2, (numbers.cells+words.cells)/20)
	wordsAmongMeasurements := numbers.distinct > maxAutoClasses && words.distinct <= max(3, numbers.distinct/10)
	return wordsAreRare && numbers.cells > words.cells || wordsAmongMeasurements
}
