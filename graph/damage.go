package graph

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// findDamage looks for traces of mistakes that gorgonia made while the nodes were declared.
func findDamage(nodes gorgonia.Nodes) error {
	return cmp.Or(translate.FindFailure(nodes...), findWrongGradient(nodes), findSkippedElement(nodes), findCollision(nodes))
}

// isFromGorgoniaGrad reports whether gorgonia.Grad differentiated n. Unlike Grad, it marks every
// node on the way.
func isFromGorgoniaGrad(n *gorgonia.Node) bool {
	return n.Deriv() != nil && slices.ContainsFunc(translate.Children(n), func(child *gorgonia.Node) bool { return child.Deriv() != nil })
}

func findWrongGradient(nodes gorgonia.Nodes) error {
	for _, n := range nodes {
		if isFromGorgoniaGrad(n) && translate.IsSpoiled(n) {
			return fmt.Errorf("gorgonia.Grad has a wrong derivative for %s: use graph.Grad instead", translate.Describe(n))
		}
	}
	// Gorgonia takes (n, 1) and (n) for one shape, and may then add up or repeat the wrong axis.
	for _, n := range nodes {
		if grad := n.Deriv(); grad != nil && !slices.Equal(longAxes(grad), longAxes(n)) {
			return fmt.Errorf("gorgonia.Grad gave %s a gradient of shape %v: use graph.Grad instead", translate.Describe(n), translate.ShapeOf(grad))
		}
	}
	return nil
}

func longAxes(n *gorgonia.Node) []int {
	return slices.DeleteFunc(slices.Clone(n.Shape()), func(length int) bool { return length == 1 })
}

// findSkippedElement finds a gorgonia.At node through which gorgonia.Grad should have differentiated
// its cost.
func findSkippedElement(nodes gorgonia.Nodes) error {
	marked := slices.DeleteFunc(slices.Clone(nodes), func(n *gorgonia.Node) bool { return !isFromGorgoniaGrad(n) })
	order := translate.OperandsFirst(marked...)
	varies := dependents(order, slices.DeleteFunc(slices.Clone(order), func(n *gorgonia.Node) bool { return !n.IsVar() || n.Deriv() == nil }))
	reached := map[*gorgonia.Node]bool{}
	for _, user := range slices.Backward(order) {
		reached[user] = reached[user] || isFromGorgoniaGrad(user)
		if reached[user] && varies[user] && translate.KindOf(user) == "atOp" {
			return fmt.Errorf("gorgonia.Grad takes %s for a constant: use graph.Grad instead", translate.Describe(user))
		}
		for i, child := range translate.Children(user) {
			reached[child] = reached[child] || reached[user] && translate.FlowsThrough(user, i)
		}
	}
	return nil
}

// findCollision finds two nodes with one hash, of which only one is used. Gorgonia tells operands
// apart by their hashes alone, so it has answered f(b) with the node for f(a).
func findCollision(nodes gorgonia.Nodes) error {
	used, byHash := map[*gorgonia.Node]bool{}, map[uint32]*gorgonia.Node{}
	for _, n := range nodes {
		for _, child := range translate.Children(n) {
			used[child] = true
		}
	}
	for _, n := range nodes {
		if isRenamed(n) { // it has the hash of every unnamed input of its shape, which is no sign of harm
			continue
		}
		if twin := byHash[n.Hashcode()]; twin != nil && used[twin] != used[n] && n.Shape().Eq(twin.Shape()) {
			return fmt.Errorf("%s and %s have the same 32-bit hash, so gorgonia may have taken one for the other: rename an input",
				translate.Describe(twin), translate.Describe(n))
		}
		byHash[n.Hashcode()] = n
	}
	return nil
}

func isRenamed(n *gorgonia.Node) bool {
	if !n.IsVar() {
		return false
	}
	hash := fnv.New32a()
	n.WriteHash(hash)
	return hash.Sum32() != n.Hashcode()
}
