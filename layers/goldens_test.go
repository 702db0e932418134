package layers_test

import (
	_ "embed"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/kernel/tiertest"
	"github.com/xigua-nn/xigua/layers"
	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// goldenCases are the twins of those in testdata/goldens.py.
var goldenCases = map[string]layers.Layer{
	"linear":     layers.Named(layers.Linear, "l", 4),
	"exact gelu": func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node { return layers.ExactGELU(b, b.Scale(4, x)) },
	"tied output": func(b *graph.Builder, _ *gorgonia.Node) *gorgonia.Node {
		words := layers.Vocabulary{Size: 5, Width: 2}
		return layers.Unembed(b, "l", b.Tanh(layers.Embedding(b, "l", tokens(b), words)), words)
	},
	"positions up to": layers.Named(layers.PositionsUpTo, "l", layers.Places{Count: 5}),

	"mean squared error": func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
		return layers.MeanSquaredError(b, x, b.Param("y", nil, 2, 3, 2))
	},
	"cross-entropy":           againstTokens(layers.CrossEntropy),
	"cross-entropy, ignoring": againstTokens(layers.CrossEntropyIgnoring(4)),

	"rms norm":                      layers.Named(layers.RMSNorm, "l", layers.Norm{}),
	"group norm":                    layers.Named(layers.GroupNorm, "l", layers.Norm{Groups: 2}),
	"group norm of single channels": layers.Named(layers.GroupNorm, "l", layers.Norm{Groups: 2}),

	"packed elman": packed(layers.Elman, 3, layers.Recurrent{Layers: 3}),
	"packed lstm":  packed(layers.LSTM, 4, layers.Recurrent{Layers: 2, Bidirectional: true, EveryStep: true}),
	"packed gru":   packed(layers.GRU, 2, layers.Recurrent{Bidirectional: true}),

	"upsample":           layers.With(layers.Upsample, layers.Upsampling{Factor: 2}),
	"upsample, bilinear": layers.With(layers.Upsample, layers.Upsampling{Factor: 2, Mode: graph.Bilinear}),
	"upsample 1D":        layers.With(layers.Upsample, layers.Upsampling{Factor: 3}),
	"conv, depthwise":    layers.Named(layers.Conv2D, "l", layers.Conv{Filters: 3, Size: 3, Padding: 1, Stride: 2, Groups: 3}),
	"conv transposed":    layers.Named(layers.ConvTranspose2D, "l", layers.Conv{Filters: 2, Size: 3, Stride: 2, Padding: 1, OutputPadding: 1}),
	"conv transposed, grouped with unlike axes": layers.Named(layers.ConvTranspose2D, "l",
		layers.Conv{Filters: 6, Groups: 2, Size: 2, Stride: 3, OutputPadding: 2, Across: graph.Window{Size: 3, Padding: 1, Dilation: 2}}),

	"conv":          layers.Named(layers.Conv2D, "l", layers.Conv{Filters: 2, Size: 3, Padding: 1}),
	"conv, valid":   layers.Named(layers.Conv2D, "l", layers.Conv{Filters: 5, Size: 2}),
	"conv, strided": layers.Named(layers.Conv2D, "l", layers.Conv{Filters: 2, Size: 3, Stride: 2, Padding: 2}),
	"conv, unlike axes": layers.Named(layers.Conv2D, "l",
		layers.Conv{Filters: 3, Size: 2, Stride: 3, Padding: 3, Across: graph.Window{Size: 3, Padding: 1, Dilation: 2}}),
	"conv, grouped":          layers.Named(layers.Conv2D, "l", layers.Conv{Filters: 6, Size: 2, Groups: 2}),
	"conv 1D, depthwise":     layers.Named(layers.Conv1D, "l", layers.Conv{Filters: 3, Size: 3, Padding: 1, Groups: 3}),
	"conv 1D":                layers.Named(layers.Conv1D, "l", layers.Conv{Filters: 3, Size: 3, Stride: 2, Padding: 1, Dilation: 2}),
	"max pool":               layers.With(layers.MaxPool, layers.Pool{Size: 2}),
	"max pool, overlapping":  layers.With(layers.MaxPool, layers.Pool{Size: 3, Stride: 2, Padding: 1}),
	"max pool of ties":       layers.With(layers.MaxPool, layers.Pool{Size: 3, Stride: 1, Padding: 1}),
	"max pool 1D":            layers.With(layers.MaxPool, layers.Pool{Size: 3}),
	"average pool":           layers.With(layers.AveragePool, layers.Pool{Size: 3, Stride: 2, Padding: 1}),
	"global average pool":    layers.GlobalAveragePool,
	"global max pool":        layers.GlobalMaxPool,
	"layer norm":             layers.Named(layers.LayerNorm, "l", layers.Norm{}),
	"batch norm":             layers.Named(layers.BatchNorm, "l", layers.Norm{}),
	"batch norm, predicting": layers.Named(layers.BatchNorm, "l", layers.Norm{}),
	"embedding": func(b *graph.Builder, _ *gorgonia.Node) *gorgonia.Node {
		return layers.Embedding(b, "l", b.Table([]float64{3, 0, 3, 1, 3, 4}, 2, 3), layers.Vocabulary{Size: 5, Width: 2})
	},
	"positions":                     func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node { return layers.Positions(b, "l", x) },
	"elman":                         layers.Named(layers.Elman, "l", layers.Recurrent{Units: 3, EveryStep: true}),
	"lstm":                          layers.Named(layers.LSTM, "l", layers.Recurrent{Units: 3}),
	"gru":                           layers.Named(layers.GRU, "l", layers.Recurrent{Units: 3, EveryStep: true}),
	"attention, causal":             layers.Named(layers.Attention, "l", layers.Heads{Count: 2, Causal: true}),
	"attention, grouped and rotary": layers.Named(layers.Attention, "l", layers.Heads{Count: 4, KeyCount: 2, Causal: true, NoBias: true, Rotary: 50}),
	"attention from a start": func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
		mask := b.Table(slices.Repeat([]float64{0, 1, 1}, 24)[:70], 1, 70)
		return b.Attend(x, b.Param("keys", nil, 1, 70, 1), b.Param("values", nil, 1, 70, 1), graph.Attention{Heads: 2, Causal: true, Mask: mask, Start: b.Const(65)})
	},
	"rotary": func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
		return layers.Rotary(b, x, layers.Rotation{Heads: 2, Start: b.Const(4)})
	},
	"attention to a padded memory": func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
		mask := b.Table([]float64{1, 1, 1, 0, 1, 0, 1, 1}, 2, 4)
		return layers.Attention(b, "l", x, layers.Heads{Count: 2, Memory: b.Param("memory", nil, 2, 4, 6), Mask: mask})
	},
}

