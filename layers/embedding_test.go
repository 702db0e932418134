package layers_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"gonum.org/v1/gonum/stat"
	"gorgonia.org/tensor"
)

// A language model whose output is tied to its embedding.
func ExampleUnembed() {
	b := graph.NewBuilder(graph.NewParams[float32](1), graph.Training)
	text := b.InputOf(tensor.Int, "text", 8, 17)
	words := layers.Vocabulary{Size: 100, Width: 16, Init: layers.Normal(0, 0.02)}
	x := layers.Embedding(b, "words", b.SliceAlong(text, 1, 0, -1), words)
	logits := layers.Unembed(b, "words", layers.RMSNorm(b, "norm", x, layers.Norm{}), words)
	layers.CrossEntropy(b, logits, b.SliceAlong(text, 1, 1, graph.End))
	fmt.Println(logits.Shape(), b.Summary().Weights, b.Err())
	// Output: (8, 16, 100) 1616 <nil>
}

func TestAVocabularyStartsAsItsInitSays(t *testing.T) {
	b := trainingBuilder()
	table := layers.Embedding(b, "l", b.Range(100), layers.Vocabulary{Size: 100, Width: 40, Init: layers.Normal(1, 0.02)})
	mean, deviation := stat.MeanStdDev(valuesOf(t, b, table)[0], nil)
	require.InDeltaSlice(t, []float64{1, 0.02}, []float64{mean, deviation}, 0.002)
}

func TestIgnoredTargetsCountForNothing(t *testing.T) {
	c := lossCase{loss: layers.CrossEntropyIgnoring(-100), shape: []int{2, 2}, targetShape: []int{2}, logits: []float64{math.Inf(-1), 0, 0, 0}}
	for want, target := range map[[5]float64][]float64{{math.Ln2, 0, 0, 0.5, -0.5}: {-100, 1}, {}: {-100, -100}} {
		c.target = target
		got, err := c.run()
		require.NoError(t, err)
		require.InDeltaSlice(t, want[:], got, 1e-15)
	}
	c.target = []float64{-1, 1}
	_, err := c.run()
	require.ErrorContains(t, err, "index -1")
}
