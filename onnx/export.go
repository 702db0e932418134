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
	"gorgonia.org/gorgonia"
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
	e, err := newExporter(gorgonia.Nodes{x}, gorgonia.Nodes{y}, predictionName, probabilitiesName)
	if err != nil {
		return err
	}
	e.inputs = []batchValue{{e.encodeColumns(m), translate.ShapeOf(x)[1:], e.precision}}
	e.decodeOutputs(m, e.batch(e.Outputs[0], ir.Shape{y.DataSize()}, e.precision), y.DataSize())
	return e.save(path)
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
	inputNames, in := sortedByName(inputs)
	outputNames, out := sortedByName(outputs)
	for i, n := range in {
		if first := slices.Index(in, n); first < i {
			return fmt.Errorf("the inputs %q and %q are the same node", inputNames[first], inputNames[i])
		}
	}
	e, err := newExporter(in, out, outputNames...)
	if err != nil {
		return err
	}
	for i, name := range e.claim(inputNames) {
		shape, kind := e.portOf(in[i])
		e.input(name, kind, shape, "")
		e.inputs = append(e.inputs, batchValue{name, shape, kind})
	}
	for i, name := range outputNames {
		shape, kind := e.portOf(out[i])
		e.output(name, e.batch(e.Outputs[i], shape, kind), kind, shape, "")
	}
	return e.save(path)
}

// portOf returns the shape of one example of an input or an output, and its type in the file.
func (e *exporter) portOf(n *gorgonia.Node) (ir.Shape, elementType) {
	return translate.ShapeOf(n)[1:], e.storedAs(translate.TypeOf(n.Dtype()))
}

func sortedByName(named train.Nodes) (names []string, nodes gorgonia.Nodes) {
	names = slices.Sorted(maps.Keys(named))
	for _, name := range names {
		nodes = append(nodes, named[name])
	}
	return names, nodes
}

func checkOneExample(kind string, nodes train.Nodes) error {
	if len(nodes) == 0 {
		return fmt.Errorf("the graph has no %ss", kind)
	}
	for name, n := range nodes {
		switch {
		case name == "" || n == nil:
			return fmt.Errorf("%s %q needs both a name and a node", kind, name)
		case translate.CheckDtype(n.Dtype()) != nil && translate.FindFailure(n) == nil:
			return fmt.Errorf("%s %q: %w", kind, name, translate.CheckDtype(n.Dtype()))
		case len(n.Shape()) == 0 || n.Shape()[0] != 1:
			return fmt.Errorf("%s %q has shape %v, but its first axis must have length 1: declare the graph for one example", kind, name, translate.ShapeOf(n))
		}
	}
	return nil
}
