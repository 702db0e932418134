package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/xigua-nn/xigua/cluster"
	"github.com/xigua-nn/xigua/data/files"
	"github.com/xigua-nn/xigua/models"
)

// The program gives the same model alone and under mpirun.
func Example() {
	world, err := cluster.Join()
	if err != nil {
		log.Fatal(err)
	}
	err = world.Leave(learn(world.Context(context.Background()), world.Rank()))
	if err != nil && !errors.Is(err, cluster.ErrReported) {
		log.Fatal(err)
	}
	// Output: trained on 135 rows
}

func learn(ctx context.Context, rank int) error {
	table, err := files.Outline(ctx, "../samples/iris.csv", files.Options{}, "species")
	if err != nil {
		return err
	}
	inputs, target, err := table.SplitTarget("species")
	if err != nil {
		return err
	}
	model, err := models.MLP{Hidden: []int{16}}.Fit(ctx, inputs, target)
	if err == nil && rank == 0 {
		fmt.Println("trained on", model.Summary.Rows, "rows")
	}
	return err
}
