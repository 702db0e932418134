package onnx

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/train"
)

// Export writes a model to an ONNX file, with its encoders inside. The file has an input for each column
// that the model reads, and the outputs "prediction" and, if the model gives them, "probabilities".
// If it fails, any file at path stays as it was.
func Export(path string, m *models.Model) error {
	inputs, outputs, err := m.Graph()
	if err != nil {
		return err
	}
	x, y := inputs["input"], outputs["output"]
	f := newDraft(y, predictionName, probabilitiesName)
	encoded := f.encodeColumns(m)
	e, err := newExporter(f, train.Nodes{encoded: x}, y)
	if err != nil {
		return err
	}
	f.decodeOutputs(m, e.batch(e.Of(y), ir.Shape{y.DataSize()}), y.DataSize())
	return f.save(path)
}

// Exportable is a *[train.Model] or a *[train.MultiModel], of either precision.
type Exportable interface {
	Graph() (inputs, outputs train.Nodes, err error)
}

// ExportNetwork is [Export] for a network of your own. The file of a [train.Model] maps "input" to
// "output", and that of a [train.MultiModel] has the network's names.
func ExportNetwork(path string, m Exportable) error {
	if m == nil {
		return errors.New("there is no model to export")
	}
	inputs, outputs, err := m.Graph()
	if err != nil {
		return err
	}
	return ExportGraph(path, inputs, outputs)
}

// ExportGraph is [Export] for the part of a gorgonia graph that leads from inputs to outputs, whose keys
// become the names in the file. Declare it for one example, so that the first axis of each has length 1.
// The file applies it to each example of a batch. Any other leaf is stored with the value that it has now.
func ExportGraph(path string, inputs, outputs train.Nodes) error {
	if err := errors.Join(checkOneExample("input", inputs), checkOneExample("output", outputs)); err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(outputs))
	f, named := newDraft(outputs[names[0]], names...), train.Nodes{}
	wanted := slices.Sorted(maps.Keys(inputs))
	for i, name := range f.claim(wanted) {
		named[name] = inputs[wanted[i]]
		f.input(name, f.precision, translate.ShapeOf(named[name])[1:], "")
	}
	e, err := newExporter(f, named, slices.Collect(maps.Values(outputs))...)
	if err != nil {
		return err
	}
	for _, name := range names {
		shape := translate.ShapeOf(outputs[name])[1:]
		f.output(name, e.batch(e.Of(outputs[name]), shape), f.precision, shape, "")
	}
	return f.save(path)
}

func checkOneExample(kind string, nodes train.Nodes) error {
	if len(nodes) == 0 {
		return fmt.Errorf("the graph has no %ss", kind)
	}
	for name, n := range nodes {
		switch {
		case name == "" || n == nil:
			return fmt.Errorf("%s %q needs both a name and a node", kind, name)
		case len(n.Shape()) == 0 || n.Shape()[0] != 1:
			return fmt.Errorf("%s %q has shape %v, but its first axis must have length 1: declare the graph for one example", kind, name, translate.ShapeOf(n))
		}
	}
	return nil
}
