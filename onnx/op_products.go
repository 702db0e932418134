package onnx

import (
	"slices"

	"github.com/xigua-nn/xigua/graph"
)

func (im *importer) opGemm(in []operand) operand {
	for i, name := range []string{"transA", "transB"} {
		im.need(len(in[i].shape) == 2, "it needs matrices, but has shape %v", in[i].shape)
		if im.flag(name, false) {
			in[i] = im.transposed(in[i], 1, 0)
		}
	}
	y, beta := im.scaled(im.number("alpha", 1), im.opMatMul(in)), im.number("beta", 1)
	if !in[2].given() {
		return y
	}
	return im.combine((*graph.Builder).Add, y, im.scaled(beta, in[2]))
}

// opMatMul multiplies as NumPy does: a vector counts as a matrix, and further axes broadcast.
func (im *importer) opMatMul(in []operand) operand {
	x, y := in[0], in[1]
	im.need(len(x.shape) > 0 && len(y.shape) > 0, "it cannot multiply a scalar")
	// The axes that the result takes from each: none from a vector.
	rows, columns := x.shape[max(len(x.shape)-2, 0):len(x.shape)-1], y.shape[max(len(y.shape)-1, 1):]
	xStack, yStack := x.shape[:max(len(x.shape)-2, 0)], y.shape[:max(len(y.shape)-2, 0)]
	depth, width := x.shape[len(x.shape)-1], elementsIn(columns)
	im.need(depth == y.shape[len(yStack)], "it cannot multiply shapes %v and %v", x.shape, y.shape)
	stack := im.jointShape(xStack, yStack)
	shape := slices.Concat(stack, rows, columns)
	if len(yStack) == 0 {
		product := im.MatMul(im.matrixOf(x, plainOrder(len(x.shape)), depth), im.matrixOf(y, plainOrder(len(y.shape)), width))
		return computedOperand(product, shape, plainOrder(len(shape)))
	}
	count, height := elementsIn(stack), elementsIn(rows)
	x = im.reshaped(im.expanded(x, slices.Concat(stack, []int{height, depth})), count, height, depth)
	y = im.reshaped(im.expanded(y, slices.Concat(stack, []int{depth, width})), count, depth, width)
	product := im.BatchedMatMul(im.nodeOf(x, plainOrder(3)), im.nodeOf(y, plainOrder(3)), false)
	return computedOperand(product, shape, plainOrder(len(shape)))
}
