package onnx

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

// exporter writes a graph that is declared for one example as ops on a whole batch: every value that
// depends on an input gets one more axis in front, and every other value becomes a constant. So no
// length in the file depends on the batch size.
//
// It reads the compiler's IR, whose few ops cover all of gorgonia's. Only the ops of export_whole.go,
// which the IR takes apart, are read from gorgonia's graph.
type exporter struct {
	*draft
	*translate.Translator

	order     gorgonia.Nodes
	anyInput  string // tells the batch size
	written   map[*ir.Node]batchValue
	varying   map[*ir.Node]bool
	constants [][]float64 // by ID
}

// batchValue is a value in the file. It is reshaped only when an op needs that.
type batchValue struct {
	name  string
	shape ir.Shape // of one example
}

// newExporter takes each input under the name of its value in the file.
func newExporter(f *draft, inputs train.Nodes, outputs ...*gorgonia.Node) (*exporter, error) {
	e := &exporter{
		draft: f, Translator: translate.New(ir.Variable, nil), order: translate.OperandsFirst(outputs...),
		written: map[*ir.Node]batchValue{}, varying: map[*ir.Node]bool{},
	}
	varies := map[*gorgonia.Node]bool{}
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		n := inputs[name]
		if varies[n] {
			return nil, fmt.Errorf("the inputs %q and %q are the same node", e.written[e.Of(n)].name, name)
		}
		e.Leaf(ir.Input, n)
		e.anyInput, varies[n], e.written[e.Of(n)] = name, true, batchValue{name, translate.ShapeOf(n)[1:]}
	}
	for _, n := range e.order {
		if !varies[n] && slices.ContainsFunc(translate.Children(n), func(operand *gorgonia.Node) bool { return varies[operand] }) {
			if varies[n] = true; wholeOpFor(n) != nil {
				e.Leaf(ir.Input, n)
			}
		}
	}
	if err := e.Translate(outputs...); err != nil {
		return nil, fmt.Errorf("cannot export the network: %w", err)
	}
	return e, nil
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
		e.written[n] = e.write(n)
	}
	return e.written[n]
}

// operand returns n in the given shape, after a batch axis if it varies. A constant is left to ONNX's broadcasting.
func (e *exporter) operand(n *ir.Node, shape ir.Shape) string {
	if !e.varies(n) {
		return e.numbers(e.precision, e.evaluate(n), shape...)
	}
	v := e.value(n)
	if !v.shape.Equal(shape) {
		return e.reshape(v.name, shape...)
	}
	return v.name
}

// batch is operand with a batch axis even for a constant.
func (e *exporter) batch(n *ir.Node, shape ir.Shape) string {
	if e.varies(n) {
		return e.operand(n, shape)
	}
	size := e.opWith("Shape", opSettings{"end": 1}, e.anyInput)
	return e.op("Expand", e.operand(n, shape), e.concat(0, size, e.ints(shape...)))
}

// evaluate computes a node that does not vary.
func (e *exporter) evaluate(n *ir.Node) []float64 {
	e.constants = append(e.constants, make([][]float64, len(e.Nodes)-len(e.constants))...)
	switch {
	case e.constants[n.ID] != nil:
	case n.Op == ir.Variable:
		values, err := translate.ReadLeaf[float64](e.Leaves[n.Slot], nil)
		if err != nil {
			e.fail(fmt.Errorf("cannot export a leaf that is not among the inputs: %w", err))
			values = make([]float64, n.Shape.Size())
		}
		e.constants[n.ID] = values
	default:
		for _, arg := range n.Args {
			e.evaluate(arg)
		}
		e.constants[n.ID] = n.Eval(e.constants)
	}
	return e.constants[n.ID]
}

// refuse fails with the name of the gorgonia op that n is a part of. Those were translated in order.
func (e *exporter) refuse(n *ir.Node) batchValue {
	i := slices.IndexFunc(e.order, func(source *gorgonia.Node) bool { return e.Of(source).ID >= n.ID })
	return e.refuseNode(e.order[max(i, 0)], "it has no counterpart in ONNX")
}

func (e *exporter) refuseNode(n *gorgonia.Node, reason string) batchValue {
	e.fail(fmt.Errorf("cannot export the op %s, since %s: it is used in %s", opName(n), reason, translate.Describe(n)))
	return batchValue{}
}

func opName(n *gorgonia.Node) string {
	name, _ := translate.DefinitionOf(n)
	return cmp.Or(name, translate.KindOf(n))
}

// trimmed drops the leading axes of length 1, among them the one for which the batch now stands.
func trimmed(shape ir.Shape) ir.Shape {
	for len(shape) > 1 && shape[0] == 1 {
		shape = shape[1:]
	}
	return shape.Padded(1)
}
