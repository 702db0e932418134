package data

import "slices"

// Reading is how a column was read, as far as a model must read later tables alike.
type Reading struct {
	// Missing lists the words and numbers that were said to mean "no value".
	Missing []string `json:"missing,omitempty"`
	// Lenient says that cells of another kind than the column's became missing.
	Lenient bool `json:"lenient,omitempty"`
	// Among is the number of columns in its file, if that had no header.
	Among int `json:"among,omitempty"`
}

// maxAmong is above any file's number of columns.
const maxAmong = 1 << 20

// apply reads the cells of a column of the given kind again, unless they were read in this way.
func (r Reading) apply(c *Column, kind Kind) *Column {
	isKnown := func(word string) bool { return slices.Contains(c.reading.Missing, word) }
	if c.kind == Image || c.unread != nil || !slices.ContainsFunc(r.Missing, func(word string) bool { return !isKnown(word) }) && (!r.Lenient || c.reading.Lenient) {
		return c
	}
	p := Parser{Name: c.name, Decimal: c.decimal, Evidence: c.evidence, Missing: r.Missing, firstRow: c.firstRow, provedOrder: c.order}
	if c.numbers != nil {
		p.Decimal, p.Evidence = '.', Stated
	}
	if c.orderIsStated {
		p.Dates = c.order
	}
	if r.Lenient {
		p.Kind = kind
	}
	for row := range c.rows {
		p.Add(c.Text(row))
	}
	again := p.Column()
	again.origin = c.origin
	return again
}

// Reread returns the column with the cells that meant "no value" in training taken as missing.
func (e *TargetEncoder) Reread(target *Column) *Column {
	if target == nil {
		return nil
	}
	r := e.Reading
	r.Lenient = r.Lenient && (e.Task == Regress || e.Values != nil)
	return r.apply(target, Number)
}
