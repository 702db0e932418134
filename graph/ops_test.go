package graph_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/kernel/tiertest"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// opCase declares one op on inputs of the given shapes, whose values lie in [0.3, 1.7].
type opCase struct {
	name    string
	shapes  [][]int
	declare func(x G.Nodes) (*G.Node, error)
}

func unary(name string, f func(*G.Node) (*G.Node, error), shape ...int) opCase {
	return opCase{name, [][]int{shape}, func(x G.Nodes) (*G.Node, error) { return f(x[0]) }}
}

func binary(name string, f func(a, b *G.Node) (*G.Node, error), a, b []int) opCase {
	return opCase{name, [][]int{a, b}, func(x G.Nodes) (*G.Node, error) { return f(x[0], x[1]) }}
}

func along(f func(*G.Node, ...int) (*G.Node, error), axes ...int) func(*G.Node) (*G.Node, error) {
	return func(x *G.Node) (*G.Node, error) { return f(x, axes...) }
}

func centred(f func(*G.Node) (*G.Node, error)) func(*G.Node) (*G.Node, error) {
	return func(x *G.Node) (*G.Node, error) { return f(G.Must(G.Log(x))) }
}

func masked(f func(a, b *G.Node, same bool) (*G.Node, error)) func(a, b *G.Node) (*G.Node, error) {
	return func(a, b *G.Node) (*G.Node, error) { return G.HadamardProd(a, G.Must(f(a, b, true))) }
}

func broadcast(f func(a, b *G.Node, left, right []byte) (*G.Node, error), axes ...byte) func(a, b *G.Node) (*G.Node, error) {
	return func(a, b *G.Node) (*G.Node, error) { return f(a, b, nil, axes) }
}

func opCases() []opCase {
	matrix := []int{3, 17}
	cases := []opCase{
		binary("scalar minus matrix", G.Sub, nil, matrix),
		binary("matrix over scalar", G.HadamardDiv, matrix, nil),
		binary("scalars", G.Mul, nil, nil),
		binary("column and vector", G.Add, []int{5, 1}, []int{5}),
		binary("matmul", G.Mul, []int{7, 3}, matrix),
		binary("matmul of one row", G.Mul, []int{1, 3}, matrix),
		binary("matmul to one column", G.Mul, matrix, []int{17, 1}),
		binary("matrix times vector", G.Mul, matrix, []int{17}),
		binary("vector times matrix", G.Mul, []int{3}, matrix),
		binary("dot", G.Mul, []int{9}, []int{9}),
		binary("outer", G.OuterProd, []int{4}, []int{9}),
		binary("broadcast a row", broadcast(G.BroadcastAdd, 0), matrix, []int{17}),
		binary("broadcast a column", broadcast(G.BroadcastHadamardProd, 1), matrix, []int{3, 1}),
		binary("broadcast a middle axis", broadcast(G.BroadcastSub, 1), []int{2, 3, 4}, []int{2, 1, 4}),
		binary("broadcast two axes", broadcast(G.BroadcastHadamardDiv, 0, 1), matrix, []int{1, 1}),
		unary("used twice", func(x *G.Node) (*G.Node, error) { return G.HadamardProd(x, x) }, matrix...),
		unary("sum", along(G.Sum), matrix...),
		unary("sum down", along(G.Sum, 0), matrix...),
		unary("sum across", along(G.Sum, 1), matrix...),
		unary("sum of a middle axis", along(G.Sum, 1), 2, 3, 4),
		unary("mean", along(G.Mean), matrix...),
		unary("mean down", along(G.Mean, 0), matrix...),
		unary("max down", along(G.Max, 0), matrix...),
		unary("max across", along(G.Max, 1), matrix...),
		unary("softmax", along(G.SoftMax), matrix...),
		unary("softmax down", along(G.SoftMax, 0), matrix...),
		unary("log softmax", along(G.LogSoftMax), matrix...),
		unary("transpose", along(G.Transpose), matrix...),
		unary("permute", along(G.Transpose, 2, 0, 1), 2, 3, 4),
		unary("reshape", func(x *G.Node) (*G.Node, error) { return G.Reshape(x, tensor.Shape{6, 4}) }, 2, 3, 4),
	}
	for name, f := range map[string]func(*G.Node) (*G.Node, error){
		"neg": G.Neg, "abs": centred(G.Abs), "sign": centred(G.Sign), "floor": G.Floor, "ceil": G.Ceil, "sin": G.Sin, "cos": G.Cos,
		"exp": G.Exp, "expm1": G.Expm1, "log": G.Log, "log1p": G.Log1p, "log2": G.Log2, "square": G.Square, "cube": G.Cube,
		"sqrt": G.Sqrt, "inverse": G.Inverse, "inverse sqrt": G.InverseSqrt, "tanh": centred(G.Tanh), "sigmoid": centred(G.Sigmoid),
		"softplus": centred(G.Softplus), "rectify": centred(G.Rectify), "stop": graph.StopGradient,
	} {
		cases = append(cases, unary(name, f, matrix...))
	}
	for name, f := range map[string]func(a, b *G.Node) (*G.Node, error){
		"add": G.Add, "sub": G.Sub, "mul": G.HadamardProd, "div": G.HadamardDiv, "pow": G.Pow,
		"lt": masked(G.Lt), "lte": masked(G.Lte), "gt": masked(G.Gt), "gte": masked(G.Gte), "eq": masked(G.Eq), "ne": masked(G.Ne),
	} {
		cases = append(cases, binary(name, f, matrix, matrix))
	}
	return cases
}

