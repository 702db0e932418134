package data

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Source is a table that is too large to hold.
type Source struct {
	// Read returns a table that has at least the named columns. The rows are ascending; nil stands for all.
	Read func(ctx context.Context, rows []int, columns []string) (*Table, error)
	// Digest tells this table from others.
	Digest string
}

// unread is where the cells of a column are.
type unread struct {
	source *Source
	name   string
}

// Unread returns a column whose cells stay in the source until [Table.Fetch] asks for some.
// Columns with the same source are read together.
func Unread(name string, kind Kind, rows int, source *Source, imageShape ...int) *Column {
	c := &Column{name: name, kind: kind, rows: max(rows, 0), shape: slices.Clone(imageShape), unread: &unread{source, name}}
	if source == nil || source.Read == nil {
		c.err = fmt.Errorf("column %q has no source", name)
	}
	return c
}

func (c *Column) checkRead() error {
	if c.unread != nil {
		return fmt.Errorf("the cells of column %q were left in its file: get them with Table.Fetch", c.name)
	}
	return nil
}

// Fetch is [Table.Subset] that also reads the cells of [Unread] columns: of those named, or else of all.
// Nil stands for all rows.
func (t *Table) Fetch(ctx context.Context, rows []int, names ...string) (_ *Table, err error) {
	if t == nil {
		return nil, errors.New("there is no table")
	}
	if rows != nil {
		if t, err = t.Subset(rows); err != nil {
			return nil, err
		}
	}
	type request struct {
		*Source
		history
	}
	columns, read := t.Columns(), map[request]*Table{}
	wanted, err := t.columnSet(names)
	if err != nil {
		return nil, err
	}
	isWanted := func(c *Column) bool { return c.unread != nil && (names == nil || wanted[c]) }
	for i, c := range columns {
		if !isWanted(c) {
			continue
		}
		source := request{c.unread.source, c.history()}
		if read[source] == nil {
			if read[source], err = source.read(ctx, c.origin, c.rows, t.namesIn(source.Source, isWanted)); err != nil {
				return nil, err
			}
		}
		found, err := read[source].Named(c.unread.name)
		if err != nil {
			return nil, err
		}
		columns[i] = found.Renamed(c.name)
	}
	return NewTable(columns...)
}

func (t *Table) namesIn(s *Source, isWanted func(*Column) bool) (names []string) {
	for _, c := range t.columns {
		if isWanted(c) && c.unread.source == s {
			names = append(names, c.unread.name)
		}
	}
	return names
}

// read returns so many rows, in any order.
func (s *Source) read(ctx context.Context, rows []int, count int, names []string) (*Table, error) {
	ascending := slices.Clone(rows)
	if slices.Sort(ascending); rows != nil {
		ascending = slices.Compact(ascending)
		count = len(ascending)
	}
	t, err := s.Read(ctx, ascending, names)
	switch {
	case err != nil:
		return nil, err
	case t == nil || t.rows != count:
		return nil, fmt.Errorf("the source did not give the %d rows that it was asked for", count)
	}
	t = &Table{t.Columns(), t.index, t.rows}
	for i, c := range t.columns {
		t.columns[i] = c.Renamed(c.name)
		t.columns[i].origin = ascending
	}
	if slices.Equal(rows, ascending) {
		return t, nil
	}
	places := make([]int, len(rows))
	for i, row := range rows {
		places[i], _ = slices.BinarySearch(ascending, row)
	}
	return t.Subset(places)
}
