package statedict

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// network is what a graph tells about the use of its parameters.
type network struct {
	names map[string]bool
	// factors holds the right factors of matrix products. PyTorch flattens images channel by channel, and
	// we do it place by place, so one that reads such rows has their number of channels, and any other 0.
	factors map[*gorgonia.Node]int
}

func (n network) has(name string) bool { return n.names[name] }

// flow describes the values of a node.
type flow struct {
	weighted bool   // they have passed a layer that needs its channels last in PyTorch too
	isMean   bool   // they are the running mean of a batch norm
	layout   layout // what PyTorch's tensor would be like
	channels int    // if they are maps flattened into rows
}

type layout int

const (
	sameOrder     layout = iota
	channelsFirst        // images, and what a convolution, a pool or a batch norm gives
	unclear              // such maps that were transposed, or mixed with the output of a dense layer
)

func examine(params gorgonia.Nodes, output *gorgonia.Node) (network, error) {
	n := network{map[string]bool{}, map[*gorgonia.Node]int{}}
	flows, isParam := map[*gorgonia.Node]flow{}, map[*gorgonia.Node]bool{}
	for _, param := range params {
		n.names[param.Name()], isParam[param] = true, true
	}
	if err := n.trace(gorgonia.Nodes{output}, flows, isParam); err != nil {
		return n, err
	}
	if flows[output].channels > 0 {
		return n, errFlattened
	}
	return n, nil
}

// trace finds the flows of the roots, and of all that they are computed from.
func (n network) trace(roots gorgonia.Nodes, flows map[*gorgonia.Node]flow, isParam map[*gorgonia.Node]bool) (err error) {
	for _, node := range translate.OperandsFirst(roots...) {
		operands, body := translate.Children(node), translate.BodyOf(node)
		switch _, isDone := flows[node]; {
		case isDone:
		case isParam[node]:
			flows[node] = n.flowOf(node)
		case len(operands) == 2 && isParam[operands[1]] && translate.KindOf(node) == "matmul":
			n.factors[operands[1]] = flows[operands[0]].channels
			flows[node] = flow{weighted: true}
		case body != nil:
			err = n.trace(body, flows, isParam)
			flows[node] = flows[body[0]]
		default:
			flows[node], err = follow(node, flows)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// flowOf marks the parameters by which a batch norm, a layer norm and an embedding are known.
func (n network) flowOf(param *gorgonia.Node) flow {
	layer, isWeight := strings.CutSuffix(param.Name(), "weight")
	isLayerNorm := param.Dims() == 1 && n.has(layer+"bias") && !n.has(layer+"running_mean")
	return flow{
		weighted: isWeight && (isLayerNorm || param.Dims() == 2),
		isMean:   strings.HasSuffix(param.Name(), "running_mean"),
	}
}

var errFlattened = errors.New("PyTorch flattens images, and convolved or batch-normalised sequences, in another order, which can be matched only if " +
	"nothing but element-wise functions stands between them, Flatten and a Dense layer: import this network through ONNX")

// follow returns the flow of a node that is no dense layer.
func follow(node *gorgonia.Node, flows map[*gorgonia.Node]flow) (f flow, err error) {
	operands, fromDense := translate.Children(node), false
	for _, operand := range operands {
		from := flows[operand]
		f.weighted, f.layout = f.weighted || from.weighted, max(f.layout, from.layout)
		fromDense = fromDense || from.weighted && from.layout == sameOrder
		mixes := func(other *gorgonia.Node) bool { return other.DataSize() > 1 && flows[other].channels != from.channels }
		switch {
		case from.channels > 0 && (!node.Shape().Eq(operand.Shape()) || slices.ContainsFunc(operands, mixes)):
			return f, errFlattened
		case from.channels > 0:
			f.channels = from.channels
		case from.layout == unclear && flattens(node, operand):
			return f, errFlattened
		case from.layout == channelsFirst && flattens(node, operand):
			f.channels = operand.Shape()[operand.Dims()-1]
		}
	}
	isMean := func(operand *gorgonia.Node) bool { return flows[operand].isMean }
	f.isMean = len(operands) > 0 && isMean(operands[0])
	normalisesMaps := len(operands) == 2 && isMean(operands[1]) && stacksPlaces(operands[0])
	switch {
	case normalisesMaps && f.layout == sameOrder && f.weighted: // they may or may not be transposed back
		f.layout = unclear
	case normalisesMaps && f.layout == sameOrder:
		f.layout = channelsFirst
	case slices.Contains(imageOps, translate.NameOf(node)) || node.Op() != nil && node.Dims() == 4 && f == flow{}:
		f.layout = channelsFirst
	case f.layout == channelsFirst && (fromDense || strings.Contains(strings.ToLower(translate.KindOf(node)), "transpose")):
		f.layout = unclear
	}
	return f, nil
}

var imageOps = []string{"convolve", "convolveTransposed", "maxPool", "averagePool", "resize"}

// stacksPlaces reports whether node has one row for each place of each example's map.
func stacksPlaces(node *gorgonia.Node) bool {
	operands := translate.Children(node)
	return len(operands) == 1 && operands[0].Dims() > 2 && node.Shape()[0] > operands[0].Shape()[0]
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
