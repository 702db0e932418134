package train_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/train"
)

func TestProfileShowsTheFusedStepAndLeavesTheWeights(t *testing.T) {
	x, y := blobs(16, 5)
	m, err := train.New[float32](classifier(20), 5, 1)
	require.NoError(t, err)
	before := m.Params().Values("hidden.weight")
	trainer, err := train.NewTrainer(m, x, y, train.Settings{})
	require.NoError(t, err)
	profile, err := trainer.Profile()
	require.NoError(t, err)

	var stages []string
	for _, s := range profile.Stages {
		stages = append(stages, fmt.Sprintf("%d×%d×%d %s", s.Rows, s.Cols, s.Depth, s.Ops))
	}
	const adam = "mul add mul mul add sqrt add div mul add assign assign assign"
	require.Subset(t, stages, []string{"16×20×5 matmul add rectify", "16×20×3 matmul gate", "5×20×16 matmul " + adam, "20×3×16 matmul " + adam})
	require.Contains(t, profile.String(), "matmul add rectify")

	require.NoError(t, trainer.Commit())
	require.Equal(t, before, m.Params().Values("hidden.weight"))
}
