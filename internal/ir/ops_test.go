package ir

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// opCase is a function of the matrix [[1, 2, 3], [4, 5, 6]], and its value, worked out by hand.
// Its first and second derivatives are held against finite differences.
type opCase struct {
	f    func(g *Graph, x *Node) *Node
	want []float64
}

type floats = []float64

func ints(g *Graph, values ...int64) *Node { return g.Literal(Value{Ints: values}, len(values)) }

func column(g *Graph, values ...int64) *Node { return g.Literal(Value{Ints: values}, len(values), 1) }

func image(g *Graph, x *Node) *Node { return g.Reshape(x, Shape{1, 2, 3, 1}) }

// sums is a window of 2 by 2 with a column of padding on the left, and onesAnd its filter [[1, 1], [1, k]].
var sums = Window{Down: WindowAxis{2, 1, 1, 0, 0}, Across: WindowAxis{2, 1, 1, 1, 0}, Groups: 1}

func onesAnd(g *Graph, k float64) *Node {
	return g.Literal(Value{Floats: floats{1, 1, 1, k}}, 2, 2, 1, 1)
}

// mapped applies op to [−0.5, 0.5, 1.5].
func mapped(op Op, want ...float64) opCase {
	return opCase{func(g *Graph, x *Node) *Node { return g.Map(op, g.Map(Sub, firstRow(g, x), g.Const(1.5))) }, want}
}

// onRow applies op to the first row.
func onRow(op Op, want ...float64) opCase {
	return opCase{func(g *Graph, x *Node) *Node { return g.Map(op, firstRow(g, x)) }, want}
}

// paired applies op to the first row and [3, 2.5, 2], which is half of the second row backwards.
func paired(op Op, want ...float64) opCase {
	return opCase{func(g *Graph, x *Node) *Node {
		return g.Map(op, firstRow(g, x), g.Scale(0.5, g.Slice(x, Spans{{1, 1, 1}, {2, 3, -1}})))
	}, want}
}

func along(op Op, axis int, want ...float64) opCase {
	return opCase{func(g *Graph, x *Node) *Node { return g.Along(op, x, axis) }, want}
}

func firstRow(g *Graph, x *Node) *Node { return g.SliceAlong(x, 0, Span{0, 1, 1}) }

// horner runs h ← h·x + 1 from h = 1 over the columns x of the matrix, and returns the Scan, h and its next value.
func horner(g *Graph, x *Node, count float64, reverse bool) (scan, state, next *Node) {
	l := g.NewLoop(3, reverse)
	state = l.Bind(State, g.Const(1, 2))
	next = l.Body.Map(Add, l.Body.Map(Mul, state, l.Bind(Sequence, g.Transpose(x))), l.Body.Const(1))
	l.SetNext(state, next)
	return l.Close(g.Const(count)), state, next
}

// selfAttention is causal over the two rows, with a head for each column and a tenth of them for queries.
func selfAttention(g *Graph, x *Node) *Node {
	x = g.Reshape(x, Shape{1, 2, 3})
	return g.Make(Node{Op: Attention, Args: []*Node{g.Scale(0.1, x), x, x, g.Iota(Untyped, 2)}, Attr: Heads{3}})
}

