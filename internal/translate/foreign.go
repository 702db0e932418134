package translate

import (
	"fmt"
	"strings"

	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
)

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
	run := func(result ir.Value, args []ir.Value) error {
		if err := callDo(n, result, args); err != nil {
			return fmt.Errorf("%s: %w", Describe(n), err)
		}
		return nil
	}
	f := &ir.Function{Name: Describe(n), Prepare: func() ir.Evaluator { return run }}
	f.Gradient = func(*ir.Graph, *ir.Node, int, *ir.Node) *ir.Node { panic(ir.NoGradient(KindOf(n))) }
	return s.Call(f, TypeOf(n.Dtype()), s.shape, args...)
}

func callDo(n *gorgonia.Node, result ir.Value, args []ir.Value) (err error) {
	operands := make([]gorgonia.Value, len(args))
	for i, child := range Children(n) {
		operands[i] = NewValue(child)
		if err := FillData(operands[i], args[i]); err != nil {
			return err
		}
	}
	value, err := n.Op().Do(operands...)
	switch {
	case err != nil:
		return err
	case value != nil && ShapeOfValue(value).Size() != result.Len():
		return fmt.Errorf("its Do method returned shape %v", value.Shape())
	case value != nil && result.Ints != nil:
		_, err = converted(value, result.Ints)
		return err
	}
	numbers, err := Numbers[float64](value, nil)
	copy(result.Floats, numbers)
	return err
}
