package models_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/data/files"
	"github.com/xigua-nn/xigua/internal/ranks/rankstest"
	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
)

// customers writes a table with an ID, missing cells, a date, weights and some rows that have no target.
func customers(t *testing.T, rows int) string {
	random := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	text.WriteString("id,age,plan,day,weight,spend,left\n")
	for row := range rows {
		age, plan := 18+60*random.Float64(), random.IntN(3)
		left := []string{"no", "yes"}[min(1, int(age/50+random.Float64()/4))]
		if row%17 == 0 {
			left = ""
		}
		fmt.Fprintf(&text, "%d,%.2f,%s,2024-%02d-%02d,%d,%.1f,%s\n", row+1, age, []string{"a", "b", "NA"}[plan], 1+row%12, 1+row%28, row%4, age*float64(plan), left)
	}
	path := filepath.Join(t.TempDir(), "customers.csv")
	require.NoError(t, os.WriteFile(path, []byte(text.String()), 0o600))
	return path
}

func fitBothWays(t *testing.T, path, target string, size int, learner models.Learner) (alone *models.Model, together []*models.Model) {
	t.Helper()
	x, y := split(t, must(files.ReadFile(t.Context(), path, files.Options{})), target)
	alone = must(learner.Fit(t.Context(), x, y))
	together, failures := rankstest.Run(t.Context(), size, func(ctx context.Context, _ int) (*models.Model, error) {
		x, y, err := must(files.Outline(ctx, path, files.Options{}, target, "weight", "day")).SplitTarget(target)
		if err != nil {
			return nil, err
		}
		return learner.Fit(ctx, x, y)
	})
	require.NoError(t, errors.Join(failures...))
	for _, other := range together[1:] {
		require.Equal(t, fileOf(t, together[0]), fileOf(t, other))
	}
	return alone, together
}

func requireClose(t *testing.T, alone, together *models.Model) {
	t.Helper()
	require.Equal(t, alone.Inputs, together.Inputs)
	require.Equal(t, alone.Training.History.Kept, together.Training.History.Kept)
	require.Equal(t, alone.Summary.Giveaways, together.Summary.Giveaways)
	require.Equal(t, alone.Summary.Warnings, together.Summary.Warnings)
	for name, want := range weightsOf(alone) {
		require.InDeltaSlice(t, want, weightsOf(together)[name], 1e-3, name)
	}
	if held := alone.Summary.HeldOut; held != nil {
		require.Equal(t, held.Rows, together.Summary.HeldOut.Rows)
		got := maps.Collect(together.Summary.HeldOut.All())
		for name, want := range held.All() {
			require.InDelta(t, want, got[name], 1e-3*max(1, want), name)
		}
	}
}

func TestSharedRowsGiveTheModelOfOneProcess(t *testing.T) {
	path := customers(t, 500)
	for _, c := range []struct {
		target  string
		learner models.Learner
	}{
		{"left", models.MLP{Hidden: []int{8}, Activation: models.Tanh, Epochs: 4, Goal: models.Goal{Weight: "weight", Balance: true}}},
		{"spend", models.MLP{Hidden: []int{8}, Activation: models.Tanh, Epochs: 4, Goal: models.Goal{Time: "day"}}},
		{"left", models.BP{Epochs: 2}},
		{"left", models.Perceptron{Epochs: 2}},
		{"left", models.RBF{Centres: 5, Epochs: 2}},
	} {
		alone, together := fitBothWays(t, path, c.target, 3, c.learner)
		requireClose(t, alone, together[0])
	}
}

func TestALargeTableGivesTheModelOfOneProcess(t *testing.T) {
	alone, together := fitBothWays(t, customers(t, 70_000), "left", 2, models.MLP{Hidden: []int{4}, Activation: models.Tanh, Batch: 4096, Epochs: 1})
	requireClose(t, alone, together[0])
}

