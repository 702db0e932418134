package book

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/derivation"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"gorgonia.org/gorgonia"
)

// Trace takes one step of standard BP twice: by the book's formulas, and by [graph.Grad] on a
// [graph.Machine]. Print the result to see every number of both, in the symbols of Zhou if the
// exercise has thresholds and of Han and Kamber if it has biases.
func Trace(e Exercise) (*Step, error) {
	if err := e.validate(); err != nil {
		return nil, err
	}
	byFormula, formulaErr := e.byFormula()
	byGraph, graphErr := e.byGraph()
	if err := cmp.Or(formulaErr, graphErr); err != nil {
		return nil, err
	}
	step := newStep(e, byFormula, byGraph)
	step.Next = e.after(byFormula)
	for _, line := range step.Lines {
		if !(math.Abs(line.ByFormula)+math.Abs(line.ByGraph) <= math.MaxFloat64) {
			return nil, fmt.Errorf("%s is not finite: the exercise's numbers are too large, or one is NaN", line.Symbol)
		}
		step.Disagreement = max(step.Disagreement, costGap(line.ByGraph, line.ByFormula))
	}
	return step, nil
}

func (e Exercise) after(step worked) Exercise {
	e.Layers = slices.Clone(e.Layers)
	for n, layer := range e.Layers {
		next, offsets := &e.Layers[n], step[place{NewOffset, n}]
		next.Weights = slices.Collect(slices.Chunk(step[place{NewWeight, n}], len(offsets)))
		if layer.Thresholds != nil {
			next.Thresholds = offsets
		} else {
			next.Biases = offsets
		}
	}
	return e
}

// worked holds the numbers of one step: for each quantity and layer, a value for each unit, or for
// each weight in row-major order. The errors count as the last layer's.
type worked map[place][]float64

type place struct {
	quantity Quantity
	layer    int // from 0
}

func (e Exercise) byFormula() (worked, error) {
	var before derivation.Multilayer
	for _, layer := range e.Layers {
		_, offsets, sign := layer.offsets()
		before = append(before, derivation.Layer{W: layer.Weights, Bias: scaled(sign, offsets)})
	}
	sample := derivation.Sample{X: e.X, Y: e.Y}
	t, err := before.Backpropagate(sample, e.Rate)
	if err != nil {
		return nil, err
	}
	after, applyErr := derivation.Apply(before, t.Delta)
	next, nextErr := after.Learn(sample, e.Rate)
	last := len(e.Layers) - 1
	w := worked{{ErrorBefore, last}: {t.Error}, {ErrorAfter, last}: {next.Error}}
	for n, layer := range e.Layers {
		_, _, sign := layer.offsets()
		w[place{NetInput, n}], w[place{Output, n}], w[place{ErrorTerm, n}] = t.I[n], t.O[n], t.Err[n]
		if layer.Thresholds != nil { // Zhou's α and β leave the threshold out
			w[place{NetInput, n}] = minus(t.I[n], before[n].Bias)
		}
		w[place{WeightUpdate, n}], w[place{OffsetUpdate, n}] = slices.Concat(t.Delta[n].W...), scaled(sign, t.Delta[n].Bias)
		w[place{NewWeight, n}], w[place{NewOffset, n}] = slices.Concat(after[n].W...), scaled(sign, after[n].Bias)
	}
	return w, cmp.Or(applyErr, nextErr)
}

// byGraph declares the whole step as one graph, in which an error term is minus the gradient for a
// net input, and runs it.
func (e Exercise) byGraph() (worked, error) {
	b := graph.NewBuilder(graph.NewParams[float64](0), graph.Training)
	x, y := b.Param("x", fixed(e.X), 1, len(e.X)), b.Param("y", fixed(e.Y), 1, len(e.Y))
	var weights, offsets gorgonia.Nodes
	for n, layer := range e.Layers {
		_, values, _ := layer.offsets()
		weights = append(weights, b.Param(fmt.Sprint("w", n), fixed(slices.Concat(layer.Weights...)), len(layer.Weights), len(values)))
		offsets = append(offsets, b.Param(fmt.Sprint("θ", n), fixed(values), 1, len(values)))
	}
	nets, outputs, cost := e.forward(b, x, y, weights, offsets)
	if b.Err() != nil {
		return nil, b.Err()
	}
	grads, err := graph.Grad(cost, slices.Concat(nets, weights, offsets)...)
	if err != nil {
		return nil, err
	}
	depth := len(e.Layers)
	nodes := map[place]*gorgonia.Node{{ErrorBefore, depth - 1}: cost}
	for n := range depth {
		weightUpdate, offsetUpdate := b.Scale(-e.Rate, grads[depth+n]), b.Scale(-e.Rate, grads[2*depth+n])
		weights[n], offsets[n] = b.Add(weights[n], weightUpdate), b.Add(offsets[n], offsetUpdate)
		for quantity, node := range map[Quantity]*gorgonia.Node{
			NetInput: nets[n], Output: outputs[n], ErrorTerm: b.Scale(-1, grads[n]),
			WeightUpdate: weightUpdate, OffsetUpdate: offsetUpdate, NewWeight: weights[n], NewOffset: offsets[n],
		} {
			nodes[place{quantity, n}] = node
		}
	}
	_, _, nodes[place{ErrorAfter, depth - 1}] = e.forward(b, x, y, weights, offsets)
	return valuesAfterRun(b, nodes)
}

func (e Exercise) forward(b *graph.Builder, x, y *gorgonia.Node, weights, offsets gorgonia.Nodes) (nets, outputs gorgonia.Nodes, cost *gorgonia.Node) {
	for n, layer := range e.Layers {
		net := b.MatMul(x, weights[n])
		if layer.Thresholds != nil {
			x = layers.Sigmoid(b, b.Sub(net, offsets[n]))
		} else {
			net = b.Add(net, offsets[n])
			x = layers.Sigmoid(b, net)
		}
		nets, outputs = append(nets, net), append(outputs, x)
	}
	return nets, outputs, layers.SquaredError(b, x, y)
}

func valuesAfterRun(b *graph.Builder, nodes map[place]*gorgonia.Node) (worked, error) {
	if b.Err() != nil {
		return nil, b.Err()
	}
	machine, err := graph.NewMachine(b.Graph())
	if err != nil {
		return nil, err
	}
	defer machine.Close()
	if err := machine.RunAll(); err != nil {
		return nil, err
	}
	w := worked{}
	for at, n := range nodes {
		if w[at], err = graph.Float64s(n.Value()); err != nil {
			return nil, err
		}
	}
	return w, nil
}
