package graph_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

func listOf[E any](elements ...E) *tensor.Dense {
	return tensor.New(tensor.WithShape(len(elements)), tensor.WithBacking(elements))
}

func TestIntegersAreExactInAFloat32Graph(t *testing.T) {
	t.Run("int32", func(t *testing.T) { testExactly(t, int32(1<<24+1)) })
	t.Run("int", func(t *testing.T) { testExactly(t, 1<<53+1) })
	t.Run("int64", func(t *testing.T) { testExactly(t, int64(1<<60+1)) })
}

func testExactly[E int | int32 | int64](t *testing.T, big E) {
	params := graph.NewParams[float32](0)
	b, value := graph.NewBuilder(params, graph.Predicting), listOf(big-1, big, -big)
	x, floats, one := b.InputOf(value.Dtype(), "x", 3), b.Table([]float64{2, 0, 1}, 3), G.NewConstant(E(1))
	greatest, places := b.TopK(x, 2, 0)
	cases := map[*G.Node]any{
		b.Add(x, one):                            []E{big, big + 1, 1 - big},
		b.Sub(x, G.NewConstant(big)):             []E{-1, 0, -2 * big},
		b.Mul(x, G.NewConstant(E(3))):            []E{3*big - 3, 3 * big, -3 * big},
		b.Div(x, one):                            []E{big - 1, big, -big},
		b.AtLeast(x, G.NewConstant(big)):         []float32{0, 1, 0},
		b.Sum(x):                                 big - 1,
		b.Max(x):                                 big,
		b.CumSum(x, 0):                           []E{big - 1, 2*big - 1, big - 1},
		b.ArgMax(x, 0):                           []int{1},
		greatest:                                 []E{big, big - 1},
		places:                                   []int{1, 0},
		b.Gather(x, floats, 0):                   []E{-big, big - 1, big},
		b.Scatter(x, floats, x, 0):               []E{big, -big, big - 1},
		b.ScatterAdd(x, floats, x, 0):            []E{2*big - 1, 0, -1},
		b.Concat(0, x, x):                        []E{big - 1, big, -big, big - 1, big, -big},
		b.Slice(x, G.S(1, 3)):                    []E{big, -big},
		b.Convert(x, tensor.Int64):               []int64{int64(big - 1), int64(big), int64(-big)},
		b.Convert(x, tensor.Uint8):               []uint8{0, 1, 255},
		b.Convert(floats, tensor.Bool):           []bool{true, false, true},
		b.Do(G.Eq(x, G.NewConstant(big), false)): []bool{false, true, false},

		b.Where(b.Convert(floats, tensor.Int), one, x):             []E{1, big, 1},
		b.MatMul(b.Reshape(x, 1, 3), b.Reshape(b.Div(x, x), 3, 1)): []E{big - 1},
	}
	require.NoError(t, b.Err())
	var outputs G.Nodes
	for n := range cases {
		outputs = append(outputs, n)
	}
	f, err := graph.NewStore[float32](params, 0).Compile(b, G.Nodes{x}, outputs)
	require.NoError(t, err)
	require.ErrorContains(t, f.Run(nil, []float32{1, 2, 3}), "use RunOn")
	require.NoError(t, f.RunOn(graph.Tensors{"x": graph.NewTensor([]int64{int64(big - 1), int64(big), int64(-big)})}))
	require.NoError(t, G.Let(x, value))
	for _, option := range []graph.Option{nil, graph.Outputs(outputs...), graph.Reference()} {
		run(t, b.Graph(), option)
		for i, n := range outputs {
			require.Equal(t, cases[n], n.Value().Data(), n.Name())
			var output graph.Tensor
			f.ReadTensor(i, &output)
			want, err := translate.DataOf(n.Value(), ir.Value{})
			require.NoError(t, err)
			if want.Ints != nil {
				require.Equal(t, fmt.Sprint(want.Ints), fmt.Sprint(output.Ints()), n.Name())
			} else {
				require.Equal(t, want.Floats, output.Float64s(), n.Name())
			}
		}
	}
}

func TestGorgoniasOpsGiveOnIntegersWhatTheyGiveOnWholeFloats(t *testing.T) {
	ops := []string{"Mul", "OuterProd", "Tensordot", "BatchedMatMul", "Sum", "Max", "Concat", "Transpose", "Slice", "ByIndices", "Upsample2D", "Conv2d", "Im2Col"}
	eachGoldenCase(t, func(t *testing.T, c goldenCase) {
		if !slices.Contains(ops, strings.Fields(c.Op)[0]) && c.Op != "MaxPool2D" {
			return
		}
		results := func(dtype tensor.Dtype) []float64 {
			g, inputs := G.NewGraph(), G.Nodes{}
			for i, shape := range c.In {
				numbers := goldenNumbers(700*i+1, tensor.Shape(shape).TotalSize())
				for j, x := range numbers {
					numbers[j] = math.Round(10 * x)
				}
				value := translate.Zeros(dtype, shape)
				require.NoError(t, translate.Fill(value, numbers))
				inputs = append(inputs, G.NodeFromAny(g, value, G.WithName(fmt.Sprint("x", i))))
			}
			return computed(t, G.Nodes{G.Must(opTable[c.Op](inputs))})
		}
		require.InDeltaSlice(t, results(tensor.Float64), results(tensor.Int32), 0)
	})
}