func TestAForecasterSharesItsWindows(t *testing.T) {
	path := filepath.Join(t.TempDir(), "series.csv")
	require.NoError(t, os.WriteFile(path, []byte("rain,level\n"+strings.Repeat("0.5,1\n0.1,3.5\n0.7,2\n", 30)), 0o600))
	alone, together := fitBothWays(t, path, "level", 2, models.Forecaster{Kind: models.KindGRU, Window: 3, Hidden: []int{4}, Epochs: 3})
	requireClose(t, alone, together[0])
}

func TestWholeFitsGiveTheSameBytes(t *testing.T) {
	path := customers(t, 200)
	for _, learner := range []models.Learner{models.Ensemble{Epochs: 2}, models.MLP{Hidden: []int{4}, Epochs: 3, Search: optim.Restarts{Starts: 5}}} {
		alone, together := fitBothWays(t, path, "left", 3, learner)
		require.Equal(t, fileOf(t, alone), fileOf(t, together[0]))
	}
}

func TestAComparisonOnRanksEqualsOneProcess(t *testing.T) {
	x, y := iris(t)
	for _, candidates := range [][]models.Learner{
		{models.MLP{Hidden: []int{4}, Epochs: 5}, models.BP{Epochs: 5}, models.MLP{Optimizer: optim.SGD{Rate: 1e30}}},
		{models.Ensemble{Epochs: 1}},
	} {
		compare := func(ctx context.Context, _ int) (string, error) {
			c, err := models.Compare(ctx, x, y, models.CrossValidation{Folds: 3}, candidates...)
			if err != nil {
				return "", err
			}
			return fmt.Sprintf("%+v %+v %v", c.Ranking, c.Inputs, c.Constant), nil
		}
		together, failures := rankstest.Run(t.Context(), 2, compare)
		require.NoError(t, errors.Join(failures...))
		alone := must(compare(t.Context(), 0))
		require.Equal(t, []string{alone, alone}, together)
	}
}

func TestAComparisonReusesOnlyTheFitsOfTheSameJob(t *testing.T) {
	x, y := iris(t)
	var fits atomic.Int32
	cv := models.CrossValidation{Checkpoint: train.NewCheckpoint(filepath.Join(t.TempDir(), "c"), 0)}
	count := func(x *data.Table, optimizer optim.Optimizer) int32 {
		must(models.Compare(t.Context(), x, y, cv, models.MLP{Optimizer: optimizer, Epochs: 1, OnProgress: func(train.Progress) { fits.Add(1) }}))
		return fits.Swap(0)
	}
	require.EqualValues(t, 5, count(x, optim.Momentum{}))
	require.EqualValues(t, 0, count(x, optim.Momentum{}))
	require.EqualValues(t, 5, count(x, optim.Nesterov{}))
	require.EqualValues(t, 5, count(must(x.Drop("1")), optim.Nesterov{}))
}

func TestRanksWithOtherTablesAreRefused(t *testing.T) {
	for _, learner := range []models.Learner{models.MLP{}, models.Ensemble{}} {
		_, failures := rankstest.Run(t.Context(), 2, func(ctx context.Context, rank int) (*models.Model, error) {
			x, labels := line("a", "b")
			labels[3] = []string{"a", "b"}[rank]
			return learner.Fit(ctx, x, data.Texts("y", labels))
		})
		require.ErrorContains(t, failures[0], "rank 1 and rank 0 differ in their tables")
	}
}

func TestRanksWithOneOtherCellInTheirFilesAreRefused(t *testing.T) {
	paths := []string{customers(t, 50), customers(t, 50)}
	require.NoError(t, os.WriteFile(paths[1], []byte(strings.Replace(string(must(os.ReadFile(paths[1]))), ",a,", ",b,", 1)), 0o600))
	_, failures := rankstest.Run(t.Context(), 2, func(ctx context.Context, rank int) (*models.Model, error) {
		x, y, _ := must(files.Outline(ctx, paths[rank], files.Options{}, "")).SplitTarget("")
		return models.MLP{}.Fit(ctx, x, y)
	})
	require.ErrorContains(t, failures[0], "rank 1 and rank 0 differ in their tables")
}
