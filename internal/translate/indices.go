package translate

import (
	"fmt"

	"github.com/xigua-nn/xigua/internal/ir"
)

func init() {
	register(map[string]rule{
		"byIndicesOp": {forward: func(s site, args []*ir.Node) *ir.Node { return s.byIndices(args[0], args[1]) }},
		"byIndicesOpDiffOp": {flows: only(1), forward: func(s site, args []*ir.Node) *ir.Node {
			return s.Pullback(args[0], args[1], func(x *ir.Node) *ir.Node { return s.byIndices(x, args[2]) })
		}},
	})
}

// byIndices picks along an axis by indices that are known only at run time. Picking and adding
// back are each other's gradient.
func (s site) byIndices(x, indices *ir.Node) *ir.Node {
	axis := s.op.Int("axis")
	rows, length, width := x.Shape[:axis].Size(), x.Shape[axis], x.Shape[axis+1:].Size()
	eachPick := func(whole, picked, indices []float64, visit func(whole, picked []float64)) error {
		for i, index := range indices {
			if !(0 <= index && index < float64(length)) {
				return fmt.Errorf("index %.0f, at position %d, is out of range for axis %d of shape %v", index, i, axis, x.Shape)
			}
			for row := range rows {
				visit(whole[(row*length+int(index))*width:][:width], picked[(row*len(indices)+i)*width:][:width])
			}
		}
		return nil
	}
	pick := &ir.Function{Name: Describe(s.node), Run: func(result []float64, args [][]float64) error {
		return eachPick(args[0], result, args[1], func(whole, picked []float64) { copy(picked, whole) })
	}}
	addBack := &ir.Function{Name: pick.Name, Run: func(result []float64, args [][]float64) error {
		return eachPick(result, args[0], args[1], func(whole, picked []float64) {
			for i, term := range picked {
				whole[i] += term
			}
		})
	}}
	pick.Gradient, addBack.Gradient = adjoint(addBack), adjoint(pick)
	return s.Call(pick, x.Shape.With(axis, indices.Shape.Size()), x, indices)
}

// adjoint is the gradient of a function that is linear in its first argument and flat in the second.
func adjoint(f *ir.Function) func(*ir.Graph, *ir.Node, int, *ir.Node) *ir.Node {
	return func(g *ir.Graph, call *ir.Node, i int, grad *ir.Node) *ir.Node {
		if i > 0 {
			return nil
		}
		return g.Call(f, call.Args[0].Shape, grad, call.Args[1])
	}
}
