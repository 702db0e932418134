package train_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/internal/ranks/rankstest"
	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
)

func interruptAfter(t *testing.T, epochs int, c *train.Checkpoint) {
	t.Helper()
	x, y := blobs(50, 5)
	stopped := fitUntil(t, 8, x, y, train.Settings{Epochs: 9, Checkpoint: c}, func(p train.Progress) bool { return len(p.Epochs) == epochs })
	require.ErrorIs(t, stopped.err, context.Canceled)
}

func TestSavingReplacesNoFileOfAnotherKind(t *testing.T) {
	t.Chdir(t.TempDir())
	m, err := train.New[float32](classifier(2), 5, 1)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile("notes.md", []byte("# Notes"), 0o600))
	require.NoError(t, m.Save("m"))
	interruptAfter(t, 1, train.NewCheckpoint("c", 0))
	for _, path := range []string{"notes.md", "c"} {
		require.ErrorContains(t, m.Save(path), "is not a xigua model")
	}
	for _, path := range []string{"notes.md", "m"} {
		c := train.NewCheckpoint(path, 0)
		interruptAfter(t, 1, c)
		require.ErrorContains(t, c.Err(), "is not a xigua checkpoint")
		require.NoError(t, c.Remove())
		require.FileExists(t, path)
	}
}

func TestAFitOutlivesACheckpointThatCannotBeWritten(t *testing.T) {
	x, y := blobs(50, 5)
	folder := filepath.Join(t.TempDir(), "absent")
	c, s := train.NewCheckpoint(filepath.Join(folder, "c"), time.Nanosecond), train.Settings{Epochs: 5}
	var reports []error
	c.OnError(func(error) { reports = append(reports, c.Err()) })
	want := fitUntil(t, 8, x, y, s, nil)
	s.Checkpoint = c
	got := fitUntil(t, 8, x, y, s, nil)
	require.ErrorIs(t, got.history.CheckpointErr, os.ErrNotExist)
	wantJSON, _ := json.Marshal(want.history)
	gotJSON, _ := json.Marshal(got.history)
	require.JSONEq(t, string(wantJSON), string(gotJSON))
	require.Equal(t, want.weights, got.weights)
	require.Len(t, reports, 1)
	require.ErrorIs(t, reports[0], os.ErrNotExist)

	require.NoError(t, os.Mkdir(folder, 0o700))
	interruptAfter(t, 1, c.Part("later"))
	require.NoError(t, c.Err())
	require.FileExists(t, c.Path())
}

func TestEachRunHasACheckpointOfItsOwn(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("m", nil, 0o600))
	runs := []struct {
		job    string
		epochs int
	}{{"a", 2}, {"b", 7}, {"a", 5}, {"a", 1}}
	var checkpoints []*train.Checkpoint
	for _, run := range runs {
		checkpoints = append(checkpoints, train.NewCheckpointFor("m", run.job, time.Hour))
	}
	for i, run := range runs {
		interruptAfter(t, run.epochs, checkpoints[i])
		model, _ := os.Stat("m")
		info, err := os.Stat(checkpoints[i].Path())
		require.NoError(t, err)
		require.Equal(t, model.Mode(), info.Mode())
	}
	require.Equal(t, "m.checkpoint", checkpoints[0].Path())
	require.NoError(t, checkpoints[0].Remove())
	for job, want := range map[string]string{"a": "m.3.checkpoint", "b": "m.2.checkpoint", "": "m.2.checkpoint"} {
		c, err := train.OpenCheckpointFor("m", job, 0)
		require.NoError(t, err)
		require.Equal(t, want, c.Path())
	}
	_, err := train.OpenCheckpointFor("m", "c", 0)
	require.ErrorIs(t, err, os.ErrNotExist)

	interruptAfter(t, 1, train.NewCheckpoint("m.checkpoint", 0))
	c, err := train.OpenCheckpointFor("m", "c", 0)
	require.NoError(t, err)
	require.Equal(t, "m.checkpoint", c.Path(), "one that names no job")
}

func TestZeroCheckpointsAndNilFunctionsGiveErrors(t *testing.T) {
	x, y := blobs(50, 5)
	const want = "the checkpoint is a zero value"
	zero := &train.Checkpoint{}
	nothing := func(context.Context, *train.Checkpoint, int) error { return nil }
	for _, c := range []*train.Checkpoint{zero, zero.Part("a")} {
		for _, s := range []train.Settings{{}, {Search: optim.Restarts{Starts: 2}}} {
			s.Checkpoint, s.Epochs = c, 2
			require.ErrorContains(t, fitUntil(t, 8, x, y, s, nil).err, want)
		}
		m, err := train.New[float32](classifier(2), x.Cols, 1)
		require.NoError(t, err)
		_, err = m.Fit(t.Context(), x, y, train.Settings{Optimizer: optim.LBFGS{}, Epochs: 2, Checkpoint: c})
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, c.Remove(), want)
		require.ErrorContains(t, train.Each(t.Context(), c, 1, 1, nothing), want)
		_, err = train.Once(c, func() (int, error) { return 1, nil })
		require.ErrorContains(t, err, want)
	}
	require.ErrorContains(t, train.Each(t.Context(), nil, 1, 1, nil), "nil")
	require.ErrorContains(t, train.Each(t.Context(), nil, math.MaxInt, 1, nothing), "there cannot be")
	_, err := train.Once[int](nil, nil)
	require.ErrorContains(t, err, "nil")
}

func TestAPanicInACallbackReachesTheCaller(t *testing.T) {
	x, y := blobs(50, 5)
	require.PanicsWithValue(t, "mine", func() {
		fitUntil(t, 8, x, y, train.Settings{Search: optim.Restarts{Starts: 4}}, func(train.Progress) bool { panic("mine") })
	})

	require.PanicsWithValue(t, "mine", func() {
		inputs, _ := data.TableFromRows([][]float64{{0.5}, {0.1}, {0.2}, {0.2}, {0.4}, {1.5}, {1.1}, {1.7}, {1.2}, {1.2}})
		target := data.Texts("y", strings.Split("aaaaabbbbb", ""))
		_, _ = models.Ensemble{Epochs: 2, OnProgress: func(train.Progress) { panic("mine") }}.Fit(t.Context(), inputs, target)
	})

	each := func(ctx context.Context, do func()) (recovered any, err error) {
		defer func() { recovered = recover() }()
		return nil, train.Each(ctx, nil, 6, 2, func(_ context.Context, _ *train.Checkpoint, job int) error {
			if job == 1 {
				do()
			}
			return nil
		})
	}
	recovered, _ := each(t.Context(), func() { fmt.Print(x.Values[1<<20]) })
	require.ErrorAs(t, recovered.(error), new(runtime.Error))
	require.ErrorContains(t, recovered.(error), "checkpoint_files_test.go", "where it happened")

	values, failures := rankstest.Run(t.Context(), 2, func(ctx context.Context, _ int) (any, error) { return each(ctx, func() { panic("mine") }) })
	require.ElementsMatch(t, []any{"mine", nil}, values)
	require.Contains(t, fmt.Sprint(failures), "panic: mine")
}

func ExampleNewCheckpointFor() {
	const model, job = "churn.safetensors", "March's table"
	checkpoint, err := train.OpenCheckpointFor(model, job, time.Minute)
	if errors.Is(err, os.ErrNotExist) {
		fmt.Println("starting afresh")
		checkpoint = train.NewCheckpointFor(model, job, time.Minute)
	}
	checkpoint.OnError(func(err error) { fmt.Println("no checkpoint:", err) })
	// Output: starting afresh
}
