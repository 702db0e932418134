package train

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// Graph declares the prediction for a batch of one row, on a copy of the weights.
// Its one input is named "input", and its one output "output".
func (m *Model[T]) Graph() (inputs, outputs Nodes, err error) {
	if err := m.check(); err != nil {
		return nil, nil, err
	}
	params := m.Params()
	b := m.network.declare(params, graph.Predicting, 1, m.inputs)
	return predicting[T](b.Builder, params, Nodes{"input": b.x}, Nodes{"output": b.prediction(m.network)})
}

// Graph is [Model.Graph] with the names and the shapes of the network's inputs and outputs.
func (m *MultiModel[T]) Graph() (inputs, outputs Nodes, err error) {
	if err := m.checkMade(); err != nil {
		return nil, nil, err
	}
	params := m.Params()
	b := graph.NewBuilder(params, graph.Predicting)
	inputs = Nodes{}
	for _, in := range m.multi.Inputs {
		inputs[in.Name] = b.Input("(input "+in.Name+")", append([]int{1}, in.Shape...)...)
	}
	b.Try(func() *gorgonia.Node {
		outputs = m.multi.activate(b, m.multi.Forward(b, maps.Clone(inputs)))
		return nil
	})
	return predicting[T](b, params, inputs, outputs)
}

// predicting compiles the graph, which checks it and switches gorgonia's own ops, such as dropout, to predicting.
func predicting[T graph.Float](b *graph.Builder, params *graph.Params, inputs, outputs Nodes) (Nodes, Nodes, error) {
	if _, err := graph.NewStore[T](params, 1).Compile(b, slices.Collect(maps.Values(inputs)), slices.Collect(maps.Values(outputs))); err != nil {
		return nil, nil, err
	}
	return inputs, outputs, nil
}

// declareRows is the prediction as a function of a batch, with the names of [Model.Graph].
func (m *Model[T]) declareRows(builder *graph.Builder) Nodes {
	b := batch{Builder: builder, x: builder.Floats("input", batchOf(m.inputs))}
	b.rows = b.x.Shape()[0]
	b.output = b.checkRows("Forward", m.network.Forward(builder, b.x))
	return Nodes{"output": b.prediction(m.network)}
}

// declareNamed is declareRows with the network's own names and shapes.
func (m *MultiModel[T]) declareNamed(b *graph.Builder) Nodes {
	inputs := Nodes{}
	for _, in := range m.multi.Inputs {
		inputs[in.Name] = b.Floats(in.Name, batchOf(in.Shape...))
	}
	return m.multi.activate(b, m.multi.Forward(b, inputs))
}

// batchOf writes the shape of any number of examples.
func batchOf(example ...int) string { return "batch " + strings.Trim(fmt.Sprint(example), "[]") }
