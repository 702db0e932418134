package statedict

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Convert reads a state dict and returns the values of each of params, which output is computed from.
// Every parameter must be in the file with PyTorch's shape for it, and every tensor must be used.
func Convert(r io.Reader, params gorgonia.Nodes, output *gorgonia.Node) (map[string][]float64, error) {
	tensors, err := read(r)
	if err != nil {
		return nil, err
	}
	network, err := examine(params, output)
	if err != nil {
		return nil, err
	}
	converted, unused := map[string][]float64{}, maps.Clone(tensors)
	for _, param := range params {
		values := make([]float64, param.Shape().TotalSize())
		for _, s := range network.sources(param, tensors) {
			t, ok := tensors[s.name]
			switch {
			case !ok:
				return nil, fmt.Errorf("the state dict has no %q for the parameter %q: it has %s", s.name, param.Name(), list(tensors))
			case !slices.Equal(t.shape, s.shape):
				return nil, fmt.Errorf("%q has shape %v in the state dict, but the network needs %v", s.name, t.shape, s.shape)
			}
			if err := t.addTo(values, s.index); err != nil {
				return nil, fmt.Errorf("tensor %q: %w", s.name, err)
			}
			delete(unused, s.name)
		}
		converted[param.Name()] = values
	}
	if len(unused) > 0 {
		return nil, fmt.Errorf("the network has no parameter for the state dict's %s", list(unused))
	}
	return converted, nil
}

func list(tensors map[string]stored) string {
	const shown = 20
	names := slices.Sorted(maps.Keys(tensors))
	if len(names) > shown {
		return fmt.Sprintf("%.80q and %d more", names[:shown], len(names)-shown)
	}
	return fmt.Sprintf("%.80q", names)
}

// source is a tensor that gives a parameter, or a term of it.
type source struct {
	name  string
	shape []int
	index func(i int) int // where the parameter's ith value lies in it
}

// part narrows s to one of several parameters that PyTorch stacks in one tensor.
func (s source) part(name string, position, parts int) source {
	size := tensor.ProdInts(s.shape)
	return source{name, append([]int{parts * s.shape[0]}, s.shape[1:]...), func(i int) int { return position*size + s.index(i) }}
}

func (n network) sources(param *gorgonia.Node, tensors map[string]stored) []source {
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
		return source{param.Name(), append([]int{filters, channels}, taps...), reversed(param.Shape().TotalSize()/channels/filters, channels, filters)}
	case isFactor && isLayerWeight(param):
		channels := cmp.Or(flattened, shape[0])
		return source{param.Name(), []int{shape[1], shape[0]}, reversed(shape[0]/channels, channels, shape[1])}
	}
	return source{param.Name(), shape, func(i int) int { return i }}
}

// reversed maps an index into the shape (a, b, c) to that of the same value in the shape (c, b, a).
func reversed(a, b, c int) func(int) int {
	return func(i int) int { return (i%c*b+i/c%b)*a + i/c/b }
}
