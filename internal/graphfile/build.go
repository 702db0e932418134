package graphfile

import (
	"maps"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
)

// builder makes the IR of a graph for one size. It trusts nothing in the graph.
type builder struct {
	function *Function
	graph    *Graph
	tables   []*Table
	lengths  []int
	float    ir.Type

	// measures leaves out the elements of constants, and only counts them.
	measures   bool
	constants  []int // their sizes
	isTooLarge bool  // the build has failed since a value is

	trace    *trace
	nodes    []*ir.Node        // by place
	bodies   map[int]*ir.Graph // 0 is the graph itself
	isClosed map[int]bool      // a body has its scan
	formulas map[int]float64   // those that have been computed
}

// build returns an error if the graph is damaged, or does not hold at these lengths.
func (b *builder) build() (_ *trace, err error) {
	defer translate.Recover(&err)
	b.trace = &trace{inputs: b.function.Inputs, outputs: b.function.Outputs, graph: &ir.Graph{}, leaves: map[int]*leaf{}, lengths: b.lengths}
	b.bodies = map[int]*ir.Graph{0: b.trace.graph}
	b.isClosed = map[int]bool{0: true}
	b.formulas = map[int]float64{}
	for _, saved := range b.graph.Nodes {
		b.nodes = append(b.nodes, b.node(saved))
	}
	for _, output := range b.graph.Outputs {
		b.trace.graph.Outputs = append(b.trace.graph.Outputs, b.earlier(output, 0))
	}
	for _, u := range b.graph.Updates {
		state, next := b.earlier(u.State, 0), b.earlier(u.Next, 0)
		if b.graph.Nodes[u.State].State == "" || !state.Shape.Equal(next.Shape) {
			failf("node %d cannot be updated with node %d", u.State, u.Next)
		}
		b.trace.updates = append(b.trace.updates, assignment{state, next})
	}
	for _, body := range slices.Sorted(maps.Keys(b.bodies)) {
		must(b.bodies[body].Verify())
	}
	return b.trace, nil
}

func (b *builder) earlier(place, body int) *ir.Node {
	if place < 0 || place >= len(b.nodes) || b.graph.Nodes[place].In != body {
		failf("node %d refers to %d, which is not an earlier node of its graph", len(b.nodes), place)
	}
	return b.nodes[place]
}

func (b *builder) node(saved Node) *ir.Node {
	op, isKnown := opNamed(saved.Op)
	if !isKnown {
		failf("there is no op %.40q", saved.Op)
	}
	if b.bodies[saved.In] == nil {
		b.bodies[saved.In] = &ir.Graph{}
	}
	g := b.bodies[saved.In]
	n := ir.Node{Op: op, Type: b.typeNamed(saved.Type), TransA: saved.TransA, TransB: saved.TransB, Value: b.number(saved.Value), Slot: b.whole(saved.Slot), Axis: saved.Axis}
	for _, length := range saved.Shape {
		n.Shape = append(n.Shape, b.whole(length))
	}
	b.checkSize(n.Shape)
	for _, arg := range saved.Args {
		n.Args = append(n.Args, b.earlier(arg, saved.In))
	}
	if attributes[op] != nil {
		n.Attr = decodeAttribute(op, replaceNumbers(saved.Attr, func(x Number) Number { return Number{value: b.number(x)} }))
	}
	switch {
	case op.IsLeaf() != (len(n.Args) == 0):
		failf("node %d cannot have %d arguments", len(b.nodes), len(n.Args))
	case op == ir.Input:
		b.checkInput(n, saved.In)
	case op == ir.Variable:
		n.Slot = b.leaf(n, saved)
	case op == ir.Literal:
		return g.Literal(b.elements(n, saved.Elements), n.Shape...)
	case op == ir.Scan:
		n.Attr = b.loop(saved)
	case op == ir.Stack:
		n.Slot = b.earlier(n.Slot, b.graph.Nodes[saved.Args[0]].Loop.Body).ID
	}
	made := g.Make(n)
	b.checkSize(made.Shape)
	return simplified(g, made)
}

func (b *builder) checkSize(shape ir.Shape) {
	err := ir.CheckSize(shape)
	b.isTooLarge = err != nil && slices.Min(shape) > 0
	must(err)
}

// simplified drops a move that does nothing at this size, as a declaration would.
func simplified(g *ir.Graph, n *ir.Node) *ir.Node {
	switch n.Op {
	case ir.Reshape:
		return g.Reshape(n.Args[0], n.Shape)
	case ir.Broadcast:
		return g.Broadcast(n.Args[0], n.Shape)
	case ir.Transpose:
		return g.Transpose(n.Args[0])
	case ir.Slice:
		return g.Slice(n.Args[0], n.Attr.(ir.Spans))
	case ir.Pad:
		return g.Pad(n.Args[0], n.Attr.(ir.Spans), n.Shape, n.Value)
	}
	return n
}

