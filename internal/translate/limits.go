package translate

import (
	"fmt"
	"math"

	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// These ops mend a value at a point where its formula meets an infinity. Its gradient stays as it was.

// ZeroWhere declares x with 0 wherever the condition is 1, whatever x holds there.
func ZeroWhere(condition, x *gorgonia.Node) (*gorgonia.Node, error) {
	if x.IsScalar() || !ShapeOf(condition).Equal(ShapeOf(x)) {
		return nil, fmt.Errorf("%s cannot be a condition for %s: both must be tensors of one shape", Describe(condition), Describe(x))
	}
	op := &definedOp{name: "zeroWhere", shape: ShapeOf(x), flat: []int{1}, gradients: straightThrough}
	op.forward = func(s site, args []*ir.Node) *ir.Node { return s.zeroWhere(args[1], args[0]) }
	return op.applyTo(x, condition)
}

func (t *Translator) zeroWhere(condition, x *ir.Node) *ir.Node {
	return t.Map(ir.Gate, x, t.Map(ir.Sub, t.Const(0), condition)) // unlike −0, 0 − 0 has no sign bit
}

// Finite declares a tensor with the largest finite numbers in place of infinities.
func Finite(x *gorgonia.Node) (*gorgonia.Node, error) {
	lowest := -math.MaxFloat64
	if x.Dtype() == tensor.Float32 {
		lowest = -math.MaxFloat32
	}
	op := &definedOp{name: "finite", shape: ShapeOf(x), gradients: straightThrough}
	op.forward = func(s site, args []*ir.Node) *ir.Node {
		raisedAndNegated := func(x *ir.Node) *ir.Node { return s.Map(ir.Neg, s.Map(ir.Max, x, s.Const(lowest))) }
		return raisedAndNegated(raisedAndNegated(args[0]))
	}
	return op.applyTo(x)
}

// straightThrough gives the first operand the gradient of the result.
func straightThrough(operands gorgonia.Nodes, grad *gorgonia.Node) (gorgonia.Nodes, error) {
	terms := make(gorgonia.Nodes, len(operands))
	terms[0] = grad
	return terms, nil
}
