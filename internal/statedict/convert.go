package statedict

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/xigua-nn/xigua/internal/tensorfile"
	"github.com/xigua-nn/xigua/internal/weights"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Convert reads a state dict and returns the values of each of params, which output is computed from.
// Every parameter must be in the file with PyTorch's shape for it, and every tensor must be used.
func Convert(r io.Reader, params gorgonia.Nodes, output *gorgonia.Node) (map[string]*weights.Packed, error) {
	entries, err := readHeader(r)
	if err != nil {
		return nil, err
	}
	network, err := examine(params, output)
	if err != nil {
		return nil, err
	}
	sources, err := network.match(params, entries)
	if err != nil {
		return nil, err
	}
	converted := map[string]*weights.Packed{}
	destinations := map[string][]destination{}
	for _, param := range params {
		packed := weights.New(param.Dtype(), param.Shape())
		converted[param.Name()] = packed
		for _, s := range sources[param] {
			destinations[s.name] = append(destinations[s.name], destination{s, packed, len(sources[param]) > 1})
		}
	}
	if err := readTensors(r, entries, destinations); err != nil {
		return nil, err
	}
	return converted, nil
}

// match finds the sources of each parameter among the file's tensors.
func (n network) match(params gorgonia.Nodes, entries []tensorfile.Entry) (map[*gorgonia.Node][]source, error) {
	tensors := map[string]tensorfile.Entry{}
	for _, e := range entries {
		if !strings.HasSuffix(e.Name, "num_batches_tracked") { // a counter of batch normalisation that we do not need
			tensors[e.Name] = e
		}
	}
	sources, unused := map[*gorgonia.Node][]source{}, maps.Clone(tensors)
	for _, param := range params {
		sources[param] = n.sources(param, tensors)
		for _, s := range sources[param] {
			t, ok := tensors[s.name]
			switch {
			case !ok:
				return nil, fmt.Errorf("the state dict has no %q for the parameter %q: it has %s", s.name, param.Name(), list(tensors))
			case !slices.Equal(t.Dims(), s.shape):
				return nil, fmt.Errorf("%q has shape %v in the state dict, but the network needs %v", s.name, t.Dims(), s.shape)
			}
			delete(unused, s.name)
		}
	}
	if len(unused) > 0 {
		return nil, fmt.Errorf("the network has no parameter for the state dict's %s", list(unused))
	}
	return sources, nil
}

func list(tensors map[string]tensorfile.Entry) string {
	const shown = 20
	names := slices.Sorted(maps.Keys(tensors))
	if len(names) > shown {
		return fmt.Sprintf("%.80q and %d more", names[:shown], len(names)-shown)
	}
	return fmt.Sprintf("%.80q", names)
}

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

func (n network) sources(param *gorgonia.Node, tensors map[string]tensorfile.Entry) []source {
	s := n.arranged(param)
	path := strings.Split(param.Name(), ".")
	if _, ok := tensors[s.name]; ok || len(path) < 3 {
		return []source{s}
	}
	layer, part, kind := strings.Join(path[:len(path)-2], ".")+".", path[len(path)-2], path[len(path)-1]
	if n.has(layer + "cell.state") {
		return n.gate(s, layer, part, kind)
	}
	switch position := slices.Index([]string{"query", "key", "value"}, part); {
	case position >= 0:
		s = s.part(layer+"in_proj_"+kind, position, 3)
	case part == "output" && n.has(layer+"query.weight"):
		s.name = layer + "out_proj." + kind
	}
	return []source{s}
}

// gate finds a parameter of a recurrent layer among PyTorch's stacked gates.
func (n network) gate(s source, layer, gate, kind string) []source {
	gates := slices.DeleteFunc([]string{"in", "forget", "reset", "update", "cell", "out"}, func(gate string) bool { return !n.has(layer + gate + ".state") })
	names := map[string][]string{"input": {"weight_ih"}, "state": {"weight_hh"}, "state_bias": {"bias_hh"}, "bias": {"bias_ih", "bias_hh"}}[kind]
	if kind == "bias" && n.has(layer+gate+".state_bias") {
		names = names[:1]
	}
	if names == nil || !slices.Contains(gates, gate) {
		return []source{s}
	}
	var sources []source
	for _, name := range names {
		sources = append(sources, s.part(layer+name+"_l0", slices.Index(gates, gate), len(gates)))
	}
	return sources
}

// arranged returns the parameter's own name, with the order in which PyTorch keeps its values.
func (n network) arranged(param *gorgonia.Node) source {
	shape := []int(param.Shape().Clone())
	switch flattened, isFactor := n.factors[param]; {
	case isFilters(param): // from taps, channels and filters to filters, channels and taps
		taps, channels, filters := shape[:len(shape)-2], shape[len(shape)-2], shape[len(shape)-1]
		return source{name: param.Name(), shape: append([]int{filters, channels}, taps...), places: tensor.ProdInts(taps), channels: channels}
	case isFactor && isLayerWeight(param):
		channels := cmp.Or(flattened, shape[0])
		return source{name: param.Name(), shape: []int{shape[1], shape[0]}, places: shape[0] / channels, channels: channels}
	}
	return source{name: param.Name(), shape: shape}
}
