package graph_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Each formula loses all its digits at x if it is computed as written. The slopes are worked by hand.
func TestGorgoniasMachinesStayStable(t *testing.T) {
	one, of := G.NewConstant(1.0), G.Must
	for name, c := range map[string]struct {
		formula         func(x *G.Node) *G.Node
		x, value, slope float64
	}{
		"log(sigmoid x)":     {func(x *G.Node) *G.Node { return of(G.Log(of(G.Sigmoid(x)))) }, -800, -800, 1},
		"log(1 − sigmoid x)": {func(x *G.Node) *G.Node { return of(G.Log(of(G.Sub(one, of(G.Sigmoid(x)))))) }, 800, -800, -1},
		"log1p(−sigmoid x)":  {func(x *G.Node) *G.Node { return of(G.Log1p(of(G.Neg(of(G.Sigmoid(x)))))) }, 800, -800, -1},
		"log(1 + x)":         {func(x *G.Node) *G.Node { return of(G.Log(of(G.Add(one, x)))) }, 1e-20, 1e-20, 1},
		"log(1 − x)":         {func(x *G.Node) *G.Node { return of(G.Log(of(G.Sub(one, x)))) }, 1e-20, -1e-20, -1},
		"log(exp x + 1)":     {func(x *G.Node) *G.Node { return of(G.Log(of(G.Add(of(G.Exp(x)), one)))) }, -50, math.Exp(-50), math.Exp(-50)},
		"exp x − 1":          {func(x *G.Node) *G.Node { return of(G.Sub(of(G.Exp(x)), one)) }, 1e-20, 1e-20, 1},
	} {
		for machine, run := range map[string]func(cost, x *G.Node) error{
			"TapeMachine": func(cost, x *G.Node) error {
				if _, err := G.Grad(cost, x); err != nil {
					return err
				}
				return G.NewTapeMachine(x.Graph(), G.WithNaNWatch()).RunAll()
			},
			"LispMachine": func(cost, x *G.Node) error { return G.NewLispMachine(x.Graph().SubgraphRoots(cost)).RunAll() },
			"ours": func(cost, x *G.Node) error {
				_, err := graph.Grad(cost, x)
				run(t, x.Graph())
				return err
			},
		} {
			t.Run(name+" on "+machine, func(t *testing.T) {
				x := variable(G.NewGraph(), tensor.Float64, "x", []float64{c.x})
				cost := c.formula(x)
				require.NoError(t, run(cost, x))
				require.InEpsilon(t, c.value, values(t, cost.Value())[0], 1e-12)
				require.InEpsilon(t, c.slope, gradient(t, x)[0], 1e-12)
			})
		}
	}
}

func TestTapeMachineKeepsASoftmaxBesideItsLogarithm(t *testing.T) {
	x := variable(G.NewGraph(), tensor.Float64, "x", []float64{0, -800}, 1, 2)
	p := G.Must(G.SoftMax(x))
	logP := G.Must(G.Log(p))
	var probabilities, logarithms G.Value
	G.Read(p, &probabilities)
	G.Read(logP, &logarithms)
	_, err := G.Grad(G.Must(G.Sum(logP)), x)
	require.NoError(t, err)
	require.NoError(t, G.NewTapeMachine(x.Graph()).RunAll())
	require.Equal(t, []float64{1, 0}, values(t, probabilities))
	require.Equal(t, []float64{0, -800}, values(t, logarithms))
	require.Equal(t, []float64{-1, 1}, gradient(t, x))
}

func TestALogarithmLeavesItsOperandAndItsGradient(t *testing.T) {
	one := G.NewConstant(1.0)
	for name, c := range map[string]struct {
		operand func(x *G.Node) (*G.Node, error)
		want    []float64
	}{
		"softmax": {func(x *G.Node) (*G.Node, error) { return G.SoftMax(x) }, []float64{0.25, 0.75}},
		"sigmoid": {G.Sigmoid, []float64{0.5, 0.75}},
		"1 + x":   {func(x *G.Node) (*G.Node, error) { return G.Add(one, x) }, []float64{1, 1 + math.Log(3)}},
	} {
		for _, byGorgonia := range []bool{false, true} {
			x := variable(G.NewGraph(), tensor.Float64, "x", []float64{0, math.Log(3)}, 1, 2)
			p := G.Must(c.operand(x))
			cost := G.Must(G.Sum(G.Must(G.Log(p))))
			var err error
			if byGorgonia {
				_, err = G.Grad(cost, x)
			} else {
				_, err = graph.Grad(cost, p)
			}
			require.NoError(t, err)
			run(t, x.Graph())
			require.InDeltaSlice(t, c.want, values(t, p.Value()), 1e-12, name)
			require.InDelta(t, math.Log(c.want[0]*c.want[1]), values(t, cost.Value())[0], 1e-12, name)
			require.InDeltaSlice(t, []float64{1 / c.want[0], 1 / c.want[1]}, gradient(t, p), 1e-12, name)
		}
	}
}
