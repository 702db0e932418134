package onnx

import (
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/passes"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// exporter writes an IR graph for one example as ops on a whole batch: every value that depends on an
// input gets one more axis in front, and every other value becomes a constant. So no length in the
// file depends on the batch size.
type exporter struct {
	*draft
	*ir.Graph

	leaves    []translate.Leaf // by slot, the inputs first
	inputs    []batchValue     // by slot
	varying   map[*ir.Node]bool
	written   map[*ir.Node]batchValue
	adapted   map[string]string // the casts and reshapes so far
	constants []ir.Value        // by ID
}

// batchValue is a value in the file. It is reshaped and cast only when an op needs that.
type batchValue struct {
	name  string
	shape ir.Shape // of one example
	kind  elementType
}

// newExporter translates a network, and starts a file with those names for its outputs.
// The caller then gives the exporter a value for each input.
func newExporter(inputs, outputs gorgonia.Nodes, outputNames ...string) (*exporter, error) {
	t := translate.New(ir.Variable, nil)
	t.Unrolls = true // Import does not read ONNX's Scan
	for _, n := range inputs {
		t.Leaf(ir.Input, n)
	}
	if err := t.Output(outputs...); err != nil {
		return nil, fmt.Errorf("cannot export the network: %w", err)
	}
	e := &exporter{
		draft: newDraft(precisionOf(t.Graph, outputs), outputNames...), leaves: t.Leaves,
		varying: map[*ir.Node]bool{}, written: map[*ir.Node]batchValue{}, adapted: map[string]string{},
	}
	// The passes forget where each node came from, so refusals come first.
	live := t.Live(t.Outputs...)
	for _, n := range t.Nodes {
		if live[n.ID] && e.varies(n) && writers[n.Op] == nil {
			source := t.SourceOf(n)
			return nil, fmt.Errorf("cannot export the op %s, since it has no counterpart in ONNX: it is used in %s",
				translate.NameOf(source), translate.Describe(source))
		}
	}
	e.Graph = passes.FindConvolutions(passes.Fold(t.Graph))
	return e, nil
}

// precisionOf looks at the outputs too, since the IR needs no node to turn a truth value into a float.
func precisionOf(g *ir.Graph, outputs gorgonia.Nodes) elementType {
	if slices.ContainsFunc(g.Nodes, func(n *ir.Node) bool { return n.Type == ir.Float64 }) ||
		slices.ContainsFunc(outputs, func(n *gorgonia.Node) bool { return translate.TypeOf(n.Dtype()) == ir.Float64 }) {
		return asDouble
	}
	return asFloat
}

// storedAs returns the file's type for one of the IR's.
func (e *exporter) storedAs(t ir.Type) elementType {
	switch t {
	case ir.Bool:
		return asBool
	case ir.Uint8:
		return asUint8
	case ir.Int32:
		return asInt32
	case ir.Int64:
		return asInt64
	}
	return e.precision
}

// computedAs is storedAs for the operands of an op. Runtimes lack many ops for the narrowest types.
func (e *exporter) computedAs(t ir.Type) elementType {
	switch t {
	case ir.Bool:
		return e.precision
	case ir.Uint8:
		return asInt32
	}
	return e.storedAs(t)
}

// varies reports whether n depends on an input.
func (e *exporter) varies(n *ir.Node) bool {
	if _, known := e.varying[n]; !known {
		e.varying[n] = n.Op == ir.Input || slices.ContainsFunc(n.Args, e.varies)
	}
	return e.varying[n]
}

// value writes a node that varies, if that is not done yet.
func (e *exporter) value(n *ir.Node) batchValue {
	if _, done := e.written[n]; !done {
		v := writers[n.Op](e, n)
		if n.Type.IsInteger() { // so that a result wraps around as its own type does
			kind := e.storedAs(n.Type)
			v = batchValue{e.cast(v.name, v.kind, kind), v.shape, kind}
		}
		e.written[n] = v
	}
	return e.written[n]
}

// operand returns n in a shape and a type, after a batch axis if it varies. A constant is left to ONNX's broadcasting.
func (e *exporter) operand(n *ir.Node, shape ir.Shape, kind elementType) string {
	if !e.varies(n) {
		return e.elements(kind, e.evaluate(n), shape)
	}
	v := e.value(n)
	key := fmt.Sprint(v.name, shape, kind)
	if e.adapted[key] == "" {
		name := e.cast(v.name, v.kind, kind)
		if !v.shape.Equal(shape) {
			name = e.reshape(name, shape...)
		}
		e.adapted[key] = name
	}
	return e.adapted[key]
}

// batch is operand with a batch axis even for a constant.
func (e *exporter) batch(n *ir.Node, shape ir.Shape, kind elementType) string {
	if e.varies(n) {
		return e.operand(n, shape, kind)
	}
	stored := shape
	switch source := e.unstretched(n); {
	case source.Shape.Size() == 1:
		n, stored = source, nil
	case trimmed(shape).Equal(trimmed(n.Shape)):
		n, stored = source, trimmed(source.Shape)
	}
	return e.op("Expand", e.operand(n, stored, kind), e.batchShape(e.inputs[0].name, shape))
}

// batchShape returns the first length of x, followed by a shape.
func (e *exporter) batchShape(x string, shape ir.Shape) string {
	return e.concat(0, e.opWith("Shape", opSettings{"end": 1}, x), e.ints(shape...))
}

// unstretched returns what n repeats, or else n.
func (e *exporter) unstretched(n *ir.Node) *ir.Node {
	switch n.Op {
	case ir.Const:
		return e.ConstLike(n, n.Value, nil)
	case ir.Broadcast:
		return n.Args[0]
	}
	return n
}

// evaluate computes a node that does not vary.
func (e *exporter) evaluate(n *ir.Node) ir.Value {
	e.constants = append(e.constants, make([]ir.Value, len(e.Nodes)-len(e.constants))...)
	if e.constants[n.ID].Len() == 0 {
		value, err := e.compute(n)
		if err != nil {
			e.fail(err)
			value = ir.NewData[float64](n.Type, n.Shape.Size())
		}
		e.constants[n.ID] = value
	}
	return e.constants[n.ID]
}

func (e *exporter) compute(n *ir.Node) (value ir.Value, err error) {
	if n.Op == ir.Variable {
		if value, err = translate.ReadLeaf(e.leaves[n.Slot], value); err != nil {
			return value, fmt.Errorf("cannot export a leaf that is not among the inputs: %w", err)
		}
		return value, nil
	}
	for _, arg := range n.Args {
		e.evaluate(arg)
	}
	if value, err = n.Eval(e.constants); err != nil {
		return value, fmt.Errorf("cannot export a constant part of the network: %w", err)
	}
	return value, nil
}

// trimmed drops the leading axes of length 1, among them the one for which the batch now stands.
func trimmed(shape ir.Shape) ir.Shape {
	shape = shape.Padded(1)
	return shape[leadingOnes(shape, len(shape)-1):]
}

// leadingOnes counts the axes of length 1 that a shape starts with, up to a limit.
func leadingOnes(shape ir.Shape, limit int) (count int) {
	for count < limit && shape[count] == 1 {
		count++
	}
	return count
}

// trimmedAlong is trimmed for an op on an axis of n. It returns the shapes of n's first argument and of n,
// and where the axis is in the file.
func trimmedAlong(n *ir.Node) (from, to ir.Shape, axis int) {
	dropped := leadingOnes(n.Shape, n.Axis)
	return n.Args[0].Shape[dropped:], n.Shape[dropped:], 1 + n.Axis - dropped
}
