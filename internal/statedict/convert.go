package statedict

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/xigua-nn/xigua/internal/tensorfile"
	"github.com/xigua-nn/xigua/internal/weights"
	"gorgonia.org/gorgonia"
)

// Network is a declared graph.
type Network struct {
	Params  gorgonia.Nodes
	Outputs gorgonia.Nodes
	IsLoss  bool // so the order of the outputs' elements does not matter
}

// Options says which tensors are for which parameters.
type Options struct {
	Rename  func(name string) string // "" skips a tensor
	Partial bool
}

// Result is what a state dict gives.
type Result struct {
	Values  map[string]*weights.Packed
	Missing []string // parameters
	Unused  []string // tensors, by their names in the file
}

// Convert reads a state dict and returns the values of the network's parameters. A tensor must have PyTorch's
// shape for its parameter. Unless the options say Partial, every parameter must be in the file, and every tensor
// must be used.
func Convert(r io.Reader, declared Network, options Options) (Result, error) {
	entries, err := readHeader(r)
	if err != nil {
		return Result{}, err
	}
	tensors := nameTensors(entries, options.Rename)
	m := matching{network: examine(declared.Params, declared.Outputs), tensors: tensors, unused: maps.Clone(tensors), isPartial: options.Partial}
	if !declared.IsLoss && slices.ContainsFunc(declared.Outputs, m.isOutOfOrder) {
		return Result{}, errFlattened
	}
	if err := m.match(declared.Params); err != nil {
		return Result{}, err
	}
	for weight := range m.unflattened(declared.Outputs) {
		if m.sources[weight] != nil {
			return Result{}, errUnflattened
		}
	}
	result := Result{Values: map[string]*weights.Packed{}, Missing: m.missing, Unused: m.unused.namesInFile()}
	destinations := map[string][]destination{}
	for _, param := range declared.Params {
		sources := m.sources[param]
		if sources == nil {
			continue
		}
		packed := weights.New(param.Dtype(), param.Shape())
		result.Values[param.Name()] = packed
		for _, s := range sources {
			for i, e := range tensors[s.name] {
				destinations[e.Name] = append(destinations[e.Name], destination{s, packed, len(sources) > 1, i > 0})
			}
		}
	}
	if err := readTensors(r, entries, destinations); err != nil {
		return Result{}, err
	}
	return result, nil
}

// matching finds the sources of each parameter among the file's tensors.
type matching struct {
	network
	tensors, unused named
	isPartial       bool

	sources map[*gorgonia.Node][]source
	missing []string
}

func (m *matching) match(params gorgonia.Nodes) error {
	m.sources = map[*gorgonia.Node][]source{}
	for _, param := range params {
		m.sources[param] = m.sourcesOf(param, m.tensors)
		for _, s := range m.sources[param] {
			delete(m.unused, s.name)
		}
		if m.isMisordered[param] && m.tensors.has(m.sources[param][0].name) {
			return errFlattened
		}
	}
	for _, param := range params {
		if m.isTied(param) {
			m.tie(m.sources[param][0])
		}
		if err := m.check(param); err != nil {
			return err
		}
	}
	switch {
	case len(m.unused) > 0 && !m.isPartial:
		return fmt.Errorf("the network has no parameter for the state dict's %s", m.unused)
	case len(m.missing) > 0 && len(m.missing) == len(params):
		return fmt.Errorf("the state dict has none of the network's parameters, such as %q: it has %s", m.missing[0], m.tensors)
	}
	return nil
}

// tie takes a tensor such as lm_head.weight for a copy of a tied embedding, if no other is left that could be one.
func (m *matching) tie(embedding source) {
	var candidates []string
	for name, entries := range m.unused {
		if slices.Equal(entries[0].Dims(), embedding.shape) {
			candidates = append(candidates, name)
		}
	}
	if len(candidates) != 1 {
		return
	}
	copies := slices.Concat(m.tensors[embedding.name], m.unused[candidates[0]])
	slices.SortFunc(copies, inFileOrder)
	m.tensors[embedding.name] = copies
	delete(m.unused, candidates[0])
}

// check notes a parameter that may be missing.
func (m *matching) check(param *gorgonia.Node) error {
	sources := m.sources[param]
	absent := slices.IndexFunc(sources, func(s source) bool { return !m.tensors.has(s.name) })
	isPresent := func(s source) bool { return m.tensors.has(s.name) }
	switch {
	case m.isPartial && !slices.ContainsFunc(sources, isPresent):
		m.missing = append(m.missing, param.Name())
		delete(m.sources, param)
		return nil
	case absent >= 0:
		return fmt.Errorf("the state dict has no %q for the parameter %q: it has %s", sources[absent].name, param.Name(), m.tensors)
	}
	for _, s := range sources {
		copies := m.tensors[s.name]
		if i := slices.IndexFunc(copies, func(e tensorfile.Entry) bool { return !slices.Equal(e.Dims(), s.shape) }); i >= 0 {
			return fmt.Errorf("%q has shape %v in the state dict, but the network needs %v", copies[i].Name, copies[i].Dims(), s.shape)
		}
		if len(copies) > 1 && len(sources) > 1 {
			return errors.New("the biases of a recurrent layer cannot be tied: skip all copies but one of " + s.name)
		}
	}
	return nil
}
