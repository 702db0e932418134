package data

import (
	"cmp"
	"math"
	"slices"
)

// Unit is one in which a column's numbers were written in training.
type Unit struct {
	Name string `json:"name"` // "" for none
	// Factor turns a number in this unit into one in the column's first unit. Between units with no fixed
	// rate, such as currencies, it only brings the numbers to a like size.
	Factor float64 `json:"factor"`
}

func validUnits(units []Unit) bool {
	return (units == nil || len(units) > 0) && !slices.ContainsFunc(units, func(u Unit) bool { return !bounded(u.Factor) || u.Factor <= 0 })
}

// unitNames leaves out the lack of a unit.
func (c *InputColumn) unitNames() (names []string) {
	for _, u := range c.Units {
		if u.Name != "" {
			names = append(names, u.Name)
		}
	}
	return names
}

// quantity is a cell of a column of numbers, as a model reads it.
type quantity struct {
	value float64 // in the column's first unit
	unit  int32   // its position among the Units, or notFound
	// isForeign says that training never met its unit, and isConverted that there is a fixed rate to one that it met.
	isForeign, isConverted bool
}

// readsWords reports whether the column's numbers had units in training that a plain number cannot have.
func (c *InputColumn) readsWords() bool {
	return slices.ContainsFunc(c.Units, func(u Unit) bool { return u.Name != symbolOf(u.Name) })
}

// plainQuantity is a number that comes with no unit.
func (c *InputColumn) plainQuantity(value float64) quantity {
	q := quantity{value: value, unit: notFound}
	if len(c.Units) > 1 && !math.IsNaN(value) {
		if i := slices.IndexFunc(c.Units, func(u Unit) bool { return u.Name == "" }); i >= 0 {
			return quantity{value: value * c.Units[i].Factor, unit: int32(i)}
		}
		q.isForeign = c.MixedUnits
	}
	return q
}

func (c *InputColumn) withoutSentinel(q quantity) quantity {
	if c.Sentinel != nil && q.value == *c.Sentinel {
		q.value = math.NaN()
	}
	return q
}

// categoryOf returns the category that a number also stands for, or "" if it has none.
func (c *InputColumn) categoryOf(q quantity) string {
	switch {
	case !c.MixedUnits:
		return formatNumber(q.value, '.')
	case q.unit == notFound:
		return ""
	}
	return c.Units[q.unit].Name
}

// categoriesOf returns the texts of a column, or the categoryOf each of its numbers.
func (c *InputColumn) categoriesOf(column *Column) (dictionary, error) {
	if c.Kind == Text {
		return column.asText()
	}
	cells, err := c.quantitiesOf(column)
	if err != nil {
		return dictionary{}, err
	}
	var categories dictionaryBuilder
	err = cells.each(make([]float64, column.rows), 0, func(_ int, q quantity) error {
		categories.add(c.categoryOf(q))
		return nil
	})
	return categories.dictionary, err
}

// readQuantity reads one of a column's texts.
func (c *InputColumn) readQuantity(column *Column, cell string) (quantity, error) {
	m, ok := parseMeasure(cell)
	if unit := column.storage.SecondsPerCount; ok && unit > 0 && m.unit == seconds && m.number == "" && c.Units == nil {
		return c.plainQuantity(m.total / unit), nil
	}
	if !ok || !m.isFormatted && !c.readsWords() {
		if isAnyNumber(cell) { // as 50,- is, to a model that has not met it as a price
			value, err := column.readCell(cell, markOf(c.DecimalComma))
			return quantity{value: value, unit: notFound, isForeign: c.Units != nil}, err
		}
		truth, isBool := truthOf(cell)
		switch {
		case isBool && truth && c.Min == 0 && c.Max == 1:
			return c.plainQuantity(1), nil
		case isBool && c.Min == 0 && c.Max == 1:
			return c.plainQuantity(0), nil
		case c.Lenient:
			return c.plainQuantity(math.NaN()), nil
		}
		return quantity{}, errNotANumber
	}
	value, err := column.readMeasure(m, markOf(c.DecimalComma))
	if m.unit == "" || c.Units == nil || math.IsNaN(value) { // older models do not know their units
		return c.plainQuantity(value), err
	}
	if i := slices.IndexFunc(c.Units, func(u Unit) bool { return u.Name == m.unit }); i >= 0 {
		return quantity{value: value * c.Units[i].Factor, unit: int32(i)}, err
	}
	for i, u := range c.Units {
		if rate := conversion(m.unit, u.Name); rate > 0 {
			isNew := !m.isClock || !c.isTimeOfDay()
			return quantity{value * rate * u.Factor, int32(i), isNew, isNew && m.unit != "%"}, err
		}
	}
	return quantity{value: value, unit: notFound, isForeign: true}, err
}

func (c *Column) readMeasure(m measure, trained rune) (float64, error) {
	if m.number == "" && !m.isFormatted {
		return m.total, nil
	}
	return c.readCell(m.number, trained)
}

// quantities gives the cells of a column of numbers or dates as a model reads them.
type quantities struct {
	in     *InputColumn
	column *Column
	byCode []quantity // of a dictionary's texts
	days   []float64
}

// quantitiesOf names the first cell that it cannot read, unless the column holds plain numbers.
func (c *InputColumn) quantitiesOf(column *Column) (q quantities, err error) {
	column = c.withOwnMark(column)
	q = quantities{in: c, column: column}
	switch {
	case column.unread != nil:
		return q, column.checkRead()
	case c.Kind == Date:
		q.days, err = column.days(c)
		return q, err
	case column.kind == Date && len(column.Present()) > 0:
		return q, column.cellError(column.Present()[0], "is a date, but in training the column held numbers")
	case column.codes == nil:
		return q, nil
	}
	q.byCode, err = readLevels(column, column.dictionary, func(cell string) (quantity, error) {
		own, err := c.readQuantity(column, cell)
		if math.Abs(own.value) > math.MaxFloat32 {
			err = cmp.Or(err, errTooLarge)
		}
		return own, err
	})
	return q, err
}

// each visits the rows from start on, as many as buffer has room for. Goroutines may call it at once.
func (q quantities) each(buffer []float64, start int, visit func(i int, cell quantity) error) error {
	switch {
	case q.days != nil:
		copy(buffer, q.days[start:])
	case q.byCode == nil:
		if err := q.column.floatsInto(buffer, start, markOf(q.in.DecimalComma)); err != nil {
			return err
		}
	}
	for i, value := range buffer {
		cell := q.in.plainQuantity(value)
		if q.byCode != nil {
			cell = q.byCode[q.column.codes[start+i]]
		}
		if err := visit(i, q.in.withoutSentinel(cell)); err != nil {
			return err
		}
	}
	return nil
}

// Floats is [Column.Floats], with cells such as 8.500, 75 kg and 01/02/2024 read as they were in training.
func (c InputColumn) Floats(column *Column) ([]float64, error) {
	q, err := c.quantitiesOf(column)
	switch {
	case err != nil || q.days != nil:
		return q.days, err
	case q.byCode == nil && len(c.Units) < 2 && c.Sentinel == nil:
		return q.column.boundedFloats(markOf(c.DecimalComma))
	}
	values := make([]float64, column.rows)
	err = q.each(values, 0, func(row int, cell quantity) error {
		values[row] = cell.value
		return nil
	})
	return values, err
}
