package data

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func requirePartition(t require.TestingT, rows int, parts ...[]int) {
	require.Equal(t, allRows(rows), slices.Sorted(slices.Values(slices.Concat(parts...))))
	for _, part := range parts {
		require.NotEmpty(t, part)
		require.True(t, slices.IsSorted(part))
	}
}

func TestGroupsAndTimesAreNeverCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := append(rapid.SliceOfN(rapid.IntRange(0, 12), 0, 60).Draw(t, "values"), 0, 1, 2)
		column, seed := Numbers("c", values), rapid.Uint64().Draw(t, "seed")
		share, k := rapid.Float64Range(0.01, 0.99).Draw(t, "share"), rapid.IntRange(2, 3).Draw(t, "k")

		folds, err := GroupFolds(column, k, seed)
		require.NoError(t, err)
		trained, held, err := HoldOutGroups(column, share, seed)
		require.NoError(t, err)
		for _, parts := range [][][]int{folds, {trained, held}} {
			requirePartition(t, len(values), parts...)
			for _, row := range parts[0] {
				require.NotContains(t, pick(values, slices.Concat(parts[1:]...)), values[row])
			}
		}

		periods, err := Periods(column, k)
		require.NoError(t, err)
		trained, held, err = HoldOutLatest(column, share)
		require.NoError(t, err)
		for _, parts := range [][][]int{periods, {trained, held}} {
			requirePartition(t, len(values), parts...)
			for i, later := range parts[1:] {
				require.Less(t, slices.Max(pick(values, parts[i])), slices.Min(pick(values, later)))
			}
		}
	})
}

func TestSplitsComeCloseToTheirShare(t *testing.T) {
	column := Numbers("c", []int{9, 8, 7, 6, 5, 4, 3, 2, 1, 0})
	_, held, err := HoldOutLatest(column, 0.2)
	require.NoError(t, err)
	require.Equal(t, []int{0, 1}, held)
	_, held, err = HoldOutGroups(column, 0.3, 1)
	require.NoError(t, err)
	require.Len(t, held, 3)
	folds, err := GroupFolds(Texts("c", []string{"a", "A", "", "", "b", "b"}), 3, 0)
	require.NoError(t, err)
	require.ElementsMatch(t, [][]int{{0, 1}, {2, 3}, {4, 5}}, folds)

	require.ErrorContains(t, errorOf(GroupFolds(column, 11, 0)), "10 groups")
	require.ErrorContains(t, errorOf(Periods(Numbers("t", []float64{1, math.NaN()}), 2)), `row 2, column "t"`)
	require.ErrorContains(t, errorOf(Periods(Texts("t", []string{"soon", "late"}), 2)), "dates or numbers")
}
