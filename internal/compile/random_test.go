package compile

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/internal/ir"
)

// sample is a random graph with values for its slots.
type sample struct {
	*ir.Graph
	*rand.Rand
	slots   []ir.Value
	pool    []*ir.Node
	lengths []int
	exports []*ir.Node

	// Within a loop, the leaves come from the sample outside it.
	outer *sample
	loop  *ir.LoopBuilder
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
		switch {
		case n.Op != ir.Variable || n.Type.IsInteger() || s.IntN(3) == 0:
		case len(n.Shape) > 0 && s.IntN(4) == 0:
			s.assignRows(n)
		default:
			s.Assign(n.Slot, s.Broadcast(s.shaped(n.Shape), n.Shape))
		}
	}
	if s.IntN(3) == 0 {
		x := pick(s, s.pool)
		s.exports = append(s.exports, s.Export(0, s.Permute(x, s.Perm(len(x.Shape))...)))
	}
	if s.IntN(8) == 0 {
		images := ir.Shape{1 + s.IntN(3), 1 + s.IntN(5), 1 + s.IntN(5), pick(s, awkward)}
		s.exports = append(s.exports, s.Export(len(s.exports), s.Permute(s.Map(ir.Neg, s.leaf(images)), 0, 3, 1, 2)))
	}
	if s.IntN(6) == 0 {
		s.embeddingStep()
	}
	if s.IntN(6) == 0 {
		s.Outputs = append(s.Outputs, s.integers(s.Outputs[0].Shape))
	}
	if s.IntN(3) == 0 {
		s.adamStep(s.Outputs[0])
	}
	return s
}

