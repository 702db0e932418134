package translate

import (
	"fmt"
	"hash"
	"slices"
	"sync/atomic"

	"github.com/chewxy/hm"
	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// definedOp is an op of our own, which carries its rule with it. Each declaration is a new node.
type definedOp struct {
	computed
	name  string
	shape ir.Shape
	// forward and gradient are as in rule.
	forward  func(s site, args []*ir.Node) *ir.Node
	gradient func(s site, args []*ir.Node, i int, grad *ir.Node) *ir.Node
	// gradients, if set, declares all the gradients at once, so that many operands cost no more than few.
	gradients func(operands gorgonia.Nodes, grad *gorgonia.Node) (gorgonia.Nodes, error)
	flat      []int    // the operands that have no gradient
	windows   []Window // down and across, if it moves a window over images

	types    []hm.Type
	identity int64
}

var opsDefined atomic.Int64

func definitionOf(n *gorgonia.Node) *definedOp {
	op, _ := n.Op().(*definedOp)
	return op
}

// DefinitionOf returns the name of n's op if it is a definedOp, and its windows if it has any.
func DefinitionOf(n *gorgonia.Node) (name string, windows []Window) {
	if op := definitionOf(n); op != nil {
		return op.name, op.windows
	}
	return "", nil
}

func (op *definedOp) rule() rule {
	return rule{forward: op.forward, gradient: op.gradient, trusted: op.gradients != nil, flows: func(i int) bool { return !slices.Contains(op.flat, i) }}
}

func (op *definedOp) applyTo(operands ...*gorgonia.Node) (*gorgonia.Node, error) {
	op.identity = opsDefined.Add(1)
	for _, n := range operands {
		if !IsFloat(n.Dtype()) || n.Graph() != operands[0].Graph() {
			return nil, fmt.Errorf("%s cannot take %s: its operands must be floats of one graph", op.name, Describe(n))
		}
		op.types = append(op.types, n.Type())
	}
	result := gorgonia.TensorType{Dims: len(op.shape), Of: operands[0].Dtype()}
	op.types = append(op.types, result)
	return gorgonia.NewUniqueNode(gorgonia.WithType(result), gorgonia.WithOp(op), gorgonia.In(operands[0].Graph()),
		gorgonia.WithChildren(slices.Clone(operands)), gorgonia.WithShape(op.shape...)), nil
}

func (op *definedOp) String() string { return op.name }

func (op *definedOp) Arity() int { return len(op.types) - 1 }

func (op *definedOp) Type() hm.Type { return hm.NewFnType(op.types...) }

func (op *definedOp) InferShape(...gorgonia.DimSizer) (tensor.Shape, error) {
	return tensor.Shape(slices.Clone(op.shape)), nil
}

func (op *definedOp) WriteHash(h hash.Hash) { fmt.Fprint(h, op.name, op.identity) }

func (op *definedOp) Hashcode() uint32 { return hashOf(op) }

func (op *definedOp) DiffWRT(operands int) []bool {
	flows := make([]bool, operands)
	for i := range flows {
		flows[i] = op.rule().flows(i)
	}
	return flows
}

func (op *definedOp) SymDiff(operands gorgonia.Nodes, n, grad *gorgonia.Node) (gorgonia.Nodes, error) {
	if op.gradients != nil {
		return op.gradients(operands, grad)
	}
	return op.computed.SymDiff(operands, n, grad)
}

func (op *definedOp) Do(values ...gorgonia.Value) (gorgonia.Value, error) {
	return evaluate(op, values)
}
