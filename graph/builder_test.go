package graph_test

import (
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

func normal(values []float64, _ []int, random *rand.Rand) {
	for i := range values {
		values[i] = random.NormFloat64()
	}
}

func counting(values []float64, _ []int, _ *rand.Rand) {
	for i := range values {
		values[i] = float64(i)
	}
}

func newBuilder() *graph.Builder {
	return graph.NewBuilder(graph.NewParams[float64](1), graph.Training)
}

// gorgonia 492.
func TestUnnamedParametersOfOneShapeStayApart(t *testing.T) {
	b := newBuilder()
	first, second := b.Param("", normal, 2, 2), b.Param("", normal, 2, 2)
	require.NotSame(t, first, second)
	require.NotEqual(t, values(t, first.Value()), values(t, second.Value()))
}

func TestStartingValuesDependOnSeedAndNameAlone(t *testing.T) {
	draw := func(seed uint64, names ...string) []float64 {
		params := graph.NewParams[float64](seed)
		b := graph.NewBuilder(params, graph.Training)
		for _, name := range names {
			b.Param(name, normal, 3)
		}
		return params.Values("w")
	}
	require.Equal(t, draw(1, "w"), draw(1, "v", "w"))
	require.NotEqual(t, draw(1, "w"), draw(2, "w"))
}

func TestBuilderErrorsNameTheNodes(t *testing.T) {
	for want, declare := range map[string]func(b *graph.Builder, x *G.Node){
		`the name "x" is declared twice`:                     func(b *graph.Builder, _ *G.Node) { b.Input("x", 4, 1) },
		"add tanh(x) of shape (4, 1) and y of shape (4)":     func(b *graph.Builder, x *G.Node) { b.Add(b.Apply(G.Tanh, x), b.Input("y", 4)) },
		"product of x of shape (4, 1) and w of shape (2, 3)": func(b *graph.Builder, x *G.Node) { b.MatMul(x, b.Param("w", nil, 2, 3)) },
		"x of shape (4, 1) has no axis 2":                    func(b *graph.Builder, x *G.Node) { b.Mean(x, 2) },
		"cannot reshape x of shape (4, 1) to (3)":            func(b *graph.Builder, x *G.Node) { b.Reshape(x, 3) },
		`param "w": shape (0, 3) has an axis shorter than 1`: func(b *graph.Builder, _ *G.Node) { b.Param("w", nil, 0, 3) },
		"is over the limit":                                  func(b *graph.Builder, _ *G.Node) { b.Param("w", nil, 1<<30, 1<<30, 1<<30) },
		"cannot update x of shape (4, 1) with 1":             func(b *graph.Builder, x *G.Node) { b.Update(x, b.Const(1)) },
		"shape (2) and then with shape (3)":                  func(b *graph.Builder, _ *G.Node) { b.Add(b.Param("w", nil, 2), b.Param("w", nil, 3)) },
		`"w" is declared twice`:                              func(b *graph.Builder, _ *G.Node) { b.Add(b.Param("w", nil, 2), b.Buffer("w", nil, 2)) },
		`"param1" is declared twice`:                         func(b *graph.Builder, _ *G.Node) { b.Add(b.Param("", nil, 2), b.Param("param1", nil, 2)) },
		"an operand is nil":                                  func(b *graph.Builder, x *G.Node) { b.Sub(x, nil) },
	} {
		b := newBuilder()
		x := b.Input("x", 4, 1)
		declare(b, x)
		failed := b.Add(x, x)
		require.Equal(t, 1, failed.Shape()[1], "a failure must last, and leave a node whose shape can be read")
		require.Contains(t, failed.Name(), want)
		_, err := graph.Grad(G.Must(G.Sum(failed)), x)
		require.ErrorContains(t, err, want)
		_, err = graph.NewMachine(b.Graph())
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, b.Err(), want)
	}
}

// TapeMachine gives 6 9 18 21 here.
func TestSumOverAMiddleAxis(t *testing.T) {
	b := newBuilder()
	sum := b.Sum(b.Param("x", counting, 1, 2, 3, 2), -2)
	run(t, b.Graph())
	require.Equal(t, []int{1, 2, 1, 2}, []int(sum.Shape()))
	require.Equal(t, []float64{6, 9, 24, 27}, values(t, sum.Value()))
}

