package translate

import (
	"fmt"
	"hash"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/chewxy/hm"
	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Definition gives the meaning of an op of our own, in the IR.
type Definition = func(g *ir.Graph, args []*ir.Node) *ir.Node

// Define declares a gorgonia node for an op of our own. Its shape, its type and its gradients all follow
// from the definition, which panics if it cannot take the operands. Floats that come from no float have
// the given precision.
func Define(name string, precision tensor.Dtype, define Definition, operands ...*gorgonia.Node) (*gorgonia.Node, error) {
	op := &definedOp{name: name, forward: func(s site, args []*ir.Node) *ir.Node { return define(s.Graph, args) }}
	if err := op.infer(precision, define, operands); err != nil {
		return nil, err
	}
	return op.applyTo(operands...)
}

// definedOp carries its rule with it. Each declaration is a new node.
type definedOp struct {
	computed
	name    string
	forward func(s site, args []*ir.Node) *ir.Node
	shape   ir.Shape
	dtype   tensor.Dtype

	steady []int // the operands on which the result depends only by jumps, such as indices
	flat   []int // those, and others, that have no gradient

	loop          *scanOp // see scan.go
	isPlaceholder bool

	types    []hm.Type
	identity int64
}

// infer tries the definition out.
func (op *definedOp) infer(precision tensor.Dtype, define Definition, operands gorgonia.Nodes) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case ir.Misfit:
			err = fmt.Errorf("%s cannot take %s", op.name, describeAll(operands))
		default:
			err = fmt.Errorf("%s cannot take %s: %v", op.name, describeAll(operands), r)
		}
	}()
	g := &ir.Graph{}
	args := make([]*ir.Node, len(operands))
	for i, n := range operands {
		args[i] = g.Leaf(ir.Input, i, TypeOf(n.Dtype()), ShapeOf(n))
	}
	result := define(g, slices.Clone(args))
	if err := ir.CheckSize(result.Shape); err != nil {
		panic(err)
	}
	op.shape, op.dtype = result.Shape, dtypeFor(result.Type, precision, operands)
	reaches := g.Reaches(result)
	for i, arg := range args {
		if !reaches[arg.ID] {
			op.steady = append(op.steady, i)
		}
	}
	op.flat = append(op.flat, op.steady...)
	return nil
}

func describeAll(nodes gorgonia.Nodes) string {
	var described []string
	for _, n := range nodes {
		if IsFloat(n.Dtype()) {
			described = append(described, Describe(n))
		} else {
			described = append(described, fmt.Sprint(Describe(n), " and type ", n.Dtype()))
		}
	}
	return strings.Join(described, " and ")
}

// dtypeFor prefers an operand's, since int and int64 are one type to the IR.
func dtypeFor(t ir.Type, precision tensor.Dtype, operands gorgonia.Nodes) tensor.Dtype {
	for _, n := range operands {
		if TypeOf(n.Dtype()) == t {
			return n.Dtype()
		}
	}
	if t.IsInteger() {
		return tensor.Int
	}
	return precision
}

// Convert declares x in another type, as Go converts numbers. Any number but 0 is true.
func Convert(x *gorgonia.Node, dtype tensor.Dtype) (*gorgonia.Node, error) {
	if err := CheckDtype(dtype); err != nil {
		return nil, err
	}
	op := &definedOp{name: "convert", shape: ShapeOf(x), dtype: dtype, forward: func(_ site, args []*ir.Node) *ir.Node { return args[0] }}
	return op.applyTo(x)
}

// WithSlope declares a node with the value y, an element-wise function of x with the given slope.
func WithSlope(x, y, slope *gorgonia.Node) (*gorgonia.Node, error) {
	op := &definedOp{name: "pointwise", shape: ShapeOf(x), dtype: x.Dtype(), steady: []int{1}, flat: []int{1, 2}}
	op.forward = func(s site, args []*ir.Node) *ir.Node { return s.WithSlope(args[0], args[1], args[2]) }
	return op.applyTo(x, y, slope)
}

var opsDefined atomic.Int64

func definitionOf(n *gorgonia.Node) *definedOp {
	op, _ := n.Op().(*definedOp)
	return op
}

// NameOf is [KindOf] with each op of our own under its own name.
func NameOf(n *gorgonia.Node) string {
	if op := definitionOf(n); op != nil {
		return op.name
	}
	return KindOf(n)
}

func (op *definedOp) rule() rule {
	return rule{forward: op.forward, flows: func(i int) bool { return !slices.Contains(op.flat, i) }}
}

func (op *definedOp) applyTo(operands ...*gorgonia.Node) (*gorgonia.Node, error) {
	op.identity = opsDefined.Add(1)
	for i, n := range operands {
		if n.Graph() == nil || n.Graph() != operands[0].Graph() {
			return nil, fmt.Errorf("%s cannot take %s: its operands must be in one graph", op.name, Describe(n))
		}
		op.types = append(op.types, n.Type())
		if !IsFloat(n.Dtype()) { // or gorgonia.Grad would expect a gradient for it
			op.steady, op.flat = append(slices.Clip(op.steady), i), append(slices.Clip(op.flat), i)
		}
	}
	var result hm.Type = op.dtype
	if len(op.shape) > 0 {
		result = gorgonia.TensorType{Dims: len(op.shape), Of: op.dtype}
	}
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
		flows[i] = IsFloat(op.dtype) && !slices.Contains(op.flat, i)
	}
	return flows
}

func (op *definedOp) Do(values ...gorgonia.Value) (gorgonia.Value, error) {
	if op.isPlaceholder {
		return Zeros(op.dtype, op.shape), nil
	}
	return evaluate(op, values)
}
