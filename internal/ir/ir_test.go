package ir

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// The compiler's tests lean on Eval, so here it is held against values worked out by hand.
func TestEval(t *testing.T) {
	g := &Graph{}
	x, column := g.Leaf(Input, 0, Shape{2, 3}), g.Leaf(Input, 1, Shape{2, 1})
	cube := g.Reshape(x, Shape{1, 2, 3})
	want := map[*Node][]float64{
		g.Map(Sub, x, column):                                       {-9, -8, -7, -16, -15, -14},
		g.Map(Less, g.Const(3), x):                                  {0, 0, 0, 1, 1, 1},
		g.Broadcast(column, Shape{2, 2}):                            {10, 10, 20, 20},
		g.Take(NewTable([]int32{7, -1, 0}), 9, Shape{3}, x, column): {20, 9, 1},
		g.Put(x, NewTable([]int32{1, 1, -1, 0, 1, -1}), Shape{3}):   {4, 8, 0},
		g.PickRows(x, g.Const(1, 1, 2)):                             {4, 5, 6, 4, 5, 6},
		g.AddRows(x, g.Const(0, 1, 2), 2):                           {5, 7, 9, 0, 0, 0},
		g.Transpose(x):                                              {1, 4, 2, 5, 3, 6},
		g.Permute(cube, 2, 0, 1):                                    {1, 4, 2, 5, 3, 6},
		g.Reduce(Sum, cube, 1):                                      {5, 7, 9},
		g.Reduce(Greatest, x, 1):                                    {3, 6},
		g.MatMul(x, x, false, true):                                 {14, 32, 32, 77},
		g.MatMul(column, x, true, false):                            {90, 120, 150},
		g.Softplus(g.Const(1000, 2)):                                {1000, 1000},
		g.Assign(1, g.Map(Neg, column)):                             {-10, -20},
	}
	require.NoError(t, g.Verify(0))
	values := g.Eval([][]float64{{1, 2, 3, 4, 5, 6}, {10, 20}})
	for n, numbers := range want {
		require.Equal(t, numbers, values[n.ID], n)
	}
}

func TestRewriteSharesAndPrunes(t *testing.T) {
	g := &Graph{}
	x := g.Leaf(Variable, 0, Shape{2})
	g.Map(Tanh, x)
	g.Outputs = []*Node{g.Map(Add, g.Map(Exp, x), g.Map(Exp, x))}
	g.Assign(0, g.Const(1, 2))
	require.Equal(t, `v0(2) = variable #0
v1(2) = exp v0
v2(2) = add v1 v1
v3(2) = const 1
v4(2) = assign v3 #0
outputs v2`, g.Rewrite((*Graph).Add).String())
}

func TestVerifyFindsShapesThatDoNotFit(t *testing.T) {
	for _, declare := range []func(g *Graph, x *Node){
		func(g *Graph, x *Node) { g.MatMul(x, x, false, false) },
		func(g *Graph, x *Node) { g.Map(Add, x, g.Transpose(x)) },
		func(g *Graph, x *Node) { g.Reshape(x, Shape{5}) },
		func(g *Graph, x *Node) { g.Broadcast(x, Shape{3, 3}) },
		func(g *Graph, x *Node) { g.Gather(x, Shape{4}, []int{2}, Shape{4}) },
	} {
		g := &Graph{}
		declare(g, g.Leaf(Input, 0, Shape{2, 3}))
		require.ErrorContains(t, g.Verify(0), "does not fit")
	}
}