func (c opCase) build(t *testing.T, dtype tensor.Dtype) (inputs G.Nodes, out *G.Node) {
	g, random := G.NewGraph(), rand.New(rand.NewPCG(5, 6))
	for i, shape := range c.shapes {
		values := make([]float64, tensor.Shape(shape).TotalSize())
		for j := range values {
			values[j] = float64(float32(0.3 + 1.4*random.Float64()))
		}
		inputs = append(inputs, variable(g, dtype, string(rune('a'+i)), values, shape...))
	}
	out, err := c.declare(inputs)
	require.NoError(t, err)
	return inputs, out
}

func variable(g *G.ExprGraph, dtype tensor.Dtype, name string, values []float64, shape ...int) *G.Node {
	singles := make([]float32, len(values))
	for i, x := range values {
		singles[i] = float32(x)
	}
	var backing, first any = values, values[0]
	if dtype == tensor.Float32 {
		backing, first = singles, singles[0]
	}
	if len(shape) == 0 {
		return G.NewScalar(g, dtype, G.WithName(name), G.WithValue(first))
	}
	value := tensor.New(tensor.WithShape(shape...), tensor.WithBacking(backing))
	return G.NewTensor(g, dtype, len(shape), G.WithName(name), G.WithShape(shape...), G.WithValue(value))
}

func run(t *testing.T, g *G.ExprGraph, options ...graph.Option) {
	t.Helper()
	m, err := graph.NewMachine(g, options...)
	require.NoError(t, err)
	require.NoError(t, m.RunAll())
}

func values(t *testing.T, v G.Value) []float64 {
	t.Helper()
	numbers, err := graph.Float64s(v)
	require.NoError(t, err)
	return numbers
}

func gradient(t *testing.T, n *G.Node) []float64 {
	t.Helper()
	grad, err := n.Grad()
	require.NoError(t, err)
	return values(t, grad)
}

// This also guards the names of the fields that peek.go reads.
func TestOpsAgreeWithTapeMachineAndFiniteDifferencesOnEveryTier(t *testing.T) {
	tiertest.Each(t, func(t *testing.T) {
		for _, c := range opCases() {
			_, want := c.build(t, tensor.Float64)
			require.NoError(t, G.NewTapeMachine(want.Graph()).RunAll(), c.name)
			for dtype, tolerance := range map[tensor.Dtype]float64{tensor.Float64: 1e-12, tensor.Float32: 1e-4} {
				inputs, out := c.build(t, dtype)
				run(t, out.Graph())
				require.InDeltaSlice(t, values(t, want.Value()), values(t, out.Value()), tolerance, c.name)
				require.Equal(t, out.Shape(), out.Value().Shape(), c.name)

				// The sine makes the gradient differ from element to element.
				report, err := graph.Check(t.Context(), G.Must(G.Sum(G.Must(G.Sin(out)))), inputs...)
				require.NoError(t, err, c.name)
				require.True(t, report.OK(), "%s in %v:\n%v", c.name, dtype, report)
			}
		}
	})
}

func TestGradientsOfGradients(t *testing.T) {
	for _, c := range opCases() {
		inputs, out := c.build(t, tensor.Float64)
		grads, err := graph.Grad(G.Must(G.Sum(G.Must(G.Sin(out)))), inputs...)
		require.NoError(t, err, c.name)
		report, err := graph.Check(t.Context(), G.Must(G.Sum(G.Must(G.Square(grads[0])))), inputs...)
		require.NoError(t, err, c.name)
		require.True(t, report.OK(), "%s:\n%v", c.name, report)
	}
}

func TestLogarithmsOfProbabilitiesStayFinite(t *testing.T) {
	for name, grad := range map[string]func(*G.Node, ...*G.Node) (G.Nodes, error){"ours": graph.Grad, "gorgonia's": G.Grad} {
		t.Run(name, func(t *testing.T) {
			g := G.NewGraph()
			z := variable(g, tensor.Float32, "z", []float64{1000, 0, 0, 1}, 2, 2)
			y := variable(g, tensor.Float32, "y", []float64{0, 1, 0, 1}, 2, 2)
			p := G.Must(G.SoftMax(z))
			cost := G.Must(G.Neg(G.Must(G.Sum(G.Must(G.HadamardProd(y, G.Must(G.Log(p))))))))
			_, err := grad(cost, z)
			require.NoError(t, err)
			run(t, g)
			low := 1 / (1 + math.E)
			require.InDeltaSlice(t, []float64{1, 0, low, 1 - low}, values(t, p.Value()), 1e-6)
			require.InDeltaSlice(t, []float64{1000 - math.Log(1-low)}, values(t, cost.Value()), 1e-3)
			require.InDeltaSlice(t, []float64{1, -1, low, -low}, gradient(t, z), 1e-6)

			g = G.NewGraph()
			z = variable(g, tensor.Float32, "z", []float64{-1000, 1000, 1000}, 3)
			y = variable(g, tensor.Float32, "y", []float64{1, 0, 1}, 3)
			cost = G.Must(G.Sum(G.Must(G.BinaryXent(G.Must(G.Sigmoid(z)), y))))
			_, err = grad(cost, z)
			require.NoError(t, err)
			run(t, g)
			require.Equal(t, []float64{2000}, values(t, cost.Value()))
			require.InDeltaSlice(t, []float64{-1, 1, 0}, gradient(t, z), 0)
		})
	}
}