// packed gives a recurrent layer lengths and a start, and returns its output and its final states in one row.
func packed(layer func(*graph.Builder, string, *gorgonia.Node, layers.Recurrent) *gorgonia.Node, loops int, r layers.Recurrent) layers.Layer {
	return func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
		r, final := r, layers.RecurrentState{}
		r.Units, r.Lengths, r.Final = 2, b.Table([]float64{2, 4, 1}, 3), &final
		r.Start.Hidden = b.Param("h", nil, loops, 3, 2)
		if b.Holds("c") {
			r.Start.Cell = b.Param("c", nil, loops, 3, 2)
		}
		y := layer(b, "l", x, r)
		y = b.Concat(0, b.Reshape(y, -1), b.Reshape(final.Hidden, -1))
		if final.Cell == nil {
			return y
		}
		return b.Concat(0, y, b.Reshape(final.Cell, -1))
	}
}

func tokens(b *graph.Builder) *gorgonia.Node {
	return b.Convert(b.Table([]float64{3, 0, 3, 1, 3, 4}, 2, 3), tensor.Int)
}

func againstTokens(loss layers.Loss) layers.Layer {
	return func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node { return loss(b, x, tokens(b)) }
}

type golden struct {
	Shape  []int
	Output []float64
	Params map[string]struct {
		Shape                  []int
		Values, Gradient, Next []float64
	}
}

//go:embed testdata/goldens.json
var goldenText []byte

func eachGolden(t *testing.T, test func(t *testing.T, name string, g golden)) {
	var goldens map[string]golden
	require.NoError(t, json.Unmarshal(goldenText, &goldens))
	require.Len(t, goldens, len(goldenCases))
	for name, g := range goldens {
		t.Run(name, func(t *testing.T) { test(t, name, g) })
	}
}

// weighedSum is the sum of the elements, each times the cosine of its index.
func weighedSum(b *graph.Builder, y *gorgonia.Node) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		if y.IsScalar() {
			return y
		}
		factors := make([]float64, y.DataSize())
		for i := range factors {
			factors[i] = math.Cos(float64(i))
		}
		return b.Sum(b.Mul(y, b.Table(factors, y.Shape()...)))
	}, y)
}

