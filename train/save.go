package train

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/graphfile"
	"github.com/xigua-nn/xigua/internal/modelfile"
	"github.com/xigua-nn/xigua/internal/weights"
	"gorgonia.org/tensor"
)

// Save writes the model to path as one safetensors file: the weights, the Metadata, and the graph of the
// prediction. [Load] takes the file with the network's source, and [Open] without. If the graph has no saved
// form, all else is saved, and Open says why.
//
// It replaces only a model or an empty file, whose owner and permissions it keeps.
// After a failure the path still holds what it held before.
func (m *Model[T]) Save(path string) error { return m.content(m.declareRows).save(path) }

// Write writes to w what [Model.Save] would save.
func (m *Model[T]) Write(w io.Writer) error { return m.content(m.declareRows).write(w) }

// Save is [Model.Save]. The graph has the names and the shapes of the network's inputs and outputs.
func (m *MultiModel[T]) Save(path string) error { return m.namedContent().save(path) }

// Write writes to w what [MultiModel.Save] would save.
func (m *MultiModel[T]) Write(w io.Writer) error { return m.namedContent().write(w) }

// Functions holds functions of one session by name, such as an encoder and a decoder.
type Functions = map[string]AnyFunction

// AnyFunction is a [Function] or a [MultiFunction].
type AnyFunction interface {
	source() (graphfile.Source, error)
}

// Save writes all the session's parameters to path, with the graphs of some functions, as [Model.Save] does.
// [Open] serves those, and [Session.Load] takes the parameters. The optimisers' states are not saved.
//
// If a function has no saved form, all else is saved, and the error is [ErrNeedsSource] with the reason.
// Parameters that training has left not finite give [ErrDiverged], and nothing is saved.
func (s *Session[T]) Save(path string, functions Functions) error {
	return s.content(functions).save(path)
}

// Write writes to w what [Session.Save] would save.
func (s *Session[T]) Write(w io.Writer, functions Functions) error {
	return s.content(functions).write(w)
}

// Save is [Session.Save] for this function alone.
func (p *predictor[T]) Save(path string) error { return p.content().save(path) }

// Write writes to w what Save would save.
func (p *predictor[T]) Write(w io.Writer) error { return p.content().write(w) }

// Load gives the session the parameters in a file that a session or a model has saved, as [Session.SetParams] would.
// While the session has no step, a function that then declares a parameter which the file lacks is an error.
func (s *Session[T]) Load(path string) error {
	_, err := modelfile.Load(path, func(r io.Reader) (*Session[T], error) { return s, s.Read(r) })
	return err
}

// Read is [Session.Load] from a reader.
func (s *Session[T]) Read(r io.Reader) error {
	if err := s.checkOwn(); err != nil {
		return err
	}
	saved, err := readIn[T](r)
	if err != nil {
		return err
	}
	if err := s.replaceKnown(saved.tensors); err != nil {
		return err
	}
	s.isLoaded = true
	return nil
}

// onlyFunction is the name under which a model's prediction, or a function on its own, is saved.
const onlyFunction = "predict"

// content is a file that is ready to be written, or else the reason why it is not.
type content struct {
	file    *modelfile.Content
	err     error
	refusal error // of a graph that the caller has asked for; the file is written without it
}

func (c content) save(path string) error {
	if c.err != nil {
		return c.err
	}
	return cmp.Or(c.file.Save(path), c.refusal)
}

func (c content) write(w io.Writer) error {
	switch {
	case w == nil:
		return errors.New("the writer is nil")
	case c.err != nil:
		return c.err
	}
	return cmp.Or(c.file.Write(w), c.refusal)
}

func (m *Model[T]) content(declare graphfile.Declaration) content {
	if err := m.check(); err != nil {
		return content{err: err}
	}
	packed, trained := m.current()
	functions := map[string]graphfile.Source{}
	if _, isReadyMade := m.Metadata[modelfile.ArchitectureKey]; !isReadyMade {
		functions[onlyFunction] = graphfile.Source{Declare: declare, Params: packed, LargestPiece: m.largestPiece}
	}
	return newContent(packed, savedNetwork{Inputs: m.inputs, Forward: m.forward, Layout: m.layout, Trained: trained}, m.Metadata, functions)
}

func (m *MultiModel[T]) namedContent() content {
	if err := m.checkMade(); err != nil {
		return content{err: err}
	}
	return m.content(m.declareNamed)
}

func (p *predictor[T]) content() content {
	if err := p.check(); err != nil {
		return content{err: err}
	}
	return p.session.content(Functions{onlyFunction: p})
}

func (p *predictor[T]) source() (graphfile.Source, error) {
	if err := p.check(); err != nil {
		return graphfile.Source{}, err
	}
	return graphfile.Source{Declare: p.declare, Params: p.session.params, Example: p.example}, nil
}

// lengthsIn returns those of the symbols in a declaration.
func lengthsIn(b *graph.Builder) map[string]int {
	lengths := map[string]int{}
	for _, input := range b.BatchInputs() {
		for axis, word := range input.Axes {
			lengths[word] = input.Node.Shape()[axis]
		}
	}
	return lengths
}

func (s *Session[T]) content(functions Functions) content {
	if err := s.check(); err != nil {
		return content{err: err}
	}
	if err := s.checkFinite(); err != nil {
		return content{err: err}
	}
	sources := map[string]graphfile.Source{}
	for name, f := range functions {
		if f == nil || f == (*Function[T])(nil) || f == (*MultiFunction[T])(nil) {
			return content{err: fmt.Errorf("the function %q is nil", name)}
		}
		source, err := f.source()
		switch {
		case err != nil:
			return content{err: fmt.Errorf("the function %q: %w", name, err)}
		case source.Params != s.params:
			return content{err: fmt.Errorf("the function %q is of another session", name)}
		}
		sources[name] = source
	}
	return newContent(s.params, savedNetwork{IsSession: true}, nil, sources)
}

func newContent(packed *weights.Set, network savedNetwork, own map[string]string, functions map[string]graphfile.Source) content {
	for _, key := range []string{networkKey, graphfile.Key} {
		if _, isTaken := own[key]; isTaken {
			return content{err: fmt.Errorf("the metadata key %q is reserved", key)}
		}
	}
	description, err := json.Marshal(network)
	if err != nil {
		return content{err: err}
	}
	metadata := map[string]string{networkKey: string(description)}
	maps.Copy(metadata, own)
	tensors := map[string]modelfile.Source{}
	isFloat64 := packed.Dtype() == tensor.Float64
	for _, name := range packed.Names() {
		if strings.HasPrefix(name, graphfile.TablePrefix) {
			return content{err: fmt.Errorf("the parameter name %q is reserved", name)}
		}
		t := packed.Value(name).(*weights.Packed)
		tensors[name] = modelfile.Source{Shape: t.Shape(), IsFloat64: isFloat64, ReadAt: t.ReadAt}
	}
	var graphs graphfile.File
	if len(functions) > 0 {
		for _, name := range slices.Sorted(maps.Keys(functions)) {
			graphs.Add(name, functions[name])
		}
		if metadata[graphfile.Key], err = graphs.Encode(tensors, isFloat64); err != nil {
			return content{err: err}
		}
	}
	var c content
	c.file, c.err = modelfile.NewContent(metadata, tensors)
	if network.IsSession { // a model's graph is an extra that the caller has not asked for
		for _, f := range graphs.Functions {
			c.refusal = errors.Join(c.refusal, refusalOf(f))
		}
	}
	return c
}
