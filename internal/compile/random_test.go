package compile

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
)

// sample is a random graph with values for its slots.
type sample struct {
	*ir.Graph
	*rand.Rand
	slots   [][]float64
	pool    []*ir.Node
	lengths []int
}

// awkward lengths lie around the widths of vectors, tiles and panels.
var awkward = []int{1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 13, 15, 16, 17, 31, 32, 33, 63, 64, 65, 70, 130, 300}

func newSample(seed uint64) *sample {
	s := &sample{Graph: &ir.Graph{}, Rand: rand.New(rand.NewPCG(seed, 1))}
	s.lengths = []int{1, pick(s, awkward), pick(s, awkward), pick(s, awkward)}
	s.leaf(ir.Shape{pick(s, s.lengths), pick(s, s.lengths)})
	for range 2 + s.IntN(20) {
		if n := s.grow(); n.Shape.Size() <= 20_000 {
			s.pool = append(s.pool, n)
		}
	}
	s.Outputs = []*ir.Node{s.pool[len(s.pool)-1], pick(s, s.pool)}
	for _, n := range s.Nodes {
		if n.Op == ir.Variable && s.IntN(3) > 0 {
			s.Assign(n.Slot, s.Broadcast(s.shaped(n.Shape), n.Shape))
		}
	}
	if s.IntN(3) == 0 {
		s.adamStep(s.Outputs[0])
	}
	return s
}

// adamStep adds an Adam step with gradient g. Now and then one of its steps has another use too.
func (s *sample) adamStep(g *ir.Node) {
	variable := func() *ir.Node {
		values := make([]float64, g.Shape.Size())
		for i := range values {
			values[i] = float64(float32(s.Float64()))
		}
		s.slots = append(s.slots, values)
		return s.Leaf(ir.Variable, len(s.slots)-1, g.Shape)
	}
	scaled := func(x *ir.Node) *ir.Node { return s.either(ir.Mul, x, s.positive(s.shaped(nil))) }
	w, m, v := variable(), variable(), variable()
	sum, squares := s.either(ir.Add, scaled(m), g), s.either(ir.Add, scaled(v), s.Map(ir.Mul, g, g))
	direction := s.Map(ir.Div, sum, s.either(ir.Add, s.Map(ir.Sqrt, squares), s.Const(0.25)))
	s.Assign(m.Slot, sum)
	s.Assign(v.Slot, squares)
	s.Assign(w.Slot, s.either(ir.Add, pick(s, []*ir.Node{w, scaled(w)}), scaled(direction)))
	if s.IntN(4) == 0 {
		s.Outputs = append(s.Outputs, s.Map(ir.Neg, pick(s, []*ir.Node{w, m, sum, direction})))
	}
}

func pick[E any](s *sample, from []E) E { return from[s.IntN(len(from))] }

func (s *sample) leaf(shape ir.Shape) *ir.Node {
	if s.IntN(6) == 0 {
		s.pool = append(s.pool, s.Const(pick(s, []float64{0, 1, 2, -1, 0.5}), shape...))
		return s.pool[len(s.pool)-1]
	}
	values := make([]float64, shape.Size())
	for i := range values {
		values[i] = float64(float32(s.NormFloat64()))
	}
	s.slots = append(s.slots, values)
	s.pool = append(s.pool, s.Leaf(pick(s, []ir.Op{ir.Input, ir.Variable}), len(s.slots)-1, shape))
	return s.pool[len(s.pool)-1]
}

// shaped returns a node of the given shape, an existing one if it can.
func (s *sample) shaped(shape ir.Shape) *ir.Node {
	found := slices.DeleteFunc(slices.Clone(s.pool), func(n *ir.Node) bool { return !n.Shape.Equal(shape) })
	if len(found) == 0 || s.IntN(4) == 0 {
		return s.leaf(shape)
	}
	return pick(s, found)
}

// partner returns a node that broadcasts to shape.
func (s *sample) partner(shape ir.Shape) *ir.Node {
	if s.IntN(2) == 0 {
		shape = slices.Clone(shape[s.IntN(len(shape)+1)/2:])
		for axis := range shape {
			if s.IntN(2) == 0 {
				shape[axis] = 1
			}
		}
	}
	return s.shaped(shape)
}

func (s *sample) positive(x *ir.Node) *ir.Node {
	return s.Map(ir.Add, s.Map(ir.Abs, x), s.Const(0.5))
}

func (s *sample) either(op ir.Op, x, y *ir.Node) *ir.Node {
	if s.IntN(2) == 0 {
		x, y = y, x
	}
	return s.Map(op, x, y)
}

