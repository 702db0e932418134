package compile

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
)

// collectors each make one node of several like terms of a sum. Such sums are the gradients of a
// value with many uses: a weight in a loop that is written out, or a sequence that is sliced step by step.
var collectors = []struct {
	least   int
	accepts func(*ir.Node) bool
	merge   merger
}{
	{2, func(n *ir.Node) bool { return isSparse(n) && movesRows(n) }, mergeMoves},
	{3, func(n *ir.Node) bool { return isSparse(n) && !movesRows(n) }, mergeMoves},
	{4, func(n *ir.Node) bool { return n.Op == ir.MatMul && n.TransA && !n.TransB }, inRuns(func(g *ir.Graph, terms []*ir.Node) *ir.Node {
		return g.MatMul(stacked(g, terms, 0), stacked(g, terms, 1), true, false)
	})},
	{4, func(n *ir.Node) bool { return n.Op == ir.Sum && n.Axis == 0 }, inRuns(func(g *ir.Graph, terms []*ir.Node) *ir.Node {
		return g.Reduce(ir.Sum, stacked(g, terms, 0), 0)
	})},
}

type merger func(g *ir.Graph, terms []*ir.Node) *ir.Node

// inRuns merges only so many terms at a time that their stacked rows stay in the cache.
func inRuns(merge merger) merger {
	const rows = 256
	return func(g *ir.Graph, terms []*ir.Node) (sum *ir.Node) {
		for run := range slices.Chunk(terms, ceilDiv(rows, terms[0].Depth())) {
			part := run[0]
			if len(run) > 1 {
				part = merge(g, run)
			}
			if sum != nil {
				part = g.Map(ir.Add, sum, part)
			}
			sum = part
		}
		return sum
	}
}

// collect applies the collectors to each whole sum. Without it, n slices of one value would cost n
// full-sized gradients.
func collect(g *ir.Graph, _ target) *ir.Graph {
	users, replaced := g.Users(), make([]*ir.Node, len(g.Nodes))
	isTerm := func(n *ir.Node) bool {
		own := users[n.ID]
		return len(own) == 1 && own[0].Op == ir.Add && own[0].Shape.Equal(n.Shape) && !slices.Contains(g.Outputs, n)
	}
	return g.Rewrite(func(to *ir.Graph, n ir.Node) *ir.Node {
		replaced[n.ID] = to.Add(n)
		if root := g.Nodes[n.ID]; n.Op == ir.Add && !isTerm(root) {
			var terms, others []*ir.Node
			for queue := slices.Clone(root.Args); len(queue) > 0; queue = queue[1:] {
				switch x := queue[0]; {
				case !isTerm(x):
					others = append(others, replaced[x.ID])
				case x.Op == ir.Add:
					queue = append(queue, x.Args...)
				default:
					terms = append(terms, replaced[x.ID])
				}
			}
			if fewer := collected(to, terms); len(fewer) < len(terms) {
				replaced[n.ID] = fewer[0]
				for _, term := range slices.Concat(fewer[1:], others) {
					replaced[n.ID] = to.Map(ir.Add, replaced[n.ID], term)
				}
			}
		}
		return replaced[n.ID]
	})
}

func collected(g *ir.Graph, terms []*ir.Node) []*ir.Node {
	terms = slices.SortedFunc(slices.Values(terms), func(a, b *ir.Node) int { return a.ID - b.ID })
	for _, c := range collectors {
		if like := slices.DeleteFunc(slices.Clone(terms), func(n *ir.Node) bool { return !c.accepts(n) }); len(like) >= c.least {
			terms = append(slices.DeleteFunc(terms, c.accepts), c.merge(g, like))
		}
	}
	return terms
}

func argsOf(nodes []*ir.Node, i int) (args []*ir.Node) {
	for _, n := range nodes {
		args = append(args, n.Args[i])
	}
	return args
}

// stacked puts the i'th arguments of some nodes one below the other.
func stacked(g *ir.Graph, nodes []*ir.Node, i int) *ir.Node {
	all := g.Concat(0, argsOf(nodes, i)...)
	return g.Move(all.Blocks(), all.Shape, 0, all.Args...)
}

// isSparse reports whether n is a Move that leaves zeros, or adds to them.
func isSparse(n *ir.Node) bool {
	return n.Op == ir.Move && n.Value == 0 && (n.Blocks().Adds || !fillsAll(n))
}

func mergeMoves(g *ir.Graph, terms []*ir.Node) *ir.Node {
	var args []*ir.Node
	blocks := &ir.Blocks{Adds: true}
	for _, term := range terms {
		for _, b := range term.Blocks().List {
			b.Arg += len(args)
			blocks.List = append(blocks.List, b)
		}
		args = append(args, term.Args...)
	}
	return g.Move(blocks, terms[0].Shape, 0, args...)
}
