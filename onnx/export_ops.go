package onnx

import (
	"math"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
)

// mapTo is for an element-wise op that needs only another name.
func mapTo(op string) writer {
	return func(e *exporter, n *ir.Node) batchValue {
		kind := e.computedAs(n.Type)
		return batchValue{e.op(op, e.mapOperands(n, kind, kind)...), trimmed(n.Shape), kind}
	}
}

func compareBy(op string) writer {
	return func(e *exporter, n *ir.Node) batchValue {
		kind := e.computedAs(max(n.Args[0].Type, n.Args[1].Type))
		return batchValue{e.op(op, e.mapOperands(n, kind, kind)...), trimmed(n.Shape), asBool}
	}
}

// mapOperands returns the arguments of an element-wise op, each in its type, without the repeats that ONNX makes by itself.
func (e *exporter) mapOperands(n *ir.Node, kinds ...elementType) (names []string) {
	args, rank := slices.Clone(n.Args), len(trimmed(n.Shape))
	for i, arg := range n.Args {
		args[i] = e.unstretched(arg)
		if !slices.ContainsFunc(args, func(other *ir.Node) bool { return other.Shape.Size() == n.Shape.Size() }) {
			args[i] = arg
		}
		shape := trimmed(args[i].Shape).Padded(rank)
		// With no axes, Import does not take a number for a weight. But ONNX Runtime is slow to apply that to a column.
		if args[i].Op == ir.Const && shape.Size() == 1 && n.Shape.Cols() > 1 {
			shape = nil
		}
		names = append(names, e.operand(args[i], shape, kinds[i]))
	}
	return names
}

func (e *exporter) broadcast(n *ir.Node) batchValue {
	x, shape, kind := n.Args[0], trimmed(n.Shape), e.computedAs(n.Type)
	return batchValue{e.op("Expand", e.operand(x, trimmed(x.Shape).Padded(len(shape)), kind), e.ints(shape...)), shape, kind}
}

// convert goes through int64 to any integer type, as the IR does.
func (e *exporter) convert(n *ir.Node) batchValue {
	v, kind := e.value(n.Args[0]), e.precision
	if n.Type.IsInteger() {
		kind = asInt64
	}
	return batchValue{e.operand(n.Args[0], v.shape, kind), v.shape, kind}
}

func (e *exporter) notEqual(n *ir.Node) batchValue {
	equal := e.value(e.Map(ir.Equal, n.Args...))
	return batchValue{e.op("Not", equal.name), equal.shape, asBool}
}

func (e *exporter) where(n *ir.Node) batchValue {
	kind := e.computedAs(n.Type)
	return batchValue{e.op("Where", e.mapOperands(n, asBool, kind, kind)...), trimmed(n.Shape), kind}
}

// gateByWhere cannot read the sign of −0, but only a Rectify gates by that.
func gateByWhere(e *exporter, n *ir.Node) *ir.Node {
	sign := n.Args[1]
	if sign.Op == ir.Rectify {
		sign = sign.Args[0]
	}
	return e.Where(e.Map(ir.Less, sign, e.Const(0)), e.Const(0), n.Args[0])
}

func expm1ByExp(e *exporter, n *ir.Node) *ir.Node {
	return e.Map(ir.Sub, e.Map(ir.Exp, n.Args[0]), e.Const(1))
}

func log1pByLog(e *exporter, n *ir.Node) *ir.Node {
	return e.Map(ir.Log, e.Map(ir.Add, n.Args[0], e.Const(1)))
}

func cosBySin(e *exporter, n *ir.Node) *ir.Node {
	return e.Map(ir.Sin, e.Map(ir.Add, n.Args[0], e.Const(math.Pi/2)))
}

// sigmoidByExp keeps the small results that ONNX Runtime's Sigmoid rounds to 0.
func (e *exporter) sigmoidByExp(n *ir.Node) batchValue {
	v := e.value(e.Map(ir.Add, e.Map(ir.Exp, e.Map(ir.Neg, n.Args[0])), e.Const(1)))
	return batchValue{e.op("Reciprocal", v.name), v.shape, v.kind}
}