func (s *sample) grow() *ir.Node {
	x := s.pool[max(s.IntN(len(s.pool)), s.IntN(len(s.pool)))]
	rank := len(x.Shape)
	switch kind := s.IntN(21); {
	case kind == 18:
		return s.viewed(x)
	case kind == 19:
		return s.rowSum(x, pick(s, s.lengths))
	case kind == 20:
		return s.likeTerms(x)
	case kind == 0:
		return s.Map(pick(s, []ir.Op{ir.Neg, ir.Abs, ir.Tanh, ir.Sigmoid, ir.Copy, ir.Sin}), x)
	case kind == 1:
		return s.Map(pick(s, []ir.Op{ir.Sqrt, ir.Log, ir.Log1p}), s.positive(x))
	case kind == 2:
		return s.Map(pick(s, []ir.Op{ir.Exp, ir.Expm1}), s.Map(ir.Tanh, x))
	case kind == 3:
		return s.Map(pick(s, []ir.Op{ir.Div, ir.Pow}), s.positive(s.partner(x.Shape)), s.positive(s.Map(ir.Tanh, x)))
	case kind == 4: // on leaves, where rounding cannot tip a comparison
		return s.either(pick(s, []ir.Op{ir.Less, ir.LessEq, ir.Equal, ir.NotEqual}), s.leaf(x.Shape), s.leaf(ones(s.IntN(2))))
	case kind == 14: // a rectifier and its gradient
		z := s.leaf(x.Shape)
		step := s.Map(ir.LessEq, s.Const(0), z)
		return s.Map(ir.Add, s.either(ir.Mul, z, step), s.either(ir.Mul, s.partner(x.Shape), step))
	case kind == 15:
		return s.moved(x)
	case kind == 5:
		return s.either(pick(s, []ir.Op{ir.Add, ir.Sub}), s.either(ir.Mul, x, s.shaped(nil)), s.partner(x.Shape))
	case kind == 6:
		return s.stabilisable(s.Map(ir.Tanh, x))
	case kind == 7 && rank > 0:
		return s.Reduce(pick(s, []ir.Op{ir.Sum, ir.Greatest}), x, s.IntN(rank))
	case kind == 8 && rank > 1:
		return s.Permute(x, s.Perm(rank)...)
	case kind == 9:
		size := x.Shape.Size()
		return s.Reshape(x, pick(s, []ir.Shape{{size}, {size, 1}, {1, size}, {x.Shape.Cols(), x.Shape.Rows()}, {x.Shape.Rows(), 1, x.Shape.Cols()}}))
	case kind == 10 && rank < 4:
		return s.Broadcast(x, append(ir.Shape{1 + s.IntN(3)}, x.Shape...))
	case kind <= 13 && rank == 2:
		return s.product(x)
	}
	return s.either(pick(s, []ir.Op{ir.Add, ir.Sub, ir.Mul, ir.Max}), x, s.partner(x.Shape))
}

// viewed multiplies a random view of x.
func (s *sample) viewed(x *ir.Node) *ir.Node {
	table := func(length int) *ir.Table {
		at := make([]int32, length)
		for i := range at {
			at[i] = int32(s.IntN((x.Shape.Rows()+2)/3)*x.Shape.Cols() + s.IntN((x.Shape.Cols()+2)/3))
		}
		return ir.NewTable(at)
	}
	groups, depth := 1+s.IntN(3), pick(s, s.lengths)
	product := s.ViewMul(x, &ir.View{Groups: table(groups), Rows: table(pick(s, s.lengths)), Terms: table(depth)}, s.shaped(ir.Shape{groups * depth, pick(s, s.lengths)}))
	return s.Map(ir.Mul, product, s.Const(1/math.Sqrt(float64(depth))))
}

func (s *sample) rowSum(x *ir.Node, rows int) *ir.Node {
	y, at := s.shaped(ir.Shape{pick(s, s.lengths), x.Shape.Cols()}), make([]int32, rows*(1+s.IntN(3)))
	for i := range at {
		at[i] = int32(s.IntN(x.Shape.Rows()+y.Shape.Rows()+1) - 1)
	}
	return s.SumRows(ir.NewTable(at), rows, x, y)
}

