package train

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/graphfile"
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

	IsSession bool `json:"session,omitempty"` // and so has none of the above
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

	graph  string                     // empty if the file has none
	tables map[string]*weights.Packed // the graph's constants
}

// Read reads a model file. It refuses one that is cut short or was altered.
func Read(r io.Reader) (*Saved, error) {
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
	s := &Saved{tensors: map[string]*weights.Packed{}, tables: map[string]*weights.Packed{}}
	metadata, err := file.Read(func(e tensorfile.Entry) modelfile.Sink {
		t := weights.NewBounded(dtype, e.Dims())
		if strings.HasPrefix(e.Name, graphfile.TablePrefix) {
			s.tables[e.Name] = t
		} else {
			s.tensors[e.Name] = t
		}
		return t.WriteAt
	})
	if err != nil {
		return nil, err
	}
	s.Metadata, s.graph = metadata, metadata[graphfile.Key]
	if err := json.Unmarshal([]byte(metadata[networkKey]), &s.network); err != nil {
		return nil, fmt.Errorf("%w: its description of the network cannot be read: %w", modelfile.ErrForeign, err)
	}
	delete(s.Metadata, networkKey)
	delete(s.Metadata, graphfile.Key)
	return s, nil
}

// Restore is [Load] for a file that has been read.
func Restore[T graph.Float](saved *Saved, network Network) (*Model[T], error) {
	if saved == nil {
		return nil, errors.New("the saved model is nil: get one from train.Read")
	}
	if saved.network.IsSession {
		return nil, errors.New("the file is that of a session: use train.Open, or Session.Load")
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
