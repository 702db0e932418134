package onnx

import (
	"slices"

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

func (im *importer) opNot(in []operand) operand {
	return comparisonOp(gorgonia.Eq, func(x, y int64) bool { return x == y })(im, []operand{in[0], knownOperand([]float64{0}, in[0].whole)})
}

func (im *importer) opWhere(in []operand) operand {
	shape := im.jointShape(in[0].shape, im.jointShape(in[1].shape, in[2].shape))
	if !slices.ContainsFunc(in[:3], func(v operand) bool { return !v.isConstant() }) { // as for a shape
		condition, x, y := im.expanded(in[0], shape), im.expanded(in[1], shape), im.expanded(in[2], shape)
		im.spend(shape...)
		numbers := slices.Clone(y.numbers)
		for i, holds := range condition.numbers {
			if holds != 0 {
				numbers[i] = x.numbers[i]
			}
		}
		return knownOperand(numbers, x.whole, shape...)
	}
	in[0].whole = false // stored truth values are 0 and 1
	order, nodes := plainOrder(len(shape)), make(gorgonia.Nodes, 3)
	for _, v := range in[:3] {
		if v.node != nil && slices.Equal(v.shape, shape) {
			order = v.order
		}
	}
	for i, v := range in[:3] {
		im.broadcast(v, len(shape))
		nodes[i] = im.nodeOf(im.reshaped(v, paddedAxes(v.shape, len(shape))...), order)
	}
	return computedOperand(im.Where(nodes[0], nodes[1], nodes[2]), shape, order)
}