func TestFunctionsShareTheStoresVariables(t *testing.T) {
	params := graph.NewParams[float64](1)
	store := graph.NewStore[float64](params, 0)
	for _, rows := range [][]int{{0, 2}, {1}} {
		b := graph.NewBuilder(params, graph.Training)
		x, total, calls := b.Input("x", len(rows), 2), b.Param("total", counting, 1, 2), b.State("calls")
		b.Update(total, b.Add(total, b.Sum(x, 0)))
		b.Update(calls, b.Add(calls, b.Const(1)))
		f, err := store.Compile(b, G.Nodes{x}, nil)
		require.NoError(t, err)
		require.NoError(t, f.Run(rows, []float64{1, 2, 10, 20, 100, 200}))
		require.ErrorContains(t, f.Run(rows, []float64{1, 2, 10}), "among 1")
	}
	require.Equal(t, []float64{2}, store.Get("calls"))
	require.Equal(t, []float64{0, 1}, params.Values("total"))
	store.WriteBack()
	require.Equal(t, []float64{111, 223}, params.Values("total"))
}

func TestStoreRefusesAnUndeclaredParameter(t *testing.T) {
	params := graph.NewParams[float64](1)
	b := graph.NewBuilder(params, graph.Training)
	_, err := graph.NewStore[float64](params, 0).Compile(b, nil, G.Nodes{vector(b.Graph(), "w", 1)})
	require.ErrorContains(t, err, "w of shape (1) is neither an input nor declared with Param")
}

// Gorgonia's rules share constant nodes among all graphs; the race detector watches them here.
func TestGraphsCanBeDeclaredAtOnce(t *testing.T) {
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			b := graph.NewBuilder(graph.NewParams[float32](1), graph.Training)
			x := b.Param("x", normal, 3)
			for _, f := range []func(*G.Node) (*G.Node, error){G.Sigmoid, G.Cube, G.Tanh, G.Square} {
				x = b.Apply(f, x)
			}
			if _, err := graph.Grad(b.Sum(x), b.Params()...); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
}

func TestGorgoniasConstantsJoinTheBuildersPrecision(t *testing.T) {
	b := graph.NewBuilder(graph.NewParams[float32](1), graph.Training)
	weights := G.NewConstant(tensor.New(tensor.WithBacking([]float64{1, 10})))
	result := b.Add(b.Mul(b.Param("x", counting, 2, 2), weights), G.NewConstant(0.5))
	require.NoError(t, b.Err())
	run(t, b.Graph())
	require.Equal(t, []float32{0.5, 10.5, 2.5, 30.5}, result.Value().Data())
}

// With this name, two of the sums have the same 32-bit hash, and gorgonia alone takes them for one.
func TestLongChainsSurviveHashCollisions(t *testing.T) {
	b := newBuilder()
	x := b.Input("x7894")
	sum, plain := x, G.NewScalar(G.NewGraph(), tensor.Float64, G.WithName("x7894"), G.WithValue(0.0))
	for range 1000 {
		sum, plain = b.Add(sum, b.Const(1)), G.Must(G.Add(plain, G.NewConstant(1.0)))
	}
	require.NoError(t, G.Let(x, 0.0))
	run(t, b.Graph())
	require.Equal(t, []float64{1000}, values(t, sum.Value()))
	require.Less(t, len(plain.Graph().AllNodes()), 1000, "the test no longer meets a collision")
}

func TestStoreRefusesOtherParameters(t *testing.T) {
	params := graph.NewParams[float32](1)
	_, err := graph.NewStore[float64](params, 0).Compile(graph.NewBuilder(params, graph.Training), nil, nil)
	require.ErrorContains(t, err, "in float64")
	_, err = graph.NewStore[float64](graph.NewParams[float64](1), 0).Compile(newBuilder(), nil, nil)
	require.ErrorContains(t, err, "the same parameters")
}

func TestAFunctionWithNoUpdateDrawsAnewAndLeavesTrainingAlone(t *testing.T) {
	draw := func(samples int) (numbers []float64) {
		params := graph.NewParams[float64](1)
		store := graph.NewStore[float64](params, 0)
		for _, runs := range []int{samples, 2} {
			b := graph.NewBuilder(params, graph.Training)
			noise := b.Do(graph.UniformRandomNode(b.Graph(), tensor.Float64, 0, 1))
			if len(numbers) == samples {
				b.Update(b.State("last"), noise)
			}
			f, err := store.Compile(b, nil, G.Nodes{noise})
			require.NoError(t, err)
			for range runs {
				require.NoError(t, f.Run(nil))
				require.NotContains(t, numbers, f.Scalar(0))
				numbers = append(numbers, f.Scalar(0))
			}
		}
		return numbers
	}
	few, many := draw(2), draw(5)
	require.Equal(t, few[:2], many[:2])
	require.Equal(t, few[2:], many[5:])
}
