package models_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/train"
)

// The first release, which trained on one-hot rows, wrote the file after four epochs: never regenerate it.
func TestASavedCheckpointOfAClassifierStillResumes(t *testing.T) {
	x, y := iris(t)
	learner := models.MLP{Hidden: []int{4}, Epochs: 6, Validation: models.NoValidation}
	want := weightsOf(must(learner.Fit(t.Context(), x, y)))

	path, epochs := filepath.Join(t.TempDir(), "c"), 0
	require.NoError(t, os.WriteFile(path, must(os.ReadFile("testdata/mlp.checkpoint")), 0o600))
	learner.Checkpoint = must(train.OpenCheckpoint(path, time.Hour))
	learner.OnProgress = func(train.Progress) { epochs++ }
	got := weightsOf(must(learner.Fit(t.Context(), x, y)))
	require.Equal(t, 2, epochs)
	for name := range want {
		require.InDeltaSlice(t, want[name], got[name], 1e-5, name)
	}
}
