// Package compile turns an IR graph into a plan: a flat list of kernel programs over one arena.
//
// First the passes rewrite the graph. Then fuse groups its nodes into stages, divide groups those
// into phases that threads can share, layOut gives each stored value a place, and schedule writes
// each thread's programs.
package compile

import (
	"fmt"
	"runtime"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/kernel"
)

// Float is the type of the numbers.
type Float = kernel.Float

// Tier names the instruction set that plans are compiled for.
func Tier() string { return kernel.Active.Name }

// passes run in this order. Each keeps the graph's meaning, which tests check with ir.Eval.
// Every one of them also shares equal nodes and skips dead ones, since ir.Rewrite does.
var passes = []struct {
	name string
	run  func(*ir.Graph, target) *ir.Graph
}{
	{"fold", fold},
	{"stabilise", stabilise},
	{"flatten", flatten},
	{"fold again", fold},
	{"prune", prune},
	{"collect", collect},
	{"prune after collecting", prune},
	{"turn", turn},
	{"lower", lower},
	{"prune again", prune},
	{"pack", pack},
}

// target is what the code is compiled for.
type target struct {
	tier    kernel.Tier
	size    int // bytes in a number
	lanes   int // numbers in a vector
	panel   int // numbers in a row of the widest tile
	threads int
}

func targetFor[T Float](threads int) target {
	tier := kernel.Active
	lanes := kernel.Lanes[T](tier)
	if limit := runtime.GOMAXPROCS(0); threads <= 0 || threads > limit {
		threads = limit
	}
	return target{tier, tier.VectorBytes / lanes, lanes, lanes * tier.Vectors, threads}
}

// Compile compiles g for at most so many threads; 0 means GOMAXPROCS.
// The plan works in place on variables, which holds a matrix for the slot of each ir.Variable.
func Compile[T Float](g *ir.Graph, variables map[int]*Matrix[T], threads int) (*Plan[T], error) {
	t := targetFor[T](threads)
	if err := g.Verify(0); err != nil {
		return nil, err
	}
	for _, pass := range passes {
		g = pass.run(g, t)
		if err := g.Verify(0); err != nil {
			return nil, fmt.Errorf("compiler fault after %s: %w", pass.name, err)
		}
	}
	phases := divide(fuse(g), t)
	mem, err := layOut(g, phases, variables, t)
	if err != nil {
		return nil, err
	}
	return newPlan(g, phases, mem, t), nil
}

// prune drops the nodes that earlier passes left without a use.
func prune(g *ir.Graph, _ target) *ir.Graph { return g.Rewrite((*ir.Graph).Add) }

func ceilDiv(n, by int) int { return (n + by - 1) / by }

func roundUp(n, to int) int { return ceilDiv(n, to) * to }
