package ir

import "slices"

// These ops move elements by strides.

// Reshape gives x another shape of the same size.
func (g *Graph) Reshape(x *Node, shape Shape) *Node {
	switch {
	case x.Shape.Equal(shape):
		return x
	case x.Op == Const:
		return g.ConstLike(x, x.Value, shape)
	case x.Op == Literal && x.Shape.Size() == shape.Size():
		return g.Add(Node{Op: Literal, Type: x.Type, Attr: x.Attr, Shape: shape})
	case x.Op == Reshape:
		return g.Reshape(x.Args[0], shape)
	}
	return g.Make(Node{Op: Reshape, Args: []*Node{x}, Shape: shape})
}

func reshapeShape(n *Node) (Shape, bool) { return n.Shape, n.Shape.Size() == n.Args[0].Shape.Size() }

// Order is the attribute of a Permute: axis i of the result is axis Order[i] of the argument.
type Order []int

func (o Order) appendKey(key []byte) []byte { return appendInts(key, o...) }

// Inverse returns the order that undoes o.
func (o Order) Inverse() Order {
	inverse := make(Order, len(o))
	for i, axis := range o {
		inverse[axis] = i
	}
	return inverse
}

// Permuted returns a list with an entry for each axis, in an order.
func Permuted[S ~[]int](list S, order Order) S {
	result := make(S, len(order))
	for i, axis := range order {
		result[i] = list[axis]
	}
	return result
}

// Order returns that of a Permute or a Transpose.
func (n *Node) Order() Order {
	if n.Op == Transpose {
		return Order{1, 0}
	}
	return n.Attr.(Order)
}

// Transpose swaps the axes of a matrix.
func (g *Graph) Transpose(x *Node) *Node {
	switch {
	case x.Op == Transpose:
		return x.Args[0]
	case x.Shape.Equal(Shape{1, 1}):
		return x
	}
	return g.Make(Node{Op: Transpose, Args: []*Node{x}})
}

// Permute reorders the axes of x.
func (g *Graph) Permute(x *Node, order ...int) *Node {
	n := Node{Op: Permute, Args: []*Node{x}, Attr: Order(order)}
	shape, fits := permuteShape(&n)
	switch {
	case !fits:
	case slices.IsSorted(order):
		return x
	case len(order) == 2:
		return g.Transpose(x)
	case x.Op == Const:
		return g.ConstLike(x, x.Value, shape)
	case x.Op == Permute:
		return g.Permute(x.Args[0], Permuted(x.Order(), order)...)
	}
	return g.Make(n)
}

func permuteShape(n *Node) (Shape, bool) {
	order, from := n.Order(), n.Args[0].Shape
	for axis := range from {
		if !slices.Contains(order, axis) {
			return nil, false
		}
	}
	if len(order) != len(from) {
		return nil, false
	}
	return Permuted(from, order), true
}

func permuteGradient(g *Graph, n *Node, _ int, grad *Node) *Node {
	return g.Permute(grad, n.Order().Inverse()...)
}

// Span is some evenly spaced positions on an axis. Step may be negative.
type Span struct{ Start, Count, Step int }

// Spans is the attribute of a Slice or a Pad. It has a span for each axis.
type Spans []Span

func (s Spans) appendKey(key []byte) []byte {
	for _, span := range s {
		key = appendInts(key, span.Start, span.Count, span.Step)
	}
	return key
}

// SpansOf returns the spans that cover a shape.
func SpansOf(shape Shape) Spans {
	spans := make(Spans, len(shape))
	for axis, length := range shape {
		spans[axis] = Span{0, length, 1}
	}
	return spans
}

// With returns s with another span for one axis.
func (s Spans) With(axis int, span Span) Spans {
	s = slices.Clone(s)
	s[axis] = span
	return s
}

// In returns the positions of the spans in a value of the given shape.
func (s Spans) In(shape Shape) Walk {
	w := Walk{Dims: make(Shape, len(s)), Strides: shape.Strides()}
	for axis, span := range s {
		w.Start += span.Start * w.Strides[axis]
		w.Dims[axis] = span.Count
		w.Strides[axis] *= span.Step
	}
	return w
}

func (s Spans) lieWithin(shape Shape) bool {
	if len(s) != len(shape) {
		return false
	}
	for axis, span := range s {
		last := span.Start + (span.Count-1)*span.Step
		if span.Count < 1 || span.Step == 0 || min(span.Start, last) < 0 || max(span.Start, last) >= shape[axis] {
			return false
		}
	}
	return true
}

// Slice takes a span of each axis.
func (g *Graph) Slice(x *Node, spans Spans) *Node {
	if slices.Equal(spans, SpansOf(x.Shape)) {
		return x
	}
	if len(spans) == 1 {
		if piece := g.pieceOf(x, spans[0]); piece != nil {
			return piece
		}
	}
	return g.Make(Node{Op: Slice, Args: []*Node{x}, Attr: spans})
}

// pieceOf returns a span of a vector if that was put there whole, and otherwise nil. So a vector can
// stand for a tuple, and its gradient for one of gradients, at no cost.
func (g *Graph) pieceOf(x *Node, span Span) *Node {
	switch {
	case span.Step != 1 || len(x.Shape) != 1:
	case x.Op == Concat:
		start := 0
		for _, part := range x.Args {
			if span == (Span{start, part.Shape[0], 1}) {
				return part
			}
			start += part.Shape[0]
		}
	case x.Op == Pad && x.Attr.(Spans)[0] == span:
		return x.Args[0]
	case x.Op == Pad:
		held := x.Attr.(Spans)[0]
		if held.Step == 1 && (held.Start >= span.Start+span.Count || span.Start >= held.Start+held.Count) {
			return g.ConstLike(x, x.Value, Shape{span.Count})
		}
	case x.Op == Add && x.Args[0].Shape.Equal(x.Args[1].Shape) && x.Args[1].Op == Pad:
		return g.sumOfPieces(g.pieceOf(x.Args[0], span), g.pieceOf(x.Args[1], span))
	}
	return nil
}

