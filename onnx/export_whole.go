package onnx

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// wholeOpFor returns the function that writes n's op, if ONNX has that op. Taken apart by the IR, it
// would be a large table of positions, which is slow to run.
func wholeOpFor(n *gorgonia.Node) func(*exporter, *gorgonia.Node) batchValue {
	switch opName(n) {
	case "convolve":
		return (*exporter).convolution
	case "maxPool":
		return (*exporter).maxPool
	case "averagePool":
		_, windows := translate.DefinitionOf(n)
		if !slices.ContainsFunc(windows, func(w translate.Window) bool { return w.Dilation > 1 || w.Padding >= w.Size }) {
			return (*exporter).averagePool
		}
	case "lookUp":
		return (*exporter).lookUp
	case "batched matmul":
		return (*exporter).stackProduct
	case "transposeOp":
		return (*exporter).permutation
	}
	return nil
}

func (e *exporter) operandOf(n *gorgonia.Node, i int) *ir.Node { return e.Of(translate.Children(n)[i]) }

func (e *exporter) convolution(n *gorgonia.Node) batchValue {
	filters := e.operandOf(n, 1)
	if e.varies(filters) {
		return e.refuseNode(n, "its filters depend on the inputs")
	}
	filters = e.Permute(filters, 3, 2, 0, 1)
	_, windows := translate.DefinitionOf(n)
	settings := opSettings{"dilations": []int{windows[0].Dilation, windows[1].Dilation}}
	return e.overImages(n, "Conv", settings, e.numbers(asFloat, e.evaluate(filters), filters.Shape...))
}

func (e *exporter) maxPool(n *gorgonia.Node) batchValue {
	return e.overImages(n, "MaxPool", opSettings{})
}

func (e *exporter) averagePool(n *gorgonia.Node) batchValue {
	return e.overImages(n, "AveragePool", opSettings{"count_include_pad": 1})
}

// overImages writes an op that moves a window. ONNX wants the channels first, and runtimes want floats.
func (e *exporter) overImages(n *gorgonia.Node, kind string, settings opSettings, others ...string) batchValue {
	_, windows := translate.DefinitionOf(n)
	down, across := windows[0], windows[1]
	settings["kernel_shape"], settings["strides"] = []int{down.Size, across.Size}, []int{down.Stride, across.Stride}
	settings["pads"] = []int{down.Padding, across.Padding, down.Padding, across.Padding}
	slide := func(x string) string {
		x = e.opWith("Transpose", opSettings{"perm": []int{0, 3, 1, 2}}, e.cast(x, e.precision, asFloat))
		x = e.opWith(kind, settings, append([]string{x}, others...)...)
		return e.cast(e.opWith("Transpose", opSettings{"perm": []int{0, 2, 3, 1}}, x), asFloat, e.precision)
	}
	images, shape := e.operandOf(n, 0), translate.ShapeOf(n)
	if shape[0] == 1 {
		return batchValue{slide(e.operand(images, images.Shape[1:])), shape[1:]}
	}
	// Each example has several images, which join the batch for this op.
	all := e.op("Reshape", e.value(images).name, e.ints(images.Shape.With(0, -1)...))
	return batchValue{e.op("Reshape", slide(all), e.ints(append([]int{-1}, shape...)...)), shape}
}

func (e *exporter) lookUp(n *gorgonia.Node) batchValue {
	matrix, indices := e.operandOf(n, 0), e.operandOf(n, 1)
	if e.varies(matrix) {
		return e.refuseNode(n, "its matrix depends on the inputs")
	}
	rows := e.value(indices)
	picked := e.op("Gather", e.operand(matrix, matrix.Shape), e.cast(rows.name, e.precision, asInt64))
	return batchValue{picked, slices.Concat(rows.shape, matrix.Shape[1:])}
}

func (e *exporter) stackProduct(n *gorgonia.Node) batchValue {
	asStack := func(shape ir.Shape) ir.Shape {
		last := len(shape) - 2
		return ir.Shape{shape[:last].Size(), shape[last], shape[last+1]}
	}
	stack := func(i int, transposed string) string {
		x := e.operandOf(n, i)
		name := e.batch(x, asStack(x.Shape))
		if translate.FieldsOf(n).Bool(transposed) {
			return e.opWith("Transpose", opSettings{"perm": []int{0, 1, 3, 2}}, name)
		}
		return name
	}
	return batchValue{e.matMul(stack(0, "transA"), stack(1, "transB")), asStack(translate.ShapeOf(n))}
}

func (e *exporter) permutation(n *gorgonia.Node) batchValue {
	x, order := e.operandOf(n, 0), []int{0}
	for _, axis := range translate.FieldsOf(n).Ints("pattern") {
		order = append(order, 1+axis)
	}
	return batchValue{e.opWith("Transpose", opSettings{"perm": order}, e.operand(x, x.Shape)), translate.ShapeOf(n)}
}
