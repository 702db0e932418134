package data

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestFoldsShareOutEveryRowAndClassEvenly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		classes := rapid.SliceOfN(rapid.IntRange(0, 4), 2, 60).Draw(t, "classes")
		k, seed := rapid.IntRange(2, len(classes)).Draw(t, "k"), rapid.Uint64().Draw(t, "seed")
		folds, err := Folds(len(classes), k, classes, seed)
		require.NoError(t, err)
		require.Len(t, folds, k)
		require.Equal(t, allRows(len(classes)), slices.Sorted(slices.Values(slices.Concat(folds...))))
		const anyClass = 5
		for class := range anyClass + 1 {
			counts := make([]int, k)
			for i, fold := range folds {
				require.True(t, slices.IsSorted(fold))
				for _, row := range fold {
					if class == anyClass || class == classes[row] {
						counts[i]++
					}
				}
			}
			require.LessOrEqual(t, slices.Max(counts)-slices.Min(counts), 1)
		}
	})
}

func TestFoldsFollowTheSeed(t *testing.T) {
	first, _ := Folds(30, 3, nil, 1)
	again, _ := Folds(30, 3, nil, 1)
	other, _ := Folds(30, 3, nil, 2)
	assert.Equal(t, first, again)
	assert.NotEqual(t, first, other)
}

func TestImpossibleFoldsAreRefused(t *testing.T) {
	_, err := Folds(17, 18, nil, 0)
	require.ErrorContains(t, err, "17 rows into 18 folds")
	_, err = Folds(17, 1, nil, 0)
	require.ErrorContains(t, err, "at least 2 folds")
	_, err = Folds(17, 2, []int{0}, 0)
	assert.ErrorContains(t, err, "classes for 1")
}
