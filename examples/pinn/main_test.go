package main

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/xigua-nn/xigua/graph"
)

func TestAgreesWithTheExactSolution(t *testing.T) {
	solution, err := solve()
	require.NoError(t, err)
	var places, times, exact []float64
	for i := range 21 * 21 {
		x, time := float64(i%21)/20, float64(i/21)/20
		places, times = append(places, x), append(times, time)
		exact = append(exact, math.Sin(math.Pi*x)*math.Exp(-k*math.Pi*math.Pi*time))
	}
	u, err := solution.Run(graph.Tensors{"x": graph.NewTensor(places, -1, 1), "t": graph.NewTensor(times, -1, 1)})
	require.NoError(t, err)
	require.InDeltaSlice(t, exact, u.Float64s(), 0.03)
}
