package compile

import (
	"math"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
)

// intLeaf returns integers from −1 to limit, so that some are no index below limit.
func (s *sample) intLeaf(shape ir.Shape, limit int) *ir.Node {
	if s.outer != nil {
		return s.fromOutside(shape, func(shape ir.Shape) *ir.Node { return s.outer.intLeaf(shape, limit) })
	}
	values := ir.NewData[float64](ir.Int64, shape.Size())
	for i := range values.Ints {
		values.Ints[i] = int64(s.IntN(limit+2) - 1)
	}
	if s.IntN(4) == 0 {
		return s.Literal(values, shape...)
	}
	s.slots = append(s.slots, values)
	return s.Leaf(pick(s, []ir.Op{ir.Input, ir.Variable}), len(s.slots)-1, ir.Int64, shape)
}

// integers returns small ones that come from arithmetic, on the way through some that no float holds.
func (s *sample) integers(shape ir.Shape) *ir.Node {
	x, large := s.intLeaf(shape, 9), s.Literal(ir.Value{Ints: []int64{1<<60 + 1}})
	switch kind := s.IntN(6); {
	case kind == 0:
		return s.Map(ir.Sub, s.Map(ir.Add, x, large), large)
	case kind == 1:
		return s.Convert(s.Map(ir.Add, s.Map(ir.Mul, x, s.intLeaf(nil, 3)), s.Const(1<<32)), ir.Int32)
	case kind == 2 && len(shape) > 0:
		return s.Flip(s.Along(ir.CumSum, s.Map(ir.Div, x, s.Const(4)), 0), 0)
	case kind == 3 && len(shape) > 0: // of a leaf, where rounding cannot change the order
		return s.TopK(s.leaf(shape.With(0, shape[0]+s.IntN(3))), 0, shape[0])
	case kind == 4:
		return s.Reshape(s.Along(ir.ArgMax, s.leaf(append(ir.Shape{3}, shape...)), 0), shape)
	}
	return s.Where(s.Map(ir.Less, x, s.Const(4)), x, s.Map(ir.Neg, x))
}

func (s *sample) indexed(x *ir.Node) *ir.Node {
	x = s.Reshape(x, x.Shape.Padded(1))
	axis, count := s.IntN(len(x.Shape)), 1+s.IntN(2)*s.IntN(9)
	length, few := x.Shape[axis], x.Shape.With(axis, count)
	switch s.IntN(5) {
	case 0:
		return s.Gather(x, s.intLeaf(pick(s, []ir.Shape{{}, {count}, {2, count}}), length), axis)
	case 1:
		return s.Scatter(x, s.intLeaf(ir.Shape{length}, count), axis, few)
	case 2:
		return s.Overwrite(x, s.intLeaf(ir.Shape{count}, length), s.shaped(few), axis)
	case 3:
		return s.TakeAlong(x, s.intLeaf(few, length), axis)
	}
	return s.ScatterAlong(s.shaped(few), s.intLeaf(few, length), axis, length)
}

// assignRows overwrites some rows of a variable, and now and then reads the result.
func (s *sample) assignRows(variable *ir.Node) {
	count, axis := 1+s.IntN(5), s.IntN(len(variable.Shape))
	next := s.Overwrite(variable, s.intLeaf(ir.Shape{count}, variable.Shape[axis]), s.shaped(variable.Shape.With(axis, count)), axis)
	s.Assign(variable.Slot, next)
	if len(next.Shape) == 2 && s.IntN(2) == 0 {
		s.Outputs = append(s.Outputs, pick(s, []*ir.Node{next, s.product(next), s.Map(ir.Neg, next)}))
	}
}

func (s *sample) variable(shape ir.Shape) *ir.Node {
	values := ir.NewData[float64](ir.Float32, shape.Size())
	for i := range values.Floats {
		values.Floats[i] = float64(float32(s.Float64()))
	}
	s.slots = append(s.slots, values)
	return s.Leaf(ir.Variable, len(s.slots)-1, ir.Float32, shape)
}

