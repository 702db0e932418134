// Package book holds a gorgonia graph against the textbook's formulas in package derivation.
// [Check] does that for any graph of the book's form, and [Network] and [Perceptron] declare such graphs.
package book

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// Graph names the nodes that play the book's parts, and says which of its errors the cost is meant
// to be. With the other fields at zero that is E = (1/m) Σ_k E_k over sigmoid layers (5.16).
//
// All nodes but Cost must be inputs that have values. Any other input counts as a constant.
type Graph struct {
	Cost *gorgonia.Node
	// X and Y are one sample as (n), (1, n) or (n, 1), or a batch with a sample in each row or in each column.
	X, Y *gorgonia.Node
	// Layers runs from the first hidden layer to the output layer.
	Layers []Layer

	// Summed says that the cost adds up the samples' errors, and does not average them.
	Summed bool
	// Lambda, unless 0, says that the cost is λE + (1 − λ) Σ w² over all the layers' nodes (5.17).
	Lambda float64
	// Perceptron says that there is one layer, of step units, and that E_k is the perceptron's loss.
	Perceptron bool
}

// Layer names the parameters of one layer. It has a Threshold, a Bias or neither.
type Layer struct {
	// Weights is (inputs, units) or (units, inputs), or a vector if either is 1.
	// All square ones in a graph must lie the same way round.
	Weights   *gorgonia.Node
	Threshold *gorgonia.Node // subtracted, as Zhou does; one number for each unit, in any shape
	Bias      *gorgonia.Node // added, as Han and Kamber do
}

// LayersOf lists the layers that layers.Threshold and layers.Dense have declared in b, by name.
func LayersOf(b *graph.Builder) (list []Layer) {
	byName := map[string]*gorgonia.Node{}
	for _, n := range b.Params() {
		byName[n.Name()] = n
	}
	for _, n := range b.Params() {
		if name, ok := strings.CutSuffix(n.Name(), ".weight"); ok {
			list = append(list, Layer{Weights: n, Threshold: byName[name+".threshold"], Bias: byName[name+".bias"]})
		}
	}
	return list
}

// offset returns the layer's threshold or bias, if it has one, and the sign with which that is added.
func (l Layer) offset() (n *gorgonia.Node, sign float64) {
	if l.Threshold != nil {
		return l.Threshold, -1
	}
	return l.Bias, 1
}

func (g Graph) params() (params gorgonia.Nodes) {
	for _, layer := range g.Layers {
		params = append(params, layer.Weights)
		if offset, _ := layer.offset(); offset != nil {
			params = append(params, offset)
		}
	}
	return params
}

// named lists X, Y and the parameters.
func (g Graph) named() gorgonia.Nodes { return append(gorgonia.Nodes{g.X, g.Y}, g.params()...) }

func (g Graph) validate() error {
	switch {
	case g.Cost == nil || g.X == nil || g.Y == nil || len(g.Layers) == 0:
		return errors.New("the graph needs a Cost, an X, a Y and at least one layer")
	case g.Cost.Shape().TotalSize() != 1:
		return fmt.Errorf("the cost must be one number, but it has shape %v", g.Cost.Shape())
	case !(g.Lambda >= 0 && g.Lambda <= 1):
		return fmt.Errorf("λ is %v, but it must lie between 0 and 1", g.Lambda)
	case g.Perceptron && len(g.Layers) > 1:
		return fmt.Errorf("a perceptron has 1 layer, not %d", len(g.Layers))
	}
	for i, layer := range g.Layers {
		if layer.Weights == nil || layer.Threshold != nil && layer.Bias != nil {
			return fmt.Errorf("layer %d needs Weights, and at most one of Threshold and Bias", i+1)
		}
	}
	named := g.named()
	for i, n := range named {
		if slices.Contains(named[:i], n) {
			return fmt.Errorf("%s plays two parts; note that gorgonia merges inputs of one shape unless their names differ", describe(n))
		}
	}
	return nil
}

// numbers holds a row-major slice for each of some nodes. The check works on such copies.
type numbers map[*gorgonia.Node][]float64

func (g Graph) read() (numbers, error) {
	values := numbers{}
	for _, n := range g.named() {
		if _, isConstant := n.Op().(interface{ Value() gorgonia.Value }); n.Op() != nil && !isConstant {
			return nil, fmt.Errorf("%s is computed from other nodes, but X, Y and the parameters must be inputs", describe(n))
		}
		v, err := graph.Float64s(n.Value())
		switch {
		case n.Value() == nil:
			return nil, fmt.Errorf("%s has no value: give it one with gorgonia.Let", describe(n))
		case err != nil:
			return nil, fmt.Errorf("%s: %w", describe(n), err)
		case len(v) != size(n) || n.Value().Dtype() != g.Cost.Dtype():
			return nil, fmt.Errorf("%s has a %v value of shape %v, in a graph of %v", describe(n), n.Value().Dtype(), n.Value().Shape(), g.Cost.Dtype())
		case n.Dims() > 2:
			return nil, fmt.Errorf("%s is neither a vector nor a matrix", describe(n))
		case !(largest(v) <= math.MaxFloat64):
			return nil, fmt.Errorf("%s holds NaN or an infinity", describe(n))
		}
		values[n] = v
	}
	return values, nil
}

func size(n *gorgonia.Node) int { return n.Shape().TotalSize() }

func describe(n *gorgonia.Node) string { return fmt.Sprintf("%s of shape %v", n.Name(), n.Shape()) }

// largest is the largest magnitude among values, or NaN if there is one.
func largest(values []float64) (most float64) {
	for _, v := range values {
		most = max(most, math.Abs(v))
	}
	return most
}

func scaled(factor float64, values []float64) []float64 {
	result := make([]float64, len(values))
	for i, v := range values {
		result[i] = factor * v
	}
	return result
}

// minus returns a − b.
func minus(a, b []float64) []float64 {
	result := slices.Clone(a)
	for i := range b {
		result[i] -= b[i]
	}
	return result
}
