// Package passes rewrites an IR graph in the ways that help on any device.
package passes

import "github.com/xigua-nn/xigua/internal/ir"

// Pass is a rewrite that keeps a graph's meaning. It also shares equal nodes and skips dead ones, since
// ir.Graph.Rewrite does.
type Pass struct {
	Name string
	Run  func(*ir.Graph) *ir.Graph
}

// All lists the passes in the order in which they run.
func All() []Pass {
	return []Pass{
		{"fold", Fold},
		{"stabilise", Stabilise},
		{"find convolutions", FindConvolutions},
		{"keep channels last", keepChannelsLast},
		{"optimise loops", optimiseLoops},
		{"update only the rows that change", sparsify},
	}
}

// Optimise runs all the passes.
func Optimise(g *ir.Graph) *ir.Graph {
	for _, pass := range All() {
		g = pass.Run(g)
	}
	return g
}