// erf runs in float, since ONNX Runtime has no other.
func (e *exporter) erf(n *ir.Node) batchValue {
	return batchValue{e.op("Erf", e.mapOperands(n, asFloat)...), trimmed(n.Shape), asFloat}
}

func (e *exporter) product(n *ir.Node) batchValue {
	a, b, kind := e.oriented(n.Args[0], n.TransA), e.oriented(n.Args[1], n.TransB), e.precision
	right, left, shape := e.operand, a.Shape, n.Shape
	switch {
	case n.Op == ir.BatchMatMul:
		right = e.batch
	case a.Shape[0] == 1 && !e.varies(b): // the examples are the rows of one product
		return batchValue{e.op("Gemm", e.operand(a, a.Shape[1:], kind), e.operand(b, b.Shape, kind)), n.Shape[1:], kind}
	case !e.varies(b) && isPermuted(a):
		// ONNX Runtime would fuse the two into an op that fails on an empty batch. A Reshape keeps them apart.
		rank := len(e.value(a).shape.Padded(2)) + 1
		left, shape = left.Padded(rank), shape.Padded(rank)
	}
	x, y := e.batch(a, left, kind), right(b, b.Shape, kind)
	if kind == asDouble {
		// ONNX Runtime would fuse it with its neighbours into an op that it has only for floats. Sums of one term keep them apart.
		return batchValue{e.op("Sum", e.op("MatMul", e.op("Sum", x), e.op("Sum", y))), shape, kind}
	}
	return batchValue{e.op("MatMul", x, y), shape, kind}
}

// isPermuted reports whether x is a Transpose or a Permute that moves the last axis, perhaps scaled.
func isPermuted(x *ir.Node) bool {
	switch x.Op {
	case ir.Reshape, ir.Mul, ir.Div:
		return isPermuted(x.Args[0])
	case ir.Transpose, ir.Permute:
		return x.Order()[len(x.Shape)-1] != len(x.Shape)-1
	}
	return false
}

// oriented returns a matrix or a stack of them, transposed if need be.
func (e *exporter) oriented(x *ir.Node, transposed bool) *ir.Node {
	switch {
	case !transposed:
		return x
	case len(x.Shape) == 2:
		return e.Transpose(x)
	}
	return e.Permute(x, 0, 2, 1)
}

// axisOp adds the op for n, on an axis of x in the file.
type axisOp func(e *exporter, n *ir.Node, x string, axis int) string

func alongAxis(op axisOp) writer {
	return func(e *exporter, n *ir.Node) batchValue {
		from, to, axis := trimmedAlong(n)
		x := e.operand(n.Args[0], from, e.computedAs(n.Args[0].Type))
		return batchValue{op(e, n, x, axis), to, e.computedAs(n.Type)}
	}
}

func withAxis(op string) axisOp {
	return func(e *exporter, _ *ir.Node, x string, axis int) string {
		return e.opWith(op, opSettings{"axis": axis}, x)
	}
}

func sumAlong(e *exporter, _ *ir.Node, x string, axis int) string {
	return e.op("ReduceSum", x, e.ints(axis))
}

func maxAlong(e *exporter, _ *ir.Node, x string, axis int) string {
	return e.opWith("ReduceMax", opSettings{"axes": []int{axis}}, x)
}

func cumSumAlong(e *exporter, _ *ir.Node, x string, axis int) string {
	return e.op("CumSum", x, e.integer(axis))
}

// topKAlong adds an example for the time of the op, since an empty batch crashes ONNX Runtime's TopK.
func topKAlong(e *exporter, n *ir.Node, x string, axis int) string {
	_, shape, _ := trimmedAlong(n)
	rank := 1 + len(shape)
	x = e.op("Pad", x, e.ints(make(ir.Shape, 2*rank).With(rank, 1)...))
	e.opWith("TopK", opSettings{"axis": axis}, x, e.ints(n.Shape[n.Axis]))
	return e.op("Slice", e.furtherOutput(), e.ints(0), e.ints(-1))
}
