package graph_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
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
