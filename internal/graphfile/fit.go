package graphfile

import (
	"encoding/binary"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
)

// fitter writes one graph for traces at several sizes. It walks them together from their outputs, so each node
// that it writes stands for a list of nodes, one of each trace. Nodes that are shared in only one trace, since
// two lengths happen to be equal there, so do no harm.
type fitter struct {
	traces []*trace
	guesser
	graph  Graph
	tables []*Table

	places map[string]int // of the nodes that are written, by their body and IDs
	bodies int
}

// fit returns the graph, and the tables with any that it adds.
func fit(symbols []string, traces []*trace, tables []*Table, tolerance float64) (_ *Graph, _ []*Table, err error) {
	defer translate.Recover(&err)
	f := &fitter{traces: traces, tables: slices.Clone(tables), places: map[string]int{}}
	f.guesser = guesser{count: len(traces), tolerance: tolerance}
	for s, symbol := range symbols {
		f.offer(Formula{Symbol: symbol}, func(i int) float64 { return float64(traces[i].lengths[s]) })
	}
	f.walk()
	f.graph.Formulas = f.formulas
	return &f.graph, f.tables, nil
}

// checkEqual returns an error unless two traces compute the same, which is when they fit with no formulas.
func checkEqual(a, b *trace, tolerance float64) (err error) {
	defer translate.Recover(&err)
	f := &fitter{traces: []*trace{a, b}, places: map[string]int{}, guesser: guesser{count: 2, tolerance: tolerance}}
	f.walk()
	return nil
}

func (f *fitter) walk() {
	first := f.traces[0]
	for _, t := range f.traces {
		sameKind := func(a, b Port) bool { return a.Name == b.Name && a.Type == b.Type }
		sameShape := func(a, b Port) bool { return sameKind(a, b) && slices.Equal(a.Shape, b.Shape) }
		if !slices.EqualFunc(t.inputs, first.inputs, sameShape) || !slices.EqualFunc(t.outputs, first.outputs, sameKind) || len(t.updates) != len(first.updates) {
			failf("its inputs, outputs or updates depend on the sizes")
		}
	}
	for k := range first.outputs {
		f.graph.Outputs = append(f.graph.Outputs, f.node(each(f.traces, func(t *trace) *ir.Node { return t.graph.Outputs[k] }), 0))
	}
	for k := range first.updates {
		f.graph.Updates = append(f.graph.Updates, Update{
			State: f.node(each(f.traces, func(t *trace) *ir.Node { return t.updates[k].state }), 0),
			Next:  f.node(each(f.traces, func(t *trace) *ir.Node { return t.updates[k].next }), 0),
		})
	}
}

func each[From, To any](list []From, f func(From) To) []To {
	mapped := make([]To, len(list))
	for i, x := range list {
		mapped[i] = f(x)
	}
	return mapped
}

func argsAt(nodes []*ir.Node, k int) []*ir.Node {
	return each(nodes, func(n *ir.Node) *ir.Node { return n.Args[k] })
}

// node writes a node after its arguments, if that is not done yet, and returns its place.
func (f *fitter) node(nodes []*ir.Node, body int) int {
	key := binary.AppendUvarint(nil, uint64(body))
	for _, n := range nodes {
		key = binary.AppendUvarint(key, uint64(n.ID))
	}
	if place, isWritten := f.places[string(key)]; isWritten {
		return place
	}
	alike := aligned(nodes, mostOmitted)
	if alike == nil {
		failf("its graph has other ops at other sizes, as when a Go loop runs over the steps: use b.Scan, or a fixed length")
	}
	saved, infersShape := f.describe(alike, body)
	place := len(f.graph.Nodes)
	f.graph.Nodes = append(f.graph.Nodes, saved)
	f.places[string(key)] = place
	if infersShape { // so a length that a window or a slice has made needs no formula of its own
		for axis := range nodes[0].Shape {
			f.offer(Formula{Length: &AxisOf{place, axis}}, func(i int) float64 { return float64(nodes[i].Shape[axis]) })
		}
	}
	return place
}

// mostOmitted is how many moves in a row a trace may lack.
const mostOmitted = 3

// aligned returns nodes with the same op, or nil. A trace lacks a reshape or a slice that does nothing at its
// size, so that is put back.
func aligned(nodes []*ir.Node, depth int) []*ir.Node {
	first := nodes[0]
	differs := func(n *ir.Node) bool {
		return n.Op != first.Op || len(n.Args) != len(first.Args) || len(n.Shape) != len(first.Shape) ||
			n.Axis != first.Axis || n.TransA != first.TransA || n.TransB != first.TransB ||
			(n.Type.IsInteger() || first.Type.IsInteger()) && n.Type != first.Type
	}
	if !slices.ContainsFunc(nodes, differs) {
		return nodes
	}
	for _, op := range []ir.Op{ir.Reshape, ir.Slice} {
		if depth == 0 || !slices.ContainsFunc(nodes, func(n *ir.Node) bool { return n.Op == op }) {
			continue
		}
		moves := each(nodes, func(n *ir.Node) *ir.Node { return asMove(n, op) })
		if aligned(moves, 0) != nil && aligned(argsAt(moves, 0), depth-1) != nil {
			return moves
		}
	}
	return nil
}

