package main

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"time"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/data/files"
	"github.com/xigua-nn/xigua/models"
)

// Row i is tested in fold i % folds. A table above manyRows has its first fold only.
const (
	folds    = 5
	manyRows = 10_000
)

// result is a mean over the seeds.
type result struct {
	Error   float64 `json:"error"`   // in % for classes, and else the RMSE
	Seconds float64 `json:"seconds"` // for one fit
}

type accuracyRequest struct {
	table
	Folds int `json:"folds"`
	Seeds int `json:"seeds"`
}

func compareAccuracy(ctx context.Context, tables []table, seeds int, withPeers bool) error {
	fmt.Println("| Table | Rows | xigua | MLP | Boosting | Seconds: xigua | MLP | Boosting |\n|---|--:|--:|--:|--:|--:|--:|--:|")
	var overMLP, overBoosting float64
	for _, t := range tables {
		request := accuracyRequest{table: t, Seeds: seeds}
		own, rows, err := measure(ctx, &request)
		var peers struct{ MLP, Boosting result }
		if err == nil && withPeers {
			err = askPython(ctx, request, &peers)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", t.Path, err)
		}
		fmt.Printf("| %s | %d | %s | %s | %s | %.2f | %.2f | %.2f |\n", strings.TrimSuffix(filepath.Base(t.Path), ".csv"), rows,
			format(own.Error), format(peers.MLP.Error), format(peers.Boosting.Error), own.Seconds, peers.MLP.Seconds, peers.Boosting.Seconds)
		overMLP, overBoosting = overMLP+math.Log(own.Error/peers.MLP.Error), overBoosting+math.Log(own.Error/peers.Boosting.Error)
	}
	if n := float64(len(tables)); withPeers {
		fmt.Printf("\nGeometric mean of our error over theirs: %.3f for the MLP, %.3f for boosting.\n", math.Exp(overMLP/n), math.Exp(overBoosting/n))
	}
	return nil
}

func format(value float64) string {
	if value >= 1000 {
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%.4g", value)
}

// measure scores the default recipe, and completes the request for the peers.
func measure(ctx context.Context, r *accuracyRequest) (mean result, rows int, err error) {
	whole, err := files.ReadFile(ctx, r.Path, files.Options{})
	if err != nil {
		return mean, 0, err
	}
	inputs, target, err := whole.SplitTarget(r.Target)
	if err != nil {
		return mean, 0, err
	}
	if r.Target, r.Folds = target.Name(), folds; whole.Len() > manyRows {
		r.Folds = 1
	}
	for seed := range r.Seeds {
		var sum, tested float64
		for fold := range r.Folds {
			m, seconds, err := runFold(ctx, r, inputs, target, fold, seed)
			if err != nil {
				return mean, 0, err
			}
			loss := 100 * (1 - m.Accuracy)
			if r.Task == data.Regress {
				loss = m.RMSE * m.RMSE
			}
			sum, tested = sum+loss*float64(m.Rows), tested+float64(m.Rows)
			mean.Seconds += seconds / float64(r.Seeds*r.Folds)
		}
		if sum /= tested; r.Task == data.Regress {
			sum = math.Sqrt(sum)
		}
		mean.Error += sum / float64(r.Seeds)
	}
	return mean, whole.Len(), nil
}

// runFold gives the fit a table of its training rows alone.
func runFold(ctx context.Context, r *accuracyRequest, inputs *data.Table, target *data.Column, fold, seed int) (m models.Metrics, seconds float64, err error) {
	var trained, tested []int
	for row := range inputs.Len() {
		if row%folds == fold {
			tested = append(tested, row)
		} else {
			trained = append(trained, row)
		}
	}
	start := time.Now()
	model, err := models.Ensemble{Task: r.Task, Seed: uint64(seed)}.FitRows(ctx, inputs, target, trained)
	if err != nil {
		return m, 0, err
	}
	seconds, r.Task = time.Since(start).Seconds(), model.Target.Task
	if inputs, err = inputs.Subset(tested); err == nil {
		target, err = target.Subset(tested)
	}
	if err == nil {
		m, err = model.Evaluate(ctx, inputs, target)
	}
	return m, seconds, err
}
