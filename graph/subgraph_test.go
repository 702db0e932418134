package graph_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	G "gorgonia.org/gorgonia"
)

func TestAPredictionNeedsNoTarget(t *testing.T) {
	for _, grad := range []func(*G.Node, ...*G.Node) (G.Nodes, error){G.Grad, graph.Grad} {
		g := G.NewGraph()
		x, w, y := G.NewScalar(g, G.Float64, G.WithName("x")), G.NewScalar(g, G.Float64, G.WithName("w"), G.WithValue(2.0)), G.NewScalar(g, G.Float64, G.WithName("y"))
		p := G.Must(G.Mul(x, w))
		_, err := grad(G.Must(G.Square(G.Must(G.Sub(p, y)))), w)
		require.NoError(t, err)
		for i, part := range []*G.ExprGraph{g, g.SubgraphRoots(p), g.SubgraphRoots(p)} {
			machine, err := graph.NewMachine(part, []graph.Option{graph.Outputs(p), nil, graph.Outputs(p)}[i])
			require.NoError(t, err)
			require.NoError(t, machine.Let(x, float64(i+1)))
			require.NoError(t, machine.RunAll())
			require.Equal(t, float64(2*i+2), p.Value().Data())
		}
	}
}
