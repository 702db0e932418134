package onnx_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/onnxpb"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/onnx"
	"github.com/xigua-nn/xigua/train"
	"google.golang.org/protobuf/proto"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// oneExample declares ops on an example of 48 numbers from −1 to 1.
type oneExample struct {
	*graph.Builder
	x *gorgonia.Node
}

type exampleOp func(e oneExample) *gorgonia.Node

func (e oneExample) as(shape ...int) *gorgonia.Node { return e.Reshape(e.x, shape...) }

func (e oneExample) weights(shape ...int) *gorgonia.Node {
	return e.Param("weights", layers.Uniform(-1, 1), shape...)
}

// first returns the first so many numbers.
func (e oneExample) first(shape ...int) *gorgonia.Node {
	return e.Reshape(e.Slice(e.x, nil, gorgonia.S(0, tensor.Shape(shape).TotalSize())), shape...)
}

// indices differ by example, and lie below a length.
func (e oneExample) indices(length int, shape ...int) *gorgonia.Node {
	return e.Convert(e.Scale(float64(length), e.Apply(gorgonia.Abs, e.first(shape...))), tensor.Int)
}

func (e oneExample) integers(dtype tensor.Dtype) *gorgonia.Node {
	return e.Convert(e.Scale(300, e.as(6, 8)), dtype)
}

// slope is the gradient for the example of the sum of y's squares.
func (e oneExample) slope(y *gorgonia.Node) *gorgonia.Node {
	grads, err := graph.Grad(e.Sum(e.Mul(y, y)), e.x)
	if err != nil {
		return e.Do(nil, err)
	}
	return grads[0]
}

func (e oneExample) loop(count *gorgonia.Node, reverse bool) *gorgonia.Node {
	loop := graph.Loop{States: gorgonia.Nodes{e.Zeros(8)}, Sequences: gorgonia.Nodes{e.as(6, 8)}, Count: count, Reverse: reverse}
	final, stacked := e.Scan(loop, func(states, parts gorgonia.Nodes) (next, outputs gorgonia.Nodes) {
		next = gorgonia.Nodes{layers.Tanh(e.Builder, e.Add(states[0], parts[0]))}
		return next, next
	})
	return e.Concat(0, final[0], e.Reshape(stacked[0], 48))
}

var (
	strided = graph.Window{Size: 2, Stride: 2, Padding: 1}
	dilated = graph.Window{Size: 2, Dilation: 2, Padding: 1}
)

// importableOps give files that Import reads.
func importableOps() map[string]exampleOp {
	type node = *gorgonia.Node
	unevenPool := func(pool func(node, tensor.Shape, []int, []int) (node, error)) exampleOp {
		return func(e oneExample) node {
			return e.Do(pool(e.as(1, 2, 6, 4), tensor.Shape{3, 3}, []int{0, 1, 2, 0}, []int{2, 1}))
		}
	}
	return map[string]exampleOp{
		"grouped":   func(e oneExample) node { return e.Convolve(e.as(1, 3, 4, 4), e.weights(2, 2, 2, 6), strided, dilated) },
		"depthwise": func(e oneExample) node { return e.Convolve(e.as(2, 3, 2, 4), e.weights(2, 2, 1, 4), strided, dilated) },
		"transposed": func(e oneExample) node {
			return e.ConvolveTransposed(e.as(1, 3, 4, 4), e.weights(2, 2, 3, 4), strided, dilated, 5, 4, 6)
		},
		"computed filters": func(e oneExample) node { return e.Convolve(e.as(1, 3, 4, 4), e.as(2, 2, 2, 6), strided, dilated) },
		"slope of computed filters": func(e oneExample) node {
			return e.slope(e.Convolve(e.as(1, 3, 4, 4), e.as(2, 2, 2, 6), strided, dilated))
		},
		"uneven max pool":   unevenPool(gorgonia.MaxPool2D),
		"uneven mean pool":  unevenPool(gorgonia.AveragePool2D),
		"dilated mean pool": func(e oneExample) node { return e.AveragePool(e.as(1, 6, 4, 2), strided, dilated) },
		"slope of a pool":   func(e oneExample) node { return e.slope(e.AveragePool(e.as(1, 6, 4, 2), strided, strided)) },
		"nearest":           func(e oneExample) node { return e.Resize(e.as(1, 6, 4, 2), 4, 7, graph.Nearest) },
		"nearest, doubled":  func(e oneExample) node { return e.Resize(e.as(1, 6, 4, 2), 12, 8, graph.Nearest) },
		"slice":             func(e oneExample) node { return e.Slice(e.as(6, 8), gorgonia.S(1, 5), gorgonia.S(1, 8, 3)) },
		"pad":               func(e oneExample) node { return e.slope(e.Slice(e.as(6, 8), gorgonia.S(1, 5), gorgonia.S(1, 8, 3))) },
		"concat":            func(e oneExample) node { return e.Concat(1, e.as(6, 8), e.weights(6, 2), e.Zeros(6, 1)) },
		"permute":           func(e oneExample) node { return e.Transpose(e.as(1, 2, 4, 6), 3, 0, 1, 2) },
		"rows":              func(e oneExample) node { return e.GatherRows([]int{2, -1, 2, 0}, e.as(6, 8)) },
		"slope of rows":     func(e oneExample) node { return e.slope(e.GatherRows([]int{2, -1, 2, 0}, e.as(6, 8))) },
		"scatter to fixed places": func(e oneExample) node {
			return e.Scatter(e.as(6, 8), e.Table([]float64{3, 1, 3}, 3), e.first(6, 3), 1)
		},
		"where": func(e oneExample) node {
			return e.Where(e.AtLeast(e.first(6, 1), e.Const(0)), e.as(6, 8), e.weights(8))
		},
		"slope of relu":  func(e oneExample) node { return e.slope(e.Add(e.Apply(gorgonia.Rectify, e.x), e.Const(1))) },
		"softmax":        func(e oneExample) node { return e.Softmax(e.as(2, 4, 6), 1) },
		"softmax of one": func(e oneExample) node { return e.Softmax(e.x, 0) },
		"log softmax":    func(e oneExample) node { return e.LogSoftmax(e.as(2, 4, 6), 0) },
		"softplus":       func(e oneExample) node { return layers.Softplus(e.Builder, e.Scale(200, e.x)) },
		"erf":            func(e oneExample) node { return e.Erf(e.x) },
		"loop":           func(e oneExample) node { return e.loop(nil, true) },
		"slope of loop":  func(e oneExample) node { return e.slope(e.loop(nil, false)) },
	}
}

