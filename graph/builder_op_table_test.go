package graph_test

import (
	"github.com/xigua-nn/xigua/graph"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

func init() {
	for name, op := range builderOps {
		opTable["Builder."+name] = func(x G.Nodes) (*G.Node, error) {
			return built(x[0], func(b *graph.Builder) *G.Node { return op(b, x) })
		}
	}
}

// built declares with a builder in the graph of x.
func built(x *G.Node, declare func(b *graph.Builder) *G.Node) (*G.Node, error) {
	b := graph.BuilderBeside(x)
	n := declare(b)
	return n, b.Err()
}

type builderOp func(b *graph.Builder, x G.Nodes) *G.Node

// builderOps is the part of opTable that has the builder's own ops.
var builderOps = map[string]builderOp{
	"Erf":   func(b *graph.Builder, x G.Nodes) *G.Node { return b.Erf(x[0]) },
	"Where": func(b *graph.Builder, x G.Nodes) *G.Node { return b.Where(b.AtLeast(x[0], b.Const(0)), x[1], x[2]) },
	"Convert": func(b *graph.Builder, x G.Nodes) *G.Node {
		return timesAsFloats(b, x[0], b.Convert(x[0], tensor.Int32))
	},
	"Softmax 0":    withAxis((*graph.Builder).Softmax, 0),
	"Softmax 1":    withAxis((*graph.Builder).Softmax, 1),
	"Softmax -1":   withAxis((*graph.Builder).Softmax, -1),
	"LogSoftmax 1": withAxis((*graph.Builder).LogSoftmax, 1),
	"CumSum 0":     withAxis((*graph.Builder).CumSum, 0),
	"CumSum -1":    withAxis((*graph.Builder).CumSum, -1),
	"ArgMax 0":     func(b *graph.Builder, x G.Nodes) *G.Node { return timesAsFloats(b, x[0], b.ArgMax(x[0], 0)) },
	"ArgMax -1":    func(b *graph.Builder, x G.Nodes) *G.Node { return timesAsFloats(b, x[0], b.ArgMax(x[0], -1)) },
	"TopK 0":       topTwo(0),
	"TopK -1":      topTwo(-1),
	"Concat 1":     func(b *graph.Builder, x G.Nodes) *G.Node { return b.Concat(1, x[0], x[1], x[0]) },
	"Concat -1":    func(b *graph.Builder, x G.Nodes) *G.Node { return b.Concat(-1, x[0], x[1], x[0]) },

	"Sub":       func(b *graph.Builder, x G.Nodes) *G.Node { return b.Sub(x[0], x[1]) },
	"Pow":       func(b *graph.Builder, x G.Nodes) *G.Node { return b.Pow(x[0], x[1]) },
	"Maximum":   func(b *graph.Builder, x G.Nodes) *G.Node { return b.Maximum(x[0], x[1]) },
	"Minimum":   func(b *graph.Builder, x G.Nodes) *G.Node { return b.Minimum(x[0], x[1]) },
	"MatMul":    func(b *graph.Builder, x G.Nodes) *G.Node { return b.MatMul(x[0], x[1]) },
	"Min":       func(b *graph.Builder, x G.Nodes) *G.Node { return b.Min(x[0], 0, -1) },
	"Variance":  func(b *graph.Builder, x G.Nodes) *G.Node { return b.Variance(x[0], 0, -1) },
	"LogSumExp": func(b *graph.Builder, x G.Nodes) *G.Node { return b.LogSumExp(x[0], 0, -1) },
	"Clip":      func(b *graph.Builder, x G.Nodes) *G.Node { return b.Clip(x[0], -0.5, 1) },
	"Greater":   func(b *graph.Builder, x G.Nodes) *G.Node { return b.Mul(x[0], b.Greater(x[0], x[1])) },
	"ArgMin":    func(b *graph.Builder, x G.Nodes) *G.Node { return timesAsFloats(b, x[0], b.ArgMin(x[0], -1)) },

	"MatMul transposed": func(b *graph.Builder, x G.Nodes) *G.Node { return b.MatMul(x[0], b.SwapAxes(x[1], -1, -2)) },

	"Transpose":   func(b *graph.Builder, x G.Nodes) *G.Node { return b.Reshape(b.Transpose(x[0], -1, 0, -2), -1, 6) },
	"Select":      func(b *graph.Builder, x G.Nodes) *G.Node { return b.Select(x[0], 1, -1) },
	"Stack":       func(b *graph.Builder, x G.Nodes) *G.Node { return b.Stack(-1, x...) },
	"Pad":         func(b *graph.Builder, x G.Nodes) *G.Node { return b.Pad(x[0], -2, 2, 1) },
	"Flip":        func(b *graph.Builder, x G.Nodes) *G.Node { return b.Flip(x[0], -2) },
	"BroadcastTo": func(b *graph.Builder, x G.Nodes) *G.Node { return b.BroadcastTo(x[0], 2, 3, 4) },
	"Range":       func(b *graph.Builder, x G.Nodes) *G.Node { return timesAsFloats(b, x[0], b.Range(17)) },
	"SliceAlong": func(b *graph.Builder, x G.Nodes) *G.Node {
		return b.Mul(b.SliceAlong(x[0], -1, -3, graph.End), b.SliceAlong(x[0], 2, 0, -1))
	},
	"Split": func(b *graph.Builder, x G.Nodes) *G.Node {
		return b.Mul(b.Split(x[0], -1, 2)[1], b.SplitSizes(x[0], -1, 1, 3)[0])
	},

	"Gather 0":      func(b *graph.Builder, x G.Nodes) *G.Node { return b.Gather(x[0], someIndices(b, 2, 2), 0) },
	"Gather -1":     func(b *graph.Builder, x G.Nodes) *G.Node { return b.Gather(x[0], someIndices(b, 2, 2), -1) },
	"Scatter 0":     func(b *graph.Builder, x G.Nodes) *G.Node { return b.Scatter(x[0], someIndices(b, 4), x[1], 0) },
	"Scatter 1":     func(b *graph.Builder, x G.Nodes) *G.Node { return b.Scatter(x[0], someIndices(b, 4), x[1], 1) },
	"ScatterAdd 0":  func(b *graph.Builder, x G.Nodes) *G.Node { return b.ScatterAdd(x[0], someIndices(b, 4), x[1], 0) },
	"ScatterAdd 1":  func(b *graph.Builder, x G.Nodes) *G.Node { return b.ScatterAdd(x[0], someIndices(b, 4), x[1], 1) },
	"TakeAlong 0":   func(b *graph.Builder, x G.Nodes) *G.Node { return b.TakeAlong(x[0], someIndices(b, 2, 2), 0) },
	"TakeAlong -1":  func(b *graph.Builder, x G.Nodes) *G.Node { return b.TakeAlong(x[0], someIndices(b, 2, 2), -1) },
	"OneHot":        func(b *graph.Builder, x G.Nodes) *G.Node { return b.Mul(x[0], b.OneHot(someIndices(b, 2, 2), 9)) },
	"Resize up":     resized(7, 9, graph.Nearest),
	"Resize down":   resized(3, 2, graph.Nearest),
	"Bilinear up":   resized(7, 9, graph.Bilinear),
	"Bilinear down": resized(3, 2, graph.Bilinear),

	"Convolve": func(b *graph.Builder, x G.Nodes) *G.Node { return b.Convolve(x[0], x[1], down, across) },
	"ConvolveTransposed": func(b *graph.Builder, x G.Nodes) *G.Node {
		return b.ConvolveTransposed(x[0], x[1], down, across, 6, 5, 4)
	},
	"Scan": func(b *graph.Builder, x G.Nodes) *G.Node {
		_, stacked := b.Scan(graph.Loop{States: x[:1], Sequences: x[1:2]}, func(states, parts G.Nodes) (next, outputs G.Nodes) {
			next = G.Nodes{b.Apply(G.Tanh, b.Add(b.MatMul(states[0], x[2]), parts[0]))}
			return next, next
		})
		return stacked[0]
	},
}

var down, across = graph.Window{Size: 3, Stride: 2, Padding: 1}, graph.Window{Size: 2, Dilation: 2}

// someIndices has one index twice.
func someIndices(b *graph.Builder, shape ...int) *G.Node {
	return wholeNumbers(b.Graph(), "indices", []int{3, 0, 3, 1}, shape...)
}

// timesAsFloats multiplies by integers, so that there is a gradient to check.
func timesAsFloats(b *graph.Builder, x, integers *G.Node) *G.Node {
	return b.Mul(x, b.Convert(integers, x.Dtype()))
}

func withAxis(op func(*graph.Builder, *G.Node, int) *G.Node, axis int) builderOp {
	return func(b *graph.Builder, x G.Nodes) *G.Node { return op(b, x[0], axis) }
}

func topTwo(axis int) builderOp {
	return func(b *graph.Builder, x G.Nodes) *G.Node {
		values, indices := b.TopK(x[0], 2, axis)
		return b.Add(values, b.Convert(indices, values.Dtype()))
	}
}

func resized(height, width int, how graph.Interpolation) builderOp {
	return func(b *graph.Builder, x G.Nodes) *G.Node { return b.Resize(x[0], height, width, how) }
}
