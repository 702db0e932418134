package main

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/xigua-nn/xigua/graph"
)

// inkShares gives how often each pixel is inked, with Laplace's smoothing.
func inkShares(images graph.Tensor) []float64 {
	total := float64(images.Shape[0] + 2)
	shares := slices.Repeat([]float64{1 / total}, 64)
	for i, ink := range images.Float64s() {
		shares[i%64] += ink / total
	}
	return shares
}

func TestBeatsIndependentPixels(t *testing.T) {
	known, heldOut, err := digits(t.Context(), "../../samples/digits.csv")
	require.NoError(t, err)
	bound, drawn, err := learn(t.Context(), known, heldOut, 2000)
	require.NoError(t, err)

	shares, independent := inkShares(known["image"]), 0.0
	for i, ink := range heldOut["image"].Float64s() {
		independent -= math.Log(ink*shares[i%64]+(1-ink)*(1-shares[i%64])) / float64(heldOut["image"].Shape[0])
	}
	require.Less(t, bound, independent-5)
	require.InDeltaSlice(t, shares, inkShares(drawn), 0.1, "new digits have their ink where real ones do")
}
