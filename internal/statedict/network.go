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
	flows   map[*gorgonia.Node]flow

	isLookedUp, isTransposed map[*gorgonia.Node]bool
	isMisordered             map[*gorgonia.Node]bool // it meets flattened maps in an order that is not known
}

func (n network) has(name string) bool { return n.names[name] }

// flow describes the values of a node.
type flow struct {
	weighted bool   // they have passed a layer that needs its channels last in PyTorch too
	isMean   bool   // they are the running mean of a batch norm
	layout   layout // what PyTorch's tensor would be like
	channels int    // if they are maps flattened into rows
	isLost   bool   // they were flattened, and PyTorch's order of them is not known

	param       *gorgonia.Node // if they come from that alone
	isPlainGain bool           // and it scales channels, with no bias beside it
}

type layout int

const (
	sameOrder     layout = iota
	channelsFirst        // images, and what a convolution, a pool or a batch norm gives
	unclear              // such maps that were transposed, or mixed with the output of a dense layer
)

func examine(params, outputs gorgonia.Nodes) network {
	n := network{
		names: map[string]bool{}, factors: map[*gorgonia.Node]int{}, flows: map[*gorgonia.Node]flow{},
		isLookedUp: map[*gorgonia.Node]bool{}, isTransposed: map[*gorgonia.Node]bool{}, isMisordered: map[*gorgonia.Node]bool{},
	}
	for _, param := range params {
		n.names[param.Name()] = true
	}
	for _, param := range params {
		n.flows[param] = n.flowOf(param)
	}
	n.trace(outputs)
	return n
}

// trace finds the flows of the roots, and of all that they are computed from.
func (n network) trace(roots gorgonia.Nodes) {
	for _, node := range translate.OperandsFirst(roots...) {
		operands, body := translate.Children(node), translate.BodyOf(node)
		switch _, isDone := n.flows[node]; {
		case isDone:
		case len(operands) == 2 && n.flows[operands[1]].param == operands[1] && translate.KindOf(node) == "matmul":
			from, factor := n.flows[operands[0]], operands[1]
			n.factors[factor] = from.channels
			n.isMisordered[factor] = n.isMisordered[factor] || from.isLost
			n.flows[node] = flow{weighted: true}
		case body != nil:
			n.trace(body)
			n.flows[node] = n.flows[body[0]]
		default:
			n.flows[node] = follow(node, n.flows)
			n.noteUses(node, operands)
		}
	}
}

// noteUses marks what a node that is no dense layer does with parameters.
func (n network) noteUses(node *gorgonia.Node, operands gorgonia.Nodes) {
	for i, operand := range operands {
		switch param := n.flows[operand].param; {
		case param == nil:
		case n.flows[node].isLost:
			n.isMisordered[param] = true
		case i == 0 && param == operand && slices.Contains([]string{"lookUp", "gather"}, translate.NameOf(node)):
			n.isLookedUp[param] = true
		case transposes(node):
			n.isTransposed[param] = true
		}
	}
}

// isTied reports whether a parameter is an embedding that also gives the logits.
func (n network) isTied(param *gorgonia.Node) bool {
	return n.isLookedUp[param] && n.isTransposed[param]
}

// isOutOfOrder reports whether a node holds flattened maps, whose order is not PyTorch's.
func (n network) isOutOfOrder(node *gorgonia.Node) bool {
	return n.flows[node].channels > 0 || n.flows[node].isLost
}

// flowOf marks the parameters by which a batch norm, a layer norm and an embedding are known.
func (n network) flowOf(param *gorgonia.Node) flow {
	layer, isWeight := strings.CutSuffix(param.Name(), "weight")
	isLayerNorm := param.Dims() == 1 && n.has(layer+"bias") && !n.has(layer+"running_mean")
	return flow{
		weighted:    isWeight && (isLayerNorm || param.Dims() == 2),
		param:       param,
		isPlainGain: isGain(param) && !n.has(layer+"bias"),
		isMean:      strings.HasSuffix(param.Name(), "running_mean"),
	}
}

var errFlattened = errors.New("PyTorch flattens images, and convolved or batch-normalised sequences, in another order, which can be matched only if " +
	"nothing but element-wise functions stands between them, Flatten and a Dense layer: import this network through ONNX")

// follow returns the flow of a node that is no dense layer.
func follow(node *gorgonia.Node, flows map[*gorgonia.Node]flow) (f flow) {
	operands, fromDense := translate.Children(node), false
	isGroupNorm := len(operands) == 2 && isGain(flows[operands[0]].param) && node.Dims() == 3 && node.Shape()[1] == 1
	for i, operand := range operands {
		from := flows[operand]
		switch {
		case isGroupNorm && i == 0: // unlike a layer norm, it has the channels first in PyTorch
			from.weighted = false
		case from.isPlainGain && len(operands) == 2 && node.Dims() == 2: // an RMS norm
			from.weighted = true
		}
		f.isLost = f.isLost || from.isLost
		f.weighted, f.layout = f.weighted || from.weighted, max(f.layout, from.layout)
		fromDense = fromDense || from.weighted && from.layout == sameOrder
		mixes := func(other *gorgonia.Node) bool { return other.DataSize() > 1 && flows[other].channels != from.channels }
		switch {
		case from.channels > 0 && (!node.Shape().Eq(operand.Shape()) || slices.ContainsFunc(operands, mixes)):
			f.isLost = true
		case from.channels > 0:
			f.channels = from.channels
		case from.layout == unclear && flattens(node, operand):
			f.isLost = true
		case from.layout == channelsFirst && flattens(node, operand):
			f.channels = operand.Shape()[operand.Dims()-1]
		}
	}
	isMean := func(operand *gorgonia.Node) bool { return flows[operand].isMean }
	f.isMean = len(operands) > 0 && isMean(operands[0])
	normalisesMaps := len(operands) == 2 && isMean(operands[1]) && stacksPlaces(operands[0]) || isGroupNorm
	switch {
	case normalisesMaps && f.layout == sameOrder && f.weighted: // they may or may not be transposed back
		f.layout = unclear
	case normalisesMaps && f.layout == sameOrder:
		f.layout = channelsFirst
	case slices.Contains(imageOps, translate.NameOf(node)) || node.Op() != nil && node.Dims() == 4 && f == flow{}:
		f.layout = channelsFirst
	case f.layout == channelsFirst && (fromDense || transposes(node)):
		f.layout = unclear
	}
	if len(operands) == 1 {
		f.param, f.isPlainGain = flows[operands[0]].param, flows[operands[0]].isPlainGain
	}
	return f
}

func transposes(node *gorgonia.Node) bool {
	return strings.Contains(strings.ToLower(translate.KindOf(node)), "transpose") || translate.NameOf(node) == "transpose"
}

func isGain(param *gorgonia.Node) bool {
	return param != nil && param.Dims() == 1 && strings.HasSuffix(param.Name(), "weight")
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
