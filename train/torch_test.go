package train_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

// torchNetworks are those of testdata/state_dicts.py.
var torchNetworks = map[string][]layers.Layer{
	"images": {
		layers.Shaped(6, 8, 2), layers.Named(layers.Conv2D, "conv", layers.Conv{Filters: 3, Size: 3}), layers.Named(layers.BatchNorm, "norm", layers.Norm{}),
		layers.ReLU, layers.With(layers.MaxPool, layers.Pool{Size: 2}), layers.Flatten, layers.Tanh, layers.With(layers.Dropout, 0.5),
		layers.Named(layers.Dense, "hidden", 18), layers.ReLU, layers.Named(layers.Dense, "output", 2),
	},
	"pooled": {layers.Shaped(4, 4, 3), layers.With(layers.AveragePool, layers.Pool{Size: 2}), layers.Flatten, layers.Named(layers.Dense, "output", 2)},
	"flat":   {layers.Shaped(2, 2, 3), layers.Flatten, layers.Named(layers.Dense, "output", 2)},
	"series": {layers.Shaped(6, 2), layers.Named(layers.Conv1D, "conv", layers.Conv{Filters: 3, Size: 2}), layers.Flatten, layers.Named(layers.Dense, "output", 2)},
	"normalised": {
		layers.Shaped(5, 3), layers.Named(layers.BatchNorm, "norm", layers.Norm{}), layers.Flatten, layers.Named(layers.Dense, "hidden", 4),
		layers.Named(layers.BatchNorm, "last", layers.Norm{}), layers.Named(layers.Dense, "output", 2),
	},
	"tokens": {
		layers.Named(layers.Embedding, "embed", layers.Vocabulary{Size: 4, Width: 4}),
		layers.Residual(layers.Named(layers.Attention, "attend", layers.Heads{Count: 2})), layers.Named(layers.LayerNorm, "norm", layers.Norm{}),
		layers.Named(layers.LSTM, "lstm", layers.Recurrent{Units: 4, EveryStep: true}), layers.Named(layers.GRU, "gru", layers.Recurrent{Units: 3, EveryStep: true}),
		layers.Named(layers.Elman, "elman", layers.Recurrent{Units: 3, EveryStep: true}), layers.Flatten, layers.Named(layers.Dense, "output", 2),
	},
}

func testFile(t *testing.T, name string) []byte {
	t.Helper()
	content, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return content
}

func TestAStateDictPredictsAsInPyTorch(t *testing.T) {
	for name, network := range torchNetworks {
		var want struct{ X, Y [][]float64 }
		require.NoError(t, json.Unmarshal(testFile(t, name+".json"), &want))
		m, err := train.New[float64](train.Network{Forward: layers.Sequential(network...)}, len(want.X[0]), 1)
		require.NoError(t, err)
		require.NoError(t, m.ReadTorch(bytes.NewReader(testFile(t, name+".safetensors"))), name)
		x, err := data.FromRows(want.X)
		require.NoError(t, err)
		y, err := m.Predict(x)
		require.NoError(t, err)
		require.InDeltaSlice(t, slices.Concat(want.Y...), y.Values, 1e-10, name)
	}
}

func TestAStateDictThatDoesNotFitIsRefused(t *testing.T) {
	file, network := testFile(t, "series.safetensors"), torchNetworks["series"]
	for want, c := range map[string]struct {
		file []byte
		last []layers.Layer
	}{
		`"output.weight" has shape [2 15] in the state dict, but the network needs [3 15]`: {file, []layers.Layer{layers.Flatten, layers.Named(layers.Dense, "output", 3)}},
		`no "head.weight"`: {file, []layers.Layer{layers.Flatten, layers.Named(layers.Dense, "head", 2)}},
		`no parameter for the state dict's ["output.bias" "output.weight"]`: {file, nil},
		"another order": {file, []layers.Layer{layers.Flatten, layers.Named(layers.LayerNorm, "norm", layers.Norm{}), network[3]}},
		"not whole":     {file[:len(file)-1], network[2:]},
		"torch.save":    {[]byte("PK\x03\x04 and so on"), network[2:]},
	} {
		m, err := train.New[float32](train.Network{Forward: layers.Sequential(slices.Concat(network[:2], c.last)...)}, 12, 1)
		require.NoError(t, err)
		before := m.Params().Values("conv.weight")
		require.ErrorContains(t, m.ReadTorch(bytes.NewReader(c.file)), want)
		require.Equal(t, before, m.Params().Values("conv.weight"))
	}
}

func TestAFlattenWhoseOrderIsUnclearIsRefused(t *testing.T) {
	network := torchNetworks["series"]
	for _, between := range []layers.Layer{
		func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node { return b.Transpose(x, 0, 2, 1) },
		layers.Residual(layers.Named(layers.Dense, "mix", 3)),
		layers.Named(layers.LayerNorm, "norm", layers.Norm{}),
		layers.Sequential(layers.Named(layers.Dense, "mix", 3), layers.Named(layers.BatchNorm, "norm", layers.Norm{})),
		layers.Sequential(layers.Named(layers.GRU, "gru", layers.Recurrent{Units: 3, EveryStep: true}), layers.Named(layers.BatchNorm, "norm", layers.Norm{})),
	} {
		m, err := train.New[float32](train.Network{Forward: layers.Sequential(slices.Insert(slices.Clone(network), 2, between)...)}, 12, 1)
		require.NoError(t, err)
		require.ErrorContains(t, m.ReadTorch(bytes.NewReader(testFile(t, "series.safetensors"))), "another order")
	}
}

func TestALinearIsViewedAsImagesOnlyInPyTorchsOrder(t *testing.T) {
	header := `{"grow.weight":{"dtype":"F32","shape":[4,1],"data_offsets":[0,16]}}`
	file, err := binary.Append(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...), binary.LittleEndian, []float32{1, 2, 3, 4})
	require.NoError(t, err)
	decoder := func(toImages layers.Layer) *train.Model[float32] {
		forward := layers.Sequential(layers.Named(layers.Linear, "grow", 4), layers.ReLU, toImages, layers.With(layers.Upsample, layers.Upsampling{Factor: 1}), layers.GlobalAveragePool)
		m, err := train.New[float32](train.Network{Forward: forward}, 1, 1)
		require.NoError(t, err)
		return m
	}
	require.ErrorContains(t, decoder(layers.Shaped(1, 2, 2)).ReadTorch(bytes.NewReader(file)), "and then transpose")

	m := decoder(func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
		return b.Transpose(b.Reshape(x, -1, 2, 1, 2), 0, 2, 3, 1)
	})
	require.NoError(t, m.ReadTorch(bytes.NewReader(file)))
	means := make([]float32, 2)
	require.NoError(t, m.PredictInto(means, []float32{1}))
	require.Equal(t, []float32{1.5, 3.5}, means)
}

func TestADamagedStateDictNeverPanics(t *testing.T) {
	file := testFile(t, "series.safetensors")
	m, err := train.New[float32](train.Network{Forward: layers.Sequential(torchNetworks["series"]...)}, 12, 1)
	require.NoError(t, err)
	for i := range file {
		require.Error(t, m.ReadTorch(bytes.NewReader(file[:i])))
		for _, b := range []byte("09\xff") {
			damaged := slices.Clone(file)
			damaged[i] = b
			require.NotPanics(t, func() { _ = m.ReadTorch(bytes.NewReader(damaged)) })
		}
	}
}
