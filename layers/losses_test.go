package layers_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/kernel/tiertest"
	"github.com/xigua-nn/xigua/layers"
	"gorgonia.org/gorgonia"
	"pgregory.net/rapid"
)

// lossCase is a loss on one batch. The rows' weights may be nil.
type lossCase struct {
	loss                    layers.Loss
	mode                    graph.Mode
	shape, targetShape      []int
	logits, target, weights []float64
}

// run returns the loss, followed by its gradient.
func (c lossCase) run() ([]float64, error) {
	params := graph.NewParams[float64](1)
	b := graph.NewBuilder(params, c.mode)
	logits, target := b.Input("logits", c.shape...), b.Input("target", c.targetShape...)
	if c.weights != nil {
		b.WeighRows(b.Table(c.weights, len(c.weights), 1))
	}
	loss := c.loss(b, logits, target)
	if b.Err() != nil {
		return nil, b.Err()
	}
	grads, err := graph.Grad(loss, logits)
	if err != nil {
		return nil, err
	}
	f, err := graph.NewStore[float64](params, 0).Compile(b, gorgonia.Nodes{logits, target}, gorgonia.Nodes{loss, grads[0]})
	if err != nil {
		return nil, err
	}
	if err := f.Run(nil, c.logits, c.target); err != nil {
		return nil, err
	}
	gradient := make([]float64, len(c.logits))
	f.Read(1, gradient)
	return append([]float64{f.Scalar(0)}, gradient...), nil
}

// The values are those of F.cross_entropy(logits, target, label_smoothing=share), and its gradient.
func TestClassNumbersAgreeWithPyTorchOnEveryTier(t *testing.T) {
	for _, c := range []struct {
		loss layers.Loss
		want []float64
	}{
		{layers.SoftmaxCrossEntropy, []float64{1.398134108, 0.087645196, 0.019556287, -0.107201483, 0.287048496, -0.461152210, 0.174103714}},
		{layers.WithLabelSmoothing(layers.SoftmaxCrossEntropy, 0.3), []float64{1.448134108, 0.037645196, -0.030443713, -0.007201483, 0.237048496, -0.361152210, 0.124103714}},
	} {
		tiertest.Each(t, func(t *testing.T) {
			got, err := lossCase{
				loss: c.loss, mode: graph.Training, shape: []int{2, 3}, targetShape: []int{2},
				logits: []float64{0.5, -1, 2, 1000, 998, 999.5}, target: []float64{2, 1},
			}.run()
			require.NoError(t, err)
			require.InDeltaSlice(t, c.want, got, 1e-8)
		})
	}
}

func TestClassNumbersGiveWhatTheirOneHotRowsGive(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		leading := rapid.SliceOfN(rapid.IntRange(1, 4), 1, 3).Draw(r, "leading axes")
		classes, count := rapid.IntRange(2, 19).Draw(r, "classes"), 1
		for _, length := range leading {
			count *= length
		}
		oneHot := lossCase{
			loss:   layers.SoftmaxCrossEntropy,
			mode:   rapid.SampledFrom([]graph.Mode{graph.Training, graph.Predicting}).Draw(r, "mode"),
			shape:  slices.Concat(leading, []int{classes}),
			logits: rapid.SliceOfN(rapid.Float64Range(-900, 900), count*classes, count*classes).Draw(r, "logits"),
		}
		if rapid.Bool().Draw(r, "smoothed") {
			oneHot.loss = layers.WithLabelSmoothing(oneHot.loss, 0.2)
		}
		if rapid.Bool().Draw(r, "weighted") {
			oneHot.weights = rapid.SliceOfN(rapid.Float64Range(0, 3), leading[0], leading[0]).Draw(r, "weights")
		}
		numbered := oneHot
		numbered.targetShape = rapid.SampledFrom([][]int{leading, slices.Concat(leading, []int{1})}).Draw(r, "target's shape")
		oneHot.targetShape, oneHot.target = oneHot.shape, make([]float64, count*classes)
		for i, class := range rapid.SliceOfN(rapid.IntRange(0, classes-1), count, count).Draw(r, "class numbers") {
			numbered.target = append(numbered.target, float64(class))
			oneHot.target[i*classes+class] = 1
		}
		want, err := oneHot.run()
		require.NoError(r, err)
		got, err := numbered.run()
		require.NoError(r, err)
		require.InDeltaSlice(r, want, got, 1e-9)
	})
}

func TestANumberThatIsNoClassIsAnErrorOfTheRun(t *testing.T) {
	for _, loss := range []layers.Loss{layers.SoftmaxCrossEntropy, layers.WithLabelSmoothing(layers.SoftmaxCrossEntropy, 0.1)} {
		for _, number := range []float64{-1, 3, 0.5, math.NaN(), math.Inf(1)} {
			_, err := lossCase{loss: loss, shape: []int{2, 3}, targetShape: []int{2, 1}, logits: make([]float64, 6), target: []float64{0, number}}.run()
			require.ErrorContains(t, err, fmt.Sprint("index ", number))
		}
	}
}

func TestSoftmaxLossNamesTheShapesThatItTakes(t *testing.T) {
	for _, shape := range [][]int{{4, 2}, {3}, {1, 4}, {4, 1, 1}} {
		_, err := lossCase{loss: layers.SoftmaxCrossEntropy, shape: []int{4, 3}, targetShape: shape}.run()
		require.ErrorContains(t, err, "class numbers of shape (4, 1) or one-hot rows")
	}
}
