package main

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/xigua-nn/xigua/graph"
)

// missOfMeans is the error of predicting the mean of the known ratings of the same user, or item.
func missOfMeans(known, heldOut graph.Tensors, key string) float64 {
	sums, counts, squares := map[int]float64{}, map[int]float64{}, 0.0
	for i, id := range known[key].Ints() {
		sums[id] += known["stars"].Float64s()[i]
		counts[id]++
	}
	for i, id := range heldOut[key].Ints() {
		squares += math.Pow(heldOut["stars"].Float64s()[i]-sums[id]/counts[id], 2)
	}
	return math.Sqrt(squares / float64(heldOut[key].Len()))
}

func TestHalvesTheErrorOfMeans(t *testing.T) {
	known, heldOut := ratings(100_000, 1), ratings(10_000, 2)
	miss, err := learn(t.Context(), known, heldOut)
	require.NoError(t, err)
	byUser, byItem := missOfMeans(known, heldOut, "user"), missOfMeans(known, heldOut, "item")
	require.Less(t, miss, min(byUser, byItem)/2)
	require.Greater(t, miss, noise, "no model predicts the noise")
}
