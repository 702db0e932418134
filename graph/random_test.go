package graph_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"gonum.org/v1/gonum/stat"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

var eitherDropout = map[string]func(*G.Node, float64) (*G.Node, error){"graph.Dropout": graph.Dropout, "gorgonia.Dropout": G.Dropout}

func manyOnes(dtype tensor.Dtype) *G.Node {
	return variable(G.NewGraph(), dtype, "x", slices.Repeat([]float64{1}, 10_000), 100, 100)
}

// requireMask checks that a share of the numbers is 0, and that the others are kept.
func requireMask(t *testing.T, numbers []float64, share, kept float64) {
	t.Helper()
	require.Equal(t, []float64{0, kept}, slices.Compact(slices.Sorted(slices.Values(numbers))))
	require.InDelta(t, 1-share, meanOfNumbers(numbers)/kept, 0.025)
}

func TestDropoutAndItsGradientShareAMaskThatIsNewInEachRun(t *testing.T) {
	for name, dropout := range eitherDropout {
		for by, grad := range eitherGrad {
			for dtype := range imageTolerances {
				for rate, kept := range map[float64]float64{0.5: 2, 0.2: 1.25} {
					x := manyOnes(dtype)
					out := G.Must(dropout(x, rate))
					_, err := grad(G.Must(G.Sum(out)), x)
					require.NoError(t, err, "%s by %s", name, by)
					m, err := graph.NewMachine(x.Graph())
					require.NoError(t, err)
					var before []float64
					for range 2 {
						require.NoError(t, m.RunAll())
						mask := values(t, out.Value())
						requireMask(t, mask, rate, kept)
						require.Equal(t, mask, gradient(t, x))
						require.NotEqual(t, before, mask)
						before = mask
					}

					run(t, x.Graph(), graph.EvalMode())
					require.Equal(t, values(t, x.Value()), values(t, out.Value()))
					require.Equal(t, values(t, x.Value()), gradient(t, x))
					require.NoError(t, m.RunAll(), "a machine follows the mode of its ops")
					require.Equal(t, values(t, x.Value()), values(t, out.Value()))
				}
			}
		}
	}
}

func TestDropoutGradients(t *testing.T) {
	for name, dropout := range eitherDropout {
		for _, shape := range [][]int{{3, 17}, {1, 5}, {7, 1}, {9}, {2, 1, 3, 2}, nil} {
			for _, rate := range []float64{0, 0.3} {
				requireTwoOrders(t, unary(fmt.Sprint(name, shape), func(x *G.Node) (*G.Node, error) { return dropout(x, rate) }, shape...), eitherGrad)
			}
		}
	}
}

func TestDropoutsOfOneNodeStayApart(t *testing.T) {
	x := manyOnes(tensor.Float32)
	first, second, third := G.Must(graph.Dropout(x, 0.5)), G.Must(graph.Dropout(x, 0.5)), G.Must(graph.Dropout(x, 0.75))
	run(t, x.Graph())
	requireMask(t, values(t, third.Value()), 0.75, 4)
	require.InDelta(t, 0, stat.Correlation(values(t, first.Value()), values(t, second.Value()), nil), 0.04)
}

func TestDropoutRates(t *testing.T) {
	for _, rate := range []float64{1, -0.1, 2, math.NaN()} {
		_, err := graph.Dropout(manyOnes(tensor.Float64), rate)
		require.ErrorContains(t, err, "dropout rate for x")
	}
	_, err := graph.NewMachine(G.Must(G.Dropout(manyOnes(tensor.Float64), 2)).Graph())
	require.ErrorContains(t, err, "the dropout rate is 2")

	out := G.Must(G.Dropout(manyOnes(tensor.Float64), 1))
	run(t, out.Graph())
	require.Equal(t, make([]float64, 10_000), values(t, out.Value()))
}

func TestDropoutOnTapeMachine(t *testing.T) {
	x := manyOnes(tensor.Float64)
	var out G.Value
	dropped := G.Must(graph.Dropout(x, 0.2))
	G.Read(dropped, &out)
	_, err := G.Grad(G.Must(G.Sum(dropped)), x)
	require.NoError(t, err)
	require.NoError(t, G.NewTapeMachine(x.Graph()).RunAll())
	requireMask(t, values(t, out), 0.2, 1.25)
	require.Equal(t, values(t, out), gradient(t, x))

	x = manyOnes(tensor.Float64)
	_, err = graph.Grad(G.Must(G.Sum(G.Must(G.Dropout(x, 0.2)))), x)
	require.NoError(t, err)
	require.ErrorContains(t, G.NewTapeMachine(x.Graph()).RunAll(), "only graph.NewMachine keeps")
}

