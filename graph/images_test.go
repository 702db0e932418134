package graph_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
	"pgregory.net/rapid"
)

// The sizes reach each way of finding the images' gradient.
func TestConvolveHasTheGradientOfFiniteDifferences(t *testing.T) {
	normal := func(values []float64, _ []int, random *rand.Rand) {
		for i := range values {
			values[i] = random.NormFloat64()
		}
	}
	rapid.Check(t, func(r *rapid.T) {
		upTo := func(most int) int { return rapid.IntRange(1, most).Draw(r, "size") }
		axis := func() (graph.Window, int) {
			w := graph.Window{Size: upTo(3), Stride: upTo(2), Padding: upTo(3) - 1, Dilation: upTo(2)}
			return w, w.Dilation*(w.Size-1) + upTo(4)
		}
		down, height := axis()
		across, width := axis()
		b, channels := graph.NewBuilder(graph.NewParams[float64](1), graph.Training), upTo(13)
		y := b.Convolve(b.Param("x", normal, upTo(2), height, width, channels), b.Param("w", normal, down.Size, across.Size, channels, upTo(4)), down, across)
		cost := b.Sum(b.Apply(gorgonia.Square, y))
		require.NoError(r, b.Err())
		report, err := graph.Check(t.Context(), cost)
		require.NoError(r, err)
		require.True(r, report.OK(), "%v", report)
	})
}
