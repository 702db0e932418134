package graph_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/kernel/tiertest"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

var (
	imageTolerances = map[tensor.Dtype]float64{tensor.Float64: 1e-11, tensor.Float32: 1e-4}
	eitherGrad      = map[string]func(*G.Node, ...*G.Node) (G.Nodes, error){"graph.Grad": graph.Grad, "gorgonia.Grad": G.Grad}
)

// requireValues holds a case, in both precisions, against a function of its inputs' values.
func requireValues(t *testing.T, c opCase, want func(inputs ...[]float64) []float64) {
	t.Helper()
	for dtype, tolerance := range imageTolerances {
		inputs, out := c.build(t, dtype)
		run(t, out.Graph())
		var given [][]float64
		for _, n := range inputs {
			given = append(given, values(t, n.Value()))
		}
		require.InDeltaSlice(t, want(given...), values(t, out.Value()), tolerance, "%s in %v", c.name, dtype)
	}
}

// requireTwoOrders checks the gradient that each Grad declares, and the gradient of that.
func requireTwoOrders(t *testing.T, c opCase, grads map[string]func(*G.Node, ...*G.Node) (G.Nodes, error)) {
	t.Helper()
	for name, grad := range grads {
		for dtype := range imageTolerances {
			inputs, out := c.build(t, dtype)
			cost := G.Must(G.Sum(G.Must(G.Sin(G.Must(G.Reshape(out, tensor.Shape{out.DataSize()}))))))
			first, err := grad(cost, inputs...)
			require.NoError(t, err, "%s by %s", c.name, name)
			for order, cost := range []*G.Node{cost, G.Must(G.Sum(G.Must(G.Square(first[0]))))} {
				report, err := graph.Check(t.Context(), cost, inputs...)
				require.NoError(t, err, "%s by %s, order %d", c.name, name, order+1)
				require.True(t, report.OK(), "%s by %s in %v, order %d:\n%v", c.name, name, dtype, order+1, report)
			}
		}
	}
}

// sliding is a window over images, with each setting for the height and then the width.
type sliding struct{ images, kernel, pad, stride, dilation []int }

func slidings() []sliding {
	ones, none := []int{1, 1}, []int{0, 0}
	cases := []sliding{
		{[]int{2, 3, 4, 4}, []int{2, 2}, none, []int{2, 2}, ones},
		{[]int{1, 1, 5, 7}, []int{2, 3}, none, []int{2, 3}, ones},
		{[]int{2, 2, 5, 1}, []int{3, 1}, []int{1, 0}, ones, ones},
		{[]int{1, 2, 3, 17}, []int{3, 3}, ones, []int{1, 2}, []int{1, 2}},
		{[]int{3, 1, 3, 3}, []int{3, 3}, none, ones, ones},
		{[]int{2, 2, 2, 3}, ones, none, ones, ones},
	}
	random := rand.New(rand.NewPCG(1, 2))
	upTo := func(n int) []int { return []int{1 + random.IntN(n), 1 + random.IntN(n)} }
	for range 6 {
		kernel := upTo(3)
		pad := []int{random.IntN(kernel[0]), random.IntN(kernel[1])}
		cases = append(cases, sliding{append(upTo(3), 5+random.IntN(3), 5+random.IntN(3)), kernel, pad, upTo(3), upTo(2)})
	}
	return cases
}

// over lists the windows over one channel of x, with fill in the padding.
func (s sliding) over(x []float64, channel int, fill float64) (windows [][]float64) {
	height, width := s.images[2], s.images[3]
	for top := -s.pad[0]; top+(s.kernel[0]-1)*s.dilation[0] < height+s.pad[0]; top += s.stride[0] {
		for left := -s.pad[1]; left+(s.kernel[1]-1)*s.dilation[1] < width+s.pad[1]; left += s.stride[1] {
			window := slices.Repeat([]float64{fill}, s.kernel[0]*s.kernel[1])
			for i := range window {
				row, col := top+i/s.kernel[1]*s.dilation[0], left+i%s.kernel[1]*s.dilation[1]
				if row >= 0 && row < height && col >= 0 && col < width {
					window[i] = x[(channel*height+row)*width+col]
				}
			}
			windows = append(windows, window)
		}
	}
	return windows
}

