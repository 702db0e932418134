package main

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCoversEveryCloud(t *testing.T) {
	const count = 4000
	points, err := imitate(1, count)
	require.NoError(t, err)

	var shares [modes]float64
	var inClouds float64
	for point := range slices.Chunk(points.Float64s(), 2) {
		for mode := range modes {
			y, x := math.Sincos(2 * math.Pi * float64(mode) / modes)
			if math.Hypot(point[0]-radius*x, point[1]-radius*y) < 2*spread {
				shares[mode] += 1.0 / count
				inClouds += 1.0 / count
			}
		}
	}
	require.Greater(t, slices.Min(shares[:]), 0.04)
	require.Greater(t, inClouds, 0.6, "real points have 0.86, and points spread evenly along the ring 0.38")
}
