package graph

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// mendBypassedGradients completes what gorgonia.Grad has declared. For log p it differentiates the stable
// form, such as a log-softmax, so the inputs get their gradients but p itself does not.
func mendBypassedGradients(g *gorgonia.ExprGraph) error {
	seen := map[*gorgonia.Node]bool{} // the terms of a cost look like costs too
	for _, cost := range slices.Backward(slices.Clone(g.AllNodes())) {
		if seen[cost] || cost.Graph() != g || !isCostOfGorgoniaGrad(cost) {
			continue
		}
		var bypassed gorgonia.Nodes
		for _, n := range translate.OperandsFirst(cost) {
			seen[n] = true
			if n.Deriv() != nil {
				bypassed = append(bypassed, translate.Bypassed(n)...)
			}
		}
		bypassed = slices.DeleteFunc(bypassed, func(n *gorgonia.Node) bool { return translate.InGroup(n, wrtGroup) })
		if len(bypassed) == 0 {
			continue
		}
		grads, err := differentiate(cost, bypassed)
		if err != nil {
			return err
		}
		setGradients(bypassed, grads)
	}
	return nil
}