func (s sliding) convolve(inputs ...[]float64) (out []float64) {
	channels, taps := s.images[1], s.kernel[0]*s.kernel[1]
	for image := range s.images[0] {
		for filter := range slices.Chunk(inputs[1], channels*taps) {
			sums := make([]float64, len(s.over(inputs[0], 0, 0)))
			for channel := range channels {
				for stop, window := range s.over(inputs[0], image*channels+channel, 0) {
					for tap, x := range window {
						sums[stop] += x * filter[channel*taps+tap]
					}
				}
			}
			out = append(out, sums...)
		}
	}
	return out
}

func (s sliding) pool(fill float64, combine func([]float64) float64) func(...[]float64) []float64 {
	return func(inputs ...[]float64) (out []float64) {
		for channel := range s.images[0] * s.images[1] {
			for _, window := range s.over(inputs[0], channel, fill) {
				out = append(out, combine(window))
			}
		}
		return out
	}
}

func meanOfNumbers(numbers []float64) (mean float64) {
	for _, x := range numbers {
		mean += x / float64(len(numbers))
	}
	return mean
}

func TestConvolutions(t *testing.T) {
	for i, s := range slidings() {
		c := binary(fmt.Sprint(s), func(x, filters *G.Node) (*G.Node, error) {
			return G.Conv2d(x, filters, s.kernel, s.pad, s.stride, s.dilation)
		}, s.images, []int{1 + i%3, s.images[1], s.kernel[0], s.kernel[1]})
		requireValues(t, c, s.convolve)
		requireTwoOrders(t, c, eitherGrad)
	}
	s := sliding{[]int{2, 2, 1, 9}, []int{1, 3}, []int{0, 1}, []int{1, 2}, []int{1, 2}}
	c := binary("Conv1d", func(x, filters *G.Node) (*G.Node, error) { return G.Conv1d(x, filters, 3, 1, 2, 2) }, s.images, []int{3, 2, 1, 3})
	requireValues(t, c, s.convolve)
	requireTwoOrders(t, c, eitherGrad)
}

func TestPools(t *testing.T) {
	for _, s := range slidings() {
		s.dilation = []int{1, 1}
		greatest := unary(fmt.Sprint("max ", s), func(x *G.Node) (*G.Node, error) { return G.MaxPool2D(x, s.kernel, s.pad, s.stride) }, s.images...)
		average := unary(fmt.Sprint("average ", s), func(x *G.Node) (*G.Node, error) { return G.AveragePool2D(x, s.kernel, s.pad, s.stride) }, s.images...)
		requireValues(t, greatest, s.pool(math.Inf(-1), slices.Max))
		requireValues(t, average, s.pool(0, meanOfNumbers))
		requireTwoOrders(t, greatest, eitherGrad)
		requireTwoOrders(t, average, eitherGrad)
	}
}

func TestPoolsOfOneDimension(t *testing.T) {
	s := sliding{[]int{2, 2, 1, 8}, []int{1, 3}, []int{0, 1}, []int{1, 2}, []int{1, 1}}
	greatest := unary("max", func(x *G.Node) (*G.Node, error) { return G.MaxPool1D(x, 3, 1, 2) }, s.images...)
	average := unary("average", func(x *G.Node) (*G.Node, error) { return graph.AveragePool1D(x, 3, 1, 2) }, s.images...)
	requireValues(t, greatest, s.pool(math.Inf(-1), slices.Max))
	requireValues(t, average, s.pool(0, meanOfNumbers))
	requireTwoOrders(t, greatest, eitherGrad)
	requireTwoOrders(t, average, eitherGrad)

	inputs, pooled := greatest.build(t, tensor.Float64)
	require.Same(t, pooled, G.Must(G.AveragePool1D(inputs[0], 3, 1, 2)), "gorgonia's own declares a max pool")
	_, err := graph.AveragePool1D(inputs[0], 0, 0, 1)
	require.ErrorContains(t, err, "window of 0")
}

