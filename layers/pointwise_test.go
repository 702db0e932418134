package layers_test

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"gorgonia.org/gorgonia"
)

// testdata/pointwise.py makes the expected values.
func TestPointwiseFunctionsMatchPyTorch(t *testing.T) {
	t.Run("float32", func(t *testing.T) { matchPointwise[float32](t, 1e-6) })
	t.Run("float64", func(t *testing.T) { matchPointwise[float64](t, 1e-14) })
}

func matchPointwise[T graph.Float](t *testing.T, tolerance float64) {
	total := func(f layers.Layer) layers.Loss {
		return func(b *graph.Builder, x, _ *gorgonia.Node) *gorgonia.Node { return b.Sum(f(b, x)) }
	}
	functions := map[string]layers.Loss{
		"silu": total(layers.SiLU), "leaky relu": total(layers.With(layers.LeakyReLU, 0.01)), "softplus": total(layers.Softplus),
		"absolute error": layers.AbsoluteError, "huber": layers.Huber(1.25),
	}
	text, err := os.ReadFile("testdata/pointwise.jsonl")
	require.NoError(t, err)
	lines, worst := slices.Collect(strings.Lines(string(text))), 0.0
	require.Len(t, lines, len(functions))
	for _, line := range lines {
		var want struct {
			Name                   string
			Points, Values, Slopes []float64
		}
		require.NoError(t, json.Unmarshal([]byte(line), &want))
		for i, point := range want.Points {
			b := graph.NewBuilder(graph.NewParams[T](0), graph.Training)
			x := b.Param("x", layers.Constant(point), 1, 1)
			value := functions[want.Name](b, x, b.Param("y", layers.Constant(0.25), 1, 1))
			slope, err := graph.Grad(value, x)
			require.NoError(t, err)
			got := valuesOf(t, b, value, slope[0])
			for j, expected := range []float64{want.Values[i], want.Slopes[i]} {
				miss := math.Abs(got[j][0]-expected) / max(1, math.Abs(expected))
				require.LessOrEqual(t, miss, tolerance, "%s at %v gives %v", want.Name, point, got)
				worst = max(worst, miss)
			}
		}
	}
	t.Log("largest difference:", worst)
}

func TestRobustLossesAddColumnsAndAverageWeightedRows(t *testing.T) {
	b := graph.NewBuilder(graph.NewParams[float64](0), graph.Training)
	b.WeighRows(b.Table([]float64{0.5, 1.5}, 2, 1))
	output, target := b.Table([]float64{1, -3, 0, 4}, 2, 2), b.Table([]float64{0, 0, 0, 0}, 2, 2)
	got := valuesOf(t, b, layers.AbsoluteError(b, output, target), layers.Huber(2)(b, output, target))
	require.Equal(t, [][]float64{{(0.5*4 + 1.5*4) / 2}, {(0.5*4.5 + 1.5*6) / 2}}, got)
}

func TestImpossibleSlopesAndDeltasAreRefused(t *testing.T) {
	for want, f := range map[string]layers.Layer{
		"leaky ReLU is NaN": layers.With(layers.LeakyReLU, math.NaN()),
		"delta is 0":        func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node { return layers.Huber(0)(b, x, x) },
	} {
		b := graph.NewBuilder(graph.NewParams[float64](0), graph.Training)
		f(b, b.Input("x", 2, 2))
		require.ErrorContains(t, b.Err(), want)
	}
}
