package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/xigua-nn/xigua/cluster"
	"github.com/xigua-nn/xigua/graph"
)

// sharesWork is the annotation of the commands that share their work under a launcher.
const sharesWork = "shares work"

type worldKey struct{}

// execute carries out the command line, together with the other ranks if it is one that they share.
func execute(ctx context.Context, root *cobra.Command, args []string) (err error) {
	world := new(cluster.World)
	if cmd, _, _ := root.Find(args); cmd != nil && cmd.Annotations[sharesWork] != "" {
		if world, err = cluster.Join(); err != nil {
			return err
		}
	}
	if world.Rank() > 0 {
		root.SetOut(io.Discard)
		root.SetErr(io.Discard)
	}
	if advice := world.Advice(); advice != "" {
		notef(root, "%s", advice)
	}
	return world.Leave(root.ExecuteContext(context.WithValue(world.Context(ctx), worldKey{}, world)))
}

func worldOf(cmd *cobra.Command) *cluster.World {
	return cmd.Context().Value(worldKey{}).(*cluster.World)
}

// writesFiles reports whether this is the one process of its job that does so.
func writesFiles(cmd *cobra.Command) bool { return worldOf(cmd).Rank() == 0 }

var errStdinOnRanks = errors.New("only rank 0 gets the standard input: put the data in a file that every rank can read")

func describeMachine(cmd *cobra.Command) string {
	if ranks := worldOf(cmd).Size(); ranks > 1 {
		return fmt.Sprintf("%d ranks with the %s kernels", ranks, graph.Tier())
	}
	return fmt.Sprintf("the %s kernels", graph.Tier())
}
