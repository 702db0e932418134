package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/train"
)

type ranked struct {
	Folds   int
	Score   string
	Ranking []struct {
		Settings map[string]string
		Mean     float64
		Folds    []scores
		Diverged string
	}
	Refit *trained
}

func TestCVRanksAndRefits(t *testing.T) {
	workspace(t)
	const shared = " iris.csv --model bp --epochs 50 --seed 3 "
	const line = "cv" + shared + "--folds 3 --hidden 1,1 --hidden 6 --lr 0.0001 --lr 1 "
	got := decode[ranked](t, succeed(t, line+"-o best --json", ""))
	require.Len(t, got.Ranking, 4)
	assert.Equal(t, map[string]string{"hidden": "6", "lr": "1"}, got.Ranking[0].Settings)
	assert.Equal(t, 50, got.Ranking[0].Folds[2].Rows)
	assert.Equal(t, 150, got.Refit.Trained.Rows)
	succeed(t, "train"+shared+"--hidden 6 --lr 1 -o same", "")
	assert.Equal(t, read(t, "same"), read(t, "best"))

	text := succeed(t, line, "").stdout
	assert.Contains(t, text, fmt.Sprintf("rank  --hidden  --lr    hidden layers  accuracy  spread\n1     6         1       1: [6]         %.2f%%", 100*got.Ranking[0].Mean))
	assert.Contains(t, text, "optimistic")
	assert.NotContains(t, succeed(t, "cv"+shared, "").stdout, "optimistic", "nothing was chosen")

	some := decode[ranked](t, succeed(t, line+"--random 2 --invert --json", ""))
	assert.Len(t, some.Ranking, 2)
	assert.Equal(t, 100, some.Ranking[0].Folds[0].Rows)
}

func TestCVRefitsOnEveryRow(t *testing.T) {
	workspace(t)
	const line = "cv iris.csv --hidden 2,4,8 --epochs 30 --patience 5 -o m"
	got := decode[struct {
		Refit  trained
		Epochs int `json:"refit_epochs"`
	}](t, succeed(t, line+" --json", ""))
	assert.Equal(t, 150, got.Refit.Trained.Rows)
	assert.Len(t, got.Refit.History.Epochs, got.Epochs)
	text := succeed(t, line, "").stdout
	assert.Contains(t, text, "3: [2 4 8]")
	assert.Contains(t, text, fmt.Sprintf("that its folds kept, %d:", got.Epochs))
}

func TestCVOutlivesADivergedCandidate(t *testing.T) {
	workspace(t)
	const line = "cv iris.csv --target 1 --hidden none --epochs 5 --optimizer sgd --lr 1e30 "
	got := decode[ranked](t, succeed(t, line+"--lr 0.1 --json", ""))
	assert.Equal(t, "rmse", got.Score)
	assert.Contains(t, got.Ranking[1].Diverged, "fold 1: training diverged")
	assert.Regexp(t, `\n2 +1e30 +- +diverged`, succeed(t, line+"--lr 0.1", "").stdout)
	assert.Contains(t, xigua(t, line+"-o m", "").stderr, "every candidate diverged")
	assert.NoFileExists(t, "m")
}

func TestRowNumbersDoNotLeakIntoFolds(t *testing.T) {
	workspace(t)
	table := "\ufeff编号,颜色,甜\n"
	for row := range 12 { // the number alone tells the class
		table += fmt.Sprintf("%d,%s,%s\n", row+1, []string{"红", "绿"}[row%2], []string{"是", "否"}[row/6])
	}
	const line = "cv - --model bp --epochs 200 --folds all --json"
	r := succeed(t, line, table)
	assert.Contains(t, r.stderr, `column "编号": left out`)
	assert.Equal(t, 12, decode[ranked](t, r).Folds)
	assert.LessOrEqual(t, decode[ranked](t, r).Ranking[0].Mean, 0.5)
	assert.Greater(t, decode[ranked](t, succeed(t, line+" --use 编号", table)).Ranking[0].Mean, 0.7)
}

func TestAnInterruptEndsCV(t *testing.T) {
	workspace(t)
	ctx, cancel := context.WithCancel(t.Context())
	assert.Equal(t, exitInterrupted, run(ctx, strings.Fields("cv iris.csv -o m"), nil, io.Discard, interrupter{cancel}))
	assert.NoFileExists(t, "m")
}

func TestTrainSaysWhyItStopped(t *testing.T) {
	workspace(t)
	for flags, want := range map[string]train.Reason{
		"--model bp --epochs 3":                        train.EpochLimit,
		"--model bp --batch all --min-update 0.005":    train.SmallUpdates,
		"--model bp --patience 2":                      train.EarlyStop,
		"--model bp --max-error-rate 0.05":             train.LowErrorRate,
		"--hidden 4 --min-update 0.001":                train.SmallUpdates,
		"--hidden 4 --max-error-rate 0.1":              train.LowErrorRate,
		"--hidden 16 --validation 0.5 --patience 1":    train.EarlyStop,
		"--model perceptron --epochs 3":                train.EpochLimit,
		"--model perceptron --max-error-rate 0.1":      train.LowErrorRate,
		"--model bp --epochs 2 --search annealing:100": train.EpochLimit,
	} {
		assert.Contains(t, succeed(t, "train iris.csv -o m "+flags, "").stdout, "("+string(want)+")", flags)
		assert.Equal(t, want, decode[trained](t, succeed(t, "train iris.csv -o m --json "+flags, "")).History.Reason, flags)
	}
}

func TestEachFlagOfBPChangesTheModel(t *testing.T) {
	workspace(t)
	seen := map[string]string{}
	for _, flags := range []string{
		"", "--hidden 3", "--hidden 3,3", "--init 0,1", "--init -2,2", "--lambda 0.99", "--lr 0.2", "--batch all", "--batch 5",
		"--schedule adaptive", "--schedule cosine", "--search restarts:20", "--search annealing:50", "--search genetic:2",
	} {
		succeed(t, "train iris.csv -o m --model bp --epochs 4 "+flags, "")
		earlier, same := seen[read(t, "m")]
		assert.False(t, same, "%q gives the model of %q", flags, earlier)
		seen[read(t, "m")] = flags
	}
}
