package translate

import (
	"fmt"
	"math"

	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/tensor"
)

func init() {
	register(map[string]rule{
		"byIndicesOp": {forward: func(s site, args []*ir.Node) *ir.Node { return s.byIndices(args[0], args[1]) }},
		"byIndicesOpDiffOp": {flows: only(1), forward: func(s site, args []*ir.Node) *ir.Node {
			return s.Pullback(args[0], args[1], func(x *ir.Node) *ir.Node { return s.byIndices(x, args[2]) })
		}},
	})
}

// byIndices picks along an axis by indices that are known only at run time.
func (s site) byIndices(x, indices *ir.Node) *ir.Node {
	return s.pickAlong(x, indices, s.op.Int("axis"))
}

func (s site) pickAlong(x, indices *ir.Node, axis int) *ir.Node {
	before, length, after := x.Shape[:axis].Size(), x.Shape[axis], x.Shape[axis+1:].Size()
	swap := func(x *ir.Node, first, second int) *ir.Node {
		if before == 1 {
			return x
		}
		return s.Permute(s.Reshape(x, ir.Shape{first, second, after}), 1, 0, 2)
	}
	isFloat32 := s.node.Dtype() == tensor.Float32
	// Only the indices go through a call, so that a large table is not copied.
	checked := s.Call(&ir.Function{Name: Describe(s.node), Run: func(result []float64, args [][]float64) error {
		for i, index := range args[0] {
			switch {
			case isFloat32 && index >= 1<<24:
				return fmt.Errorf("index %.0f, at position %d, may have been rounded: float32 holds whole numbers below 2²⁴, so use float64", index, i)
			case !(0 <= index && index < float64(length)) || index != math.Trunc(index):
				return fmt.Errorf("index %v, at position %d, is out of range for axis %d of shape %v", index, i, axis, x.Shape)
			}
			result[i] = index
		}
		return nil
	}}, ir.Shape{1, indices.Shape.Size()}, indices)
	table := s.Reshape(swap(x, before, length), ir.Shape{length, before * after})
	return swap(s.PickRows(table, checked), indices.Shape.Size(), before)
}
