package train_test

import (
	"path/filepath"
	"testing"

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
