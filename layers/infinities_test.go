package layers_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/kernel/tiertest"
	"github.com/xigua-nn/xigua/layers"
	"gorgonia.org/gorgonia"
)

// The losses and their slopes, p − y, are worked by hand.
func TestCrossEntropiesOfInfiniteLogitsOnEveryTier(t *testing.T) {
	type list = []float32
	inf, p := float32(math.Inf(1)), float32(1/(1+math.E))
	for name, c := range map[string]struct {
		loss                  layers.Loss
		logits, target, slope list
		want                  float32
	}{
		"a class ruled out":     {layers.SoftmaxCrossEntropy, list{1, -inf, 2}, list{0, 0, 1}, list{p, 0, -p}, 0.3132617},
		"the right one too":     {layers.SoftmaxCrossEntropy, list{1, -inf, 2}, list{0, 1, 0}, list{p, -1, 1 - p}, inf},
		"by class number":       {layers.SoftmaxCrossEntropy, list{1, -inf, 2}, list{2}, list{p, 0, -p}, 0.3132617},
		"its class ruled out":   {layers.SoftmaxCrossEntropy, list{1, -inf, 2}, list{1}, list{p, -1, 1 - p}, inf},
		"binary, surely right":  {layers.BinaryCrossEntropy, list{-inf, inf, 0}, list{0, 1, 1}, list{0, 0, -0.5}, math.Ln2},
		"binary, wrongly false": {layers.BinaryCrossEntropy, list{-inf, 0, 0}, list{1, 0, 1}, list{-1, 0.5, -0.5}, inf},
		"binary, wrongly true":  {layers.BinaryCrossEntropy, list{inf, 0, 0}, list{0, 0, 1}, list{1, 0.5, -0.5}, inf},
	} {
		tiertest.Each(t, func(t *testing.T) {
			params := graph.NewParams[float32](1)
			b := graph.NewBuilder(params, graph.Training)
			logits, target := b.Input("logits", 1, 3), b.Input("target", 1, len(c.target))
			loss := c.loss(b, logits, target)
			grads, err := graph.Grad(loss, logits)
			require.NoError(t, err)
			f, err := graph.NewStore[float32](params, 0).Compile(b, gorgonia.Nodes{logits, target}, gorgonia.Nodes{loss, grads[0]})
			require.NoError(t, err)
			require.NoError(t, f.Run(nil, c.logits, c.target))
			slope := make(list, 3)
			f.Read(1, slope)
			require.InDelta(t, math.Exp(-float64(c.want)), math.Exp(-float64(f.Scalar(0))), 1e-6, name)
			require.InDeltaSlice(t, c.slope, slope, 1e-6, name)
		})
	}
}

// PyTorch gives NaN throughout such a row, and leaves the other rows alone.
func TestSoftmaxOfARowWithEveryClassRuledOutIsNaNOnEveryTier(t *testing.T) {
	inf := float32(math.Inf(1))
	tiertest.Each(t, func(t *testing.T) {
		params := graph.NewParams[float32](1)
		b := graph.NewBuilder(params, graph.Predicting)
		logits := b.Input("logits", 2, 2)
		f, err := graph.NewStore[float32](params, 0).Compile(b, gorgonia.Nodes{logits}, gorgonia.Nodes{layers.Softmax(b, logits), layers.LogSoftmax(b, logits)})
		require.NoError(t, err)
		require.NoError(t, f.Run(nil, []float32{-inf, -inf, 1, -inf}))
		for output, want := range []string{"[NaN NaN 1 0]", "[NaN NaN 0 -Inf]"} {
			got := make([]float32, 4)
			f.Read(output, got)
			require.Equal(t, want, fmt.Sprint(got))
		}
	})
}
