package graph_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// smallConvnet has two layers of convolution and pooling, of 8 and 16 channels, and a dense one.
// It returns its cost and then the gradients.
func smallConvnet(t testing.TB, batch int) G.Nodes {
	g := G.NewGraph()
	input := func(name string, deviation float64, shape ...int) *G.Node {
		return G.NewTensor(g, tensor.Float32, len(shape), G.WithName(name), G.WithShape(shape...), G.WithInit(G.Gaussian(0, deviation)))
	}
	weights := G.Nodes{input("first", 0.3, 8, 1, 3, 3), input("second", 0.1, 16, 8, 3, 3), input("dense", 0.03, 16*7*7, 10)}
	x := input("x", 1, batch, 1, 28, 28)
	for _, filters := range weights[:2] {
		x = G.Must(G.Conv2d(x, filters, tensor.Shape{3, 3}, []int{1, 1}, []int{1, 1}, nil))
		x = G.Must(G.MaxPool2D(G.Must(G.Rectify(x)), tensor.Shape{2, 2}, []int{0, 0}, []int{2, 2}))
	}
	x = G.Must(G.Mul(G.Must(G.Reshape(x, tensor.Shape{batch, 16 * 7 * 7})), weights[2]))
	cost := G.Must(G.Mean(G.Must(G.HadamardProd(G.Must(G.LogSoftMax(x)), input("y", 1, batch, 10)))))
	grads, err := G.Grad(cost, weights...)
	require.NoError(t, err)
	return append(G.Nodes{cost}, grads...)
}

func BenchmarkConvnet(b *testing.B) {
	for _, c := range []struct {
		name    string
		machine func(results G.Nodes) (G.VM, error)
	}{
		{"TapeMachine", func(results G.Nodes) (G.VM, error) { return G.NewTapeMachine(results[0].Graph()), nil }},
		{"Machine", func(results G.Nodes) (G.VM, error) { return graph.NewMachine(results[0].Graph()) }},
		{"Outputs", func(results G.Nodes) (G.VM, error) {
			return graph.NewMachine(results[0].Graph(), graph.Outputs(results...))
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			m, err := c.machine(smallConvnet(b, 64))
			require.NoError(b, err)
			for b.Loop() {
				require.NoError(b, m.RunAll())
				m.Reset()
			}
		})
	}
}
