package translate

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
)

// sparsemaxGradient is given only the result, and takes its axis from the node that made that.
func sparsemaxGradient(s site, args []*ir.Node) *ir.Node {
	support := s.Map(ir.Less, s.Const(0), args[0])
	return s.centreOn(support, s.Reshape(args[1], support.Shape), s.sparsemaxAxis(Children(s.node)[0]), 0)
}

func (s site) sparsemaxAxis(n *gorgonia.Node) int {
	axis, rank := FieldsOf(n).Int("axis"), len(n.Shape())
	if axis < -rank || axis >= rank {
		s.refuse("shape %v has no axis %d", ShapeOf(n), axis)
	}
	return (axis + rank) % rank
}

// sparsemax projects onto the probability simplex. Once it is known which results are above 0, the
// rest is linear.
func sparsemax(s site, args []*ir.Node) *ir.Node {
	x, axis := args[0], s.sparsemaxAxis(s.node)
	shifted := s.Map(ir.Sub, x, s.Map(ir.Stop, s.reduce(ir.ReduceMax, x, axis)))
	shifted = s.Map(ir.Max, shifted, s.Const(-2)) // all below −1 gives 0, and −∞ must not give NaN
	length, width := x.Shape[axis], x.Shape[axis+1:].Size()
	threshold := ir.OnFloats(Describe(s.node), func(result []float64, args [][]float64) error {
		scores := make([]float64, length)
		for i := range result {
			for j := range scores {
				scores[j] = args[0][(i/width*length+j)*width+i%width]
			}
			result[i] = simplexThreshold(scores)
		}
		return nil
	})
	support := s.Map(ir.Less, s.Call(threshold, x.Type, x.Shape.With(axis, 1), shifted), shifted)
	return s.Map(ir.Abs, s.Map(ir.Max, s.centreOn(support, shifted, axis, 1), s.Const(0))) // not even −0
}

// centreOn shifts x so that its elements within the support add up to total, and zeroes the others.
func (s site) centreOn(support, x *ir.Node, axis int, total float64) *ir.Node {
	excess := s.Map(ir.Sub, s.reduce(ir.Sum, s.Map(ir.Mul, support, x), axis), s.Const(total))
	return s.Map(ir.Mul, support, s.Map(ir.Sub, x, s.Map(ir.Div, excess, s.reduce(ir.Sum, support, axis))))
}

// simplexThreshold returns the level above which the scores add up to 1. It sorts them.
func simplexThreshold(scores []float64) (level float64) {
	slices.Sort(scores)
	sum := 0.0
	for i, score := range slices.Backward(scores) {
		sum += score
		if next := (sum - 1) / float64(len(scores)-i); score > next {
			level = next
		}
	}
	return level
}
