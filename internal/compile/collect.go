package compile

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
)

// collectors each make one node of several like terms of a sum. Such sums are the gradients of a
// value with many uses: a weight of a recurrent network, or a sequence that is sliced step by step.
var collectors = []struct {
	least   int
	accepts func(*ir.Node) bool
	merge   merger
}{
	{2, func(n *ir.Node) bool { return n.Op == ir.SumRows }, mergeRowSums},
	{3, func(n *ir.Node) bool { return n.Op == ir.Put }, mergePuts},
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
	args, rows := argsOf(nodes, i), 0
	for _, arg := range args {
		rows += arg.Shape.Rows()
	}
	return g.SumRows(ir.Steps(rows, 1), rows, args...)
}

func mergePuts(g *ir.Graph, terms []*ir.Node) *ir.Node {
	var at []int32
	for _, term := range terms {
		at = append(at, term.Table.At...)
	}
	return g.Put(g.Take(ir.Steps(len(at), 1), 0, ir.Shape{1, len(at)}, argsOf(terms, 0)...), ir.NewTable(at), terms[0].Shape)
}

func mergeRowSums(g *ir.Graph, terms []*ir.Node) *ir.Node {
	var args []*ir.Node
	lists, first := make([][]int32, terms[0].Shape.Rows()), 0
	for _, term := range terms {
		depth := term.Depth()
		for i, source := range term.Table.At {
			if source >= 0 {
				lists[i/depth] = append(lists[i/depth], int32(first)+source)
			}
		}
		for _, arg := range term.Args {
			args, first = append(args, arg), first+arg.Shape.Rows()
		}
	}
	return g.SumRows(ir.RaggedTable(lists), len(lists), args...)
}
