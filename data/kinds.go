package data

import "cmp"

// isAnyNumber reports whether a cell is a number under either decimal mark, or missing.
func isAnyNumber(cell string) bool { return parses(cell, '.') || parses(cell, ',') }

// isAnyDate reports whether a cell can be read as a date, or is missing.
func isAnyDate(cell string) bool {
	_, ok := parseDate(cell)
	return ok || isMissingNumber(cell)
}

// meantAs tells numbers or dates with mistakes from codes such as 2, 3, 4, 5more.
func meantAs(d dictionary, fits func(cell string) bool) bool {
	counts := d.counts()
	var values, words struct{ cells, distinct int }
	for code, level := range d.levels {
		if isMissingNumber(level) {
			continue
		}
		group := &words
		if fits(level) {
			group = &values
		}
		group.cells += counts[code]
		group.distinct++
	}
	wordsAreRare := words.cells <= max(2, (values.cells+words.cells)/20)
	wordsAmongMeasurements := values.distinct > maxAutoClasses && words.distinct <= max(3, values.distinct/10)
	return wordsAreRare && values.cells > words.cells || wordsAmongMeasurements
}

// meantAsDates is meantAs for dates. It also returns the first order that a cell proves.
func meantAsDates(d dictionary) (order DateOrder, ok bool) {
	var sure, doubtful int
	ok = meantAs(d, func(cell string) bool {
		date, ok := parseDate(cell)
		if date.doubtful {
			doubtful++
		} else if ok {
			sure++
		}
		order = cmp.Or(order, date.proves())
		return ok
	})
	return order, ok && 10*sure > doubtful
}
