package onnx

import (
	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// comparisonOp gives 1 where a comparison holds and 0 elsewhere.
func comparisonOp(f func(x, y *gorgonia.Node, asNumbers bool) (*gorgonia.Node, error), holds func(x, y int64) bool) declareOp {
	onNodes := func(b *graph.Builder, x, y *gorgonia.Node) *gorgonia.Node {
		return sameShaped(b, func(x, y *gorgonia.Node) (*gorgonia.Node, error) { return f(x, y, true) }, x, y)
	}
	compare := arithmeticOp(onNodes, func(x, y int64) int64 {
		if holds(x, y) {
			return 1
		}
		return 0
	})
	return func(im *importer, in []operand) operand {
		v := compare(im, in)
		v.compared = true
		return v
	}
}

// maxChoices keeps the places that Where looks up exact in float32.
const maxChoices = 1 << 23

// opWhere looks each element up. A sum of products would let in a NaN from the side not chosen.
func (im *importer) opWhere(in []operand) operand {
	shape := im.jointShape(in[0].shape, im.jointShape(in[1].shape, in[2].shape))
	size := elementsIn(shape)
	flat := func(v operand) operand { return im.reshaped(im.expanded(v, shape), size) }
	condition, both := flat(in[0]), im.joined(0, flat(in[2]), flat(in[1]))
	if condition.isConstant() {
		return im.reshaped(im.taken(both, 0, size, func(i int) int {
			if condition.numbers[i] != 0 {
				return size + i
			}
			return i
		}), shape...)
	}
	if size > maxChoices {
		im.refuse("a choice among more than %d elements", maxChoices)
	}
	im.spend(size)
	places := im.Add(im.Table(appendWidened(nil, plainOrder(size)), size), im.Scale(float64(size), im.nodeOf(condition, condition.order)))
	return computedOperand(im.LookUp(im.matrixOf(both, both.order, 1), places), shape, plainOrder(len(shape)))
}
