package data

import (
	"math"
	"slices"
)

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
	p := Parser{Name: c.name, Decimal: c.decimal, Evidence: c.evidence, Missing: r.Missing, Storage: c.storage, firstRow: c.firstRow, provedOrder: c.order}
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
		p.Add(c.Written(row))
	}
	again := p.Column()
	again.origin, again.offsets = c.origin, c.offsets
	return again
}

// Written is [Column.Text] that also gives a missing cell such as NA as it was written.
func (c *Column) Written(row int) string {
	if marker, ok := c.markers.find(row); ok {
		return marker
	}
	return c.Text(row)
}

// reread applies the column's Reading. Words among numbers with units are left to readQuantity.
func (c *InputColumn) reread(column *Column) *Column {
	r := c.Reading
	r.Lenient = r.Lenient && !c.readsWords()
	return r.apply(column, c.Kind)
}

// Reread returns the column with the same cells missing as in training. So −999 may become missing, and NA a class.
func (e *TargetEncoder) Reread(target *Column) *Column {
	if target == nil {
		return nil
	}
	in := e.asInput()
	in.Lenient = in.Lenient && (e.Task == Regress || e.Values != nil)
	target = in.reread(target)
	if e.Task == Regress && e.Units != nil && target.codes != nil {
		target = target.respelled(func(row int) string {
			if q, err := in.readQuantity(target, target.Text(row)); err == nil && math.IsNaN(q.value) {
				return ""
			}
			return target.Text(row)
		})
	}
	return target.withMarkers(e.Classes)
}

// withMarkers returns the column with those missing cells back that were written as one of the names.
func (c *Column) withMarkers(names []string) *Column {
	if len(c.markers.rows) == 0 || !slices.ContainsFunc(names, isMissingText) {
		return c
	}
	named := c.respelled(func(row int) string {
		if written := c.Written(row); slices.Contains(names, written) {
			return written
		}
		return c.Text(row)
	})
	named.kind = Text
	return named
}

func (c *Column) respelled(text func(row int) string) *Column {
	var d dictionaryBuilder
	for row := range c.rows {
		d.add(text(row))
	}
	respelled := *c
	respelled.dictionary, respelled.compact, respelled.markers = d.dictionary, nil, spellings{}
	return &respelled
}
