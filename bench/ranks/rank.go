package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"time"

	"github.com/xigua-nn/xigua/bench"
	"github.com/xigua-nn/xigua/cluster"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/internal/ranks"
	"github.com/xigua-nn/xigua/models"
)

func runRank(ctx context.Context) error {
	world, err := cluster.Join()
	if err != nil {
		return err
	}
	figures, err := measure(world.Context(ctx), world.Size())
	if err = world.Leave(err); err != nil || world.Rank() > 0 {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(figures)
}

func measure(ctx context.Context, size int) (figures []figure, err error) {
	add := func(name string, measure func() (float64, error)) {
		if err == nil {
			f := figure{Name: name}
			f.Time, err = measure()
			figures = append(figures, f)
		}
	}
	for _, w := range bench.Workloads[1:] {
		add("a step of "+w.Name, func() (float64, error) { return w.TimeSharedStep(ctx, size) })
	}
	add("cv of three networks", func() (float64, error) {
		return timeComparison(ctx, models.MLP{Hidden: []int{64}}, models.MLP{Hidden: []int{128, 128}}, models.MLP{Hidden: []int{256}})
	})
	add("cv of the ensemble", func() (float64, error) { return timeComparison(ctx, models.Ensemble{}) })
	for count := 1; count <= 1<<21 && size > 1; count <<= 7 {
		add(fmt.Sprintf("a sum of %d numbers", count), func() (float64, error) { return timeSum(ctx, count) })
	}
	return figures, err
}

// timeComparison cross-validates on 5 folds of 10,000 rows of 20 numbers.
func timeComparison(ctx context.Context, candidates ...models.Learner) (float64, error) {
	random, cells := rand.New(rand.NewPCG(1, 2)), data.NewMatrix[float64](10_000, 21)
	for i := range cells.Rows {
		row := cells.Row(i)
		for j := range row {
			row[j] = random.NormFloat64()
		}
		row[20] = row[20]/10 + row[0]*row[1] + math.Sin(3*row[2])
	}
	table, err := data.TableFromMatrix(cells)
	if err != nil {
		return 0, err
	}
	inputs, target, err := table.SplitTarget("")
	if err != nil {
		return 0, err
	}
	start := time.Now()
	_, err = models.Compare(ctx, inputs, target, models.CrossValidation{}, candidates...)
	return time.Since(start).Seconds() * 1e6, err
}

func timeSum(ctx context.Context, count int) (float64, error) {
	const calls = 100
	values, best := make([]float32, count), math.Inf(1)
	for range 3 {
		start := time.Now()
		for range calls {
			if err := ranks.Sum(ranks.In(ctx), values); err != nil {
				return 0, err
			}
		}
		best = min(best, time.Since(start).Seconds()*1e6/calls)
	}
	return best, nil
}
