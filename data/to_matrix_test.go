package data_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
)

func TestMatrixFromTable(t *testing.T) {
	table, err := data.NewTable(
		data.Numbers("a", []int{1, 2}), data.Texts("b", []string{"3.5", "4"}),
		data.Numbers("gap", []float64{5, math.NaN()}), data.Texts("word", []string{"red", "green"}),
	)
	require.NoError(t, err)
	m, err := data.MatrixFromTable[float32](table, "b", "a")
	require.NoError(t, err)
	require.Equal(t, data.Matrix[float32]{Rows: 2, Cols: 2, Values: []float32{3.5, 1, 4, 2}}, m)

	for want, names := range map[string][]string{`"gap" has no value in row 2`: nil, "red": {"word"}, "absent": {"absent"}} {
		_, err = data.MatrixFromTable[float32](table, names...)
		require.ErrorContains(t, err, want)
	}
	_, err = data.MatrixFromTable[float32](nil)
	require.ErrorContains(t, err, "nil")
}
