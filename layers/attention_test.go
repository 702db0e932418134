package layers_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

// leftPadded attends over three steps, of which the first two have no key that they may see.
func leftPadded(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	var mask []float64
	for range x.Shape()[0] {
		mask = append(mask, 0, 0, 7)
	}
	return layers.Attention(b, "l", layers.Shaped(3, 2)(b, x), layers.Heads{Causal: true, Mask: b.Table(mask, x.Shape()[0], 3)})
}

func TestPaddingDoesNotSeeLaterSteps(t *testing.T) {
	m, err := train.New[float32](train.Network{Forward: leftPadded}, 6, 1)
	require.NoError(t, err)
	y, err := m.Predict(data.Matrix[float32]{Rows: 2, Cols: 6, Values: []float32{1, 2, 3, 4, 5, 6, 1, 2, 3, 4, -9, 0}})
	require.NoError(t, err)
	require.Equal(t, y.Row(0)[:4], y.Row(1)[:4])
	require.NotEqual(t, y.Row(0)[4:], y.Row(1)[4:])
}

func TestPaddingHasTheRightGradient(t *testing.T) {
	b := graph.NewBuilder(graph.NewParams[float64](1), graph.Training)
	cost := b.Sum(layers.Tanh(b, leftPadded(b, b.Param("x", layers.Uniform(-1, 1), 2, 6))))
	require.NoError(t, b.Err())
	report, err := graph.Check(t.Context(), cost)
	require.NoError(t, err)
	require.True(t, report.OK(), report)
}

func TestAttentionTakesMemoryLinearInTheLength(t *testing.T) {
	bytesFor := func(steps int) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		params := graph.NewParams[float32](1)
		b := graph.NewBuilder(params, graph.Training)
		cost := b.Sum(layers.Attention(b, "l", b.Param("x", layers.Uniform(-1, 1), 1, steps, 2), layers.Heads{Causal: true}))
		f, err := graph.NewStore[float32](params, 1).Compile(b, nil, b.Grad(cost, b.Params()...))
		require.NoError(t, err)
		require.NoError(t, f.Run(nil))
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	if testing.Short() {
		t.Skip("it is slow in an emulator")
	}
	require.Less(t, bytesFor(4096), 4*bytesFor(1024)) // one matrix of all the scores would take 67 MB
}
