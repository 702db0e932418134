package graph_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	G "gorgonia.org/gorgonia"
)

func TestAStepThatFailsOnItsDataChangesNothing(t *testing.T) {
	for _, width := range []int{3, 600} { // on one thread, and on all
		params := graph.NewParams[float32](1)
		b, store := graph.NewBuilder(params, graph.Training), graph.NewStore[float32](params, 0)
		tokens, classes := b.Input("tokens", 2), b.Input("classes", 2)
		logits := layers.Dense(b, "output", layers.Embedding(b, "words", tokens, layers.Vocabulary{Size: 9, Width: width}), width)
		loss := layers.SoftmaxCrossEntropy(b, logits, classes)
		optim.DeclareStep(b, optim.Adam{}, b.Const(0.1), loss)
		step, err := store.Compile(b, G.Nodes{tokens, classes}, G.Nodes{loss})
		require.NoError(t, err)
		require.NoError(t, step.Run(nil, []float32{1, 2}, []float32{0, 1}))

		before := store.Snapshot()
		require.ErrorContains(t, step.Run(nil, []float32{1, 9}, []float32{0, 1}), "index 9")
		require.ErrorContains(t, step.Run(nil, []float32{1, 2}, []float32{0, -1}), "index -1")
		require.Equal(t, before, store.Snapshot())
		require.NoError(t, step.Run(nil, []float32{1, 2}, []float32{0, 1}))
		require.NotEqual(t, before, store.Snapshot())
	}
}

func TestAFailureInALoopOrAfterAProductChangesNothing(t *testing.T) {
	for name, lookUp := range map[string]func(b *graph.Builder, table, tokens *G.Node) *G.Node{
		"loop": func(b *graph.Builder, table, tokens *G.Node) *G.Node {
			_, rows := b.Scan(graph.Loop{Sequences: G.Nodes{tokens}}, func(_, token G.Nodes) (_, outputs G.Nodes) {
				return nil, G.Nodes{b.LookUp(table, token[0])}
			})
			return rows[0]
		},
		"product": func(b *graph.Builder, table, tokens *G.Node) *G.Node {
			return b.LookUp(table, b.MatMul(tokens, b.Table([]float64{1, 1}, 2, 1)))
		},
	} {
		params := graph.NewParams[float32](1)
		b, store := graph.NewBuilder(params, graph.Training), graph.NewStore[float32](params, 0)
		tokens := b.Input("tokens", 2, 2)
		loss := b.Add(b.Sum(lookUp(b, b.Param("table", layers.Glorot, 9, 3), tokens)), b.Sum(b.Param("other", layers.Constant(1), 2)))
		optim.DeclareStep(b, optim.Adam{}, b.Const(0.1), loss)
		step, err := store.Compile(b, G.Nodes{tokens}, G.Nodes{loss})
		require.NoError(t, err)
		before := store.Snapshot()
		require.ErrorContains(t, step.Run(nil, []float32{1, 2, 0, 99}), "index 99", name)
		require.Equal(t, before, store.Snapshot(), name)
	}
}
