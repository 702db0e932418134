package train

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/modelfile"
	"github.com/xigua-nn/xigua/internal/tensorfile"
	"github.com/xigua-nn/xigua/internal/weights"
	"gorgonia.org/tensor"
)

// networkKey is the metadata entry that holds a savedNetwork.
const networkKey = "xigua.network"

type savedNetwork struct {
	Inputs  int      `json:"inputs"`
	Forward []string `json:"forward"` // the parameters that prediction uses; a loss may have more
	Layout  string   `json:"layout,omitempty"`
	Trained position `json:"trained,omitzero"`
}

// Save writes the model to path as one safetensors file. The file has the weights and the Metadata, but
// not the network's code. It replaces only a model or an empty file, whose owner and permissions it keeps.
// After a failure the path still holds what it held before.
func (m *Model[T]) Save(path string) error {
	content, err := m.content()
	if err != nil {
		return err
	}
	return content.Save(path)
}

// Write writes to w what [Model.Save] would save.
func (m *Model[T]) Write(w io.Writer) error {
	if w == nil {
		return errors.New("the writer is nil")
	}
	content, err := m.content()
	if err != nil {
		return err
	}
	return content.Write(w)
}

func (m *Model[T]) content() (*modelfile.Content, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	if _, taken := m.Metadata[networkKey]; taken {
		return nil, fmt.Errorf("the metadata key %q is reserved", networkKey)
	}
	packed, trained := m.current()
	network, err := json.Marshal(savedNetwork{m.inputs, m.forward, m.layout, trained})
	if err != nil {
		return nil, err
	}
	metadata := map[string]string{networkKey: string(network)}
	maps.Copy(metadata, m.Metadata)
	sources := map[string]modelfile.Source{}
	for _, name := range packed.Names() {
		t := packed.Value(name).(*weights.Packed)
		sources[name] = modelfile.Source{Shape: t.Shape(), IsFloat64: t.Dtype() == tensor.Float64, ReadAt: t.ReadAt}
	}
	return modelfile.NewContent(metadata, sources)
}

// Load opens a saved model of the given network. It is an error if the network declares a
// parameter that the file lacks or has in another shape, or leaves out one that the file has.
// The weights are converted to precision T.
func Load[T graph.Float](path string, network Network) (*Model[T], error) {
	return modelfile.Load(path, func(r io.Reader) (*Model[T], error) {
		saved, err := readIn[T](r)
		if err != nil {
			return nil, err
		}
		return Restore[T](saved, network)
	})
}

// Saved is a model file that has been read but has no network yet. It is for callers who choose the
// network from the file's metadata, or read from somewhere other than a path.
type Saved struct {
	Metadata map[string]string

	network savedNetwork
	tensors map[string]*weights.Packed // which the restored models share
}

// Read reads a model file. It refuses one that is cut short or was altered.
func Read(r io.Reader) (*Saved, error) {
	if r == nil {
		return nil, errors.New("the reader is nil")
	}
	file, err := modelfile.NewReader(r)
	if err != nil {
		return nil, err
	}
	if file.HasFloat64() {
		return readTensors(file, tensor.Float64)
	}
	return readTensors(file, tensor.Float32)
}

// readIn is [Read] for a model of precision T. It converts the weights as they arrive.
func readIn[T graph.Float](r io.Reader) (*Saved, error) {
	file, err := modelfile.NewReader(r)
	if err != nil {
		return nil, err
	}
	return readTensors(file, graph.DtypeOf[T]())
}

func readTensors(file *modelfile.Reader, dtype tensor.Dtype) (*Saved, error) {
	tensors := map[string]*weights.Packed{}
	metadata, err := file.Read(func(e tensorfile.Entry) modelfile.Sink {
		tensors[e.Name] = weights.NewBounded(dtype, e.Dims())
		return tensors[e.Name].WriteAt
	})
	if err != nil {
		return nil, err
	}
	s := &Saved{Metadata: metadata, tensors: tensors}
	if err := json.Unmarshal([]byte(metadata[networkKey]), &s.network); err != nil {
		return nil, fmt.Errorf("%w: its description of the network cannot be read: %w", modelfile.ErrForeign, err)
	}
	delete(s.Metadata, networkKey)
	return s, nil
}

// Restore is [Load] for a file that has been read.
func Restore[T graph.Float](saved *Saved, network Network) (*Model[T], error) {
	if saved == nil {
		return nil, errors.New("the saved model is nil: get one from train.Read")
	}
	packed := pack(graph.NewParams[T](0))
	for _, name := range slices.Concat(saved.network.Forward, slices.Sorted(maps.Keys(saved.tensors))) {
		if t, ok := saved.tensors[name]; ok && packed.Value(name) == nil {
			if err := packed.Put(name, t); err != nil {
				return nil, err
			}
		}
	}
	packed.Seal()
	m, err := newModel[T](network, saved.network.Inputs, packed)
	if err != nil {
		return nil, fmt.Errorf("the saved weights do not fit the network: %w", err)
	}
	for _, name := range saved.network.Forward {
		if !slices.Contains(m.forward, name) && !isMask(saved.tensors[name]) {
			return nil, fmt.Errorf("the saved weights do not fit the network: it does not declare their parameter %q", name)
		}
	}
	m.layout, m.trained = saved.network.Layout, saved.network.Trained
	maps.Copy(m.Metadata, saved.Metadata)
	return m, nil
}

// isMask reports whether t holds an infinity, which no fit can give. A file may have such a mask of an
// imported network among its weights, while the network declares it as a constant.
func isMask(t *weights.Packed) bool {
	if t == nil {
		return false
	}
	values := make([]float64, t.Size())
	t.ReadAt(values, 0)
	return slices.ContainsFunc(values, func(x float64) bool { return math.IsInf(x, 0) })
}
