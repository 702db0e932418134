package statedict

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// network is what a graph tells about the use of its parameters.
type network struct {
	names      map[string]bool
	multiplies map[*gorgonia.Node]bool // the right factors of matrix products
	// PyTorch flattens a convolution's output channel by channel, and we do it place by place.
	// These are the matrices that read such rows, with the number of channels.
	flattenedChannels map[*gorgonia.Node]int
}

func (n network) has(name string) bool { return n.names[name] }

// flow describes the values of a node.
type flow struct {
	convolved bool // the last weights that they met were filters
	channels  int  // if they are such maps flattened into rows
}

func examine(params gorgonia.Nodes, output *gorgonia.Node) (network, error) {
	n := network{map[string]bool{}, map[*gorgonia.Node]bool{}, map[*gorgonia.Node]int{}}
	isParam := map[*gorgonia.Node]bool{}
	for _, param := range params {
		n.names[param.Name()], isParam[param] = true, true
	}
	flows := map[*gorgonia.Node]flow{}
	for _, node := range translate.OperandsFirst(output) {
		operands := translate.Children(node)
		if len(operands) == 2 && isParam[operands[1]] && translate.KindOf(node) == "matmul" {
			n.multiplies[operands[1]], n.flattenedChannels[operands[1]] = true, flows[operands[0]].channels
			continue
		}
		f := flow{convolved: isParam[node] && isFilters(node)}
		for _, operand := range operands {
			from := flows[operand]
			f.convolved = f.convolved || from.convolved
			switch {
			case from.channels > 0 && (!node.Shape().Eq(operand.Shape()) || slices.ContainsFunc(operands, func(other *gorgonia.Node) bool { return other.DataSize() > 1 && flows[other] != from })):
				return n, errFlattened(node)
			case from.channels > 0:
				f.channels = from.channels
			case from.convolved && flattens(node, operand):
				f.channels = operand.Shape()[operand.Dims()-1]
			}
		}
		flows[node] = f
	}
	return n, nil
}

func errFlattened(node *gorgonia.Node) error {
	return fmt.Errorf("PyTorch flattens a convolution's output in another order, which can be matched only on the way to a dense layer, not at %s: import the network through ONNX", translate.Describe(node))
}

// flattens reports whether node has one row for each example's map of several places and channels.
func flattens(node, operand *gorgonia.Node) bool {
	shape := operand.Shape()
	if node.Dims() != 2 || len(shape) < 3 || node.Shape()[0] != shape[0] || node.DataSize() != operand.DataSize() {
		return false
	}
	channels := shape[len(shape)-1]
	return channels > 1 && channels < node.Shape()[1]
}

func isFilters(param *gorgonia.Node) bool {
	return param.Dims() > 2 && strings.HasSuffix("."+param.Name(), ".weight")
}

func isLayerWeight(param *gorgonia.Node) bool {
	return slices.Contains([]string{".weight", ".input", ".state"}, path.Ext("."+param.Name()))
}
