package statedict

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// source is a tensor that gives a parameter, or a term of it.
type source struct {
	name   string
	shape  []int
	offset int // where the parameter's values start in it

	// These are set if its axes are (output, channel, place), and the parameter's (place, channel, output).
	places, channels int
}

func (s source) isReversed() bool { return s.places > 0 }

// part narrows s to one of several parameters that PyTorch stacks in one tensor.
func (s source) part(name string, position, parts int) source {
	s.name = name
	s.offset = position * tensor.ProdInts(s.shape)
	s.shape = append([]int{parts * s.shape[0]}, s.shape[1:]...)
	return s
}

func (n network) sourcesOf(param *gorgonia.Node, tensors named) []source {
	s := n.arranged(param)
	path := strings.Split(param.Name(), ".")
	if tensors.has(s.name) || len(path) < 3 {
		return []source{s}
	}
	layer, part, kind := strings.Join(path[:len(path)-2], ".")+".", path[len(path)-2], path[len(path)-1]
	if n.has(layer + "cell.state") {
		return n.gate(s, layer, part, kind, tensors)
	}
	switch position := slices.Index([]string{"query", "key", "value"}, part); {
	case projections[part] != "" && tensors.has(layer+projections[part]+"."+kind):
		s.name = layer + projections[part] + "." + kind
	case position >= 0:
		s = s.part(layer+"in_proj_"+kind, position, 3)
	case part == "output" && n.has(layer+"query.weight"):
		s.name = layer + "out_proj." + kind
	}
	return []source{s}
}

// projections are the names that Hugging Face gives the dense layers of attention.
var projections = map[string]string{"query": "q_proj", "key": "k_proj", "value": "v_proj", "output": "o_proj"}

// gate finds a parameter of a recurrent layer among PyTorch's stacked gates.
func (n network) gate(s source, layer, gate, kind string, tensors named) []source {
	gates := slices.DeleteFunc([]string{"in", "forget", "reset", "update", "cell", "out"}, func(gate string) bool { return !n.has(layer + gate + ".state") })
	names := map[string][]string{"input": {"weight_ih"}, "state": {"weight_hh"}, "state_bias": {"bias_hh"}, "bias": {"bias_ih", "bias_hh"}}[kind]
	if kind == "bias" && n.has(layer+gate+".state_bias") {
		names = names[:1]
	}
	if names == nil || !slices.Contains(gates, gate) {
		return []source{s}
	}
	module, suffix := n.moduleOf(layer, tensors)
	var sources []source
	for _, name := range names {
		sources = append(sources, s.part(module+name+suffix, slices.Index(gates, gate), len(gates)))
	}
	return sources
}

// inStack splits the name of a recurrent layer into those of its stack, its place in that, and its direction.
var inStack = regexp.MustCompile(`^(.*?\.)(?:(l\d+)\.)?(?:(reverse)\.)?$`)

// moduleOf returns what comes before and after "weight_ih" in PyTorch's names for a recurrent layer.
func (n network) moduleOf(layer string, tensors named) (module, suffix string) {
	parts := inStack.FindStringSubmatch(layer)
	switch {
	case parts == nil || tensors.has(layer+"weight_ih_l0"): // a module may itself be named l1
	case n.has(parts[1] + "cell.state"):
		return parts[1], strings.TrimSuffix("_"+cmp.Or(parts[2], "l0")+"_"+parts[3], "_")
	case parts[3] != "":
		return strings.TrimSuffix(layer, "reverse."), "_l0_reverse"
	}
	return layer, "_l0"
}

// arranged returns the parameter's own name, with the order in which PyTorch keeps its values.
func (n network) arranged(param *gorgonia.Node) source {
	shape := []int(param.Shape().Clone())
	switch flattened, isFactor := n.factors[param]; {
	case n.isLookedUp[param]:
	case isFilters(param): // from taps, channels and filters to filters, channels and taps
		taps, channels, filters := shape[:len(shape)-2], shape[len(shape)-2], shape[len(shape)-1]
		return source{name: param.Name(), shape: append([]int{filters, channels}, taps...), places: tensor.ProdInts(taps), channels: channels}
	case isFactor && isLayerWeight(param):
		channels := cmp.Or(flattened, shape[0])
		return source{name: param.Name(), shape: []int{shape[1], shape[0]}, places: shape[0] / channels, channels: channels}
	}
	return source{name: param.Name(), shape: shape}
}
