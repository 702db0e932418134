package ir

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPullbackAgreesWithDifferencesAtFirstAndSecondOrder(t *testing.T) {
	g := &Graph{}
	x, row := g.Leaf(Input, 0, Shape{3, 3}), g.Leaf(Input, 1, Shape{3})
	table := NewTable([]int32{0, 10, -1, 4, 4, 2, 8, 11, 1})
	functions := []func(x *Node) *Node{
		func(x *Node) *Node { return g.Map(Mul, g.Reduce(Sum, x, 0), g.Reduce(Greatest, x, 1)) },
		func(x *Node) *Node { return g.Take(table, 1, Shape{9}, row, g.Transpose(x)) },
		func(x *Node) *Node { return g.Put(x, table, Shape{12}) },
		func(x *Node) *Node { return g.Broadcast(g.Reshape(x, Shape{3, 1, 3}), Shape{2, 3, 2, 3}) },
	}
	for op := Neg; op <= NotEqual; op++ {
		switch {
		case op == Rectify || op == Gate: // only the compiler makes these
		case op < Add:
			functions = append(functions, func(x *Node) *Node { return g.Map(op, x) })
		default:
			functions = append(functions, func(x *Node) *Node { return g.Map(op, x, row) }, func(x *Node) *Node { return g.Map(op, row, x) })
		}
	}
	for turns := range 4 {
		functions = append(functions, func(x *Node) *Node { return g.MatMul(x, g.Map(Exp, x), turns&1 != 0, turns&2 != 0) })
	}
	total := func(x *Node) *Node { return g.Reduce(Sum, g.Reshape(g.Map(Sin, x), Shape{x.Shape.Size()}), 0) }
	var pairs [][2]*Node // a cost and its gradient
	for _, f := range functions {
		cost := func(x *Node) *Node { return total(f(x)) }
		slopes := func(x *Node) *Node { return total(g.Pullback(x, g.Const(1), cost)) }
		pairs = append(pairs, [2]*Node{cost(x), g.Pullback(x, g.Const(1), cost)}, [2]*Node{slopes(x), g.Pullback(x, g.Const(1), slopes)})
	}
	require.NoError(t, g.Verify(0))

	random, slots := rand.New(rand.NewPCG(1, 2)), [][]float64{make([]float64, 9), {0.5, 0.6, 0.7}}
	for i := range slots[0] {
		slots[0][i] = 0.3 + random.Float64()/2
	}
	const step = 1e-6
	at := g.Eval(slots)
	for i, value := range slots[0] {
		slots[0][i] = value + step
		above := g.Eval(slots)
		slots[0][i] = value - step
		below := g.Eval(slots)
		slots[0][i] = value
		for k, pair := range pairs {
			cost, grad := pair[0].ID, pair[1].ID
			require.InDelta(t, (above[cost][0]-below[cost][0])/(2*step), at[grad][i], 1e-5, "function %d, order %d", k/2, k%2+1)
		}
	}
}
