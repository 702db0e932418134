package translate

import (
	"fmt"
	"strings"

	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
)

func init() { register(map[string]rule{"ExternalOp": {forward: external}}) }

// external is the op inside gorgonia.NewAddOp, NewSubOp and NewHadamardProdOp, or any other.
func external(s site, args []*ir.Node) *ir.Node {
	op := s.node.Op().(*gorgonia.ExternalOp)
	if op.Incr != nil || op.Prealloc != nil {
		s.refuse("an external op may not write to a value outside the graph")
	}
	if isGorgonias(op.Op) && typeOf(op.Op).Name() == "elemBinOp" {
		return rules[strings.Fields(op.String())[0]].forward(s, args)
	}
	return throughDo(s, args)
}

// RoundsToFloat32 reports whether n is a user's op in float32, which even the reference evaluator
// cannot run in float64.
func RoundsToFloat32(n *gorgonia.Node) bool {
	_, known := rules[KindOf(n)]
	return !known && !IsLeaf(n) && n.Dtype() == gorgonia.Float32
}

// throughDo runs an op by its own Do method, on copies of its operands, which it may overwrite.
func throughDo(s site, args []*ir.Node) *ir.Node {
	n := s.node
	opaque := func(*ir.Graph, *ir.Node, int, *ir.Node) *ir.Node {
		panic("the op " + KindOf(n) + " has no derivative rule")
	}
	return s.Call(&ir.Function{Name: Describe(n), Gradient: opaque, Run: func(result []float64, args [][]float64) error {
		operands := make([]gorgonia.Value, len(args))
		for i, child := range Children(n) {
			operands[i] = NewValue(child)
			if err := Fill(operands[i], args[i]); err != nil {
				return err
			}
		}
		value, err := n.Op().Do(operands...)
		if err != nil {
			return err
		}
		numbers, err := Numbers[float64](value, nil)
		if err == nil && len(numbers) != len(result) {
			err = fmt.Errorf("its Do method returned shape %v", value.Shape())
		}
		copy(result, numbers)
		return err
	}}, s.shape, args...)
}