func TestAnOpOfYourOwnGetsExactIntegers(t *testing.T) {
	x := G.NodeFromAny(G.NewGraph(), listOf(1<<60+1, 2), G.WithName("x"))
	y := G.Must(G.ApplyOp(passOn{}, x))
	run(t, x.Graph())
	require.Equal(t, []int{1<<60 + 1, 2}, y.Value().Data())
}

type passOn struct{ G.Iop }

func (passOn) Do(values ...G.Value) (G.Value, error) { return values[0], nil }

func TestTruthValuesCanBeMovedAndCounted(t *testing.T) {
	b := training[float32]()
	x := G.NodeFromAny(b.Graph(), listOf(true, false, true), G.WithName("x"))
	cases := map[*G.Node]any{
		b.Concat(0, x, x):                   []bool{true, false, true, true, false, true},
		b.Gather(x, integer(b, 2), 0):       true,
		b.Where(x, x, x):                    []bool{true, false, true},
		b.CumSum(x, 0):                      []float32{1, 1, 2},
		b.ArgMax(x, 0):                      []int{0},
		b.Sum(b.Convert(x, tensor.Int)):     2,
		b.Where(x, b.Const(math.Inf(1)), x): []float32{float32(math.Inf(1)), 0, float32(math.Inf(1))},
	}
	require.NoError(t, b.Err())
	run(t, b.Graph())
	for n, want := range cases {
		require.Equal(t, want, n.Value().Data(), n.Name())
	}
}

func TestMisusedOpsAreClearErrors(t *testing.T) {
	b := training[float32]()
	x, images := b.Input("x", 2, 3), b.Input("images", 1, 4, 4, 4)
	whole, one := b.InputOf(tensor.Int, "whole", 3), graph.Window{Size: 1}
	for words, misuse := range map[string]func(b *graph.Builder){
		"has no axis 2":          func(b *graph.Builder) { b.Softmax(x, 2) },
		"has no axis -3":         func(b *graph.Builder) { b.Gather(x, whole, -3) },
		"k is 4":                 func(b *graph.Builder) { b.TopK(x, 4, 1) },
		"erf cannot take whole":  func(b *graph.Builder) { b.Erf(whole) },
		"softmax cannot take":    func(b *graph.Builder) { b.Softmax(whole, 0) },
		"concat cannot take":     func(b *graph.Builder) { b.Concat(0, x, images) },
		"nothing to concatenate": func(b *graph.Builder) { b.Concat(0) },
		"scatter cannot take":    func(b *graph.Builder) { b.Scatter(x, whole, x, 0) },
		"scatterAdd cannot take": func(b *graph.Builder) { b.ScatterAdd(x, whole, x, 0) },
		"takeAlong cannot take":  func(b *graph.Builder) { b.TakeAlong(x, whole, 0) },
		"oneHot cannot take":     func(b *graph.Builder) { b.OneHot(whole, 0) },
		"where cannot take":      func(b *graph.Builder) { b.Where(x, images, x) },
		"zeros cannot take":      func(b *graph.Builder) { b.Zeros(2, -1) },
		"is nil":                 func(b *graph.Builder) { b.Where(nil, x, x) },
		"complex64":              func(b *graph.Builder) { b.Convert(x, tensor.Complex64) },
		"cannot be 0 by 2":       func(b *graph.Builder) { b.Resize(images, 0, 2, graph.Nearest) },
		"resize cannot take":     func(b *graph.Builder) { b.Resize(b.Convert(images, tensor.Int), 2, 2, graph.Bilinear) },
		"convolve cannot take":   func(b *graph.Builder) { b.Convolve(b.Convert(images, tensor.Int), b.Zeros(1, 1, 4, 3), one, one) },
		"not filters of 1 by 1":  func(b *graph.Builder) { b.Convolve(images, b.Zeros(1, 1, 2, 3), one, one) },
		"would give shape":       func(b *graph.Builder) { b.ConvolveTransposed(images, b.Zeros(1, 1, 4, 4), one, one, 5, 4, 4) },
		"which is int, and x":    func(b *graph.Builder) { b.Add(whole, x) },
	} {
		t.Run(words, func(t *testing.T) {
			b := graph.BuilderBeside(x)
			misuse(b)
			require.ErrorContains(t, b.Err(), words)
		})
	}
}

func TestIntegersAreNotComparedWithARoundedConstant(t *testing.T) {
	b := graph.NewBuilder(graph.NewParams[float32](1), graph.Predicting)
	ids := b.InputOf(tensor.Int, "ids", 3)
	b.Equal(ids, G.NewConstant(1<<40+1))
	require.NoError(t, b.Err())
	b.Equal(ids, b.Const(1<<40+1))
	require.ErrorContains(t, b.Err(), "may have been rounded")
}
