package layers_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// An encoder reads padded sentences, and a decoder starts from where each of them ended.
func ExampleRecurrentState() {
	b := graph.NewBuilder(graph.NewParams[float32](1), graph.Training)
	source, lengths, target := b.Input("source", 32, 20, 8), b.InputOf(tensor.Int, "lengths", 32), b.Input("target", 32, 10, 8)
	var state layers.RecurrentState
	layers.LSTM(b, "encoder", source, layers.Recurrent{Units: 16, Layers: 2, Lengths: lengths, Final: &state})
	y := layers.LSTM(b, "decoder", target, layers.Recurrent{Units: 16, Layers: 2, Start: state, EveryStep: true})
	fmt.Println(state.Hidden.Shape(), y.Shape(), b.Err())
	// Output: (2, 32, 16) (32, 10, 16) <nil>
}

func trainingBuilder() *graph.Builder {
	return graph.NewBuilder(graph.NewParams[float64](1), graph.Training)
}

func TestASequenceMayBeReadInTwoPieces(t *testing.T) {
	b := trainingBuilder()
	x, r := b.Param("x", layers.Normal(0, 1), 2, 5, 3), layers.Recurrent{Units: 4, Layers: 2}
	whole := layers.LSTM(b, "l", x, r)
	var state layers.RecurrentState
	r.Final = &state
	layers.LSTM(b, "l", b.SliceAlong(x, 1, 0, 2), r)
	r.Start = state
	got := valuesOf(t, b, whole, layers.LSTM(b, "l", b.SliceAlong(x, 1, 2, graph.End), r))
	require.InDeltaSlice(t, got[0], got[1], 1e-14)
}

func TestPaddingIsNeverRead(t *testing.T) {
	withPadding := func(pad float64) [][]float64 {
		b := trainingBuilder()
		x, start := b.Table([]float64{1, 2, pad, 3, pad, pad, pad, pad, pad}, 3, 3, 1), layers.RecurrentState{Hidden: b.Full(0.5, 3, 1)}
		y := layers.GRU(b, "l", x, layers.Recurrent{Units: 1, Lengths: b.Table([]float64{2, 1, 0}, 3, 1), Start: start})
		return valuesOf(t, b, append(gorgonia.Nodes{y}, b.Grad(b.Sum(y), b.Params()...)...)...)
	}
	want := withPadding(0)
	require.Equal(t, 0.5, want[0][2], "an empty sequence keeps its start")
	require.Equal(t, want, withPadding(math.NaN()))
}

func TestALengthThatDoesNotFitIsAnErrorOfTheRun(t *testing.T) {
	for _, length := range []float64{-1, 1.5, 4} {
		b := trainingBuilder()
		layers.Elman(b, "l", b.Ones(2, 3, 1), layers.Recurrent{Units: 1, Lengths: b.Table([]float64{3, length}, 2)})
		m, err := graph.NewMachine(b.Graph())
		require.NoError(t, err)
		require.ErrorContains(t, m.RunAll(), fmt.Sprint(length, ", at position 1"))
	}
}

func TestDropoutLiesBetweenTheLayersAlone(t *testing.T) {
	output := func(mode graph.Mode) []float64 {
		b := graph.NewBuilder(graph.NewParams[float64](1), mode)
		return valuesOf(t, b, layers.GRU(b, "l", b.Ones(2, 4, 1), layers.Recurrent{Units: 4, Layers: 2, Dropout: 0.5, EveryStep: true}))[0]
	}
	training, predicting := output(graph.Training), output(graph.Predicting)
	require.InDeltaSlice(t, predicting[:16], predicting[16:], 1e-14)
	require.NotEqual(t, training[:16], training[16:])
	require.False(t, slices.Contains(training, 0))
}

func TestStatesAndLengthsOfTheWrongShapeAreNamed(t *testing.T) {
	for want, settings := range map[string]func(b *graph.Builder) layers.Recurrent{
		"Lengths has shape [3]": func(b *graph.Builder) layers.Recurrent { return layers.Recurrent{Lengths: b.Ones(3)} },
		"has no Cell": func(b *graph.Builder) layers.Recurrent {
			return layers.Recurrent{Start: layers.RecurrentState{Cell: b.Ones(2, 4)}}
		},
		"shape [2 2 4], not [2 4]": func(b *graph.Builder) layers.Recurrent {
			return layers.Recurrent{Bidirectional: true, Start: layers.RecurrentState{Hidden: b.Ones(2, 4)}}
		},
	} {
		b := trainingBuilder()
		r := settings(b)
		r.Units, r.Final = 4, &layers.RecurrentState{}
		layers.GRU(b, "l", b.Ones(2, 3, 1), r)
		require.ErrorContains(t, b.Err(), want)
		require.Contains(t, r.Final.Hidden.Name(), want)
	}
}
