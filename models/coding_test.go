package models

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

func TestOnlyTheBooksModelsGetOneHotRows(t *testing.T) {
	x, err := data.NewTable(data.Numbers("x", []float64{0.5, 1.5, 2.5}))
	require.NoError(t, err)
	j, err := newJob(t.Context(), KindMLP, MLP{}, x, data.Texts("y", []string{"c", "a", "b"}), nil)
	require.NoError(t, err)
	d, err := j.holdOut(t.Context(), 0, 0, data.InputOptions{})
	require.NoError(t, err)

	numbers, err := encodeTargets[float64](d)
	require.NoError(t, err)
	require.Equal(t, []float64{2, 0, 1}, numbers.Values)
	oneHot, err := bookTargets(d)
	require.NoError(t, err)
	require.Equal(t, []float64{0, 0, 1, 1, 0, 0, 0, 1, 0}, oneHot.Values)
}

func TestTheErrorRateReadsEitherFormAndCountsATieAsWrong(t *testing.T) {
	outputs := []float64{
		1, 2, 3, // right
		-1, -2, -3, // right
		5, 5, 0, // a tie
		3, 2, 1, // wrong
		0, 0, 1, // right, since the tie is among the others
	}
	for _, targets := range [][]float64{{2, 0, 1, 2, 2}, {0, 0, 1, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 1}} {
		params := graph.NewParams[float64](0)
		b := graph.NewBuilder(params, graph.Predicting)
		output, target := b.Input("output", 5, 3), b.Input("target", 5, len(targets)/5)
		f, err := graph.NewStore[float64](params, 0).Compile(b, gorgonia.Nodes{output, target}, gorgonia.Nodes{misclassified(b, output, target)})
		require.NoError(t, err)
		require.NoError(t, f.Run(nil, outputs, targets))
		require.InDelta(t, 0.4, f.Scalar(0), 1e-12)
	}
}
