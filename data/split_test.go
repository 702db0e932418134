package data

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// scikit-learn 13164.
func TestHoldOutIsStratifiedAndSeeded(t *testing.T) {
	classes := append(make([]int, 45), 1, 1, 1, 1, 1)
	_, held, err := HoldOut(50, 0.2, classes, 1)
	require.NoError(t, err)
	assert.Equal(t, append(make([]int, 9), 1), pick(classes, held))
	_, again, _ := HoldOut(50, 0.2, classes, 1)
	_, other, _ := HoldOut(50, 0.2, classes, 2)
	assert.Equal(t, held, again)
	assert.NotEqual(t, held, other)
}

func TestHoldOutRefusals(t *testing.T) {
	_, _, err := HoldOut(2, 0.1, nil, 1)
	assert.ErrorContains(t, err, "0.1 of 2 rows would hold out 0 and train on 2")
	for _, share := range []float64{-0.1, 1, 0.99, math.NaN()} {
		_, _, err = HoldOut(10, share, nil, 1)
		assert.Error(t, err, share)
	}
}

func TestHoldOutPartitionsAndKeepsEveryClass(t *testing.T) {
	distinct := func(values []int) int { return len(slices.Compact(slices.Sorted(slices.Values(values)))) }
	rapid.Check(t, func(t *rapid.T) {
		classes := rapid.SliceOfN(rapid.IntRange(0, 6), 1, 60).Draw(t, "classes")
		rows := len(classes)
		count := rapid.IntRange(0, rows-1).Draw(t, "count")
		train, held, err := HoldOut(rows, float64(count)/float64(rows), classes, rapid.Uint64().Draw(t, "seed"))
		if rows-count < distinct(classes) {
			require.Error(t, err)
			return
		}
		require.NoError(t, err)
		assert.Len(t, held, count)
		assert.Equal(t, allRows(rows), slices.Sorted(slices.Values(slices.Concat(train, held))))
		assert.Equal(t, distinct(classes), distinct(pick(classes, train)))
	})
}
