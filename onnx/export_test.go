package onnx_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/onnx"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

// layersToExport each read rows of 48 numbers.
func layersToExport() map[string]layers.Layer {
	type node = *gorgonia.Node
	chain, images, steps := layers.Sequential, layers.Shaped(6, 4, 2), layers.Shaped(6, 8)
	apply := func(f func(node) (node, error)) layers.Layer {
		return func(b *graph.Builder, x node) node { return b.Apply(f, x) }
	}
	all := map[string]layers.Layer{
		"dense":      layers.Named(layers.Dense, "a", 5),
		"one unit":   chain(layers.Named(layers.Dense, "a", 1), layers.Sigmoid, layers.Named(layers.Dense, "b", 1), layers.Softmax),
		"dropout":    chain(layers.With(layers.Dropout, 0.5), apply(func(x node) (node, error) { return gorgonia.Dropout(x, 0.5) })),
		"conv2d":     chain(images, layers.Named(layers.Conv2D, "a", layers.Conv{Filters: 3, Size: 3, Stride: 2, Padding: 1, Across: graph.Window{Size: 2, Dilation: 2}})),
		"conv1d":     chain(steps, layers.Named(layers.Conv1D, "a", layers.Conv{Filters: 3, Size: 3, Padding: 4})),
		"max pool":   chain(images, layers.With(layers.MaxPool, layers.Pool{Size: 3, Stride: 2, Padding: 1})),
		"mean pool":  chain(images, layers.With(layers.AveragePool, layers.Pool{Size: 3, Stride: 2, Padding: 1})),
		"wide pool":  chain(steps, layers.With(layers.AveragePool, layers.Pool{Size: 2, Padding: 3})),
		"global max": chain(images, layers.GlobalMaxPool), "global mean": chain(images, layers.GlobalAveragePool),
		"batch norm":           chain(images, layers.Named(layers.BatchNorm, "a", layers.Norm{})),
		"layer norm":           chain(steps, layers.Named(layers.LayerNorm, "a", layers.Norm{})),
		"embedding":            chain(layers.Step, layers.Named(layers.Embedding, "a", layers.Vocabulary{Size: 2, Width: 3})),
		"positions":            chain(steps, func(b *graph.Builder, x node) node { return layers.Positions(b, "a", x) }),
		"elman":                chain(steps, layers.Named(layers.Elman, "a", layers.Recurrent{Units: 3})),
		"lstm":                 chain(steps, layers.Named(layers.LSTM, "a", layers.Recurrent{Units: 3, EveryStep: true})),
		"gru":                  chain(steps, layers.Named(layers.GRU, "a", layers.Recurrent{Units: 1, EveryStep: true})),
		"two recurrent layers": chain(steps, layers.Named(layers.GRU, "a", layers.Recurrent{Units: 4, EveryStep: true}), layers.Named(layers.LSTM, "b", layers.Recurrent{Units: 3})),
		"attention":            chain(steps, layers.Residual(layers.Named(layers.Attention, "a", layers.Heads{Count: 2, Causal: true}))),
		"rbf":                  chain(steps, layers.Named(layers.RBF, "a", layers.Gaussians{Units: 4})),
		"ramps":                layers.With(layers.Ramps, slices.Repeat([][]float64{{-0.5, 0, 0.7}}, 48)),
		"sigmoid":              layers.Sigmoid, "tanh": layers.Tanh, "relu": layers.ReLU, "leaky relu": layers.With(layers.LeakyReLU, 0.1),
		"softplus": layers.Softplus, "silu": layers.SiLU, "gelu": layers.GELU, "softmax": layers.Softmax, "log softmax": layers.LogSoftmax,
		"group norm": chain(images, layers.Named(layers.GroupNorm, "a", layers.Norm{Groups: 2})),
		"upsampling": chain(images, layers.With(layers.Upsample, layers.Upsampling{Factor: 2}),
			layers.Named(layers.ConvTranspose2D, "a", layers.Conv{Filters: 1, Size: 3, Stride: 2, Padding: 1, OutputPadding: 1})),
		"tied output": chain(layers.Step, layers.Named(layers.Embedding, "a", layers.Vocabulary{Size: 2, Width: 3}),
			layers.Named(layers.PositionsUpTo, "b", layers.Places{Count: 50}), layers.Named(layers.RMSNorm, "c", layers.Norm{}), layers.Named(layers.Unembed, "a", layers.Vocabulary{Size: 2, Width: 3})),
		"lengths": func(b *graph.Builder, x node) node {
			lengths := b.Sum(layers.Step(b, b.SliceAlong(x, 1, 0, 6)), 1)
			return layers.GRU(b, "a", steps(b, x), layers.Recurrent{Units: 2, Bidirectional: true, Lengths: lengths, EveryStep: true})
		},
		"scaled and transposed": func(b *graph.Builder, x node) node {
			x = steps(b, b.Scale(2, layers.Dense(b, "a", b.Scale(3, x), 48)))
			return layers.Dense(b, "b", b.Scale(2, b.Transpose(x, 0, 2, 1)), 3)
		},
		"examples as columns": func(b *graph.Builder, x node) node {
			return b.Transpose(b.MatMul(b.Param("a", nil, 3, 48), b.Transpose(x, 1, 0)), 1, 0)
		},
		"frames": func(b *graph.Builder, x node) node {
			rows := x.Shape()[0]
			return b.Reshape(layers.Conv2D(b, "a", b.Reshape(x, 2*rows, 3, 4, 2), layers.Conv{Filters: 2, Size: 2}), rows, 24)
		},
		"constant": func(b *graph.Builder, x node) node {
			return b.GatherRows(make([]int, x.Shape()[0]), b.Param("a", nil, 1, 3))
		},
		"concat": func(b *graph.Builder, x node) node {
			return b.Do(gorgonia.Concat(1, x, b.GatherRows(make([]int, x.Shape()[0]), b.Param("a", nil, 1, 3)), layers.Tanh(b, x)))
		},
		"zero where": func(b *graph.Builder, x node) node {
			return b.ZeroWhere(b.AtLeast(b.Const(0), x), b.Apply(gorgonia.Log, x))
		},
		"cross-entropies": func(b *graph.Builder, x node) node {
			var losses gorgonia.Nodes
			for row := range x.Shape()[0] {
				logits := b.GatherRows([]int{row}, x)
				target := layers.Step(b, logits)
				losses = append(losses, b.Reshape(b.Add(layers.SoftmaxCrossEntropy(b, logits, target), layers.BinaryCrossEntropy(b, logits, target)), 1, 1))
			}
			return b.GatherRows(indicesTo(len(losses)), losses...)
		},
		"slopes of a root and a power": func(b *graph.Builder, x node) node {
			positive := layers.ReLU(b, x)
			sum := b.Sum(b.Add(b.Apply(gorgonia.Sqrt, positive), b.Do(gorgonia.Pow(positive, b.Const(0.7)))))
			grads, err := graph.Grad(sum, x)
			if err != nil {
				return b.Do(nil, err)
			}
			return grads[0]
		},
		"log-sum-exp": apply(func(x node) (node, error) { return graph.LogSumExp(x, 1) }),
		"gorgonia's images": chain(layers.Shaped(2, 6, 4), func(b *graph.Builder, x node) node {
			x = b.Do(gorgonia.Conv2d(x, b.Param("a", nil, 3, 2, 3, 3), []int{3, 3}, []int{1, 1}, []int{1, 1}, []int{1, 1}))
			return b.Do(gorgonia.MaxPool2D(x, []int{2, 2}, []int{0, 0}, []int{2, 2}))
		}),
	}
	for name, f := range map[string]func(node) (node, error){
		"sin": gorgonia.Sin, "cos": gorgonia.Cos, "floor": gorgonia.Floor, "ceil": gorgonia.Ceil, "sign": gorgonia.Sign,
		"cube": gorgonia.Cube, "expm1": gorgonia.Expm1, "rectify": gorgonia.Rectify,
	} {
		all[name] = apply(f)
	}
	return all
}

