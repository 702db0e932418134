package onnx

import (
	"math"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
)

// sameInONNX lists the element-wise ops that need only another name.
var sameInONNX = map[ir.Op]string{
	ir.Neg: "Neg", ir.Abs: "Abs", ir.Sqrt: "Sqrt", ir.Exp: "Exp", ir.Log: "Log", ir.Tanh: "Tanh", ir.Sigmoid: "Sigmoid",
	ir.Sin: "Sin", ir.Floor: "Floor", ir.Ceil: "Ceil",
	ir.Add: "Add", ir.Sub: "Sub", ir.Mul: "Mul", ir.Div: "Div", ir.Max: "Max", ir.Pow: "Pow",
	ir.Less: "Less", ir.LessEq: "LessOrEqual", ir.Equal: "Equal",
}

// write adds the ops for a node that varies.
func (e *exporter) write(n *ir.Node) batchValue {
	switch n.Op {
	case ir.Input:
		source := e.Leaves[n.Slot].Node
		return wholeOpFor(source)(e, source)
	case ir.Reshape, ir.Copy, ir.Stop:
		return e.value(n.Args[0])
	case ir.Transpose:
		return batchValue{e.opWith("Transpose", opSettings{"perm": []int{0, 2, 1}}, e.operand(n.Args[0], n.Args[0].Shape)), n.Shape}
	case ir.MatMul:
		return e.product(n)
	case ir.Sum, ir.Greatest:
		return e.reduction(n)
	case ir.Take:
		return batchValue{e.gather(n, nil), ir.Shape{n.Shape.Size()}}
	case ir.SumRows:
		return e.sumOfRows(n)
	}
	if !n.Op.IsElementwise() {
		return e.refuse(n)
	}
	return batchValue{e.elementwise(n), trimmed(n.Shape)}
}

func (e *exporter) elementwise(n *ir.Node) string {
	shape := trimmed(n.Shape)
	if x := rectified(n); x != nil {
		return e.op("Relu", e.operand(x, shape))
	}
	var args []string
	for _, arg := range unstretched(n) {
		args = append(args, e.operand(arg, trimmed(arg.Shape).Padded(len(shape))))
	}
	number := func(x float64) string { return e.scalar(e.precision, x) }
	switch kind := sameInONNX[n.Op]; {
	case n.Op == ir.Broadcast:
		return e.op("Expand", args[0], e.ints(shape...))
	case n.Op == ir.Sigmoid && e.precision == asDouble: // ONNX Runtime's own rounds small results to 0
		return e.op("Reciprocal", e.op("Add", e.op("Exp", e.op("Neg", args[0])), number(1)))
	case n.Op == ir.Cos && e.precision == asDouble: // few runtimes have it
		return e.op("Sin", e.op("Add", args[0], number(math.Pi/2)))
	case n.Op == ir.Cos:
		return e.op("Cos", args[0])
	case n.Op == ir.Expm1:
		return e.op("Sub", e.op("Exp", args[0]), number(1))
	case n.Op == ir.Log1p:
		return e.op("Log", e.op("Add", args[0], number(1)))
	case n.Op == ir.Gate: // ONNX cannot read the sign of −0, but a graph gates only by 0 and −1
		return e.op("Where", e.op("Less", args[1], number(0)), number(0), args[0])
	case n.Op == ir.NotEqual:
		return e.truth(e.op("Not", e.op("Equal", args...)), e.precision)
	case n.Op.IsComparison():
		return e.truth(e.op(kind, args...), e.precision)
	case kind != "":
		return e.op(kind, args...)
	}
	return e.refuse(n).name
}

// rectified returns x if n is x·(0 ≤ x), which is how a ReLU is declared.
func rectified(n *ir.Node) *ir.Node {
	if n.Op == ir.Mul {
		if x, step := n.Args[0], n.Args[1]; step.Op == ir.LessEq && step.Args[0].Is(0) && step.Args[1] == x && x.Shape.Equal(n.Shape) {
			return x
		}
	}
	return nil
}

// unstretched returns the arguments of an element-wise op, without a Broadcast that ONNX does by itself.
func unstretched(n *ir.Node) []*ir.Node {
	args := slices.Clone(n.Args)
	for i, arg := range args {
		if len(args) == 2 && arg.Op == ir.Broadcast && args[1-i].Shape.Equal(n.Shape) {
			args[i] = arg.Args[0]
		}
	}
	return args
}

func (e *exporter) product(n *ir.Node) batchValue {
	a, b := n.Args[0], n.Args[1]
	if n.TransA {
		a = e.Transpose(a)
	}
	if n.TransB {
		b = e.Transpose(b)
	}
	if a.Shape[0] == 1 && !e.varies(b) { // the examples are the rows of one product
		return batchValue{e.op("Gemm", e.operand(a, a.Shape[1:]), e.operand(b, b.Shape)), n.Shape[1:]}
	}
	return batchValue{e.matMul(e.batch(a, a.Shape), e.operand(b, b.Shape)), n.Shape}
}

// matMul multiplies two matrices of each example, or two stacks of them.
func (e *exporter) matMul(a, b string) string {
	if e.precision == asDouble {
		// ONNX Runtime would fuse it with its neighbours into an op that it has only for floats. Sums of one term keep them apart.
		return e.op("Sum", e.op("MatMul", e.op("Sum", a), e.op("Sum", b)))
	}
	return e.op("MatMul", a, b)
}

func (e *exporter) reduction(n *ir.Node) batchValue {
	shape := trimmed(n.Args[0].Shape)
	x, axis := e.operand(n.Args[0], shape), n.Axis-len(n.Shape)+len(shape)
	if n.Op == ir.Sum {
		return batchValue{e.op("ReduceSum", x, e.ints(1+axis)), shape.With(axis, 1)}
	}
	return batchValue{e.opWith("ReduceMax", opSettings{"axes": []int{1 + axis}}, x), shape.With(axis, 1)}
}

// gather lays n's arguments end to end as items of some shape, and picks those in its table.
func (e *exporter) gather(n *ir.Node, item ir.Shape) string {
	var parts []string
	for _, arg := range n.Args {
		parts = append(parts, e.batch(arg, append(ir.Shape{arg.Shape.Size() / item.Size()}, item...)))
	}
	all, places := e.concat(1, parts...), converted[int](n.Table.At)
	if slices.Contains(places, -1) { // which is none to us and the last to ONNX, so the filler goes there
		rank := 2 + len(item)
		all = e.op("Pad", all, e.ints(make(ir.Shape, 2*rank).With(rank+1, 1)...), e.scalar(e.precision, n.Value))
	}
	return e.pick(all, 1, places)
}

func (e *exporter) sumOfRows(n *ir.Node) batchValue {
	rows, cols := n.Shape.Rows(), n.Shape.Cols()
	picked := e.gather(n, ir.Shape{cols})
	if n.Depth() == 1 {
		return batchValue{picked, ir.Shape{rows, cols}}
	}
	return batchValue{e.op("ReduceSum", e.reshape(picked, rows, n.Depth(), cols), e.ints(2)), ir.Shape{rows, 1, cols}}
}