var opCases = map[Op][]opCase{
	Copy:      {onRow(Copy, 1, 2, 3)},
	Broadcast: {{func(g *Graph, x *Node) *Node { return g.Broadcast(firstRow(g, x), Shape{2, 3}) }, floats{1, 2, 3, 1, 2, 3}}},
	Neg:       {mapped(Neg, 0.5, -0.5, -1.5)},
	Abs:       {mapped(Abs, 0.5, 0.5, 1.5)},
	Rectify:   {mapped(Rectify, 0, 0.5, 1.5)},
	Sqrt:      {onRow(Sqrt, 1, 1.41421, 1.73205)},
	Exp:       {mapped(Exp, 0.60653, 1.64872, 4.48169)},
	Expm1:     {mapped(Expm1, -0.39347, 0.64872, 3.48169)},
	Log:       {onRow(Log, 0, 0.69315, 1.09861)},
	Log1p:     {onRow(Log1p, 0.69315, 1.09861, 1.38629)},
	Softplus:  {mapped(Softplus, 0.47408, 0.97408, 1.70141)},
	Tanh:      {mapped(Tanh, -0.46212, 0.46212, 0.90515)},
	Sigmoid:   {mapped(Sigmoid, 0.37754, 0.62246, 0.81757)},
	Erf:       {mapped(Erf, -0.52050, 0.52050, 0.96611)},
	Sin:       {mapped(Sin, -0.47943, 0.47943, 0.99749)},
	Cos:       {mapped(Cos, 0.87758, 0.87758, 0.07074)},
	Floor:     {mapped(Floor, -1, 0, 1)},
	Ceil:      {mapped(Ceil, 0, 1, 2)},
	Add:       {paired(Add, 4, 4.5, 5)},
	Sub:       {paired(Sub, -2, -0.5, 1)},
	Mul:       {paired(Mul, 3, 5, 6)},
	Div:       {paired(Div, 1.0/3, 0.8, 1.5)},
	Max:       {paired(Max, 3, 2.5, 3)},
	Pow:       {paired(Pow, 1, 5.65685, 9)},
	Less:      {paired(Less, 1, 1, 0)},
	LessEq:    {paired(LessEq, 1, 1, 0)},
	Equal:     {paired(Equal, 0, 0, 0)},
	NotEqual:  {paired(NotEqual, 1, 1, 1)},
	Gate:      {{func(g *Graph, x *Node) *Node { return g.Map(Gate, x, g.Map(Sub, x, g.Const(2.5))) }, floats{0, 0, 3, 4, 5, 6}}},

	Convert:   {{func(g *Graph, x *Node) *Node { return g.Convert(g.Scale(-0.7, x), Int32) }, floats{0, -1, -2, -2, -3, -4}}},
	Where:     {{func(g *Graph, x *Node) *Node { return g.Where(column(g, 0, 7), x, g.Map(Neg, firstRow(g, x))) }, floats{-1, -2, -3, 4, 5, 6}}},
	WithSlope: {{func(g *Graph, x *Node) *Node { return g.WithSlope(x, g.Map(Mul, x, x), g.Scale(2, x)) }, floats{1, 4, 9, 16, 25, 36}}},

	MatMul: {
		{func(g *Graph, x *Node) *Node { return g.MatMul(x, x, false, true) }, floats{14, 32, 32, 77}},
		{func(g *Graph, x *Node) *Node { return g.MatMul(x, x, true, false) }, floats{17, 22, 27, 22, 29, 36, 27, 36, 45}},
		{func(g *Graph, x *Node) *Node { return g.MatMul(x, g.Reshape(x, Shape{3, 2}), false, false) }, floats{22, 28, 49, 64}},
		{func(g *Graph, x *Node) *Node { return g.MatMul(g.Reshape(x, Shape{3, 2}), x, true, true) }, floats{22, 49, 28, 64}},
	},
	BatchMatMul: {{func(g *Graph, x *Node) *Node {
		return g.MatMul(g.Reshape(x, Shape{2, 1, 3}), g.Reshape(x, Shape{2, 1, 3}), false, true)
	}, floats{14, 77}}},
	Sum:        {along(Sum, 0, 5, 7, 9), along(Sum, 1, 6, 15)},
	ReduceMax:  {along(ReduceMax, 1, 3, 6)},
	CumSum:     {along(CumSum, 1, 1, 3, 6, 4, 9, 15), along(CumSum, 0, 1, 2, 3, 5, 7, 9)},
	Softmax:    {along(Softmax, 1, 0.09003, 0.24473, 0.66524, 0.09003, 0.24473, 0.66524)},
	LogSoftmax: {along(LogSoftmax, 0, -3.04859, -3.04859, -3.04859, -0.04859, -0.04859, -0.04859)},
	ArgMax:     {along(ArgMax, 1, 2, 2)},
	TopK:       {{func(g *Graph, x *Node) *Node { return g.TopK(g.Reshape(g.Map(Sin, x), Shape{6}), 0, 2) }, floats{1, 0}}},

	Reshape:   {{func(g *Graph, x *Node) *Node { return g.Reshape(x, Shape{6}) }, floats{1, 2, 3, 4, 5, 6}}},
	Transpose: {{(*Graph).Transpose, floats{1, 4, 2, 5, 3, 6}}},
	Permute:   {{func(g *Graph, x *Node) *Node { return g.Permute(g.Reshape(x, Shape{1, 2, 3}), 2, 0, 1) }, floats{1, 4, 2, 5, 3, 6}}},
	Slice:     {{func(g *Graph, x *Node) *Node { return g.Slice(x, Spans{{1, 2, -1}, {0, 2, 2}}) }, floats{4, 6, 1, 3}}},
	Pad: {{func(g *Graph, x *Node) *Node {
		return g.Pad(firstRow(g, x), Spans{{0, 1, 1}, {1, 3, 2}}, Shape{1, 6}, 9)
	}, floats{9, 1, 9, 2, 9, 3}}},
	Concat: {{func(g *Graph, x *Node) *Node { return g.Concat(1, x, g.Reduce(Sum, x, 1)) }, floats{1, 2, 3, 6, 4, 5, 6, 15}}},

	Index:          {{func(g *Graph, _ *Node) *Node { return g.Index(g.Const(2), Bounds{Shape: Shape{3}}) }, floats{2}}},
	Gather:         {{func(g *Graph, x *Node) *Node { return g.Gather(x, ints(g, 2, -1, 2), 1) }, floats{3, 0, 3, 6, 0, 6}}},
	Scatter:        {{func(g *Graph, x *Node) *Node { return g.Scatter(x, ints(g, 1, 5, 1), 1, Shape{2, 2}) }, floats{0, 4, 0, 10}}},
	Overwrite:      {{func(g *Graph, x *Node) *Node { return g.Overwrite(x, ints(g, 0, 0, 2), g.Map(Neg, x), 1) }, floats{-2, 2, -3, -5, 5, -6}}},
	TakeAlong:      {{func(g *Graph, x *Node) *Node { return g.TakeAlong(x, column(g, 2, 0), 1) }, floats{3, 4}}},
	ScatterAlong:   {{func(g *Graph, x *Node) *Node { return g.ScatterAlong(g.Reduce(Sum, x, 1), column(g, 1, 0), 1, 2) }, floats{0, 6, 15, 0}}},
	LastOccurrence: {{func(g *Graph, _ *Node) *Node { return g.LastOccurrence(ints(g, 7, 3, 7, 9, -1), 9) }, floats{2, 1, 2, -1, -1}}},

	Conv: {
		{func(g *Graph, x *Node) *Node { return g.Conv(image(g, x), onesAnd(g, 2), sums) }, floats{9, 17, 22}},
		{func(g *Graph, x *Node) *Node { // depthwise: three channels, each with its own column of the matrix for a filter
			w := Window{Down: WindowAxis{2, 1, 1, 0, 0}, Across: WindowAxis{1, 1, 1, 0, 0}, Groups: 3}
			return g.Conv(g.Reshape(x, Shape{1, 2, 1, 3}), g.Reshape(x, Shape{2, 1, 1, 3}), w)
		}, floats{17, 29, 45}},
	},
	ConvTranspose: {{func(g *Graph, x *Node) *Node {
		return g.ConvTranspose(g.Reshape(firstRow(g, x), Shape{1, 1, 3, 1}), g.Reshape(g.SliceAlong(x, 1, Span{0, 2, 1}), Shape{2, 2, 1, 1}), sums, Shape{1, 2, 3, 1})
	}, floats{4, 7, 6, 13, 22, 15}}},
	ConvFilters: {{func(g *Graph, x *Node) *Node {
		return g.ConvFilters(image(g, x), g.Reshape(firstRow(g, x), Shape{1, 1, 3, 1}), sums)
	}, floats{8, 14, 23, 32}}},
	Unfold: {{func(g *Graph, x *Node) *Node { return g.Slide(Unfold, image(g, x), sums) }, floats{0, 1, 0, 4, 1, 2, 4, 5, 2, 3, 5, 6}}},
	Fold: {{func(g *Graph, x *Node) *Node {
		return g.Fold(g.Slide(Unfold, image(g, x), sums), sums, Shape{1, 2, 3, 1})
	}, floats{2, 4, 3, 8, 10, 6}}},
	AveragePool: {{func(g *Graph, x *Node) *Node { return g.Slide(AveragePool, image(g, x), sums) }, floats{1.25, 3, 4}}},
	MaxPool:     {{func(g *Graph, x *Node) *Node { return g.Slide(MaxPool, image(g, g.Map(Neg, x)), sums) }, floats{-1, -1, -2}}},
	Resize: {
		{func(g *Graph, x *Node) *Node { return g.Resize(image(g, x), 1, 4, Nearest) }, floats{1, 1, 2, 3}},
		{func(g *Graph, x *Node) *Node { return g.Resize(image(g, x), 1, 6, Bilinear) }, floats{2.5, 2.75, 3.25, 3.75, 4.25, 4.5}},
	},

	// The first query sees one key. The second scores the keys 1 and 4 with 0.4 and 1.6, and so on for each head.
	Attention: {{selfAttention, floats{1, 2, 3, 3.30557, 4.45272, 5.57445}}},
	AttentionGradient: {{func(g *Graph, x *Node) *Node {
		n := selfAttention(g, x)
		return g.Make(Node{Op: AttentionGradient, Args: append(slices.Clone(n.Args), n, g.Const(1, 1, 2, 3)), Attr: n.Attr})
	}, floats{0, 0, 0, 1.60105, 1.34232, 1.09556, -0.21347, -0.22372, -0.21911, 0.21347, 0.22372, 0.21911, 1.23148, 1.18243, 1.14185, 0.76852, 0.81757, 0.85815}}},

	Final: {
		{func(g *Graph, x *Node) *Node { scan, h, _ := horner(g, x, 3, false); return g.Final(scan, h) }, floats{16, 157}},
		{func(g *Graph, x *Node) *Node { scan, h, _ := horner(g, x, 0, false); return g.Final(scan, h) }, floats{1, 1}},
	},
	Stack: {
		{func(g *Graph, x *Node) *Node { scan, _, next := horner(g, x, 2, true); return g.Stack(scan, next) }, floats{4, 25, 3, 6, 0, 0}},
		{func(g *Graph, x *Node) *Node { // v ← v·xᵀ·x + the first row, twice from that row
			l := g.NewLoop(2, false)
			v, w := l.Bind(State, firstRow(g, x)), l.Bind(Invariant, g.Scale(0.1, x))
			next := l.Body.Map(Add, l.Body.MatMul(l.Body.MatMul(v, w, false, true), w, false, false), l.Bind(Invariant, firstRow(g, x)))
			l.SetNext(v, next)
			return g.Stack(l.Close(nil), next)
		}, floats{2.42, 3.88, 5.34, 3.7068, 5.58, 7.4532}},
	},
}