func indicesTo(end int) (indices []int) {
	for i := range end {
		indices = append(indices, i)
	}
	return indices
}

func randomRows[T graph.Float](rows, cols int) data.Matrix[T] {
	random, x := rand.New(rand.NewPCG(1, uint64(cols))), data.NewMatrix[T](rows, cols)
	for i := range x.Values {
		x.Values[i] = T(2*random.Float64() - 1)
	}
	return x
}

// stirWeights moves every weight from where it starts, so that zeros and ones hide nothing.
func stirWeights[T graph.Float](t *testing.T, m *train.Model[T]) {
	params := m.Params()
	for _, name := range params.Names() {
		values := params.Values(name)
		for i, x := range randomRows[float64](1, len(values)).Values {
			values[i] += x / 3
		}
		require.NoError(t, params.Set(name, values, params.Tensor(name).Shape()...))
	}
	require.NoError(t, m.SetParams(params))
}

func requireImportGives[T graph.Float](t *testing.T, path string, x data.Matrix[T], want []T) {
	imported, err := onnx.Import(path)
	require.NoError(t, err)
	m, err := onnx.NewModel[T](imported, nil)
	require.NoError(t, err)
	got, err := m.Predict(x)
	require.NoError(t, err)
	require.Less(t, greatestDifference(t, flatList(want), flatList(got.Values)), 1e-4)
}

