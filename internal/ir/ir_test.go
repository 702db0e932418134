package ir

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func valueOf(t require.TestingT, g *Graph, n *Node, slots ...Value) Value {
	values, err := g.Eval(slots)
	require.NoError(t, err)
	return values[n.ID]
}

func TestRewriteSharesAndPrunes(t *testing.T) {
	g := &Graph{}
	x := g.Leaf(Variable, 0, Float32, Shape{2})
	g.Map(Tanh, x)
	g.Outputs = []*Node{g.Map(Add, g.Map(Exp, x), g.Map(Exp, x))}
	g.Assign(0, g.Const(1, 2))
	require.Equal(t, `v0(2) = variable #0
v1(2) = exp v0
v2(2) = add v1 v1
v3(2) = const 1
v4(2) = assign v3 #0
outputs v2`, g.Pruned().String())
}

func TestArgumentsThatDoNotFitAreRefused(t *testing.T) {
	for i, declare := range []func(g *Graph, x *Node){
		func(g *Graph, x *Node) { g.MatMul(x, x, false, false) },
		func(g *Graph, x *Node) { g.Map(Add, x, g.Transpose(x)) },
		func(g *Graph, x *Node) { g.Map(Exp, g.Convert(x, Int64)) },
		func(g *Graph, x *Node) { g.Reshape(x, Shape{5}) },
		func(g *Graph, x *Node) { g.Broadcast(x, Shape{3, 3}) },
		func(g *Graph, x *Node) { g.Permute(x, 0, 0) },
		func(g *Graph, x *Node) { g.SliceAlong(x, 1, Span{1, 2, 2}) },
		func(g *Graph, x *Node) { g.Concat(0, x, g.Transpose(x)) },
		func(g *Graph, x *Node) { g.Gather(x, x, 0) },
		func(g *Graph, x *Node) { g.TopK(x, 0, 3) },
		func(g *Graph, x *Node) { g.Conv(image(g, x), x, sums) },
	} {
		g := &Graph{}
		func() {
			defer func() { require.IsType(t, Misfit{}, recover(), "case %d", i) }()
			declare(g, g.Leaf(Input, 0, Float32, Shape{2, 3}))
		}()
	}
}

func TestVerifyFindsAShapeThatDoesNotFollow(t *testing.T) {
	g := &Graph{}
	g.Add(Node{Op: Exp, Args: []*Node{g.Const(1, 2)}, Shape: Shape{3}})
	require.ErrorContains(t, g.Verify(), "does not fit")
}

func TestAMissingGradientIsAnError(t *testing.T) {
	g := &Graph{}
	x := g.Leaf(Input, 0, Float32, Shape{2})
	for name, f := range map[NoGradient]func(x *Node) *Node{
		"move":    func(x *Node) *Node { return g.Move(g.Flip(x, 0).Blocks(), x.Shape, 0, x) },
		"mystery": func(x *Node) *Node { return g.Call(&Function{Name: "mystery"}, x.Type, x.Shape, x) },
	} {
		require.PanicsWithValue(t, name, func() { g.Pullback(x, x, f) })
	}
}

func TestIntegersAreExactAndWrapAsInGo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x, y := rapid.Int64().Draw(t, "x"), rapid.Int64().Filter(func(y int64) bool { return y != 0 }).Draw(t, "y")
		g := &Graph{}
		a, b := ints(g, x), ints(g, y)
		for n, want := range map[*Node]int64{
			g.Map(Sub, g.Map(Mul, a, b), g.Const(1)):               x*y - 1,
			g.Map(Div, a, b):                                       x / y,
			g.Map(Add, g.Convert(a, Int32), g.Convert(b, Int32)):   int64(int32(x) + int32(y)), //nolint:gosec // they are to wrap
			g.Map(Mul, g.Convert(a, Uint8), g.Convert(b, Uint8)):   int64(uint8(x) * uint8(y)), //nolint:gosec // likewise
			g.Where(g.Map(Less, a, b), b, a):                       max(x, y),
			g.Reduce(Sum, g.Concat(0, a, b, g.Map(Less, b, b)), 0): x + y,
		} {
			require.Equal(t, []int64{want}, valueOf(t, g, n).Ints, n)
		}
	})
}

func TestDividingAnIntegerByZeroIsAnError(t *testing.T) {
	g := &Graph{}
	g.Map(Div, ints(g, 1, 2), ints(g, 1, 0))
	_, err := g.Eval(nil)
	require.ErrorContains(t, err, "divided by zero")
}

func TestTopKIsTheStartOfAStableSort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.SampledFrom(floats{-1, 0, 1, 2, 3, 4, math.Inf(1), math.Inf(-1)}), 1, 40).Draw(t, "values")
		k := rapid.IntRange(1, len(values)).Draw(t, "k")
		g := &Graph{}
		want := valueOf(t, g, g.Iota(Int64, len(values))).Ints
		slices.SortStableFunc(want, func(a, b int64) int { return cmp.Compare(values[b], values[a]) })
		require.Equal(t, want[:k], valueOf(t, g, g.TopK(g.Literal(Value{Floats: values}, len(values)), 0, k)).Ints)
	})
}

func TestTheRootOfAZeroRowHasAGradientOfZero(t *testing.T) {
	g := &Graph{}
	grad := g.Pullback(g.Const(0, 3), g.Const(1), func(x *Node) *Node { return g.Map(Sqrt, g.Reduce(Sum, g.Map(Mul, x, x), 0)) })
	require.Equal(t, floats{0, 0, 0}, valueOf(t, g, grad).Floats)
}