func TestRandomNodesFollowTheirDistributions(t *testing.T) {
	for _, c := range []struct {
		ours                            func(*G.ExprGraph, tensor.Dtype, float64, float64, ...int) (*G.Node, error)
		theirs                          func(*G.ExprGraph, tensor.Dtype, float64, float64, ...int) *G.Node
		a, b, mean, variance, low, high float64
	}{
		{graph.UniformRandomNode, G.UniformRandomNode, -1, 5, 2, 3, -1, 5},
		{graph.GaussianRandomNode, G.GaussianRandomNode, 3, 2, 3, 4, -9, 15},
		{graph.BinomialRandomNode, G.BinomialRandomNode, 10, 0.3, 3, 2.1, 0, 10},
		{graph.BinomialRandomNode, G.BinomialRandomNode, 1000, 0.8, 800, 160, 0, 1000},
		{graph.BinomialRandomNode, G.BinomialRandomNode, 100, 0.005, 0.5, 0.4975, 0, 100},
		{graph.BinomialRandomNode, G.BinomialRandomNode, 100, 1, 100, 0, 100, 100},
		{graph.BinomialRandomNode, G.BinomialRandomNode, 100, 0, 0, 0, 0, 0},
	} {
		for dtype := range imageTolerances {
			g := G.NewGraph()
			nodes := G.Nodes{c.theirs(g, dtype, c.a, c.b, 100, 100), G.Must(c.ours(g, dtype, c.a, c.b, 100, 100)), G.Must(c.ours(g, dtype, c.a, c.b, 100, 100))}
			scalar := G.Must(c.ours(g, dtype, c.a, c.b))
			run(t, g)
			for i, n := range nodes {
				numbers := values(t, n.Value())
				mean, variance := stat.MeanVariance(numbers, nil)
				require.InDelta(t, c.mean, mean, 0.04*math.Sqrt(c.variance))
				require.InDelta(t, c.variance, variance, 0.08*c.variance)
				require.InDelta(t, 0, stat.Covariance(numbers, values(t, nodes[(i+1)%3].Value()), nil), 0.04*c.variance)
				numbers = append(numbers, values(t, scalar.Value())...)
				require.True(t, slices.Min(numbers) >= c.low && slices.Max(numbers) <= c.high)
			}
		}
	}
}

func TestDrawsDependOnTheSeedAndTheRunAlone(t *testing.T) {
	draws := func(options ...graph.Option) (runs [2][]float64) {
		noise := G.Must(graph.GaussianRandomNode(G.NewGraph(), tensor.Float32, 0, 1, 300, 100))
		out := G.Must(graph.Dropout(noise, 0.5))
		m, err := graph.NewMachine(out.Graph(), options...)
		require.NoError(t, err)
		for i := range runs {
			require.NoError(t, m.RunAll())
			runs[i] = values(t, out.Value())
		}
		return runs
	}
	want := draws(graph.Seed(7), graph.Threads(1))
	require.NotEqual(t, want[0], want[1])
	require.Equal(t, want, draws(graph.Seed(7), graph.Threads(4)))
	require.NotEqual(t, want[0], draws(graph.Seed(8))[0])
}

func TestACopyOfARandomNodeDrawsToo(t *testing.T) {
	b := graph.NewBuilder(graph.NewParams[float64](1), graph.Training)
	twin := b.Copy(G.UniformRandomNode(G.NewGraph(), tensor.Float64, 2, 4, 10_000), func(*G.Node) *G.Node { return nil })
	require.NoError(t, b.Err())
	run(t, b.Graph())
	require.InDelta(t, 3, meanOfNumbers(values(t, twin.Value())), 0.03)
}

func TestGradientsThroughNoise(t *testing.T) {
	requireTwoOrders(t, unary("noise", func(x *G.Node) (*G.Node, error) {
		return G.HadamardProd(x, G.Must(graph.GaussianRandomNode(x.Graph(), x.Dtype(), 0, 1, 3, 5)))
	}, 3, 5), eitherGrad)
}

func TestImpossibleRandomNodesAreRefused(t *testing.T) {
	g := G.NewGraph()
	_, err := graph.UniformRandomNode(g, tensor.Float64, 2, 1, 3)
	require.ErrorContains(t, err, "no uniform distribution with the parameters 2 and 1")
	_, err = graph.GaussianRandomNode(g, tensor.Int, 0, 1, 3)
	require.ErrorContains(t, err, "not int")
	_, err = graph.GaussianRandomNode(g, tensor.Float64, 0, 1, 3, 0)
	require.ErrorContains(t, err, "shorter than 1")
	G.BinomialRandomNode(g, tensor.Float64, 5, 1.5, 3)
	_, err = graph.NewMachine(g)
	require.ErrorContains(t, err, "no binomial distribution")
}

func ExampleDropout() {
	g := G.NewGraph()
	x := G.NewVector(g, tensor.Float64, G.WithName("x"), G.WithShape(1000), G.WithInit(G.Ones()))
	out := G.Must(graph.Dropout(x, 0.5))
	machine, _ := graph.NewMachine(g, graph.Seed(1))
	_ = machine.RunAll()
	numbers, _ := graph.Float64s(out.Value())
	fmt.Println(slices.Min(numbers), slices.Max(numbers))
	// Output: 0 2
}