// likeTerms returns a sum that collect rewrites.
func (s *sample) likeTerms(x *ir.Node) *ir.Node {
	kind, rows, cols := s.IntN(4), min(pick(s, s.lengths), 17), x.Shape.Cols()
	sum := s.partner(ir.Shape{1, cols})
	for range 2 + s.IntN(4) {
		y := s.leaf(ir.Shape{1 + s.IntN(7), cols})
		switch kind {
		case 0:
			y = s.rowSum(x, rows)
		case 1:
			y = s.Put(y, ir.NewTable(ir.Walk(s.IntN(rows)*cols, y.Shape, []int{0, 1})), ir.Shape{rows, cols})
		case 2:
			y = s.MatMul(s.shaped(ir.Shape{y.Shape[0], rows}), y, true, false)
		default:
			y = s.Reduce(ir.Sum, y, 0)
		}
		sum = s.either(ir.Add, sum, y)
	}
	return sum
}

// moved returns an op that moves data, or a Call.
func (s *sample) moved(x *ir.Node) *ir.Node {
	y, shape := pick(s, s.pool), ir.Shape{pick(s, s.lengths), pick(s, s.lengths)}
	table := func(length, limit int) *ir.Table {
		at, jumps := make([]int32, length), pick(s, []int{1, 40})
		for i, next := 0, 0; i < length; i, next = i+1, next+1 {
			if s.IntN(jumps) == 0 {
				next = s.IntN(limit + 1)
			}
			at[i] = int32(next%(limit+1) - 1)
		}
		return ir.NewTable(at)
	}
	numbers := func(count int) *ir.Node { // some of which are no row
		return s.Map(ir.Floor, s.Map(ir.Mul, s.leaf(ir.Shape{1, count}), s.Const(4)))
	}
	switch matrix := s.Reshape(x, asMatrix(x.Shape)); s.IntN(6) {
	case 4:
		return s.PickRows(matrix, numbers(shape[0]))
	case 5:
		return s.AddRows(matrix, numbers(x.Shape.Rows()), shape[0])
	case 0:
		return s.Take(table(shape.Size(), x.Shape.Size()), 2, shape, x)
	case 1:
		return s.Take(table(shape.Size(), x.Shape.Size()+y.Shape.Size()), 0, shape, x, y)
	case 2:
		return s.Put(x, table(x.Shape.Size(), shape.Size()), shape)
	}
	return s.Call(&ir.Function{Name: "shift", Run: func(result []float64, args [][]float64) error {
		for i := range result {
			result[i] = args[0][len(result)-1-i] + args[1][0]
		}
		return nil
	}}, x.Shape, x, y)
}

func (s *sample) product(a *ir.Node) *ir.Node {
	transA, transB := s.IntN(2), s.IntN(2)
	shape := ir.Shape{a.Shape[1-transA], pick(s, s.lengths)}
	scale := s.Const(1 / math.Sqrt(float64(shape[0])))
	if transB == 1 {
		slices.Reverse(shape)
	}
	return s.Map(ir.Mul, s.MatMul(a, s.shaped(shape), transA == 1, transB == 1), scale)
}

// stabilisable returns one of the expressions that stabilise rewrites.
func (s *sample) stabilisable(x *ir.Node) *ir.Node {
	one, p, e := s.Const(1), s.Map(ir.Sigmoid, x), s.Map(ir.Exp, x)
	q, y := s.Map(ir.Sub, one, p), s.partner(x.Shape)
	softmax := s.Map(ir.Div, e, s.positive(y))
	return pick(s, []*ir.Node{
		s.Map(ir.Log, pick(s, []*ir.Node{p, q, e, softmax, s.Map(ir.Add, one, e), s.Map(ir.Add, p, one)})),
		s.Map(ir.Sub, e, one),
		s.either(ir.Mul, softmax, s.Map(ir.Div, y, softmax)),
		s.either(ir.Mul, s.Map(ir.Mul, p, q), s.either(ir.Sub, s.Map(ir.Div, y, p), pick(s, []*ir.Node{y, s.Map(ir.Div, x, q)}))),
	})
}

// results returns what the reference evaluator gives for the outputs and then for every slot.
func (s *sample) results(g *ir.Graph) [][]float64 {
	values := g.Eval(s.slots)
	var results [][]float64
	for _, n := range g.Outputs {
		results = append(results, values[n.ID])
	}
	results = append(results, s.slots...)
	for _, n := range g.Nodes {
		if n.Op == ir.Assign {
			results[len(g.Outputs)+n.Slot] = values[n.ID]
		}
	}
	return results
}

// scale is the largest magnitude in the graph, which bounds the rounding errors.
func (s *sample) scale() float64 {
	scale := 1.0
	for _, values := range s.Eval(s.slots) {
		scale = max(scale, slices.Max(values), -slices.Min(values))
	}
	return scale
}
