package data

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestClassNumbersFollowTheOrderOfTheClasses(t *testing.T) {
	y := Texts("y", []string{"c", "b", "a", "c"})
	e := fitTarget(t, y, Classify)
	m, err := EncodeClasses[float32](e, y)
	require.NoError(t, err)
	require.Equal(t, Matrix[float32]{Rows: 4, Cols: 1, Values: []float32{2, 1, 0, 2}}, m)
	require.ErrorContains(t, errorOf(EncodeClasses[float32](e, Texts("y", []string{"d"}))), "not one of the classes")
}

// The bits must be the same, or a checkpoint that was made with one-hot rows would be refused.
func TestEffectsOfClassNumbersAreThoseOfOneHotRows(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		rows, width := rapid.IntRange(20, 150).Draw(r, "rows"), rapid.IntRange(2, 2*maxEffectTargets).Draw(r, "classes")
		shops, classes, oneHot := make([]string, rows), make([]int, rows), NewMatrix[float32](rows, width)
		for row := range rows {
			shops[row] = fmt.Sprint("shop", row%7)
			classes[row] = (row + rapid.IntRange(0, 3).Draw(r, "offset")) % width
			oneHot.Row(row)[classes[row]] = 1
		}
		var weights []float64
		if rapid.Bool().Draw(r, "weighted") {
			weights = rapid.SliceOfN(rapid.Float64Range(0.5, 2), rows, rows).Draw(r, "weights")
		}
		tab, fitted := table(t, Texts("shop", shops)), allRows(rows)[rapid.IntRange(0, 5).Draw(r, "held"):]
		options := InputOptions{MaxLevels: rapid.SampledFrom([]int{2, 10}).Draw(r, "levels")}
		encoder := func() *InputEncoder {
			e, err := FitInputs(tab, fitted, options)
			require.NoError(r, err)
			return e
		}
		want, err := FitEffects(encoder(), tab, oneHot, fitted, weights)
		require.NoError(r, err)
		got, err := FitClassEffects[float32](encoder(), tab, classes, fitted, weights)
		require.NoError(r, err)
		require.Equal(r, want, got)
	})
}

func TestEffectsNeedAClassForEachRow(t *testing.T) {
	tab := table(t, Texts("c", []string{"a", "b", "a", "b"}))
	e, err := FitInputs(tab, nil, InputOptions{MaxLevels: 1})
	require.NoError(t, err)
	require.ErrorContains(t, errorOf(FitClassEffects[float32](e, tab, []int{0, 1}, nil, nil)), "a row for each row")
	require.Error(t, errorOf(FitClassEffects[float32](e, tab, []int{0, 1}, []int{3}, nil)))
	require.Error(t, errorOf(FitClassEffects[float32](nil, tab, []int{0, 1, 0, 1}, nil, nil)))
}
