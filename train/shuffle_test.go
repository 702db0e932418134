package train

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryRowIsAsLikelyInEveryBatch(t *testing.T) {
	const batch, epochs = 4, 20_000
	s := stretch{rows: []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, total: 10}
	order, random := make([]int, s.total), rand.New(rand.NewPCG(1, 2))
	var shares [10][3]float64
	for range epochs {
		s.shuffle(order, batch, random)
		require.Equal(t, s.rows, slices.Sorted(slices.Values(order)))
		for place, row := range order {
			shares[row][place/batch] += 1.0 / epochs
		}
	}
	for _, share := range shares {
		require.InDeltaSlice(t, []float64{0.4, 0.4, 0.2}, share[:], 0.015)
	}
}

// Each size costs a rank a compiled plan.
func TestARanksPartsOfTheBatchesHaveFewSizes(t *testing.T) {
	const batch = 4096
	s := stretch{rows: make([]int, 2000), first: 2000, total: 6000}
	order, random, sizes := make([]int, s.total), rand.New(rand.NewPCG(1, 2)), map[int]bool{}
	for range 200 {
		s.shuffle(order, batch, random)
		for rows := range slices.Chunk(order, batch) {
			sizes[len(slices.DeleteFunc(slices.Clone(rows), func(row int) bool { return row < 0 }))] = true
		}
	}
	require.LessOrEqual(t, len(sizes), 8)
}
