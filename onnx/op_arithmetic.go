package onnx

import (
	"cmp"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// pairFunc is an element-wise function of two nodes, of which one broadcasts to the other.
type pairFunc func(b *graph.Builder, x, y *gorgonia.Node) *gorgonia.Node

// arithmeticOp combines all inputs with f, or with onWhole if they are integers.
func arithmeticOp(f pairFunc, onWhole func(x, y int64) int64) declareOp {
	return func(im *importer, in []operand) operand {
		result := in[0]
		for _, next := range in[1:] {
			if result.whole && next.whole && onWhole != nil {
				result = im.combineWhole(onWhole, result, next)
			} else {
				result = im.combine(f, result, next)
			}
		}
		return result
	}
}

func (im *importer) combineWhole(f func(x, y int64) int64, x, y operand) operand {
	shape := im.jointShape(x.shape, y.shape)
	x, y = im.expanded(x, shape), im.expanded(y, shape)
	im.spend(shape...)
	numbers := make([]float64, x.size())
	for i := range numbers {
		im.need(im.step.op != "Div" && im.step.op != "Mod" || int64(y.numbers[i]) != 0, "it divides an integer by 0")
		numbers[i] = float64(f(int64(x.numbers[i]), int64(y.numbers[i])))
		if max(math.Abs(x.numbers[i]), math.Abs(y.numbers[i]), math.Abs(numbers[i])) > math.MaxInt32 {
			im.refuse("arithmetic on integers beyond 32 bits")
		}
	}
	return knownOperand(numbers, true, shape...)
}

func (im *importer) opMod(in []operand) operand {
	if !in[0].whole || !in[1].whole {
		im.refuse("a remainder of floats")
	}
	if im.flag("fmod", false) {
		return im.combineWhole(func(x, y int64) int64 { return x % y }, in[0], in[1])
	}
	return im.combineWhole(func(x, y int64) int64 { return (x%y + y) % y }, in[0], in[1])
}

// jointShape returns the shape that both broadcast to.
func (im *importer) jointShape(x, y []int) []int {
	shape, other := paddedAxes(x, len(y)), paddedAxes(y, len(x))
	for i, length := range other {
		im.need(length == shape[i] || length == 1 || shape[i] == 1, "shapes %v and %v do not broadcast", x, y)
		if length != 1 {
			shape[i] = length
		}
	}
	im.fits(shape)
	return shape
}

// paddedAxes puts lengths of 1 before a shape, until it has so many axes.
func paddedAxes(shape []int, axes int) []int {
	return slices.Concat(slices.Repeat([]int{1}, max(axes-len(shape), 0)), shape)
}

// combine applies f to two operands that broadcast, in the order of the larger.
func (im *importer) combine(f pairFunc, x, y operand) operand {
	shape := im.jointShape(x.shape, y.shape)
	im.broadcast(x, len(shape))
	im.broadcast(y, len(shape))
	x, y = im.reshaped(x, paddedAxes(x.shape, len(shape))...), im.reshaped(y, paddedAxes(y.shape, len(shape))...)
	order := x.order
	if y.size() > x.size() || y.size() == x.size() && x.node == nil {
		order = y.order
	}
	// Neighbouring axes that are stretched alike become one.
	left, right := []int{1}, []int{1}
	for _, axis := range order {
		last, a, b := len(left)-1, x.shape[axis], y.shape[axis]
		if shape[axis] == 1 || left[last]*right[last] == 1 || cmp.Compare(a, b) == cmp.Compare(left[last], right[last]) {
			left[last], right[last] = left[last]*a, right[last]*b
		} else {
			left, right = append(left, a), append(right, b)
		}
	}
	side := func(v operand, merged []int) *gorgonia.Node {
		if v.isConstant() && !v.whole && v.size() == 1 && elementsIn(shape) > 1 {
			return im.Const(v.numbers[0])
		}
		return im.Reshape(im.nodeOf(v, order), merged...)
	}
	return computedOperand(f(im.Builder, side(x, left), side(y, right)), shape, order)
}

func (im *importer) scaled(factor float64, x operand) operand {
	if factor == 1 {
		return x
	}
	return im.each(x, func(x *gorgonia.Node) *gorgonia.Node { return im.Scale(factor, x) })
}

// sameShaped adapts a gorgonia function that does not broadcast.
func sameShaped(b *graph.Builder, f func(x, y *gorgonia.Node) (*gorgonia.Node, error), x, y *gorgonia.Node) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		// x ≥ x is 1 throughout, but for a NaN, which the result keeps anyway.
		if x.Dims() < y.Dims() || x.DataSize() < y.DataSize() {
			x = b.Mul(x, b.AtLeast(y, y))
		} else if y.Dims() < x.Dims() || y.DataSize() < x.DataSize() {
			y = b.Mul(y, b.AtLeast(x, x))
		}
		return declareAfresh(b, func() (*gorgonia.Node, error) { return f(x, y) }, x, y)
	}, x, y)
}

// declareAfresh calls gorgonia as the builder's own methods do, so that a clash of hashes in a large
// graph cannot return another node.
func declareAfresh(b *graph.Builder, op func() (*gorgonia.Node, error), operands ...*gorgonia.Node) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node { return b.Do(translate.DeclareOne(op, operands...)) }, operands...)
}

func greaterOf(b *graph.Builder, x, y *gorgonia.Node) *gorgonia.Node {
	return sameShaped(b, gorgonia.MaxBetween, x, y)
}

func lesserOf(b *graph.Builder, x, y *gorgonia.Node) *gorgonia.Node {
	return sameShaped(b, gorgonia.MinBetween, x, y)
}

func (im *importer) opPow(in []operand) operand {
	exponent := in[1]
	if exponent.numbers != nil { // it is not trained, since its gradient is NaN for a negative base
		exponent = knownOperand(exponent.numbers, false, exponent.shape...)
	}
	return im.combine(func(b *graph.Builder, x, y *gorgonia.Node) *gorgonia.Node {
		if y.Dims() == 0 {
			return b.Apply(func(x *gorgonia.Node) (*gorgonia.Node, error) { return gorgonia.Pow(x, y) }, x)
		}
		return sameShaped(b, gorgonia.Pow, x, y)
	}, in[0], exponent)
}

func (im *importer) opClip(in []operand) operand {
	x := in[0]
	for i, limit := range []pairFunc{greaterOf, lesserOf} {
		if bound := in[i+1]; bound.given() {
			x = im.combine(limit, x, im.reshaped(bound))
		}
	}
	return x
}
