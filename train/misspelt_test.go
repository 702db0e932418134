package train_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

func TestAFunctionCannotUseWeightsThatNothingTrains(t *testing.T) {
	s := train.NewSession[float64](1)
	step := s.Step(nil, meanScaled)
	mustRun(t, step.Run, xs(1))
	typo := func(b *graph.Builder) *gorgonia.Node { return scaledBy(b, "ww") }
	misspelt := s.Function(typo)
	averaged, err := step.Average(0.5)
	require.NoError(t, err)
	for _, f := range []*train.Function[float64]{misspelt, misspelt, s.Function(typo), averaged.Function(typo)} {
		_, err = f.Run(xs(1))
		require.ErrorContains(t, err, `the function needs "ww", which no step has`)
	}

	head := func(b *graph.Builder) *gorgonia.Node { return b.Mean(scaledBy(b, "head")) }
	s.Step(nil, head)
	_, err = s.Function(head).Run(xs(1))
	require.NoError(t, err, "a step that has yet to run may train them")
}

func TestAnEarlyCopyMustNameParameters(t *testing.T) {
	s := train.NewSession[float64](1)
	step := s.Step(nil, func(b *graph.Builder) *gorgonia.Node {
		return b.Mean(b.Sub(scaledBy(b, "online.w"), scaledBy(b, "target.w")))
	})
	require.NoError(t, s.Copy("online", "goal"))
	_, err := step.Run(xs(1))
	require.ErrorContains(t, err, `there is no "goal"`)
}

func TestALossNeedsAGradient(t *testing.T) {
	_, err := train.NewSession[float64](1).Step(nil, func(b *graph.Builder) *gorgonia.Node {
		return b.Mean(b.Greater(scaledBy(b, "w"), b.Const(0)))
	}).Run(xs(1))
	require.ErrorContains(t, err, "no gradient flows from the loss")
}
