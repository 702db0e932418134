package statedict

import (
	"errors"
	"slices"

	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

var errUnflattened = errors.New("PyTorch views a Linear's output as images with the channels first, but this network reshapes it with the channels last: " +
	"reshape it to (batch, channels, height, width) as PyTorch does, and then transpose it to (0, 2, 3, 1)")

// unflattened returns the weights of each dense layer whose output is cut into places and channels, with no
// transpose, for an op on images.
func (n network) unflattened(outputs gorgonia.Nodes) map[*gorgonia.Node]bool {
	found := map[*gorgonia.Node]bool{}
	rowsOf, mapsOf := map[*gorgonia.Node]*gorgonia.Node{}, map[*gorgonia.Node]*gorgonia.Node{} // the weights that gave a node
	for _, node := range translate.OperandsFirst(outputs...) {
		operands := translate.Children(node)
		for i, operand := range operands {
			_, isFactor := n.factors[operand]
			switch {
			case isFactor && i == 1 && translate.KindOf(node) == "matmul":
				rowsOf[node], mapsOf[node] = operand, nil
			case mapsOf[operand] != nil && slices.Contains(imageOps, translate.NameOf(node)):
				found[mapsOf[operand]] = true
			case mapsOf[operand] != nil && !transposes(node):
				mapsOf[node] = mapsOf[operand]
			case rowsOf[operand] != nil && flattens(operand, node):
				mapsOf[node] = rowsOf[operand]
			case rowsOf[operand] != nil && slices.Equal(node.Shape(), operand.Shape()):
				rowsOf[node] = rowsOf[operand]
			}
		}
	}
	return found
}
