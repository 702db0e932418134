package data

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Table is a list of named columns of equal length. It never changes once
// built: its methods return new tables, which share the columns they keep.
type Table struct {
	columns []*Column
	index   nameIndex
	rows    int
}

// NewTable makes a table of columns with equal lengths and distinct names.
func NewTable(columns ...*Column) (*Table, error) {
	if len(columns) == 0 {
		return nil, errors.New("a table needs at least one column")
	}
	for i, c := range columns {
		switch {
		case c == nil:
			return nil, fmt.Errorf("column %d is nil", i+1)
		case c.err != nil:
			return nil, c.err
		case c.rows != columns[0].rows:
			return nil, fmt.Errorf("column %q has %d rows, but column %q has %d", c.name, c.rows, columns[0].name, columns[0].rows)
		}
	}
	t := &Table{columns: slices.Clone(columns), rows: columns[0].rows}
	names := t.Names()
	if err := checkNames("column", names); err != nil {
		return nil, err
	}
	t.index = newNameIndex(names)
	return t, nil
}

// TableFromMatrix copies a matrix of features into a table. Without names, the
// columns are called x1, x2 and so on. None is ever taken for a row counter.
func TableFromMatrix[T Float](m Matrix[T], names ...string) (*Table, error) {
	if err := m.Validate(); err != nil {
		return nil, err
	}
	if len(names) > 0 && len(names) != m.Cols {
		return nil, fmt.Errorf("the rows have %d values, but there are %d names: %s", m.Cols, len(names), listNames(names))
	}
	columns := make([]*Column, m.Cols)
	for j := range columns {
		columns[j] = &Column{name: DefaultName(j), kind: Number, rows: m.Rows, numbers: make([]float64, m.Rows), isFeature: true}
		if len(names) > 0 {
			columns[j].name = names[j]
		}
	}
	for start := 0; start < m.Rows; start += blockRows {
		for j, c := range columns {
			for i := start; i < min(start+blockRows, m.Rows); i++ {
				c.numbers[i] = float64(m.Values[i*m.Cols+j])
			}
		}
	}
	return NewTable(columns...)
}

// TableFromRows is [TableFromMatrix] for a slice of rows.
func TableFromRows[T Float](rows [][]T, names ...string) (*Table, error) {
	m, err := FromRows(rows)
	if err != nil {
		return nil, err
	}
	if m.Rows == 0 {
		m.Cols = len(names)
	}
	return TableFromMatrix(m, names...)
}

// Len returns the number of rows.
func (t *Table) Len() int { return t.rows }

// Origin returns the index that a row had in the table that was first built or read.
func (t *Table) Origin(row int) int {
	if row < 0 || row >= t.rows {
		return row
	}
	return t.columns[0].originalRow(row)
}

// Columns returns the columns in order.
func (t *Table) Columns() []*Column { return slices.Clone(t.columns) }

// Names returns the names of the columns in order.
func (t *Table) Names() []string {
	names := make([]string, len(t.columns))
	for i, c := range t.columns {
		names[i] = c.name
	}
	return names
}

// Column finds a column by its exact name, then by a unique match that ignores
// case and outer spaces, then by its number, counted from 1.
func (t *Table) Column(nameOrNumber string) (*Column, error) {
	number, err := strconv.Atoi(strings.TrimSpace(nameOrNumber))
	if err != nil || t.index.find(nameOrNumber) != notFound {
		return t.Named(nameOrNumber)
	}
	if number < 1 || number > len(t.columns) {
		return nil, fmt.Errorf("there is no column %d: the columns are numbered 1 to %d", number, len(t.columns))
	}
	return t.columns[number-1], nil
}

// Named is [Table.Column] without the numbers. Use it for a name that a model
// remembers, where a column called 3 must not become the third column.
func (t *Table) Named(name string) (*Column, error) {
	switch i := t.index.find(name); i {
	case notFound:
		return nil, fmt.Errorf("there is no column %q: the columns are %s", name, listNames(t.Names()))
	case ambiguous:
		return nil, fmt.Errorf("several columns match %q but for case or spaces: the columns are %s", name, listNames(t.Names()))
	default:
		return t.columns[i], nil
	}
}

// SplitTarget separates the target, found as by [Table.Column], from the
// inputs. The empty string stands for the last column.
func (t *Table) SplitTarget(nameOrNumber string) (inputs *Table, target *Column, err error) {
	if len(t.columns) < 2 {
		return nil, nil, fmt.Errorf("a table needs a target and at least one input, but its only column is %s", listNames(t.Names()))
	}
	if nameOrNumber == "" {
		nameOrNumber = t.columns[len(t.columns)-1].name
	}
	if target, err = t.Column(nameOrNumber); err != nil {
		return nil, nil, err
	}
	inputs, err = t.Drop(target.name)
	return inputs, target, err
}

// With returns the table with more columns after its own.
func (t *Table) With(columns ...*Column) (*Table, error) {
	return NewTable(slices.Concat(t.columns, columns)...)
}

// Drop returns the table without some columns, found as by [Table.Column].
func (t *Table) Drop(namesOrNumbers ...string) (*Table, error) {
	dropped, err := t.columnSet(namesOrNumbers)
	if err != nil {
		return nil, err
	}
	return NewTable(slices.DeleteFunc(t.Columns(), func(c *Column) bool { return dropped[c] })...)
}

func (t *Table) columnSet(namesOrNumbers []string) (map[*Column]bool, error) {
	set := map[*Column]bool{}
	for _, name := range namesOrNumbers {
		c, err := t.Column(name)
		if err != nil {
			return nil, err
		}
		set[c] = true
	}
	return set, nil
}

// Subset copies the given rows, in the given order, into a new table.
func (t *Table) Subset(rows []int) (*Table, error) {
	if err := checkRows(rows, t.rows); err != nil {
		return nil, err
	}
	columns := make([]*Column, len(t.columns))
	origins := map[history][]int{} // columns with the same history share one list
	for _, c := range t.columns {
		if origins[c.history()] == nil {
			origins[c.history()] = c.origins(rows)
		}
	}
	_ = inParallel(len(columns), len(columns)*len(rows), func(i int) error {
		columns[i] = t.columns[i].subset(rows, origins[t.columns[i].history()])
		return nil
	})
	return NewTable(columns...)
}

// history tells which columns have the same original rows.
type history struct {
	origin   *int
	firstRow int
}

func (c *Column) history() history {
	if len(c.origin) == 0 {
		return history{firstRow: c.firstRow}
	}
	return history{origin: &c.origin[0]}
}
