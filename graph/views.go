package graph

import (
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// view is a reshaped node whose value shares the memory of its operand's, as it does on gorgonia's
// machines. That saves a copy in each run.
type view struct {
	node          *gorgonia.Node
	source, value *tensor.Dense
}

// canBeView reports whether n reshapes a computed tensor into another.
func canBeView(n *gorgonia.Node) bool {
	if translate.KindOf(n) != "reshapeOp" {
		return false
	}
	operand := translate.Children(n)[0]
	return !translate.IsLeaf(operand) && n.DataSize() > 1 && n.DataSize() == operand.DataSize()
}

// publish must come after that of the operand.
func (v *view) publish() error {
	if source := translate.Children(v.node)[0].Value().(*tensor.Dense); source != v.source {
		v.source, v.value = source, source.ShallowClone()
		if err := v.value.Reshape(v.node.Shape()...); err != nil {
			return err
		}
	}
	translate.Bind(v.node, v.value)
	return nil
}