// untested are the ops that only stand for something else, or that the back end's tests cover.
var untested = []Op{Input, Variable, Const, Literal, Assign, Export, Stop, Scan, Call, Move, ViewMul, ChannelMul, AssignRows}

func TestEveryOpHasItsValueAndItsDerivatives(t *testing.T) {
	for op := range opCount {
		t.Run(op.String(), func(t *testing.T) {
			if opCases[op] == nil {
				require.Contains(t, untested, op, "add a line to opCases")
			}
			for _, c := range opCases[op] {
				testCase(t, op, c)
			}
		})
	}
}

func testCase(t *testing.T, op Op, c opCase) {
	g := &Graph{}
	x := g.Leaf(Input, 0, Float64, Shape{2, 3})
	result := c.f(g, x)
	require.Equal(t, op, result.Op)
	forms := []*Node{result, g.Unroll(result)}
	if expanded := g.Expand(result); expanded != nil {
		forms = append(forms, expanded)
	}

	total := func(x *Node) *Node {
		return g.Reduce(Sum, g.Reshape(g.Map(Sin, g.Scale(0.1, g.Convert(x, Float64))), Shape{x.Shape.Size()}), 0)
	}
	cost := func(x *Node) *Node { return total(c.f(g, x)) }
	slopes := func(x *Node) *Node { return total(g.Pullback(x, g.Const(1), cost)) }
	costs, grads := []*Node{cost(x), slopes(x)}, []*Node{g.Pullback(x, g.Const(1), cost), g.Pullback(x, g.Const(1), slopes)}
	require.NoError(t, g.Verify())

	point := floats{1, 2, 3, 4, 5, 6}
	eval := func() []Value {
		values, err := g.Eval([]Value{{Floats: point}})
		require.NoError(t, err)
		return values
	}
	for _, form := range forms {
		require.InDeltaSlice(t, c.want, eval()[form.ID].Float64s(), 1e-5)
	}

	random := rand.New(rand.NewPCG(1, 2))
	for i := range point {
		point[i] += random.Float64() / 10
	}
	const step = 1e-6
	at := eval()
	for i, value := range point {
		point[i] = value + step
		above := eval()
		point[i] = value - step
		below := eval()
		point[i] = value
		for order, cost := range costs {
			slope := (above[cost.ID].Floats[0] - below[cost.ID].Floats[0]) / (2 * step)
			require.InDelta(t, slope, at[grads[order].ID].Floats[i], 1e-7*max(1, math.Abs(slope)), "order %d", order+1)
		}
	}
}
