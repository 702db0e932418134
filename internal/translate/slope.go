package translate

import (
	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
)

// WithSlope declares a node with the value y, an element-wise function of x with the given slope.
func WithSlope(x, y, slope *gorgonia.Node) (*gorgonia.Node, error) {
	op := &definedOp{name: "pointwise", shape: ShapeOf(x), flat: []int{1, 2}}
	op.forward = func(_ site, args []*ir.Node) *ir.Node { return args[1] }
	op.gradients = func(operands gorgonia.Nodes, grad *gorgonia.Node) (gorgonia.Nodes, error) {
		term, err := gorgonia.HadamardProd(grad, operands[2])
		return gorgonia.Nodes{term, nil, nil}, err
	}
	return op.applyTo(x, y, slope)
}