// adamStep adds an Adam step with gradient g. Now and then one of its steps has another use too.
func (s *sample) adamStep(g *ir.Node) {
	scaled := func(x *ir.Node) *ir.Node { return s.either(ir.Mul, x, s.positive(s.shaped(nil))) }
	w, m, v := s.variable(g.Shape), s.variable(g.Shape), s.variable(g.Shape)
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
	if s.outer != nil {
		s.pool = append(s.pool, s.fromOutside(shape, s.outer.leaf))
		return s.pool[len(s.pool)-1]
	}
	if s.IntN(6) == 0 {
		s.pool = append(s.pool, s.Const(pick(s, []float64{0, 1, 2, -1, 0.5}), shape...))
		return s.pool[len(s.pool)-1]
	}
	values := make([]float64, shape.Size())
	for i := range values {
		values[i] = float64(float32(s.NormFloat64()))
	}
	s.slots = append(s.slots, ir.Value{Floats: values})
	s.pool = append(s.pool, s.Leaf(pick(s, []ir.Op{ir.Input, ir.Variable}), len(s.slots)-1, ir.Float32, shape))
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
	switch kind := s.IntN(29); {
	case kind == 28:
		return s.attention()
	case kind == 18:
		return s.batched(x)
	case kind == 19:
		return s.indexed(x)
	case kind == 20:
		return s.likeTerms(x)
	case kind == 21 || kind == 22:
		return s.onImages()
	case kind == 23 && (s.outer == nil || s.outer.outer == nil):
		return s.scan(x)
	case kind == 24:
		return s.Map(ir.Add, x, s.Convert(s.integers(x.Shape), ir.Float32))
	case kind == 25 && rank > 0:
		return s.Along(pick(s, []ir.Op{ir.Softmax, ir.LogSoftmax, ir.CumSum}), s.Map(ir.Tanh, x), s.IntN(rank))
	case kind == 26:
		return s.Where(s.Map(ir.Less, s.leaf(x.Shape), s.Const(0)), s.partner(x.Shape), s.partner(x.Shape))
	case kind == 0:
		return s.Map(pick(s, []ir.Op{ir.Neg, ir.Abs, ir.Tanh, ir.Sigmoid, ir.Copy, ir.Sin, ir.Erf, ir.Softplus}), x)
	case kind == 1:
		return s.Map(pick(s, []ir.Op{ir.Sqrt, ir.Log, ir.Log1p}), s.positive(x))
	case kind == 2:
		return s.Map(pick(s, []ir.Op{ir.Exp, ir.Expm1}), s.Map(ir.Tanh, x))
	case kind == 3:
		return s.Map(pick(s, []ir.Op{ir.Div, ir.Pow}), s.positive(s.partner(x.Shape)), s.positive(s.Map(ir.Tanh, x)))
	case kind == 4: // on leaves, where rounding cannot tip a comparison
		return s.either(pick(s, []ir.Op{ir.Less, ir.LessEq, ir.Equal, ir.NotEqual}), s.leaf(x.Shape), s.leaf(ir.Shape{}.Padded(s.IntN(2))))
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
		return s.Reduce(pick(s, []ir.Op{ir.Sum, ir.ReduceMax}), x, s.IntN(rank))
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

func (s *sample) batched(x *ir.Node) *ir.Node {
	batch, transA, transB := 1+s.IntN(3), s.IntN(2), s.IntN(2)
	a := s.shaped(ir.Shape{batch, min(x.Shape.Rows(), 70), min(x.Shape.Cols(), 70)})
	shape := ir.Shape{batch, a.Shape[2-transA], pick(s, s.lengths)}
	scale := 1 / math.Sqrt(float64(shape[1]))
	if transB == 1 {
		slices.Reverse(shape[1:])
	}
	return s.Scale(scale, s.MatMul(a, s.shaped(shape), transA == 1, transB == 1))
}

// spans picks evenly spaced positions on each axis, often all of them.
func (s *sample) spans(shape ir.Shape) ir.Spans {
	spans := ir.SpansOf(shape)
	for axis, length := range shape {
		if s.IntN(2) == 0 {
			start, step := s.IntN(length), pick(s, []int{1, 1, 2, 3})
			spans[axis] = ir.Span{Start: start, Count: 1 + s.IntN((length-1-start)/step+1), Step: step}
		}
		if span := &spans[axis]; s.IntN(8) == 0 {
			span.Start, span.Step = span.Start+(span.Count-1)*span.Step, -span.Step
		}
	}
	return spans
}

func (s *sample) padded(shape ir.Shape, fill float64) *ir.Node {
	spans := s.spans(shape)
	return s.Pad(s.shaped(spans.In(shape).Dims), spans, shape, fill)
}

// likeTerms returns a sum that collect rewrites.
func (s *sample) likeTerms(x *ir.Node) *ir.Node {
	kind, rows, cols := s.IntN(3), min(pick(s, s.lengths), 17), x.Shape.Cols()
	sum := s.partner(ir.Shape{1, cols})
	for range 2 + s.IntN(4) {
		y := s.leaf(ir.Shape{1 + s.IntN(7), cols})
		switch kind {
		case 0:
			y = s.padded(ir.Shape{rows, cols}, 0)
		case 1:
			y = s.MatMul(s.shaped(ir.Shape{y.Shape[0], rows}), y, true, false)
		default:
			y = s.Reduce(ir.Sum, y, 0)
		}
		sum = s.either(ir.Add, sum, y)
	}
	return sum
}

// moved returns an op that moves data by strides, or a Call.
func (s *sample) moved(x *ir.Node) *ir.Node {
	switch kind := s.IntN(5); {
	case kind == 0:
		return s.Slice(x, s.spans(x.Shape))
	case kind == 1:
		return s.padded(x.Shape, pick(s, []float64{0, 0, 2}))
	case kind == 2 && len(x.Shape) > 0:
		axis := s.IntN(len(x.Shape))
		return s.Concat(axis, x, s.shaped(x.Shape.With(axis, 1+s.IntN(5))), x)
	case kind == 3: // large enough for the Transpose kernel
		shape := ir.Shape{1 + s.IntN(3), 1 + s.IntN(12), 7 + s.IntN(4), 7 + s.IntN(12)}[s.IntN(2):]
		return s.Permute(s.Map(ir.Tanh, s.leaf(shape)), s.Perm(len(shape))...)
	}
	return s.Call(ir.OnFloats("shift", func(result []float64, args [][]float64) error {
		for i := range result {
			result[i] = args[0][len(result)-1-i] + args[1][0]
		}
		return nil
	}), ir.Float32, x.Shape, x, pick(s, s.pool))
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

// results returns what the reference evaluator gives for the outputs, every slot and the exports.
func (s *sample) results(t *testing.T, g *ir.Graph) (results [][]float64) {
	t.Helper()
	values, err := g.Eval(s.slots)
	require.NoError(t, err)
	for _, n := range g.Outputs {
		results = append(results, values[n.ID].Float64s())
	}
	for _, slot := range s.slots {
		results = append(results, slot.Float64s())
	}
	results = append(results, make([][]float64, len(s.exports))...)
	for _, n := range g.Nodes {
		switch n.Op {
		case ir.Assign, ir.AssignRows:
			results[len(g.Outputs)+n.Slot] = values[n.ID].Float64s()
		case ir.Export:
			results[len(g.Outputs)+len(s.slots)+n.Slot] = values[n.ID].Float64s()
		}
	}
	return results
}

// scale is the largest magnitude in the graph, which bounds the rounding errors.
func (s *sample) scale() float64 {
	values, _ := s.Eval(s.slots)
	scale := 1.0
	for _, value := range values {
		for _, x := range value.Floats {
			if !math.IsInf(x, 0) { // as in the padding of a max pool
				scale = max(scale, x, -x)
			}
		}
	}
	return scale
}
