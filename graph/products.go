package graph

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// MatMul returns the matrix product, as NumPy's matmul does. An operand of more than two axes is a stack of
// matrices in its last two, and the other axes broadcast. A vector is one row on the left and one column on
// the right, and the result lacks that axis.
//
// A matrix from [Builder.Transpose] is read in place.
func (b *Builder) MatMul(x, y *gorgonia.Node) *gorgonia.Node {
	const verb = "take the matrix product of"
	x, y = b.adopt(x), b.adopt(y)
	return b.Try(func() *gorgonia.Node {
		b.requireOneType(verb, x, y)
		left, right := translate.ShapeOf(x).Padded(2), translate.ShapeOf(y).Padded(2)
		if len(y.Shape()) == 1 {
			right = ir.Shape{right[1], 1}
		}
		if x.IsScalar() || y.IsScalar() || left.Cols() != right[len(right)-2] {
			return b.Failf("cannot %s %s and %s: the first needs as many columns as the second has rows", verb, translate.Describe(x), translate.Describe(y))
		}
		stack, ok := ir.Join(left[:len(left)-2], right[:len(right)-2])
		if !ok {
			return b.Failf("cannot %s %s and %s: the axes before the last two do not broadcast", verb, translate.Describe(x), translate.Describe(y))
		}
		shape := slices.Clone(stack)
		if len(x.Shape()) > 1 {
			shape = append(shape, left[len(left)-2])
		}
		if len(y.Shape()) > 1 {
			shape = append(shape, right.Cols())
		}
		rank := len(stack) + 2
		return b.Reshape(b.multiplyStacks(x, y, left.Padded(rank), right.Padded(rank), stack), shape...)
	}, x, y)
}

// multiplyStacks takes x and y to have the shapes left and right, and returns the product in any shape.
func (b *Builder) multiplyStacks(x, y *gorgonia.Node, left, right, stack ir.Shape) *gorgonia.Node {
	// Neighbouring matrices of x that meet the same one of y make one tall matrix, so y is not repeated.
	apart := len(stack)
	for apart > 0 && right[apart-1] == 1 {
		apart--
	}
	depth, cols := left.Cols(), right.Cols()
	rows := left[apart:].Rows()
	if apart == 0 {
		x, y = b.Reshape(x, rows, depth), b.Reshape(y, depth, cols)
		return b.declare(func() (*gorgonia.Node, error) { return gorgonia.Mul(x, y) }, x, y)
	}
	filled := func(n *gorgonia.Node, own ir.Shape, rows, cols int) *gorgonia.Node {
		matrix := ir.Shape{rows, cols}
		n = b.BroadcastTo(b.Reshape(n, slices.Concat(own[:apart], matrix)...), slices.Concat(stack[:apart], matrix)...)
		return b.Reshape(n, -1, rows, cols)
	}
	return b.BatchedMatMul(filled(x, left, rows, depth), filled(y, right, depth, cols), false)
}

// BatchedMatMul multiplies each matrix of the stack x by the matching one of y, or by its transpose.
func (b *Builder) BatchedMatMul(x, y *gorgonia.Node, transposeY bool) *gorgonia.Node {
	return b.declare(func() (*gorgonia.Node, error) { return gorgonia.BatchedMatMul(x, y, false, transposeY) }, x, y)
}
