// Package compile is the back end for CPUs. It turns an IR graph into a plan: a flat list of kernel
// programs over one arena.
//
// First the passes lower the graph to matrices. Then fuse groups its nodes into stages, divide groups those
// into phases that threads can share, layOut gives each stored value a place, and schedule writes
// each thread's programs.
package compile

import (
	"fmt"
	"runtime"

	"github.com/xigua-nn/xigua/internal/backend"
	"github.com/xigua-nn/xigua/internal/passes"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/kernel"
)

// Float is the type of the numbers.
type Float = kernel.Float

// Tier names the instruction set that plans are compiled for.
func Tier() string { return kernel.Active.Name }

// lowering lists the passes that follow those of package passes. Each keeps the graph's meaning, which
// tests check with ir.Eval.
var lowering = []struct {
	name string
	run  func(*ir.Graph, target) *ir.Graph
}{
	{"expand", expand},
	{"select ops", selectOps},
	{"fold", refold},
	{"flatten", flatten},
	{"fold again", refold},
	{"skip reshapes", skipReshapes},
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

// CPU is the back end. Its plans allocate nothing as they run.
type CPU[T Float] struct {
	Threads int             // the most that a run uses; 0 means GOMAXPROCS
	Arena   *SharedArena[T] // nil gives each plan its own
}

// NewBuffer implements [backend.Backend].
func (CPU[T]) NewBuffer(of ir.Type, shape ir.Shape) backend.Buffer[T] {
	return newMatrix[T](targetFor[T](1).layoutOf(shape, true), of)
}

// Compile implements [backend.Backend].
func (c CPU[T]) Compile(g *ir.Graph, buffers map[int]backend.Buffer[T]) (backend.Plan[T], error) {
	if err := g.Verify(); err != nil {
		return nil, err
	}
	t, variables := targetFor[T](c.Threads), map[int]*Matrix[T]{}
	for slot, buffer := range buffers {
		variables[slot], _ = buffer.(*Matrix[T])
	}
	for _, n := range g.Nodes {
		if n.Op == ir.Variable || n.Op == ir.Assign {
			if m := variables[n.Slot]; m == nil || m.layout != t.layoutOf(n.Shape, true) || n.Type.IsInteger() != (m.ints != nil) {
				return nil, fmt.Errorf("no variable of the right shape and type for %v", n)
			}
		}
	}
	p, err := compileFor(passes.Optimise(g), variables, c.Arena, t, nil)
	if err != nil {
		return nil, err
	}
	p.team = newTeam(p.steps)
	return p, nil
}

// compileFor compiles a whole graph or, if within is set, a body whose variables slide.
func compileFor[T Float](g *ir.Graph, variables map[int]*Matrix[T], shared *SharedArena[T], t target, within *slider[T]) (*Plan[T], error) {
	for _, pass := range lowering {
		g = pass.run(g, t)
	}
	if err := g.Verify(); err != nil {
		return nil, fmt.Errorf("compiler fault: %w", err)
	}
	checks, others := checksFirst(fuse(g))
	phases := append(divide(checks, t), divide(others, t)...)
	mem, err := layOut(g, phases, variables, shared, t)
	if err != nil {
		return nil, err
	}
	return newPlan(g, phases, mem, t, within)
}

func refold(g *ir.Graph, _ target) *ir.Graph { return passes.Fold(g) }

func prune(g *ir.Graph, _ target) *ir.Graph { return g.Pruned() }

func ceilDiv(n, by int) int { return (n + by - 1) / by }

func roundUp(n, to int) int { return ceilDiv(n, to) * to }