// embeddingStep updates a table by rules of which some leave the rows that were not read alone.
func (s *sample) embeddingStep() {
	shape := ir.Shape{40 + s.IntN(40), pick(s, s.lengths)}
	w, v := s.variable(shape), s.variable(shape)
	var grad *ir.Node
	for range 1 + s.IntN(2) {
		indices := s.intLeaf(pick(s, []ir.Shape{{5}, {2, 3}}), pick(s, []int{4, shape[0]}))
		term := s.Scatter(s.Map(ir.Tanh, s.Gather(w, indices, 0)), indices, 0, shape)
		if grad != nil {
			term = s.Map(ir.Add, grad, term)
		}
		grad = term
	}
	squares := s.Map(ir.Mul, grad, grad)
	if s.IntN(2) == 0 {
		grad = s.Map(ir.Div, grad, s.positive(s.Reduce(ir.Sum, s.Reduce(ir.Sum, squares, 1), 0)))
	}
	squares = s.either(ir.Add, s.Scale(pick(s, []float64{1, 1, 0.5}), v), squares)
	step := s.Scale(-0.5, pick(s, []*ir.Node{grad, s.Map(ir.Div, grad, s.positive(s.Map(ir.Sqrt, squares))), squares}))
	s.Assign(v.Slot, squares)
	s.Assign(w.Slot, s.either(ir.Add, w, step))
	if s.IntN(4) == 0 {
		s.Outputs = append(s.Outputs, pick(s, []*ir.Node{grad, s.Map(ir.Neg, w), squares, s.Reduce(ir.ReduceMax, s.Map(ir.Sub, s.Map(ir.Add, w, step), w), 0)}))
	}
}

// onImages returns an op that moves a window, or one of its gradients.
func (s *sample) onImages() *ir.Node {
	groups := pick(s, []int{1, 1, 1, 2, 3, 17})
	perGroup := func() int { return pick(s, []int{1, 1, 2, 3, 5, 1 + 69/groups}) }
	images := ir.Shape{1 + s.IntN(3), 1 + s.IntN(6), 1 + s.IntN(6), groups * perGroup()}
	along := func(length int) ir.WindowAxis {
		a := ir.WindowAxis{Size: 1 + s.IntN(3), Stride: pick(s, []int{1, 1, 2, 3}), Dilation: pick(s, []int{1, 1, 2})}
		a.Before, a.After = s.IntN(2)*s.IntN(4), s.IntN(2)*s.IntN(3)
		a.After += max(0, a.Reach()+1-a.Padded(length))
		return a
	}
	w := ir.Window{Down: along(images[1]), Across: along(images[2]), Groups: groups}
	x, count := s.Map(ir.Tanh, s.leaf(images)), groups*perGroup()
	filters := s.Scale(0.2, s.leaf(ir.Shape{w.Down.Size, w.Across.Size, images[3] / groups, count}))
	ops := []func(x *ir.Node) *ir.Node{
		func(x *ir.Node) *ir.Node { return s.Conv(x, filters, w) },
		func(x *ir.Node) *ir.Node { return s.Conv(x, filters, w) },
		func(x *ir.Node) *ir.Node { return s.Slide(ir.Unfold, x, w) },
		func(x *ir.Node) *ir.Node { return s.Slide(ir.AveragePool, x, w) },
		func(x *ir.Node) *ir.Node {
			return s.Resize(x, 2*images[1], 5+count%2*images[2], ir.Interpolation(count/2%2))
		},
		func(x *ir.Node) *ir.Node { return s.throughPatches(x, w, count) },
	}
	op := pick(s, ops)
	switch s.IntN(8) {
	case 0:
		return s.ConvFilters(x, s.Scale(0.2, s.leaf(w.Outputs(images, count))), w)
	case 1: // a window that lies all in the padding gives −∞
		return s.Map(ir.Max, s.Slide(ir.MaxPool, x, w), s.Const(-2))
	case 2, 3, 4:
		return s.Pullback(x, s.leaf(op(x).Shape), op)
	}
	return op(x)
}

// throughPatches writes a convolution and an activation as gorgonia does.
func (s *sample) throughPatches(x *ir.Node, w ir.Window, count int) *ir.Node {
	outputs, depth := w.Outputs(x.Shape, count), w.Taps()*x.Shape[3]
	patches := s.Reshape(s.Permute(s.Slide(ir.Unfold, x, w), 0, 1, 2, 4, 3), ir.Shape{outputs.Rows(), depth})
	filters := s.Scale(1/math.Sqrt(float64(depth)), s.shaped(ir.Shape{count, depth}))
	y := s.Permute(s.Reshape(s.MatMul(patches, filters, false, true), outputs), 0, 3, 1, 2)
	return s.Reduce(ir.Sum, s.Map(ir.Tanh, s.Map(ir.Add, y, s.partner(y.Shape))), count%4)
}

// fromOutside binds a node of the outer graph, made by leaf, as an invariant or a sequence.
func (s *sample) fromOutside(shape ir.Shape, leaf func(ir.Shape) *ir.Node) *ir.Node {
	if s.IntN(2) == 0 {
		return s.loop.Bind(ir.Invariant, leaf(shape))
	}
	return s.loop.Bind(ir.Sequence, leaf(append(ir.Shape{s.loop.Steps}, shape...)))
}

