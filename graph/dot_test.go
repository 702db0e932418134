package graph_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

func ExampleWriteDOT() {
	x := G.NewScalar(G.NewGraph(), tensor.Float64, G.WithName("x"))
	if err := graph.WriteDOT(os.Stdout, G.Must(G.Sub(G.NewConstant(1.0), x))); err != nil {
		panic(err)
	}
	// Output:
	// digraph {
	// 	node [shape=box, style="rounded,filled", fontname="Helvetica", fontsize=11, color="#0072b2", fillcolor="#e3f1fa"]
	// 	edge [color="#555555", arrowsize=0.7]
	// 	ranksep=0.3
	// 	v1 [label="x", style=filled, fillcolor="#eeeeee", color="#777777"]
	// 	v2 [label="v2 = 1 - x"]
	// 	v1 -> v2
	// }
}

func dotOf(t *testing.T, outputs ...*G.Node) string {
	var text strings.Builder
	require.NoError(t, graph.WriteDOT(&text, outputs...))
	return text.String()
}

func TestDOTSetsTheGradientApartAndIsRepeatable(t *testing.T) {
	for _, grad := range []func(*G.Node, ...*G.Node) (G.Nodes, error){graph.Grad, G.Grad} {
		draw := func() string {
			g := G.NewGraph()
			x, w := vector(g, "x", 1, 2), vector(g, "w", 3, 4)
			cost := sumOf(G.Sin(G.Must(G.HadamardProd(x, w))))
			_, err := grad(cost, w)
			require.NoError(t, err)
			return dotOf(t, cost)
		}
		text := draw()
		require.Equal(t, text, draw())
		forward, gradient, found := strings.Cut(text, "subgraph cluster_gradient")
		require.True(t, found)
		require.Contains(t, forward, `v3 = x ⊙ w\n(2)`)
		require.Contains(t, forward, "sin(v3)")
		require.NotContains(t, forward, "cos")
		require.Contains(t, gradient, "cos(v3)")
		require.Contains(t, gradient, "∂/∂ w")
	}
}

func TestDOTKeepsNamesAsText(t *testing.T) {
	require.Contains(t, dotOf(t, vector(G.NewGraph(), "密度\"] a->b \\N &lt;\n", 1, 2)), `[label="密度\"] a->b \\N &amp;lt; \n(2)"`)
}

func TestDOTDrawsOpsThatTheCompilerLacks(t *testing.T) {
	images := variable(G.NewGraph(), tensor.Float64, "images", make([]float64, 16), 1, 1, 4, 4)
	require.Contains(t, dotOf(t, G.Must(G.MaxPool2D(images, tensor.Shape{2, 2}, []int{0, 0}, []int{2, 2}))), "maxPool(images)")
	require.Error(t, graph.WriteDOT(&strings.Builder{}, nil))
}
