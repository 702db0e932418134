package graph_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
)

func TestSampleFollowsTheSoftmax(t *testing.T) {
	const draws = 5000
	logits := []float64{math.Inf(-1), 0, math.Log(2), math.Log(5)}
	for temperature, want := range map[float64][]float64{
		1:   {0, 1.0 / 8, 2.0 / 8, 5.0 / 8},
		0.5: {0, 1.0 / 30, 4.0 / 30, 25.0 / 30},
		0:   {0, 0, 0, 1},
	} {
		b := graph.NewBuilder(graph.NewParams[float32](1), graph.Predicting)
		drawn := b.Sample(b.BroadcastTo(b.Table(logits, 4), draws, 4), temperature)
		require.Equal(t, []int{draws, 1}, []int(drawn.Shape()))
		shares := b.Mean(b.OneHot(drawn, 4), 0)
		machine, err := graph.NewMachine(b.Graph(), graph.Outputs(shares))
		require.NoError(t, err)
		require.NoError(t, machine.RunAll())
		got, err := graph.Float64s(shares.Value())
		require.NoError(t, err)
		require.InDeltaSlice(t, want, got, 0.025)
		require.Zero(t, got[0])
	}
}

func TestSampleRefusesAWrongTemperature(t *testing.T) {
	for _, temperature := range []float64{-1, math.NaN(), math.Inf(1)} {
		b := graph.NewBuilder(graph.NewParams[float32](1), graph.Predicting)
		b.Sample(b.Zeros(2, 3), temperature)
		require.ErrorContains(t, b.Err(), "the temperature is")
	}
}