func declareGolden[T graph.Float](t *testing.T, name string, g golden) (b *graph.Builder, params *graph.Params, y, cost *gorgonia.Node) {
	params = graph.NewParams[T](0)
	for name, p := range g.Params {
		require.NoError(t, params.Set(name, p.Values, p.Shape...))
	}
	params.Seal()
	b = graph.NewBuilder(params, map[bool]graph.Mode{true: graph.Predicting, false: graph.Training}[strings.HasSuffix(name, "predicting")])
	var x *gorgonia.Node
	if p, ok := g.Params["x"]; ok {
		x = b.Param("x", nil, p.Shape...)
	}
	y = goldenCases[name](b, x)
	cost = weighedSum(b, y)
	require.NoError(t, b.Err())
	require.Len(t, append(b.Params(), b.Buffers()...), len(g.Params))
	return b, params, y, cost
}

func testGolden[T graph.Float](t *testing.T, name string, g golden, tolerance float64) {
	b, params, y, cost := declareGolden[T](t, name, g)
	require.Equal(t, g.Shape, append([]int{}, y.Shape()...))
	grads, err := graph.Grad(cost, b.Params()...)
	require.NoError(t, err)
	store := graph.NewStore[T](params, 0)
	f, err := store.Compile(b, nil, append(grads, y))
	require.NoError(t, err)
	require.NoError(t, f.Run(nil))
	requireOutput := func(i int, want []float64, what string) {
		got := make([]T, len(want))
		f.Read(i, got)
		require.InDeltaSlice(t, want, got, tolerance, what)
	}
	requireOutput(len(grads), g.Output, "output")
	for i, param := range b.Params() {
		requireOutput(i, g.Params[param.Name()].Gradient, param.Name())
	}
	for _, buffer := range b.Buffers() {
		require.InDeltaSlice(t, g.Params[buffer.Name()].Next, store.Get(buffer.Name()), tolerance, buffer.Name())
	}
}

func TestLayersAgreeWithPyTorchOnEveryTier(t *testing.T) {
	eachGolden(t, func(t *testing.T, name string, g golden) {
		tiertest.Each(t, func(t *testing.T) {
			testGolden[float64](t, name, g, 1e-12)
			testGolden[float32](t, name, g, 2e-5)
		})
	})
}

func TestFirstAndSecondDerivativesOfLayers(t *testing.T) {
	eachGolden(t, func(t *testing.T, name string, g golden) {
		if strings.Contains(name, "ties") || name == "global max pool" {
			t.Skip("a tie has no derivative")
		}
		if strings.HasPrefix(name, "packed") && (testing.Short() || name != "packed elman") {
			t.Skip("slow: the other cases cover the cells, and one of these the lengths and the states")
		}
		b, _, y, _ := declareGolden[float64](t, name, g)
		cost := weighedSum(b, layers.Tanh(b, y))
		grads, err := graph.Grad(cost, b.Params()...)
		require.NoError(t, err)
		second := b.Add(weighedSum(b, grads[0]), weighedSum(b, grads[len(grads)-1]))
		for _, cost := range []*gorgonia.Node{cost, second} {
			report, err := graph.Check(t.Context(), cost, b.Params()...)
			require.NoError(t, err)
			require.True(t, report.OK(), "%v", report)
		}
	})
}

// The second use reads a copy of x, so that it is not merged with the first.
func TestEveryLayerCanBeAppliedTwiceUnderOneName(t *testing.T) {
	if testing.Short() {
		t.Skip("sharing does not depend on the CPU")
	}
	eachGolden(t, func(t *testing.T, name string, g golden) {
		b, params, y, cost := declareGolden[float64](t, name, g)
		count := len(b.Params())
		var x *gorgonia.Node
		if p, ok := g.Params["x"]; ok {
			x = b.Table(p.Values, p.Shape...)
		}
		again := goldenCases[name](b, x)
		grads := b.Grad(b.Add(cost, weighedSum(b, again)), b.Params()...)
		require.Len(t, b.Params(), count)
		f, err := graph.NewStore[float64](params, 0).Compile(b, nil, append(grads, b.Sum(b.Abs(b.Sub(y, again)))))
		require.NoError(t, err)
		require.NoError(t, f.Run(nil))
		require.InDelta(t, 0, f.Scalar(count), 1e-12)
		for i, param := range b.Params() {
			want, got := slices.Clone(g.Params[param.Name()].Gradient), make([]float64, param.DataSize())
			if param.Name() != "x" {
				floats.Scale(2, want)
			}
			f.Read(i, got)
			require.InDeltaSlice(t, want, got, 1e-11, param.Name())
		}
	})
}