func (b *builder) typeNamed(name string) ir.Type {
	t, isKnown := typesByName[name]
	switch {
	case name == typeName(b.float):
		return b.float
	case !isKnown:
		failf("there is no type %.40q", name)
	}
	return t
}

func (b *builder) checkInput(n ir.Node, body int) {
	if body != 0 {
		if b.isClosed[body] {
			failf("node %d is an input that its loop does not have", len(b.nodes))
		}
		return
	}
	if n.Slot < 0 || n.Slot >= len(b.function.Inputs) {
		failf("there is no input %d", n.Slot)
	}
	input := b.function.Inputs[n.Slot]
	if !n.Shape.Equal(b.function.shape(input, b.lengths)) || n.Type != map[string]ir.Type{Floats: b.float, Ints: ir.Int64}[input.Type] {
		failf("input %q is not %v of shape %v", input.Name, n.Type, n.Shape)
	}
}

// leaf gives a variable its slot.
func (b *builder) leaf(n ir.Node, saved Node) int {
	if saved.In != 0 {
		failf("node %d is a variable within a loop", len(b.nodes))
	}
	l := &leaf{weight: saved.Weight, state: saved.State}
	if l.weight == "" && l.state == "" {
		l.weight = b.wholeTensor(n, saved.Elements)
	}
	switch {
	case l.weight == "" && l.state == "":
		l.constant = b.elements(n, saved.Elements)
	case n.Type != b.float:
		failf("node %d is a weight or a state, but holds no floats", len(b.nodes))
	}
	slot := len(b.function.Inputs) + len(b.trace.leaves)
	b.trace.leaves[slot] = l
	return slot
}

func (b *builder) loop(saved Node) *ir.Loop {
	l := saved.Loop
	if l == nil || l.Body <= saved.In || b.isClosed[l.Body] || b.bodies[l.Body] == nil {
		failf("node %d is a loop without a body of its own", len(b.nodes))
	}
	b.isClosed[l.Body] = true
	loop := &ir.Loop{Body: b.bodies[l.Body], Steps: b.whole(l.Steps), Reverse: l.Reverse}
	for slot, input := range l.Inputs {
		role := slices.Index(roleNames, l.Roles[slot])
		var next *ir.Node
		if role == int(ir.State) {
			next = b.earlier(l.Next[slot], l.Body)
		}
		n := b.earlier(input, l.Body)
		if role < 0 || n.Op != ir.Input || n.Slot != slot {
			failf("node %d is a loop with a damaged input", len(b.nodes))
		}
		loop.Inputs = append(loop.Inputs, n)
		loop.Roles = append(loop.Roles, ir.Role(role))
		loop.Next = append(loop.Next, next)
	}
	isStray := func(n *ir.Node) bool { return n.Op == ir.Input && !slices.Contains(loop.Inputs, n) }
	if loop.Steps < 1 || slices.ContainsFunc(loop.Body.Nodes, isStray) {
		failf("node %d is a damaged loop", len(b.nodes))
	}
	return loop
}

func (b *builder) number(n Number) float64 {
	if n.formula == 0 {
		return n.value
	}
	return b.formula(n.formula)
}

func (b *builder) whole(n Number) int {
	x := b.number(n)
	b.isTooLarge = x > ir.MaxSize
	if x != math.Trunc(x) || math.Abs(x) > ir.MaxSize {
		failf("node %d needs a whole number of at most %d, not %v", len(b.nodes), ir.MaxSize, x)
	}
	return int(x)
}

// mostFormulas bounds the depth of the recursion.
const mostFormulas = 1 << 12

func (b *builder) formula(number int) float64 {
	if number < 1 || number > min(len(b.graph.Formulas), mostFormulas) {
		failf("there is no formula %d", number)
	}
	if value, isKnown := b.formulas[number]; isKnown {
		return value
	}
	var value float64
	switch f := b.graph.Formulas[number-1]; {
	case f.Symbol != "":
		value = float64(b.lengths[slices.Index(b.function.Symbols, f.Symbol)])
	case f.Length != nil:
		value = float64(b.nodes[f.Length.Node].Shape[f.Length.Axis])
	default:
		value = f.sum(func(factor int) float64 {
			if factor >= number {
				failf("formula %d needs a later one", number)
			}
			return b.formula(factor)
		})
	}
	b.formulas[number] = value
	return value
}