// asMove returns n as a reshape or a slice.
func asMove(n *ir.Node, op ir.Op) *ir.Node {
	if n.Op == op {
		return n
	}
	move := &ir.Node{Op: op, Args: []*ir.Node{n}, Shape: n.Shape, Type: n.Type}
	if op == ir.Slice {
		move.Attr = ir.SpansOf(n.Shape)
	}
	return move
}

func (f *fitter) describe(nodes []*ir.Node, body int) (saved Node, infersShape bool) {
	first := nodes[0]
	switch {
	case first.Op == ir.Call:
		failf("it has the op %q, which is Go code: random numbers, and ops of your own, have no saved form", first.Function().Name)
	case !isSaved(first.Op):
		failf("it has the op %v, which has no saved form", first.Op)
	}
	saved = Node{Op: first.Op.String(), In: body, TransA: first.TransA, TransB: first.TransB, Axis: first.Axis}
	for k, arg := range first.Args {
		if len(arg.Args) > 0 { // first, since a constant may follow from the lengths that these make
			f.node(argsAt(nodes, k), body)
		}
	}
	for k := range first.Args {
		saved.Args = append(saved.Args, f.node(argsAt(nodes, k), body))
	}
	if !first.InfersType() {
		saved.Type = typeName(first.Type)
	}
	infersShape = first.InfersShape()
	if !infersShape {
		for axis := range first.Shape {
			saved.Shape = append(saved.Shape, f.number(func(i int) float64 { return float64(nodes[i].Shape[axis]) }))
		}
	}
	saved.Value = f.scalar(func(i int) float64 { return nodes[i].Value })
	switch first.Op {
	case ir.Variable:
		f.describeVariable(&saved, nodes)
	case ir.Literal:
		saved.Elements = f.elements(nodes)
	case ir.Scan:
		saved.Loop = f.loop(nodes)
	case ir.Stack:
		saved.Slot.value = float64(f.node(each(nodes, (*ir.Node).InBody), f.graph.Nodes[saved.Args[0]].Loop.Body))
	default:
		saved.Slot = f.number(func(i int) float64 { return float64(nodes[i].Slot) })
		saved.Attr = f.attribute(nodes)
	}
	return saved, infersShape
}

func (f *fitter) describeVariable(saved *Node, nodes []*ir.Node) {
	first := f.traces[0].leaves[nodes[0].Slot]
	for i, n := range nodes {
		if l := f.traces[i].leaves[n.Slot]; l.weight != first.weight || l.state != first.state {
			failf("it uses other weights or states at other sizes")
		}
	}
	saved.Weight, saved.State = first.weight, first.state
	if first.weight == "" && first.state == "" {
		saved.Elements = f.elements(nodes)
	}
}

func (f *fitter) loop(nodes []*ir.Node) *Loop {
	f.bodies++
	loops := each(nodes, (*ir.Node).Loop)
	first := loops[0]
	if slices.ContainsFunc(loops, func(l *ir.Loop) bool { return l.Reverse != first.Reverse || !slices.Equal(l.Roles, first.Roles) }) {
		failf("it has other loops at other sizes")
	}
	saved := &Loop{Body: f.bodies, Reverse: first.Reverse, Steps: f.number(func(i int) float64 { return float64(loops[i].Steps) })}
	for slot, role := range first.Roles {
		saved.Roles = append(saved.Roles, roleNames[role])
		saved.Inputs = append(saved.Inputs, f.node(each(loops, func(l *ir.Loop) *ir.Node { return l.Inputs[slot] }), saved.Body))
	}
	for slot, role := range first.Roles {
		next := -1
		if role == ir.State {
			next = f.node(each(loops, func(l *ir.Loop) *ir.Node { return l.Next[slot] }), saved.Body)
		}
		saved.Next = append(saved.Next, next)
	}
	return saved
}

// attribute writes the attributes as JSON, which must differ only in their numbers.
func (f *fitter) attribute(nodes []*ir.Node) []byte {
	if nodes[0].Attr == nil {
		return nil
	}
	var outline []byte
	numbers := make([][]float64, len(nodes))
	for i, attribute := range attributesOf(nodes) {
		text := replaceNumbers(encodeAttribute(nodes[i].Op, attribute), func(n Number) Number {
			numbers[i] = append(numbers[i], n.value)
			return Number{}
		})
		if i > 0 && !slices.Equal(text, outline) {
			failf("its op %v has other settings at other sizes", nodes[i].Op)
		}
		outline = text
	}
	k := -1
	return replaceNumbers(outline, func(Number) Number {
		k++
		return f.scalar(func(i int) float64 { return numbers[i][k] })
	})
}

// attributesOf drops the name that an Index has for its errors if that quotes a size.
func attributesOf(nodes []*ir.Node) []ir.Attribute {
	first, isIndex := nodes[0].Attr.(*ir.Bounds)
	renames := isIndex && slices.ContainsFunc(nodes, func(n *ir.Node) bool { return n.Attr.(*ir.Bounds).Name != first.Name })
	return each(nodes, func(n *ir.Node) ir.Attribute {
		if !renames {
			return n.Attr
		}
		bounds := *n.Attr.(*ir.Bounds)
		bounds.Name = "a look-up"
		return &bounds
	})
}