func (g *Graph) sumOfPieces(x, y *Node) *Node {
	switch {
	case x == nil || y == nil:
		return nil
	case x.Is(0):
		return y
	case y.Is(0):
		return x
	}
	return g.Map(Add, x, y)
}

// SliceAlong takes a span of one axis, and all of the others.
func (g *Graph) SliceAlong(x *Node, axis int, span Span) *Node {
	return g.Slice(x, SpansOf(x.Shape).With(axis, span))
}

// Flip reverses x along the axes.
func (g *Graph) Flip(x *Node, axes ...int) *Node {
	spans := SpansOf(x.Shape)
	for _, axis := range axes {
		if length := x.Shape[axis]; length > 1 {
			spans[axis] = Span{length - 1, length, -1}
		}
	}
	return g.Slice(x, spans)
}

func sliceShape(n *Node) (Shape, bool) {
	spans, from := n.Attr.(Spans), n.Args[0].Shape
	if !spans.lieWithin(from) {
		return nil, false
	}
	return spans.In(from).Dims, true
}

func sliceGradient(g *Graph, n *Node, _ int, grad *Node) *Node {
	return g.Pad(grad, n.Attr.(Spans), n.Args[0].Shape, 0)
}

// Pad puts x at the spans of a value of the given shape, which is fill elsewhere.
func (g *Graph) Pad(x *Node, spans Spans, shape Shape, fill float64) *Node {
	if x.Shape.Equal(shape) && slices.Equal(spans, SpansOf(shape)) {
		return x
	}
	return g.Make(Node{Op: Pad, Args: []*Node{x}, Attr: spans, Shape: shape, Value: fill})
}

func padShape(n *Node) (Shape, bool) {
	spans := n.Attr.(Spans)
	return n.Shape, spans.lieWithin(n.Shape) && spans.In(n.Shape).Dims.Equal(n.Args[0].Shape)
}

func padGradient(g *Graph, n *Node, _ int, grad *Node) *Node { return g.Slice(grad, n.Attr.(Spans)) }

// Concat joins the parts along an axis.
func (g *Graph) Concat(axis int, parts ...*Node) *Node {
	if len(parts) == 1 {
		return parts[0]
	}
	return g.Make(Node{Op: Concat, Axis: axis, Args: g.promoted(parts)})
}

func concatShape(n *Node) (Shape, bool) {
	if !n.hasAxis() {
		return nil, false
	}
	shape := n.Args[0].Shape.With(n.Axis, 0)
	for _, arg := range n.Args {
		if !arg.Shape.equalsBut(shape, n.Axis) {
			return nil, false
		}
		shape[n.Axis] += arg.Shape[n.Axis]
	}
	return shape, true
}

func concatGradient(g *Graph, n *Node, i int, grad *Node) *Node {
	start := 0
	for _, arg := range n.Args[:i] {
		start += arg.Shape[n.Axis]
	}
	return g.SliceAlong(grad, n.Axis, Span{start, n.Args[i].Shape[n.Axis], 1})
}

// Blocks says how a Move, or one of the ops above, moves its elements.
func (n *Node) Blocks() *Blocks {
	from := n.Args[0].Shape
	one := func(from, to Walk) *Blocks { return &Blocks{List: []Block{{From: from, To: to}}} }
	switch n.Op {
	case Move, Export:
		return n.Attr.(*Blocks)
	case Reshape:
		return one(Whole(n.Shape), Whole(n.Shape))
	case Slice:
		return one(n.Attr.(Spans).In(from), Whole(n.Shape))
	case Pad:
		return one(Whole(from), n.Attr.(Spans).In(n.Shape))
	case Concat:
		blocks, start := &Blocks{}, 0
		for i, arg := range n.Args {
			to := SpansOf(n.Shape).With(n.Axis, Span{start, arg.Shape[n.Axis], 1}).In(n.Shape)
			blocks.List = append(blocks.List, Block{i, Whole(arg.Shape), to})
			start += arg.Shape[n.Axis]
		}
		return blocks
	}
	return one(Walk{Dims: n.Shape, Strides: Permuted(from.Strides(), n.Order())}, Whole(n.Shape))
}

// Move adds a value of the given shape that is fill but for the blocks.
func (g *Graph) Move(blocks *Blocks, shape Shape, fill float64, args ...*Node) *Node {
	return g.Make(Node{Op: Move, Attr: blocks, Shape: shape, Value: fill, Args: args})
}

func moveShape(n *Node) (Shape, bool) {
	strays := func(b Block) bool {
		return !b.From.Dims.Equal(b.To.Dims) || !b.From.liesWithin(n.Args[b.Arg].Shape) || !b.To.liesWithin(n.Shape)
	}
	return n.Shape, !slices.ContainsFunc(n.Blocks().List, strays)
}

func evalStrided(n *Node) Evaluator {
	blocks := n.Blocks()
	return func(result Value, args []Value) error {
		result.fill(n.Value)
		for _, b := range blocks.List {
			for i := range b.From.Len() {
				if blocks.Adds {
					result.add(b.To.At(i), args[b.Arg], b.From.At(i))
				} else {
					result.set(b.To.At(i), args[b.Arg], b.From.At(i))
				}
			}
		}
		return nil
	}
}
