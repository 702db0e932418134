package graph_test

import (
	"errors"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

func vector(g *G.ExprGraph, name string, numbers ...float64) *G.Node {
	return variable(g, tensor.Float64, name, numbers, len(numbers))
}

func sumOf(n *G.Node, err error) *G.Node { return G.Must(G.Sum(G.Must(n, err))) }

func TestThirdDerivativeOfACube(t *testing.T) {
	g := G.NewGraph()
	x := variable(g, tensor.Float64, "x", []float64{3})
	y := G.Must(G.Cube(x))
	for _, want := range []float64{27, 18, 6, 0} {
		grads, err := graph.Grad(y, x)
		require.NoError(t, err)
		y = grads[0]
		run(t, g)
		require.Equal(t, []float64{want}, values(t, y.Value()))
		require.Equal(t, []float64{want}, gradient(t, x))
	}
}

func TestSolverMovesParametersThatShareAGradient(t *testing.T) {
	g := G.NewGraph()
	a, b := vector(g, "a", 1, 2), vector(g, "b", 3, 4)
	c := variable(g, tensor.Float64, "c", []float64{5})
	cost := G.Must(G.Add(sumOf(G.Square(G.Must(G.Add(a, b)))), c))
	_, err := graph.Grad(cost, a, b, c)
	require.NoError(t, err)
	m, err := graph.NewMachine(g)
	require.NoError(t, err)
	solver := G.NewVanillaSolver(G.WithLearnRate(0.125))
	for range 2 { // each step halves a + b
		require.NoError(t, m.RunAll())
		require.NoError(t, solver.Step(G.NodesToValueGrads(G.Nodes{a, b, c})))
		m.Reset()
	}
	require.Equal(t, []float64{-0.5, -0.25}, values(t, a.Value()))
	require.Equal(t, []float64{1.5, 1.75}, values(t, b.Value()))
	require.Equal(t, []float64{4.75}, values(t, c.Value()))
}

func TestEachRunReadsTheInputsAgain(t *testing.T) {
	g := G.NewGraph()
	x := G.NewMatrix(g, tensor.Float64, G.WithShape(2, 3), G.WithName("x"))
	var read G.Value
	G.Read(G.Must(G.Neg(x)), &read)
	_, err := graph.Grad(sumOf(G.Square(x)), x)
	require.NoError(t, err)
	m, err := graph.NewMachine(g)
	require.NoError(t, err)
	require.ErrorContains(t, m.RunAll(), "x of shape (2, 3) has no value")

	wide := tensor.New(tensor.WithShape(2, 4), tensor.WithBacking([]float64{0, 1, 2, 3, 0, 4, 5, 6}))
	view, err := wide.Slice(nil, G.S(1, 4))
	require.NoError(t, err)
	turned := tensor.New(tensor.WithShape(3, 2), tensor.WithBacking([]float64{1, 4, 2, 5, 3, 6}))
	require.NoError(t, turned.T())
	for _, value := range []tensor.Tensor{view, turned, turned} {
		require.NoError(t, G.Let(x, value))
		require.NoError(t, m.RunAll())
		require.Equal(t, []float64{-1, -2, -3, -4, -5, -6}, values(t, read))
		require.Equal(t, []float64{2, 4, 6, 8, 10, 12}, gradient(t, x))
	}

	require.NoError(t, G.Let(x, float32(1)))
	require.ErrorContains(t, m.RunAll(), "is float64, but its value is float32")
	require.Nil(t, x.Deriv().Value(), "a failed run leaves no old value")
	require.NoError(t, G.Let(x, 1.0))
	require.ErrorContains(t, m.RunAll(), "has a value of shape ()")
	require.NoError(t, m.Close())
	require.ErrorContains(t, m.RunAll(), "closed")
}

func TestOutputsLeavesNoStaleValue(t *testing.T) {
	g := G.NewGraph()
	x := vector(g, "x", 1, 2)
	square := G.Must(G.Square(x))
	cost := G.Must(G.Sum(square))
	_, err := graph.Grad(cost, x)
	require.NoError(t, err)
	run(t, g)
	require.Equal(t, []float64{1, 4}, values(t, square.Value()))

	require.NoError(t, G.Let(x, tensor.New(tensor.WithBacking([]float64{3, 4}))))
	run(t, g, graph.Outputs(cost))
	require.Equal(t, []float64{25}, values(t, cost.Value()))
	require.Equal(t, []float64{6, 8}, gradient(t, x))
	require.Nil(t, square.Value())

	run(t, g, graph.Outputs(square))
	require.Nil(t, cost.Value())
	grad, _ := x.Grad()
	require.Nil(t, grad)
}

func TestRunAllAllocatesNothing(t *testing.T) {
	g := G.NewGraph()
	x := vector(g, "x", 1, 2)
	_, err := graph.Grad(sumOf(G.Tanh(x)), x)
	require.NoError(t, err)
	m, err := graph.NewMachine(g)
	require.NoError(t, err)
	require.Zero(t, testing.AllocsPerRun(10, func() { _ = m.RunAll() }))
}

func TestRefusalsNameTheirCause(t *testing.T) {
	for want, declare := range map[string]func(x *G.Node){
		"gorgonia.Set needs an input":  func(x *G.Node) { G.Set(G.Must(G.Neg(x)), x) },
		"wrong derivative for log2(x)": func(x *G.Node) { _, _ = G.Grad(sumOf(G.Log2(x)), x) },
		"does not fit its operands": func(x *G.Node) {
			G.Must(G.Mul(variable(x.Graph(), tensor.Float64, "w", make([]float64, 6), 2, 3), x))
		},
	} {
		x := vector(G.NewGraph(), "x", 1, 2)
		declare(x)
		_, err := graph.NewMachine(x.Graph())
		require.ErrorContains(t, err, want)
	}
	x := vector(G.NewGraph(), "x", 1, 2)
	_, err := graph.Grad(x, x)
	require.ErrorContains(t, err, "the cost must be one number")
	_, err = graph.Grad(sumOf(x, nil), vector(G.NewGraph(), "y", 1))
	require.ErrorContains(t, err, "y of shape (1) is not in the same graph")
	_, err = graph.NewMachine(nil)
	require.Error(t, err)
}

func TestTypesMixInOneGraph(t *testing.T) {
	g := G.NewGraph()
	single, double := variable(g, tensor.Float32, "single", []float64{1, 2}, 2), vector(g, "double", 1, 2)
	whole := G.NewVector(g, tensor.Int, G.WithName("whole"), G.WithValue(tensor.New(tensor.WithBacking([]int{7, -7}))))
	tenths := G.Must(G.Mul(single, G.NewConstant(float32(0.1))))
	exactTenths := G.Must(G.Mul(double, G.NewConstant(0.1))) // gorgonia takes the two constants for one
	isSmall := G.Must(G.Lt(double, G.NewConstant(1.5), false))
	halves := G.Must(G.HadamardDiv(whole, G.NewVector(g, tensor.Int, G.WithName("two"), G.WithValue(tensor.New(tensor.WithBacking([]int{2, 2}))))))
	run(t, g)
	require.Equal(t, []float32{0.1, 0.2}, tenths.Value().Data())
	require.Equal(t, []float64{0.1, 0.2}, exactTenths.Value().Data())
	require.Equal(t, []bool{true, false}, isSmall.Value().Data())
	require.Equal(t, []int{3, -3}, halves.Value().Data())
}

func TestGradAfterNewMachineIsComputedToo(t *testing.T) {
	x := vector(G.NewGraph(), "x", 1, 2)
	cost := sumOf(G.Square(x))
	m, err := graph.NewMachine(x.Graph())
	require.NoError(t, err)
	_, err = graph.Grad(cost, x)
	require.NoError(t, errors.Join(err, m.RunAll()))
	require.Equal(t, []float64{2, 4}, gradient(t, x))
}

func TestWatchNamesTheFirstNodeThatIsNotFinite(t *testing.T) {
	for want, x := range map[string][]float64{
		"ln(sqrt(x)) of shape (2), with -Inf in element 1": {1, 0},
		"sqrt(x) of shape (2), with NaN in element 0":      {-1, 1},
		"x of shape (2), with +Inf in element 0":           {math.Inf(1), 1},
		"":                                                 {1, 2},
	} {
		for _, grad := range []func(*G.Node, ...*G.Node) (G.Nodes, error){graph.Grad, G.Grad} {
			n := vector(G.NewGraph(), "x", x...)
			logs := G.Must(G.Log(G.Must(G.Sqrt(n))))
			cost := sumOf(G.Pow(G.Must(G.Neg(logs)), G.NewConstant(2.0))) // its rule leaves an unused NaN behind
			_, err := grad(cost, n)
			require.NoError(t, err)
			for _, options := range [][]graph.Option{{graph.WatchNaN()}, {graph.WatchNaN(), graph.Outputs(cost)}} {
				m, err := graph.NewMachine(n.Graph(), options...)
				require.NoError(t, err)
				if err := m.RunAll(); want == "" {
					require.NoError(t, err)
				} else {
					require.ErrorIs(t, err, graph.ErrNotFinite)
					require.ErrorContains(t, err, "the first such node is "+want)
				}
			}
		}
	}
}

func TestSetFeedsAResultBack(t *testing.T) {
	x := vector(G.NewGraph(), "x", 0, 0)
	square := G.Must(G.Square(x))
	m, err := graph.NewMachine(x.Graph())
	require.NoError(t, err)
	require.NoError(t, errors.Join(m.Let(x, tensor.New(tensor.WithBacking([]float64{2, 3}))), m.RunAll(), m.Set(x, square), m.RunAll()))
	require.Equal(t, []float64{4, 9}, values(t, x.Value()))
	require.Equal(t, []float64{16, 81}, values(t, square.Value()))
}

// Over 256 rows, since gorgonia merges its own slices modulo 256.
func TestJacobianOfAProductIsItsMatrix(t *testing.T) {
	for _, rows := range []int{1, 300} {
		b := newBuilder()
		w, x := b.Param("w", counting, rows, 2), b.Param("x", nil, 2, 1)
		jacobian, err := graph.Jacobian(b.MatMul(w, x), x)
		require.NoError(t, err)
		run(t, b.Graph(), graph.Outputs(jacobian))
		require.Equal(t, values(t, w.Value()), values(t, jacobian.Value()))
	}
}

func TestFreshKeepsSoftMaxAndLogSoftMaxApart(t *testing.T) {
	x := vector(G.NewGraph(), "x", 0, 0)
	p, logP := G.Must(G.SoftMax(G.Must(graph.Fresh(x)))), G.Must(G.LogSoftMax(G.Must(graph.Fresh(x))))
	run(t, x.Graph())
	require.Equal(t, []float64{0.5, 0.5}, values(t, p.Value()))
	require.InDeltaSlice(t, []float64{-math.Ln2, -math.Ln2}, values(t, logP.Value()), 1e-15)
}

func TestAnInputThatIsNamedLateIsNoCollision(t *testing.T) {
	g := G.NewGraph()
	first := vector(g, "", 1, 2)
	G.WithName("first")(first)
	vector(g, "", 3, 4)
	negated := G.Must(G.Neg(first))
	run(t, g)
	require.Equal(t, []float64{-1, -2}, values(t, negated.Value()))
}
