// Package train fits, runs, saves and loads any network that is written as a [Network].
package train

import (
	"github.com/xigua-nn/xigua/graph"
	"gonum.org/v1/gonum/graph/topo"
	"gorgonia.org/gorgonia"
)

// Network describes a network by the functions that declare it. Gorgonia bakes the batch size into
// a graph, so they are called once for each batch size and mode, and must declare the same
// parameters each time. A search calls them from several goroutines at once. They may use any
// gorgonia op that the compiler knows.
type Network struct {
	// Forward maps a batch, with one row for each example, to one row of outputs for each.
	// In mode graph.Predicting a row's outputs must not depend on the other rows.
	Forward func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node

	// Loss is needed for training only.
	Loss Measure

	// Activate, if set, turns outputs into predictions, as layers.Softmax does with logits.
	Activate func(b *graph.Builder, output *gorgonia.Node) *gorgonia.Node
}

// Measure declares one number that is the mean over the rows of a batch, such as a loss.
type Measure func(b *graph.Builder, output, target *gorgonia.Node) *gorgonia.Node

const noState = "a network cannot use State, since that is not saved, and can Update only a Buffer, in training"

// batch is a network declared for some number of rows.
type batch struct {
	*graph.Builder
	rows      int
	x, output *gorgonia.Node
}

func (n Network) declare(params *graph.Params, mode graph.Mode, rows, inputs int) batch {
	return n.declareIn(graph.NewBuilder(params, mode), rows, inputs)
}

func (n Network) declareIn(builder *graph.Builder, rows, inputs int) batch {
	b := batch{Builder: builder, rows: rows}
	b.x = b.Input("(input)", rows, inputs)
	b.output = b.Try(func() *gorgonia.Node {
		if n.Forward == nil {
			return b.Failf("the network has no Forward")
		}
		return b.checkRows("Forward", n.Forward(b.Builder, b.x))
	})
	return b
}

func (b batch) checkRows(source string, n *gorgonia.Node) *gorgonia.Node {
	switch {
	case b.KeepsState():
		return b.Failf(noState)
	case n == nil:
		return b.Failf("%s returned nil", source)
	case n.Dims() == 0 || n.Shape()[0] != b.rows:
		return b.Failf("%s must return one row for each of the %d examples, but it returned shape %v", source, b.rows, n.Shape())
	}
	return n
}

func (b batch) prediction(n Network) *gorgonia.Node {
	if n.Activate == nil {
		return b.output
	}
	return b.Try(func() *gorgonia.Node { return b.checkRows("Activate", n.Activate(b.Builder, b.output)) })
}

// measure declares a target of so many columns, and m of the output against it.
// The inputs are the batch, the target and, if it is weighted, the rows' weights.
func (b batch) measure(m Measure, targets int, weighted bool) (inputs gorgonia.Nodes, value *gorgonia.Node) {
	inputs = gorgonia.Nodes{b.x, b.Input("(target)", b.rows, targets)}
	if weighted {
		inputs = append(inputs, b.Input(weightsName, b.rows, 1))
		b.WeighRows(inputs[2])
	}
	return inputs, b.Try(func() *gorgonia.Node {
		value := m(b.Builder, b.output, inputs[1])
		if b.KeepsState() {
			return b.Failf(noState)
		}
		return checkLoss(b.Builder, "the loss", value)
	})
}

const weightsName = "(row weights)"

// checkLoss returns the loss if it is one number that heeds the rows' weights.
func checkLoss(b *graph.Builder, name string, loss *gorgonia.Node) *gorgonia.Node {
	switch weights := b.Graph().ByName(weightsName); {
	case loss == nil:
		return b.Failf("%s is nil", name)
	case len(weights) > 0 && !topo.PathExistsIn(b.Graph(), loss, weights[0]):
		return b.Failf("the rows have weights, but %s ignores them: pass its terms through b.Weighted", name)
	case loss.DataSize() != 1:
		return b.Failf("a loss must be one number, but %s has shape %v: take its mean with b.Mean", name, loss.Shape())
	}
	return loss
}
