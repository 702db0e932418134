package onnx

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

// Imported is a network that was read from an ONNX file, with the file's weights. It never changes,
// so any number of goroutines and models may share it.
type Imported struct {
	opset           int
	inputs, outputs []Port
	steps           []importStep
	stored          map[string]operand // the initialisers
	limit           int                // on the numbers that a declaration may use
	trial           *importer          // the declaration that checked the file, at its own batch size
}

// Port is an input or an output of an imported network.
type Port struct {
	Name string
	// Shape has ONNX's axes, so an image's channels come before its height. The first axis counts the
	// examples; it is 0 if the file leaves that open.
	Shape []int
}

// Import reads an ONNX file, and any weights that it keeps in other files of its folder.
// If the file is sound but uses something that is not supported, the error names that, and wraps
// [errors.ErrUnsupported].
func Import(path string) (*Imported, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	m, err := importWithin(file, filepath.Dir(path), maxImportNumbers)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// ImportFrom is [Import] for a reader. It refuses a model that keeps weights in other files.
func ImportFrom(r io.Reader) (*Imported, error) {
	if r == nil {
		return nil, errors.New("the reader is nil")
	}
	return importWithin(r, "", maxImportNumbers)
}

// Inputs lists the inputs, in the file's order.
func (m *Imported) Inputs() []Port { return clonePorts(cmp.Or(m, &Imported{}).inputs) }

// Outputs lists the outputs, in the file's order.
func (m *Imported) Outputs() []Port { return clonePorts(cmp.Or(m, &Imported{}).outputs) }

func clonePorts(ports []Port) (clones []Port) {
	for _, port := range ports {
		clones = append(clones, Port{port.Name, slices.Clone(port.Shape)})
	}
	return clones
}

var errNotImported = errors.New("the imported network is nil or empty: get one from onnx.Import")

// Declare adds the network to b, and returns its outputs. The inputs have the shapes of
// [Imported.Inputs], for any number of examples. The builder's parameters must come from [ParamsOf]
// or from a model of this network. After a failure the outputs are nil, and b.Err has the cause.
// A file for one batch size is refused at another if it would mix the examples.
func (m *Imported) Declare(b *graph.Builder, inputs ...*gorgonia.Node) gorgonia.Nodes {
	if b == nil {
		return nil
	}
	if m == nil || m.trial == nil {
		b.Do(nil, errNotImported)
		return nil
	}
	return (&importer{Builder: b, model: m}).declare(inputs)
}

// Network returns the network for package train, with a loss that only training needs. A row holds
// one example, flattened in ONNX's order. Several inputs lie side by side, and so do several outputs.
func (m *Imported) Network(loss train.Measure) train.Network {
	return train.Network{Forward: m.forward, Loss: loss}
}

func (m *Imported) forward(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		columns, err := m.columns()
		if err != nil {
			return b.Do(nil, err)
		}
		if x.Dims() != 2 || x.Shape()[1] != columns {
			return b.Failf("the imported network reads rows of %d numbers, but was given shape %v", columns, x.Shape())
		}
		rows, start := x.Shape()[0], 0
		var inputs gorgonia.Nodes
		for _, port := range m.inputs {
			part, end := x, start+elementsIn(port.Shape[1:])
			if len(m.inputs) > 1 {
				part = b.Slice(x, nil, gorgonia.S(start, end, 1))
			}
			inputs, start = append(inputs, b.Reshape(part, withBatch(port.Shape, rows)...)), end
		}
		outputs := m.Declare(b, inputs...)
		for i, y := range outputs {
			if b.Err() != nil || len(m.outputs[i].Shape) == 0 || y.Shape()[0] != rows {
				return b.Failf("output %q does not have one row for each example", m.outputs[i].Name)
			}
			outputs[i] = b.Reshape(y, rows, y.DataSize()/rows)
		}
		return b.Concat(1, outputs...)
	}, x)
}

// columns is the number of inputs of one example.
func (m *Imported) columns() (columns int, err error) {
	if m == nil || m.trial == nil {
		return 0, errNotImported
	}
	for _, port := range m.inputs {
		if len(port.Shape) == 0 {
			return 0, fmt.Errorf("input %q has no axis for the examples", port.Name)
		}
		columns += elementsIn(port.Shape[1:])
	}
	return columns, nil
}

// ParamsOf returns a new copy of the file's weights and running statistics, in precision T. The
// weights of Conv and Gemm have the axes that package layers gives them.
func ParamsOf[T graph.Float](m *Imported) (*graph.Params, error) {
	if m == nil || m.trial == nil {
		return nil, errNotImported
	}
	params := graph.NewParams[T](0)
	for _, w := range m.trial.weights {
		if err := params.Set(w.weight, w.numbersIn(w.order), w.shapeIn(w.order)...); err != nil {
			return nil, err
		}
	}
	return params, nil
}

// NewModel returns a model of [Imported.Network] that starts from the file's weights. It can predict,
// be fitted and be saved; to load it again, give [train.Load] that network.
func NewModel[T graph.Float](m *Imported, loss train.Measure) (*train.Model[T], error) {
	columns, err := m.columns()
	if err != nil {
		return nil, err
	}
	params, err := ParamsOf[T](m)
	if err != nil {
		return nil, err
	}
	return train.NewFrom[T](m.Network(loss), columns, params)
}
