package compile

import (
	"math"

	"github.com/xigua-nn/xigua/internal/passes"

	"github.com/xigua-nn/xigua/internal/ir"
)

// turn transposes the parts of the graph that work on many short rows, such as a softmax over a few
// classes. The rows then lie along the lanes: no lane is padding, and a reduction over a row becomes
// element-wise.
func turn(g *ir.Graph, t target) *ir.Graph {
	part := connectedParts(g)
	gain := turningGains(g, part, t)
	return g.Rewrite(func(to *ir.Graph, n ir.Node) *ir.Node {
		switch {
		case n.Op == ir.MatMul:
			n.Args[0], n.TransA = passes.Untransposed(n.Args[0], n.TransA)
			return to.MatMul(n.Args[0], n.Args[1], n.TransA, n.TransB)
		case !canTurn(&n) || gain[part[n.ID]] <= 0:
			return to.Add(n)
		}
		for i, arg := range n.Args {
			n.Args[i] = transposed(to, arg)
		}
		switch {
		case n.Op == ir.Broadcast:
			return to.Transpose(to.Broadcast(n.Args[0], flipped(n.Shape)))
		case n.Op.IsElementwise():
			return to.Transpose(to.Map(n.Op, n.Args...))
		}
		return to.Transpose(to.Reduce(n.Op, n.Args[0], 1-n.Axis))
	})
}

func canTurn(n *ir.Node) bool { return hasTileOp(n.Op) || n.Op == ir.Sum || n.Op == ir.ReduceMax }

func flipped(s ir.Shape) ir.Shape { return ir.Shape{s.Cols(), s.Rows()} }

func transposed(g *ir.Graph, x *ir.Node) *ir.Node {
	switch {
	case x.Op == ir.Const && x.Shape.Size() > 1:
		return g.Const(x.Value, flipped(x.Shape)...)
	case x.Shape.Size() == 1:
		return x
	}
	return g.Transpose(x)
}

// extent is the shape that n sweeps over.
func extent(n *ir.Node) ir.Shape {
	if n.Op.IsElementwise() {
		return n.Shape
	}
	return n.Args[0].Shape
}

// connectedParts gives, by node ID, a number that is the same for nodes that would have to be turned
// together: those that can be, and that pass their rows to each other.
func connectedParts(g *ir.Graph) []int {
	part := make([]int, len(g.Nodes))
	root := func(id int) int {
		for part[id] != id {
			id, part[id] = part[id], part[part[id]]
		}
		return id
	}
	for _, n := range g.Nodes {
		part[n.ID] = n.ID
		for _, arg := range n.Args {
			if canTurn(n) && canTurn(arg) && arg.Shape.Rows() > 1 && arg.Shape.Rows() == extent(n).Rows() {
				part[root(arg.ID)] = n.ID
			}
		}
	}
	for id := range part {
		part[id] = root(id)
	}
	return part
}

// turningGains estimates, for each part, the cycles that turning it would save.
func turningGains(g *ir.Graph, part []int, t target) map[int]int {
	const stageCost = 150
	gain := map[int]int{}
	crossed := map[[2]int]bool{}
	// cross charges a part, once, for transposing a value at its edge.
	cross := func(inside, value *ir.Node) {
		if key := [2]int{part[inside.ID], value.ID}; !crossed[key] && !isScalar(value) {
			crossed[key] = true
			gain[key[0]] -= stageCost + costOf(ir.Transpose, value.Shape, 0, t) + costOf(ir.Transpose, flipped(value.Shape), 0, t)
		}
	}
	for _, n := range g.Nodes {
		for _, arg := range n.Args {
			if part[arg.ID] != part[n.ID] && canTurn(n) {
				cross(n, arg)
			}
			if part[arg.ID] != part[n.ID] && canTurn(arg) {
				cross(arg, arg)
			}
		}
		switch {
		case n.Op == ir.Assign: // a variable keeps its layout
			gain[part[n.ID]] = math.MinInt / 2
		case canTurn(n):
			gain[part[n.ID]] += turningGain(n, t) / 2 // a turned part is harder to share among threads
		}
	}
	for _, n := range g.Outputs {
		cross(n, n)
	}
	return gain
}

func turningGain(n *ir.Node, t target) int {
	from := extent(n)
	if n.Op.IsElementwise() {
		return costOf(n.Op, from, 0, t) - costOf(n.Op, flipped(from), 0, t)
	}
	down := func(s ir.Shape) int { return costOf(ir.MatMul, ir.Shape{1, s.Cols()}, s.Rows(), t) }
	across := func(s ir.Shape) int { return costOf(ir.Sum, ir.Shape{s.Rows(), 1}, s.Cols(), t) }
	if n.Axis == 0 {
		return down(from) - across(flipped(from))
	}
	return across(from) - down(flipped(from))
}
