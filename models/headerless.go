package models

import (
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/data"
)

// aligned serves a model of a file with no header, whose columns are named by position. In such
// a file without its targets, the later columns have moved up and need their old names.
func (m *Model) aligned(inputs *data.Table) (*data.Table, error) {
	count := m.Inputs.Columns[0].Among
	if count == 0 {
		return inputs, nil
	}
	all, given := defaultNames(count), inputs.Names()
	if len(given) >= count || !slices.Equal(given, all[:len(given)]) || slices.Equal(given, m.Inputs.Names()) {
		return inputs, nil
	}
	names := slices.DeleteFunc(all, func(name string) bool { return slices.Contains(m.TargetNames(), name) })
	if len(given) != len(names) {
		return nil, fmt.Errorf("the table has %d columns and no header, so it needs the %d of the training file, with or without the target", len(given), count)
	}
	columns := inputs.Columns()
	for i, column := range columns {
		columns[i] = column.Renamed(names[i])
	}
	return data.NewTable(columns...)
}

func defaultNames(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = data.DefaultName(i)
	}
	return names
}
