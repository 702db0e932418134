package graphfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/modelfile"
	"github.com/xigua-nn/xigua/internal/translate"
	"github.com/xigua-nn/xigua/internal/weights"
)

// mostBytes leaves room for the rest of a model file's header.
const mostBytes = 48 << 20

// Encode returns the text for [Key], and adds the tables to the file's tensors. If that text would be too long,
// every function gets a refusal in place of its graphs.
func (f *File) Encode(sources map[string]modelfile.Source, isFloat64 bool) (string, error) {
	text, err := json.Marshal(f)
	if len(text) > mostBytes {
		for i, function := range f.Functions {
			f.Functions[i] = &Function{Name: function.Name, Refusal: fmt.Sprintf("its graphs would take %d bytes, but the limit is %d", len(text), mostBytes)}
		}
		f.Tables = nil
		text, err = json.Marshal(f)
	}
	for _, t := range f.Tables {
		if t.Tensor != "" {
			sources[t.Tensor] = modelfile.Source{Shape: ir.Shape(t.Shape).Padded(1), IsFloat64: isFloat64, ReadAt: t.readAt}
		}
	}
	return string(text), err
}

// Decode undoes [File.Encode], and checks each graph at its least size. It returns the names of the tensors
// that the graphs use.
func Decode(text string, tensors map[string]*weights.Packed) (f *File, used []string, err error) {
	var header struct{ Version int }
	if json.Unmarshal([]byte(text), &header) == nil && header.Version > Version {
		return nil, nil, fmt.Errorf("%w: its graph has version %d, and this build reads up to %d", modelfile.ErrNewer, header.Version, Version)
	}
	f = &File{}
	if err = json.Unmarshal([]byte(text), f); err == nil {
		used, err = f.check(tensors)
	}
	switch {
	case errors.Is(err, modelfile.ErrNewer):
		return nil, nil, err
	case err != nil:
		return nil, nil, fmt.Errorf("%w: its graph cannot be read: %w", modelfile.ErrAltered, err)
	}
	return f, used, nil
}

func (f *File) check(tensors map[string]*weights.Packed) (used []string, err error) {
	defer translate.Recover(&err)
	if f.Version < 1 || len(f.Functions) == 0 || slices.Contains(f.Functions, nil) || slices.Contains(f.Tables, nil) {
		return nil, errors.New("a part is missing")
	}
	for _, t := range f.Tables {
		t.open(tensors)
	}
	for _, function := range f.Functions {
		if function.Refusal != "" {
			continue
		}
		function.checkSignature()
		for _, g := range function.Graphs {
			if err := g.checkOps(); err != nil {
				return nil, err
			}
			used = append(used, f.checkGraph(function, g, tensors)...)
		}
	}
	slices.Sort(used)
	return slices.Compact(used), nil
}

func (t *Table) open(tensors map[string]*weights.Packed) {
	shape := ir.Shape(t.Shape)
	must(ir.CheckSize(shape))
	switch packed := tensors[t.Tensor]; {
	case t.Tensor == "" && len(t.Ints) == shape.Size():
	case t.Ints == nil && packed != nil && shape.Padded(1).Equal(ir.Shape(packed.Shape())):
		t.readAt = packed.ReadAt
	default:
		failf("the table %.80q does not have shape %v", t.Tensor, shape)
	}
}

func (f *Function) checkSignature() {
	isOdd := func(p Port) bool { return p.Type != Floats && p.Type != Ints }
	isNoBatch := func(p Port) bool { return p.Type != Floats || slices.Index(p.Shape, f.Symbols[0]) != 0 }
	switch {
	case len(f.Graphs) == 0 || slices.Contains(f.Graphs, nil) || len(f.Symbols) > mostSymbols:
		failf("function %.80q has no graph", f.Name)
	case slices.ContainsFunc(f.Inputs, isOdd) || slices.ContainsFunc(f.Outputs, isOdd):
		failf("function %.80q has an input or an output of an unknown type", f.Name)
	case f.LargestPiece != 0 && (len(f.Symbols) != 1 || len(f.Inputs) == 0 || slices.ContainsFunc(f.Inputs, isNoBatch)):
		failf("function %.80q has no rows to keep apart", f.Name)
	}
}

func (g *Graph) checkOps() error {
	for _, n := range g.Nodes {
		if _, isKnown := opNamed(n.Op); !isKnown {
			return fmt.Errorf("%w: its graph has the op %.40q", modelfile.ErrNewer, n.Op)
		}
	}
	return nil
}

func (f *File) checkGraph(function *Function, g *Graph, tensors map[string]*weights.Packed) (used []string) {
	isOdd := func(r Range) bool { return r.Step < 1 || r.Min < 1 || !r.has(r.Min) }
	if len(g.Ranges) != len(function.Symbols) || slices.ContainsFunc(g.Ranges, isOdd) || len(g.Outputs) != len(function.Outputs) {
		failf("a graph does not fit function %.80q", function.Name)
	}
	least := each(g.Ranges, func(r Range) int { return r.Min })
	t, err := (&builder{function: function, graph: g, tables: f.Tables, lengths: least, float: ir.Float64, measures: true}).build()
	must(err)
	for _, n := range t.graph.Nodes {
		if n.Op != ir.Variable || t.leaves[n.Slot].weight == "" {
			continue
		}
		name := t.leaves[n.Slot].weight
		if tensors[name] == nil || !n.Shape.Equal(ir.Shape(tensors[name].Shape())) {
			failf("there is no tensor %.80q of shape %v", name, n.Shape)
		}
		used = append(used, name)
	}
	return used
}