// furtherOps need integers at run time, or an op that Import lacks.
func furtherOps() map[string]exampleOp {
	type node = *gorgonia.Node
	all := map[string]exampleOp{
		"bilinear":          func(e oneExample) node { return e.Resize(e.as(2, 3, 4, 2), 7, 3, graph.Bilinear) },
		"gather":            func(e oneExample) node { return e.Gather(e.as(2, 4, 6), e.indices(4, 2, 3), 1) },
		"gather of weights": func(e oneExample) node { return e.Gather(e.weights(2, 4, 6), e.indices(4, 2, 3), 1) },
		"scatter":           func(e oneExample) node { return e.Scatter(e.as(2, 4, 6), e.indices(4, 3), e.first(2, 3, 6), 1) },
		"scatter add":       func(e oneExample) node { return e.ScatterAdd(e.weights(4, 6), e.indices(4, 5), e.first(5, 6), 0) },
		"take along":        func(e oneExample) node { return e.TakeAlong(e.as(6, 8), e.indices(6, 2, 8), 0) },
		"one-hot":           func(e oneExample) node { return e.OneHot(e.indices(5, 2, 3), 5) },
		"running sums":      func(e oneExample) node { return e.CumSum(e.as(6, 8), 0) },
		"arg max":           func(e oneExample) node { return e.ArgMax(layers.Step(e.Builder, e.as(6, 8)), 1) },
		"top k":             func(e oneExample) node { values, _ := e.TopK(e.as(6, 8), 3, 0); return values },
		"top k of equals":   func(e oneExample) node { _, at := e.TopK(layers.Step(e.Builder, e.as(6, 8)), 5, 1); return at },
		"truth":             func(e oneExample) node { return e.Transpose(e.Convert(e.indices(2, 6, 8), tensor.Bool), 1, 0) },
		"trip count":        func(e oneExample) node { return e.loop(e.indices(7, 1), false) },
		"trip count, back":  func(e oneExample) node { return e.loop(e.indices(7, 1), true) },
	}
	all["max pool"] = func(e oneExample) node { return e.MaxPool(e.as(1, 6, 4, 2), strided, strided) }
	for _, name := range []string{"bilinear", "gather", "scatter", "scatter add", "take along", "running sums", "top k", "trip count", "max pool"} {
		all["slope of "+name] = func(e oneExample) node { return e.slope(all[name](e)) }
	}
	for _, dtype := range []tensor.Dtype{tensor.Int, tensor.Int32, tensor.Uint8} {
		all["arithmetic on "+dtype.String()] = func(e oneExample) node {
			i, seven := e.integers(dtype), e.Convert(e.Const(7), dtype)
			return e.Concat(1, e.Div(e.Sub(e.Mul(i, i), seven), seven), e.Div(i, seven), e.Sum(i, 1), e.Max(i, 1), e.CumSum(i, 1))
		}
	}
	return all
}