func layerAgrees[T graph.Float](agree agreement, layer layers.Layer, reimports bool) func(*testing.T) {
	return func(t *testing.T) {
		m, err := train.New[T](train.Network{Forward: layer}, 48, 1)
		require.NoError(t, err)
		stirWeights(t, m)
		x, path := randomRows[T](9, 48), filepath.Join(t.TempDir(), "layer.onnx")
		y, err := m.Predict(x)
		require.NoError(t, err)
		require.NoError(t, onnx.ExportNetwork(path, m))
		if reimports {
			requireImportGives(t, path, x, y.Values)
		}
		agree(t, path, flatValues{"input": flatList(x.Values)}, flatValues{"output": flatList(y.Values)})
	}
}

func TestExportedLayersAgree(t *testing.T) {
	agree := startONNXRuntime(t)
	for name, layer := range layersToExport() {
		reimports := !slices.Contains([]string{"embedding", "tied output", "lengths"}, name) // Import takes no computed indices
		t.Run(name+" in float32", layerAgrees[float32](agree, layer, reimports))
		t.Run(name+" in float64", layerAgrees[float64](agree, layer, reimports))
	}
}

func TestExportedAttentionTakesMasksByName(t *testing.T) {
	m, err := train.NewMulti[float32](train.MultiNetwork{
		Inputs: []train.Input{
			{Name: "words", Shape: []int{3, 4}}, {Name: "memory", Shape: []int{5, 4}},
			{Name: "keys", Shape: []int{5}}, {Name: "pairs", Shape: []int{3, 5}},
		},
		Outputs: []train.Output{{Name: "a", Shape: []int{3, 4}, Activate: layers.Softmax}, {Name: "b", Shape: []int{3, 4}}},
		Forward: func(b *graph.Builder, in train.Nodes) train.Nodes {
			attend := func(mask string) *gorgonia.Node {
				return layers.Attention(b, mask, in["words"], layers.Heads{Count: 2, Memory: in["memory"], Mask: layers.Step(b, in[mask])})
			}
			return train.Nodes{"a": attend("keys"), "b": attend("pairs")}
		},
	}, 1)
	require.NoError(t, err)
	x, inputs := train.Matrices[float32]{}, flatValues{}
	for name, cols := range map[string]int{"words": 12, "memory": 20, "keys": 5, "pairs": 15} {
		x[name] = randomRows[float32](9, cols)
		inputs[name] = flatList(x[name].Values)
	}
	y, err := m.Predict(x)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "attention.onnx")
	require.NoError(t, onnx.ExportNetwork(path, m))
	startONNXRuntime(t)(t, path, inputs, flatValues{"a": flatList(y["a"].Values), "b": flatList(y["b"].Values)})
}

func TestExportRefusalsNameTheirCause(t *testing.T) {
	path := filepath.Join(t.TempDir(), "old.onnx")
	require.NoError(t, os.WriteFile(path, []byte("old"), 0o600))
	b := graph.NewBuilder(graph.NewParams[float32](1), graph.Training)
	x, pair := b.Input("x", 1, 4), b.Input("pair", 2, 4)
	sparse := b.Apply(func(x *gorgonia.Node) (*gorgonia.Node, error) { return gorgonia.Sparsemax(x) }, layers.Tanh(b, x))
	export := func(y *gorgonia.Node) error { return onnx.ExportGraph(path, train.Nodes{"x": x}, train.Nodes{"y": y}) }

	for cause, err := range map[string]error{
		"cannot export the op sparsemaxOp":   export(layers.Sigmoid(b, sparse)),
		"mask":                               export(layers.Dropout(b, x, 0.5)),
		"other of shape (1, 4) has no value": export(b.Add(x, b.Input("other", 1, 4))),
		"declare the graph for one example":  export(pair),
		"needs both a name and a node":       export(nil),
		"are the same node":                  onnx.ExportGraph(path, train.Nodes{"a": x, "b": x}, train.Nodes{"y": x}),
		"the builder's own cause":            export(graph.NewBuilder(graph.NewParams[float32](1), graph.Training).Failf("the builder's own cause")),
		"has no outputs":                     onnx.ExportGraph(path, train.Nodes{"x": x}, nil),
		"has no weights":                     onnx.Export(path, &models.Model{}),
		"there is no model":                  onnx.ExportNetwork(path, nil),
		"nil or empty":                       onnx.ExportNetwork(path, (*train.Model[float32])(nil)),
	} {
		require.ErrorContains(t, err, cause)
	}
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, "old", string(content))
}