// scan returns a result of a loop with a random body and x for a state, or its gradient.
func (s *sample) scan(x *ir.Node) *ir.Node {
	if x.Shape.Size() > 3000 {
		return x
	}
	steps, hasGradient := 1+s.IntN(4), s.IntN(2) == 0
	var count *ir.Node
	if s.IntN(2) == 0 {
		count = s.Map(ir.Abs, s.intLeaf(nil, steps))
	}
	loop := func(x *ir.Node) *ir.Node {
		l := s.NewLoop(steps, s.IntN(2) == 0)
		body := &sample{Graph: l.Body, Rand: s.Rand, lengths: s.lengths, outer: s, loop: l}
		states := []*ir.Node{l.Bind(ir.State, x), l.Bind(ir.State, s.shaped(x.Shape))}
		counter := l.Bind(ir.State, s.intLeaf(nil, 3))
		l.SetNext(counter, body.Map(ir.Add, counter, body.Const(1)))
		body.pool = append(slices.Clone(states), body.Convert(counter, ir.Float32), l.Bind(ir.Invariant, x))
		for range s.IntN(6) {
			if n := body.grow(); n.Shape.Size() <= 3000 && n.Type != ir.Bool && (!hasGradient || isSmooth(body.Graph, n)) {
				body.pool = append(body.pool, n)
			}
		}
		like := slices.DeleteFunc(slices.Clone(body.pool), func(n *ir.Node) bool { return !n.Shape.Equal(x.Shape) })
		l.SetNext(states[0], body.Map(ir.Tanh, body.Map(ir.Add, pick(s, like), pick(s, like))))
		l.SetNext(states[1], pick(s, []*ir.Node{states[0], states[1], body.Map(ir.Tanh, pick(s, like))}))
		scan := l.Close(count)
		return pick(s, []*ir.Node{s.Final(scan, pick(s, states)), s.Stack(scan, pick(s, body.pool)), s.Stack(scan, body.pool[len(body.pool)-1])})
	}
	if !hasGradient {
		return loop(x)
	}
	return s.Pullback(x, s.Const(1), func(x *ir.Node) *ir.Node {
		y := s.Map(ir.Tanh, loop(x))
		return s.Reduce(ir.Sum, s.Reshape(s.Scale(1/math.Sqrt(float64(y.Shape.Size())), y), ir.Shape{y.Shape.Size()}), 0)
	})
}

// isSmooth reports whether n has a gradient, and one that rounding cannot make jump.
func isSmooth(g *ir.Graph, n *ir.Node) bool {
	live := g.Live(n)
	return !slices.ContainsFunc(g.Nodes, func(n *ir.Node) bool {
		return live[n.ID] && slices.Contains([]ir.Op{ir.Call, ir.Max, ir.ReduceMax, ir.MaxPool, ir.Abs, ir.Scan}, n.Op)
	})
}

// attention returns one with grouped heads, masks and unused keys, or one of its gradients.
func (s *sample) attention() *ir.Node {
	length := func() int { return pick(s, []int{1, 2, 7, 1 + s.IntN(20), 1 + s.IntN(2)*s.IntN(140)}) }
	examples, queries, keys := 1+s.IntN(2), length(), length()
	width, keyHeads := pick(s, []int{1, 3, 16, 1 + s.IntN(1+600/max(queries, keys, 8))}), 1+s.IntN(2)
	heads, last := keyHeads*(1+s.IntN(2)), pick(s, []int{keys, 1 + s.IntN(keys)})
	args := []*ir.Node{
		s.Scale(1/math.Sqrt(float64(width)), s.leaf(ir.Shape{examples, queries, heads * width})),
		s.leaf(ir.Shape{examples, keys, keyHeads * width}),
		s.leaf(ir.Shape{examples, keys, keyHeads * width}),
		s.Convert(s.Map(ir.Abs, s.intLeaf(ir.Shape{queries}, last)), ir.Float32),
	}
	if s.IntN(2) == 0 {
		args = append(args, s.Map(ir.Less, s.leaf(ir.Shape{examples, pick(s, []int{1, queries}), keys}), s.Const(0)))
	}
	i := s.IntN(3)
	op := func(x *ir.Node) *ir.Node {
		return s.Make(ir.Node{Op: ir.Attention, Args: slices.Concat(args[:i], []*ir.Node{x}, args[i+1:]), Attr: ir.Heads{Count: heads}})
	}
	if s.IntN(2) == 0 {
		return op(args[i])
	}
	return s.Pullback(args[i], s.leaf(args[0].Shape), op)
}