func TestGlobalAveragePool(t *testing.T) {
	for _, s := range slidings()[:5] {
		whole := sliding{s.images, s.images[2:], []int{0, 0}, []int{1, 1}, []int{1, 1}}
		c := unary(fmt.Sprint(s.images), G.GlobalAveragePool2D, s.images...)
		requireValues(t, c, whole.pool(0, meanOfNumbers))
		requireTwoOrders(t, c, map[string]func(*G.Node, ...*G.Node) (G.Nodes, error){"graph.Grad": graph.Grad})
	}
}

func TestUpsample(t *testing.T) {
	for i, s := range slidings()[:5] {
		scale := 1 + (i+1)%3
		c := unary(fmt.Sprint(s.images), func(x *G.Node) (*G.Node, error) { return G.Upsample2D(x, scale) }, s.images...)
		requireValues(t, c, func(inputs ...[]float64) (out []float64) {
			for row := range slices.Chunk(inputs[0], s.images[3]) {
				for j := range scale * scale * len(row) {
					out = append(out, row[j/scale%len(row)])
				}
			}
			return out
		})
		requireTwoOrders(t, c, eitherGrad)
	}
}

func TestPoolsWorkedByHand(t *testing.T) {
	type pool func(*G.Node, tensor.Shape, []int, []int) (*G.Node, error)
	tiertest.Each(t, func(t *testing.T) {
		for name, c := range map[string]struct {
			pool         pool
			pad          []int
			x, out, grad []float64
		}{
			"an average shares its gradient":      {G.AveragePool2D, []int{0, 0}, []float64{1, 2, 3, 6}, []float64{3}, []float64{.25, .25, .25, .25}},
			"an average counts the padding":       {G.AveragePool2D, []int{0, 1}, []float64{1, 2, 3, 6}, []float64{1, 2}, []float64{.25, .25, .25, .25}},
			"the first of a tie wins":             {G.MaxPool2D, []int{0, 0}, []float64{1, 5, 5, 5}, []float64{5}, []float64{0, 1, 0, 0}},
			"padding never wins":                  {G.MaxPool2D, []int{0, 1}, []float64{-3, -2, -1, -6}, []float64{-1, -2}, []float64{0, 1, 1, 0}},
			"the second of four pads lies on top": {G.MaxPool2D, []int{0, 1, 0, 0}, []float64{1, 2, 3, 6}, []float64{2}, []float64{0, 1, 0, 0}},
		} {
			for by, grad := range eitherGrad {
				g := G.NewGraph()
				x := variable(g, tensor.Float32, "x", c.x, 1, 1, 2, 2)
				out := G.Must(c.pool(x, tensor.Shape{2, 2}, c.pad, []int{2, 2}))
				_, err := grad(G.Must(G.Sum(out)), x)
				require.NoError(t, err, name)
				run(t, g)
				require.Equal(t, c.out, values(t, out.Value()), name)
				require.Equal(t, c.grad, gradient(t, x), "%s, by %s", name, by)
			}
		}
	})
}

func TestUnevenPaddingLiesWhereTapeMachinePutsIt(t *testing.T) {
	c := unary("max", func(x *G.Node) (*G.Node, error) {
		return G.MaxPool2D(x, tensor.Shape{3, 2}, []int{2, 1, 0, 1}, []int{2, 1})
	}, 2, 2, 5, 4)
	_, want := c.build(t, tensor.Float64)
	require.NoError(t, G.NewTapeMachine(want.Graph()).RunAll())
	requireValues(t, c, func(...[]float64) []float64 { return values(t, want.Value()) })
}

func TestAWindowLargerThanTheImageIsRefused(t *testing.T) {
	_, out := unary("patches", func(x *G.Node) (*G.Node, error) {
		return G.Im2Col(x, tensor.Shape{3, 3}, tensor.Shape{0, 0}, tensor.Shape{1, 1}, tensor.Shape{1, 1})
	}, 1, 1, 2, 4).build(t, tensor.Float64)
	_, err := graph.NewMachine(out.Graph())
	require.ErrorContains(t, err, "does not fit an image of 2 by 4")
}
