package train_test

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

// sessionWith returns a session whose one step descends at a rate of 1.
func sessionWith(loss declaration) (*train.Session[float64], *train.Step[float64]) {
	s := train.NewSession[float64](1)
	return s, s.Step(optim.SGD{Rate: 1}, loss)
}

func TestACheckpointOfAnotherNetworkIsRefusedAlsoBeforeTheFirstRun(t *testing.T) {
	path := filepath.Join(t.TempDir(), "checkpoint")
	s, step := sessionWith(meanScaled)
	mustRun(t, step.Run, xs(1))
	require.NoError(t, s.SaveCheckpoint(path))

	renamed, step := sessionWith(func(b *graph.Builder) *gorgonia.Node { return b.Mean(scaledBy(b, "v")) })
	require.NoError(t, renamed.LoadCheckpoint(path))
	for range 2 {
		_, err := step.Run(xs(1))
		require.ErrorIs(t, err, train.ErrOtherFit)
		require.ErrorContains(t, err, `trained ["w"], not ["v"]`)
	}
}

// doubled has w at 0 after a step on 0.5. On 1e308 it is then 0, but its gradient overflows.
func doubled(b *graph.Builder) *gorgonia.Node { return b.Add(meanScaled(b), meanScaled(b)) }

func TestSpoiltWeightsNeverReplaceAGoodFile(t *testing.T) {
	own, fits := filepath.Join(t.TempDir(), "own"), filepath.Join(t.TempDir(), "fit")
	s, step := sessionWith(doubled)
	mustRun(t, step.Run, xs(0.5))
	require.NoError(t, s.SaveCheckpoint(own))
	require.Zero(t, mustRun(t, step.Run, xs(1e308)))
	require.ErrorIs(t, s.SaveCheckpoint(own), train.ErrDiverged)
	require.ErrorIs(t, s.Save(own+".safetensors", nil), train.ErrDiverged)

	_, step = sessionWith(doubled)
	for _, last := range []int{1, 2} { // the second fit goes on from the first
		checkpoint, err := train.OpenCheckpoint(fits, time.Hour)
		if err != nil {
			checkpoint = train.NewCheckpoint(fits, time.Hour)
		}
		ctx, cancel := context.WithCancel(t.Context())
		_, err = step.Fit(ctx, listed(xs(0.5), xs(1e308), xs(0.5)), train.FitSettings{Checkpoint: checkpoint.Part("doubled"), ReportEvery: 1, OnProgress: func(p train.Progress) {
			if p.Step == last {
				cancel()
			}
		}})
		cancel()
		require.ErrorIs(t, err, []error{context.Canceled, train.ErrDiverged}[last-1])
	}

	for _, path := range []string{own, fits} {
		s, _ := sessionWith(doubled)
		require.NoError(t, s.LoadCheckpoint(path))
		require.Equal(t, []float64{0}, s.Params().Values("w"))
	}
}

func TestASessionOfAveragesChangesNothingOfItsStep(t *testing.T) {
	path := filepath.Join(t.TempDir(), "checkpoint")
	s, step := sessionWith(meanScaled)
	mustRun(t, step.Run, xs(3))
	require.NoError(t, s.SaveCheckpoint(path))
	averaged, err := step.Average(0.5)
	require.NoError(t, err)
	params := s.Params()
	require.NoError(t, params.Set("w", []float64{7}, 1))
	_, err = averaged.Step(nil, meanScaled).Run(xs(1))
	for _, err := range []error{
		err, averaged.SetParams(params), averaged.Copy("w", "v"), averaged.SaveCheckpoint(path), averaged.LoadCheckpoint(path),
		averaged.Read(nil), averaged.Function(meanScaled).ReadTorch(nil),
	} {
		require.ErrorContains(t, err, "only predicts and saves")
	}
	require.Equal(t, []float64{-2}, s.Params().Values("w"))
}

func TestRunsAndAccumulatedStepsShareOneOptimiser(t *testing.T) {
	path := filepath.Join(t.TempDir(), "checkpoint")
	for _, o := range []optim.Optimizer{optim.Adam{}, optim.WarmedUp{Steps: 3, Optimizer: optim.Clipped{Optimizer: optim.SparseAdam{}}}} {
		plain, mixed, resumed := train.NewSession[float64](1), train.NewSession[float64](1), train.NewSession[float64](1)
		only, first, second := plain.Step(o, missOfOne), mixed.Step(o, missOfOne), resumed.Step(o, missOfOne)
		accumulate := func(step *train.Step[float64], from int) {
			_, err := step.Fit(t.Context(), listed(waves(from, from+1), waves(from+1, from+3)), train.FitSettings{Accumulate: 2})
			require.NoError(t, err)
		}
		for from := range 4 {
			mustRun(t, only.Run, waves(from, from+3))
		}
		mustRun(t, first.Run, waves(0, 3))
		accumulate(first, 1)
		require.NoError(t, mixed.SaveCheckpoint(path))
		require.NoError(t, resumed.LoadCheckpoint(path))
		accumulate(second, 2)
		mustRun(t, second.Run, waves(3, 6))
		require.InDeltaSlice(t, plain.Params().Values("w"), resumed.Params().Values("w"), 1e-12)
	}
}
