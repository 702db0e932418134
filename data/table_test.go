package data

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func table(t testing.TB, columns ...*Column) *Table {
	t.Helper()
	result, err := NewTable(columns...)
	require.NoError(t, err)
	return result
}

// parsed builds a column as a file reader would.
func parsed(name string, cells ...string) *Column {
	p := Parser{Name: name}
	for _, cell := range cells {
		p.Add(cell)
	}
	return p.Column()
}

func errorOf[T any](_ T, err error) error { return err }

func TestMatrix(t *testing.T) {
	m, err := FromRows([][]float32{{1, 2}, {3, 4}})
	require.NoError(t, err)
	assert.Equal(t, []float32{3, 4}, m.Row(1))
	assert.NoError(t, m.Validate())
	assert.ErrorContains(t, errorOf(FromRows([][]float64{{1, 2}, {3}})), "row 2 has 1")
	assert.Error(t, NewMatrix[float32](-1, -1).Validate())
	assert.Error(t, Matrix[float32]{Rows: math.MaxInt/2 + 1, Cols: 4}.Validate())
	assert.Error(t, Matrix[float32]{Rows: 1, Cols: 2, Values: []float32{1}}.Validate())
}

func TestBadTablesAreRefused(t *testing.T) {
	a := Numbers("a", []int{1, 2})
	assert.ErrorContains(t, errorOf(NewTable(a, a)), `"a" appears twice`)
	assert.ErrorContains(t, errorOf(NewTable(a, Texts("b", nil))), `"b" has 0 rows`)
	assert.ErrorContains(t, errorOf(NewTable(a, nil)), "column 2 is nil")
	assert.ErrorContains(t, errorOf(NewTable(Images("i", make([]byte, 5), 2, 2))), "whole images")
	assert.ErrorContains(t, errorOf(TableFromRows([][]float64{{1, 2}}, "a")), "2 values, but there are 1 names")
	assert.ErrorContains(t, errorOf(table(t, a).Subset([]int{2})), "outside")
}

func TestFindColumn(t *testing.T) {
	tab := table(t, Texts("Age", nil), Texts("ab", nil), Texts("AB", nil), Texts("1", nil))
	for _, pair := range [][2]string{{" age ", "Age"}, {"AB", "AB"}, {"2", "ab"}, {"1", "1"}} {
		key, want := pair[0], pair[1]
		c, err := tab.Column(key)
		require.NoError(t, err)
		assert.Equal(t, want, c.Name())
	}
	assert.ErrorContains(t, errorOf(tab.Column("Ab")), "several columns")
	assert.ErrorContains(t, errorOf(tab.Column("0")), "1 to 4")
	assert.ErrorContains(t, errorOf(tab.Named("2")), `no column "2": the columns are "Age"`)

	inputs, target, err := tab.SplitTarget("")
	require.NoError(t, err)
	assert.Equal(t, "1", target.Name())
	inputs, err = inputs.Drop("age", "3")
	require.NoError(t, err)
	assert.Equal(t, []string{"ab"}, inputs.Names())
}

func TestSubsetKeepsSpellingsAndRowNumbers(t *testing.T) {
	tab := table(t, parsed("code", "007", "1.50", "3", "4"), parsed("x", "1", "2", "oops", "4"), Images("i", []byte{1, 2, 3, 4, 5, 6, 7, 8}, 2))
	tab, err := tab.Subset([]int{3, 2, 0})
	require.NoError(t, err)
	tab, err = tab.Subset([]int{1, 2})
	require.NoError(t, err)
	columns := tab.Columns()
	assert.Equal(t, "007", columns[0].Text(1))
	assert.ErrorContains(t, errorOf(columns[1].Floats()), `row 3, column "x": "oops"`)
	pixels, _ := columns[2].Pixels()
	assert.Equal(t, []byte{5, 6, 1, 2}, pixels)
}
