package layers_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"gorgonia.org/gorgonia"
)

func ExampleSequential() {
	network := layers.Sequential(
		layers.Shaped(8, 8, 1),
		layers.Named(layers.Conv2D, "conv", layers.Conv{Filters: 4, Size: 3, Padding: 1}),
		layers.Residual(layers.Named(layers.BatchNorm, "norm", layers.Norm{}), layers.ReLU),
		layers.With(layers.MaxPool, layers.Pool{Size: 2}),
		layers.Flatten,
		layers.Named(layers.Dense, "output", 10),
	)
	b := graph.NewBuilder(graph.NewParams[float32](1), graph.Predicting)
	network(b, b.Input("x", 32, 64))
	fmt.Println(b.Summary(), b.Err())
	// Output:
	// layer       output     weights
	// conv        (8, 8, 4)  40
	// norm        (8, 8, 4)  8
	// (max pool)  (4, 4, 4)  0
	// output      (10)       650
	// total                  698 <nil>
}

func TestLayersNameWhatDoesNotFit(t *testing.T) {
	sequences, images := layers.Shaped(4, 6), layers.Shaped(2, 4, 3)
	for want, layer := range map[string]layers.Layer{
		"needs the axes batch, height, width, channel": layers.Named(layers.Conv2D, "l", layers.Conv{Filters: 1, Size: 1}),
		"needs the axes batch, step, feature":          layers.Named(layers.LSTM, "l", layers.Recurrent{Units: 2}),
		"size 3, stride 1, padding 0 and dilation 1":   layers.Sequential(images, layers.Named(layers.Conv2D, "l", layers.Conv{Filters: 1, Size: 3})),
		"stride -1":                        layers.Sequential(sequences, layers.With(layers.AveragePool, layers.Pool{Size: 2, Stride: -1})),
		"no more padding than half":        layers.Sequential(images, layers.With(layers.MaxPool, layers.Pool{Size: 2, Padding: 2})),
		"is a stack of -1":                 layers.Sequential(sequences, layers.Named(layers.GRU, "l", layers.Recurrent{Units: 1, Layers: -1})),
		"3 positions, but its input has 4": layers.Sequential(sequences, layers.Named(layers.PositionsUpTo, "l", layers.Places{Count: 3})),
		"3 channels into 0 groups":         layers.Sequential(images, layers.Named(layers.GroupNorm, "l", layers.Norm{})),
		"by a factor of 0":                 layers.Sequential(images, layers.With(layers.Upsample, layers.Upsampling{})),
		"below the stride of 1":            layers.Sequential(images, layers.Named(layers.ConvTranspose2D, "l", layers.Conv{Filters: 1, Size: 1, OutputPadding: 1})),
		"takes no OutputPadding":           layers.Sequential(images, layers.Named(layers.Conv2D, "l", layers.Conv{Filters: 1, Size: 1, OutputPadding: 1})),
		"has 0 units":                      layers.Sequential(sequences, layers.Named(layers.GRU, "l", layers.Recurrent{})),
		"among 4 heads":                    layers.Sequential(sequences, layers.Named(layers.Attention, "l", layers.Heads{Count: 4})),
		"must keep the shape [5 24]":       layers.Residual(layers.Named(layers.Dense, "l", 3)),
		"cannot reshape":                   layers.Shaped(5, 5),
		"needs sequences or images":        layers.GlobalMaxPool,
		"epsilon of 0 and a momentum of 2": layers.Named(layers.BatchNorm, "l", layers.Norm{Momentum: 2}),
	} {
		b := graph.NewBuilder(graph.NewParams[float32](1), graph.Training)
		require.Contains(t, layer(b, b.Input("x", 5, 24)).Name(), want)
		require.ErrorContains(t, b.Err(), want)
	}
}

func TestAValueThatIsNoTokenIsAnError(t *testing.T) {
	for _, token := range []float64{-1, 1.5, 3} {
		b := graph.NewBuilder(graph.NewParams[float32](1), graph.Predicting)
		layers.Embedding(b, "l", b.Table([]float64{0, token}, 1, 2), layers.Vocabulary{Size: 3, Width: 2})
		m, err := graph.NewMachine(b.Graph())
		require.NoError(t, err)
		require.ErrorContains(t, m.RunAll(), fmt.Sprintf("index %v, at position 1", token))
	}
}

// The shapes reach both ways of finding the images' gradient, and every way of cutting up the filters'.
func TestRandomConvolutionsEqualPlainLoops(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	choose := func(values ...int) int { return values[random.IntN(len(values))] }
	for seed := range uint64(60) {
		window := func() graph.Window {
			return graph.Window{Size: choose(1, 2, 3), Stride: choose(1, 1, 2, 3), Padding: choose(0, 1, 3), Dilation: choose(1, 2)}
		}
		down, across, in := window(), window(), []int{choose(1, 2, 6), choose(5, 6, 40), choose(5, 8, 30), choose(1, 3, 5, 17, 70)}
		params := graph.NewParams[float64](seed)
		b := graph.NewBuilder(params, graph.Training)
		x, w := b.Param("x", layers.Uniform(-1, 1), in...), b.Param("w", layers.Uniform(-1, 1), down.Size, across.Size, in[3], choose(1, 6, 20))
		y := b.Convolve(x, w, down, across)
		require.NoError(t, b.Err())
		grads, err := graph.Grad(b.Sum(b.Mul(y, b.Param("g", layers.Uniform(-1, 1), y.Shape()...))), x, w)
		require.NoError(t, err)
		want := convolveByLoops(params, x, y, down, across)
		for i, got := range valuesOf(t, b, y, grads[0], grads[1]) {
			require.True(t, slices.EqualFunc(want[i], got, func(a, b float64) bool { return a-b < 1e-10 && b-a < 1e-10 }), "result %d of %v with %v, %v", i, in, down, across)
		}
	}
}

// convolveByLoops returns the result, and the gradients for x and w given the gradient g.
func convolveByLoops(params *graph.Params, images, result *gorgonia.Node, down, across graph.Window) [][]float64 {
	x, w, g, in, out := params.Values("x"), params.Values("w"), params.Values("g"), images.Shape(), result.Shape()
	y, dx, dw := make([]float64, len(g)), make([]float64, len(x)), make([]float64, len(w))
	for stop := range len(g) / out[3] {
		for tap := range down.Size * across.Size {
			row := stop/out[2]%out[1]*down.Stride + tap/across.Size*down.Dilation - down.Padding
			col := stop%out[2]*across.Stride + tap%across.Size*across.Dilation - across.Padding
			for c := 0; c < in[3] && row >= 0 && row < in[1] && col >= 0 && col < in[2]; c++ {
				pixel := ((stop/out[2]/out[1]*in[1]+row)*in[2]+col)*in[3] + c
				for f := range out[3] {
					weight, at := (tap*in[3]+c)*out[3]+f, stop*out[3]+f
					y[at] += x[pixel] * w[weight]
					dx[pixel] += g[at] * w[weight]
					dw[weight] += g[at] * x[pixel]
				}
			}
		}
	}
	return [][]float64{y, dx, dw}
}
