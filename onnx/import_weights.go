package onnx

import (
	"slices"
	"strings"
)

// batchNormParts are the names that layers.BatchNorm gives to ONNX's inputs after the first.
var batchNormParts = []string{".weight", ".bias", ".running_mean", ".running_var"}

// prepareWeights decides under which names, and with which order of axes, the weights are kept.
func (m *Imported) prepareWeights() {
	uses := map[string]int{}
	m.steps = slices.DeleteFunc(m.steps, func(step importStep) bool {
		// PyTorch stores equal parameters once, and gives the others through an Identity.
		if step.op == "Identity" && m.stored[step.inputs[0]].weight != "" {
			own := m.stored[step.inputs[0]]
			own.weight = step.output
			m.stored[step.output] = own
			return true
		}
		for _, name := range step.inputs {
			uses[name]++
		}
		return false
	})
	for i, step := range m.steps {
		switch step.op {
		case "Conv", "ConvTranspose":
			m.keepIn(step.inputs[1], filtersLast)
		case "Gemm":
			if step.attributes["transB"].GetI() != 0 {
				m.keepIn(step.inputs[1], filtersLast)
			}
		case "BatchNormalization":
			m.steps[i].layer = strings.TrimSuffix(step.inputs[1], batchNormParts[0])
			for part, name := range step.inputs[1:] {
				if name != m.steps[i].layer+batchNormParts[part] || uses[name] > 1 {
					m.steps[i].layer = step.output
				}
			}
		}
	}
}

// keepIn keeps a weight in the order that its op wants, so that no run has to transpose it.
func (m *Imported) keepIn(name string, order func(axes int) []int) {
	if w := m.stored[name]; w.weight != "" && len(w.shape) >= 2 {
		w.order = order(len(w.shape))
		m.stored[name] = w
	}
}