// opAgrees holds the file against the engine, which runs one example at a time.
func opAgrees[T graph.Float](agree agreement, op exampleOp, reimports bool) func(*testing.T) {
	return func(t *testing.T) {
		params, x := graph.NewParams[T](1), randomRows[T](9, 48)
		b := graph.NewBuilder(params, graph.Predicting)
		input := b.Input("x", 1, 48)
		y := b.Convert(op(oneExample{b, input}), input.Dtype())
		require.NoError(t, b.Err())
		size := y.Shape().TotalSize()
		y = b.Reshape(y, 1, size)
		path := filepath.Join(t.TempDir(), "op.onnx")
		require.NoError(t, onnx.ExportGraph(path, train.Nodes{"x": input}, train.Nodes{"y": y}))

		f, err := graph.NewStore[T](params, 1).Compile(b, gorgonia.Nodes{input}, gorgonia.Nodes{y})
		require.NoError(t, err)
		want := make([]T, x.Rows*size)
		for row := range x.Rows {
			require.NoError(t, f.Run(nil, x.Values[48*row:][:48]))
			f.Read(0, want[size*row:][:size])
		}
		if reimports {
			requireImportGives(t, path, x, want)
		}
		agree(t, path, flatValues{"x": flatList(x.Values)}, flatValues{"y": flatList(want)})
	}
}

func TestExportedOpsAgree(t *testing.T) {
	agree := startONNXRuntime(t)
	for reimports, ops := range map[bool]map[string]exampleOp{true: importableOps(), false: furtherOps()} {
		for name, op := range ops {
			t.Run(name+" in float32", opAgrees[float32](agree, op, reimports))
			t.Run(name+" in float64", opAgrees[float64](agree, op, reimports))
		}
	}
}

func writtenGraph(t *testing.T, inputs, outputs train.Nodes) (path string, g *onnxpb.GraphProto) {
	path, model := filepath.Join(t.TempDir(), "graph.onnx"), &onnxpb.ModelProto{}
	require.NoError(t, onnx.ExportGraph(path, inputs, outputs))
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, proto.Unmarshal(content, model))
	return path, model.Graph
}

func TestExportKeepsTheTypesOfInputsAndOutputs(t *testing.T) {
	b := graph.NewBuilder(graph.NewParams[float64](1), graph.Predicting)
	tokens, pixels := b.InputOf(tensor.Int, "tokens", 1, 2), b.InputOf(tensor.Uint8, "pixels", 1, 2)
	keep, counts := b.InputOf(tensor.Bool, "keep", 1, 2), b.InputOf(tensor.Int32, "counts", 1, 2)
	path, g := writtenGraph(t, train.Nodes{"tokens": tokens, "pixels": pixels, "keep": keep, "counts": counts}, train.Nodes{
		"chosen": b.Where(keep, tokens, counts), "doubled": b.Add(pixels, pixels),
		"some": b.Convert(counts, tensor.Bool), "weight": b.Convert(keep, tensor.Float64),
	})
	types := map[string]string{}
	for _, port := range append(g.Input, g.Output...) {
		types[port.GetName()] = onnxpb.TensorProto_DataType(port.Type.GetTensorType().GetElemType()).String()
	}
	require.Equal(t, map[string]string{
		"tokens": "INT64", "pixels": "UINT8", "keep": "BOOL", "counts": "INT32",
		"chosen": "INT64", "doubled": "UINT8", "some": "BOOL", "weight": "DOUBLE",
	}, types)
	startONNXRuntime(t)(t, path,
		flatValues{"tokens": {1 << 40, 5}, "pixels": {3, 200}, "keep": {true, false}, "counts": {0, -2}},
		flatValues{"chosen": {float64(1 << 40), -2.0}, "doubled": {6.0, 144.0}, "some": {false, true}, "weight": {1.0, 0.0}})
}

func TestGorgoniasConvolutionIsWrittenAsOne(t *testing.T) {
	b := graph.NewBuilder(graph.NewParams[float32](1), graph.Predicting)
	x := b.Input("x", 1, 2, 6, 4)
	y := b.Do(gorgonia.Conv2d(x, b.Param("a", nil, 3, 2, 3, 3), []int{3, 3}, []int{1, 1}, []int{1, 1}, []int{1, 1}))
	_, g := writtenGraph(t, train.Nodes{"x": x}, train.Nodes{"y": y})
	require.True(t, slices.ContainsFunc(g.Node, func(n *onnxpb.NodeProto) bool { return n.GetOpType() == "Conv" }))
}
