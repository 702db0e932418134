package layers_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

func decoder(cache int) func(*graph.Builder) *gorgonia.Node {
	return func(b *graph.Builder) *gorgonia.Node {
		heads := layers.Heads{Count: 4, KeyCount: 2, Causal: true, Rotary: 100, Cache: cache}
		x := layers.PositionsUpTo(b, "places", b.Floats("x", "2, steps, 8"), layers.Places{Count: 300, Cached: cache > 0})
		return layers.Attention(b, "l", x, heads)
	}
}

// stepsOf takes some steps from each of two sequences.
func stepsOf(values []float64, from, to int) graph.Tensor {
	first, second := values[:len(values)/2], values[len(values)/2:]
	return graph.NewTensor(slices.Concat(first[8*from:8*to], second[8*from:8*to]), 2, -1, 8)
}

func TestACacheGivesWhatOnePassDoesHoweverTheStepsArrive(t *testing.T) {
	const steps = 150
	random, s := rand.New(rand.NewPCG(1, 2)), train.NewSession[float64](1)
	x := make([]float64, 2*steps*8)
	for i := range x {
		x[i] = random.NormFloat64()
	}
	whole, err := s.Function(decoder(0)).Run(graph.Tensors{"x": stepsOf(x, 0, steps)})
	require.NoError(t, err)
	generate := s.Function(decoder(steps))
	for range 2 {
		generate.Reset()
		for from := 0; from < steps; {
			to := min(steps, from+[]int{1, 1, 1, 5, 70}[random.IntN(5)])
			if from > steps-70 { // a run that does not fit changes nothing
				_, err := generate.Run(graph.Tensors{"x": stepsOf(x, 0, 70)})
				require.ErrorContains(t, err, "cache that is full")
			}
			y, err := generate.Run(graph.Tensors{"x": stepsOf(x, from, to)})
			require.NoError(t, err)
			require.InDeltaSlice(t, stepsOf(whole.Float64s(), from, to).Float64s(), y.Float64s(), 1e-12)
			from = to
		}
	}
}

func TestACacheIsRefusedInTraining(t *testing.T) {
	step := train.NewSession[float32](1).Step(nil, func(b *graph.Builder) *gorgonia.Node { return b.Sum(decoder(4)(b)) })
	_, err := step.Run(graph.Tensors{"x": graph.NewTensor(make([]float32, 16), 2, 1, 8)})
	require.ErrorContains(t, err, "only for predicting")
}

func TestACacheRefusesPositionsThatStartAgainButNotThoseOfAnEncoder(t *testing.T) {
	declare := func(isEncoded bool) error {
		b := graph.NewBuilder(graph.NewParams[float32](1), graph.Predicting)
		x := layers.Positions(b, "places", b.Input("source", 1, 3, 4))
		if isEncoded {
			x = layers.Attention(b, "cross", b.Input("next", 1, 1, 4), layers.Heads{Memory: x})
		}
		layers.Attention(b, "self", layers.LayerNorm(b, "norm", x, layers.Norm{}), layers.Heads{Cache: 9})
		return b.Err()
	}
	require.ErrorContains(t, declare(false), "PositionsUpTo with Cached")
	require.NoError(t, declare(true))
}
