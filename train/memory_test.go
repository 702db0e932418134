package train_test

import (
	"bytes"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

const (
	wideUnits = 1024
	wideBytes = 4 * wideUnits * wideUnits
)

func memoryAfterCollecting() (stats runtime.MemStats) {
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats
}

func TestSavingMakesNoCopyOfTheWeights(t *testing.T) {
	m, err := train.New[float32](train.Network{Forward: layers.Named(layers.Dense, "wide", wideUnits)}, wideUnits, 1)
	require.NoError(t, err)
	before := memoryAfterCollecting().TotalAlloc
	require.NoError(t, m.Save(filepath.Join(t.TempDir(), "model")))
	require.Less(t, memoryAfterCollecting().TotalAlloc-before, uint64(wideBytes)) // declaring the graph takes up to half of that
}

func TestPlansShareAConstantTable(t *testing.T) {
	table := make([]float64, wideUnits*wideUnits)
	table[1] = 3
	forward := func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
		return b.MatMul(x, b.Table(table, wideUnits, wideUnits))
	}
	m, err := train.New[float32](train.Network{Forward: forward}, wideUnits, 1)
	require.NoError(t, err)
	before := memoryAfterCollecting().HeapAlloc
	const rows = 1 + 4 // two more plans
	x, y := make([]float32, rows*wideUnits), make([]float32, rows*wideUnits)
	x[0] = 2
	require.NoError(t, m.PredictInto(y, x))
	require.Equal(t, []float32{0, 6, 0}, y[:3])
	require.Less(t, memoryAfterCollecting().HeapAlloc, before+wideBytes/2)
	runtime.KeepAlive(m)
}

func TestModelsRestoredFromOneFileAreIndependent(t *testing.T) {
	network := train.Network{Forward: layers.Named(layers.Dense, "output", 1)}
	params := graph.NewParams[float64](0)
	require.NoError(t, params.Set("output.weight", []float64{0.1, 2}, 2, 1))
	require.NoError(t, params.Set("output.bias", []float64{3}, 1))
	original, err := train.NewFrom[float64](network, 2, params)
	require.NoError(t, err)
	var file bytes.Buffer
	require.NoError(t, original.Write(&file))
	saved, err := train.Read(&file)
	require.NoError(t, err)

	changed, err := train.Restore[float64](saved, network)
	require.NoError(t, err)
	require.NoError(t, params.Set("output.weight", []float64{5, 6}, 2, 1))
	require.NoError(t, changed.SetParams(params))
	narrow, err := train.Restore[float32](saved, network)
	require.NoError(t, err)
	exact, err := train.Restore[float64](saved, network)
	require.NoError(t, err)

	require.Equal(t, []float64{5, 6}, changed.Params().Values("output.weight"))
	require.Equal(t, []float32{0.1, 2}, narrow.Params().Tensor("output.weight").Data())
	require.Equal(t, []float64{0.1, 2}, exact.Params().Values("output.weight"))
	require.Equal(t, []float64{0.1, 2}, original.Params().Values("output.weight"))
}

func TestForwardCanReadAWeightsValue(t *testing.T) {
	forward := func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
		w := b.Param("w", layers.Constant(3), 2)
		values, err := graph.Float64s(w.Value())
		require.NoError(t, err)
		require.Equal(t, []float64{3, 3}, values)
		require.Equal(t, []float32{3, 3}, w.Value().Data())
		return b.Mul(x, w)
	}
	_, err := train.New[float32](train.Network{Forward: forward}, 2, 1)
	require.NoError(t, err)
}
