package graph

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// ErrNotFinite is the error of a run under [WatchNaN] that met a NaN or an infinity.
var ErrNotFinite = errors.New("a result is not finite")

// WatchNaN makes a run fail if a cost or a gradient is NaN or infinite or, in a graph that has not
// been differentiated, any final result. The error names the first node that was. The values stay
// in the nodes. It stands for both gorgonia.WithNaNWatch and gorgonia.WithInfWatch.
func WatchNaN() Option { return func(o *options) { o.watching = true } }

// costGroup marks a node that Grad has differentiated.
const costGroup = "cost"

// isCost reports whether n has been differentiated.
func isCost(n *gorgonia.Node) bool { return translate.InGroup(n, costGroup) || isCostOfGorgoniaGrad(n) }

// gorgonia.Grad marks every scalar on the way, but only the gradient of its cost is a leaf.
func isCostOfGorgoniaGrad(n *gorgonia.Node) bool {
	return n.Deriv() != nil && n.IsScalar() && !n.IsVar() && len(translate.Children(n.Deriv())) == 0
}

// watched lists the results that must be finite. Others need not be: a mask may hold −Inf, and
// differentiation leaves nodes behind that nothing uses.
func watched(g *gorgonia.ExprGraph) gorgonia.Nodes {
	var costs, grads gorgonia.Nodes
	used := map[*gorgonia.Node]bool{}
	for _, n := range g.AllNodes() {
		switch {
		case n.IsVar() && n.Deriv() != nil:
			grads = append(grads, n.Deriv())
		case isCost(n) && !translate.IsWithinLoop(n):
			costs = append(costs, n)
		}
		for _, child := range translate.Children(n) {
			used[child] = used[child] || n.Type() != nil
		}
	}
	if grads != nil {
		return append(costs, grads...)
	}
	return slices.DeleteFunc(slices.Clone(g.AllNodes()), func(n *gorgonia.Node) bool { return used[n] || n.Type() == nil || translate.IsWithinLoop(n) })
}

// firstNotFinite returns the index of the first number that is NaN or infinite, or −1.
func firstNotFinite[T Float](numbers []T) int {
	return slices.IndexFunc(numbers, func(x T) bool { return x*0 != 0 })
}

func (r *runner[T]) checkFinite(n *gorgonia.Node, v gorgonia.Value) error {
	if numbers, err := translate.Numbers[T](v, nil); err != nil || firstNotFinite(numbers) < 0 {
		return err
	}
	return r.blame(n)
}

// blame follows values that are not finite from n back to where they start. It computes every node
// on the way again, since the machine may have fused them away.
func (r *runner[T]) blame(n *gorgonia.Node) error {
	nodes := translate.OperandsFirst(n)
	values, err := evaluate[T](nodes, r.stream)
	if err != nil {
		return err
	}
	bad := map[*gorgonia.Node]string{}
	for i, node := range nodes {
		if at := firstNotFinite(values[i]); at >= 0 {
			bad[node] = fmt.Sprintf("%v in element %d", values[i][at], at)
		}
	}
	first := n
	for {
		i := slices.IndexFunc(translate.Children(first), func(child *gorgonia.Node) bool { return bad[child] != "" })
		if i < 0 {
			return fmt.Errorf("%w: the first such node is %s, with %s", ErrNotFinite, translate.Describe(first), cmp.Or(bad[first], "NaN or Inf"))
		}
		first = translate.Children(first)[i]
	}
}
