package book

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gorgonia.org/gorgonia"
)

// This file explains a disagreement. Only the numbers decide whether there is one, so a graph may
// spell the book's functions in any way.

// sigmoidCutOff is the net input above which gorgonia's own sigmoid returns 1, which is up to 6e-9 off.
const sigmoidCutOff = 19

func (t trial) tapeFault(r *Report, l layout, failure error) string {
	disagrees := slices.ContainsFunc(r.Params, func(p ParamReport) bool { return !(p.TapeMachine <= r.Tolerance) })
	switch {
	case failure != nil:
		reason, _, _ := strings.Cut(failure.Error(), "\n")
		return "gorgonia cannot run this graph: " + reason
	case disagrees && !t.Perceptron && slices.Max(t.netInputs(l, t.values)) > sigmoidCutOff:
		return fmt.Sprintf("a net input is above %d, where gorgonia rounds the sigmoid to 1", sigmoidCutOff)
	}
	return ""
}

func (t trial) cause(r *Report, l layout, want outcome) string {
	if r.costAgrees() {
		return t.wrongUpdate(r, l)
	}
	return cmp.Or(t.wrongSign(), t.wrongFactor(r, want), t.foreignOp(), t.missingSigmoid(), t.unnamedInput(), t.wrongPenalty(r, l),
		"the cost is not the book's: check that each layer is sigmoid(Σ wx − θ), that the error is ½ Σ (ŷ − y)², and Summed, Lambda and Perceptron")
}

// fits reports whether the graph agrees with the book once it is described as g.
func (t trial) fits(g Graph) bool {
	rule, _ := g.formulas()
	_, want, err := t.closest(g, rule)
	return err == nil && t.distance(want) <= g.tolerance()
}

func (t trial) wrongUpdate(r *Report, l layout) string {
	onHyperplane := func(net float64) bool { return math.Abs(net) <= r.Tolerance }
	if t.Perceptron && slices.ContainsFunc(t.netInputs(l, t.values), onHyperplane) {
		return "a sample lies on the hyperplane, where rounding or > for ≥ decides its class; the book has step(0) = 1"
	}
	var wrong []string
	for _, p := range r.Params {
		if names := r.dissenters(p); names != nil {
			wrong = append(wrong, fmt.Sprintf("%s (%s)", p.Name, strings.Join(names, ", ")))
		}
	}
	return "the cost is the book's, but not the update of " + strings.Join(wrong, ", ")
}

// wrongSign tries thresholds for biases, and the reverse: in each layer alone, and in all.
func (t trial) wrongSign() string {
	all := t.Graph
	all.Layers = nil
	for i, layer := range t.Layers {
		layer.Threshold, layer.Bias = layer.Bias, layer.Threshold
		all.Layers = append(all.Layers, layer)
		one := t.Graph
		one.Layers = slices.Replace(slices.Clone(t.Layers), i, i+1, layer)
		if t.fits(one) {
			return fmt.Sprintf("%s has the wrong sign: a Threshold is subtracted and a Bias is added", cmp.Or(layer.Threshold, layer.Bias).Name())
		}
	}
	if t.fits(all) {
		return "every threshold or bias has the wrong sign: a Threshold is subtracted and a Bias is added"
	}
	return ""
}

func (t trial) wrongFactor(r *Report, want outcome) string {
	factor := r.Cost / r.BookCost
	near := func(a, b float64) bool { return math.Abs(a-b) <= 1e-4*math.Abs(b) }
	for n, delta := range want.deltas {
		if !(gap(t.machine.deltas[n], scaled(factor, delta), want.terms) <= r.Tolerance) {
			return ""
		}
	}
	cause := fmt.Sprintf("the cost is %.6g times the book's", factor)
	samples, outputs := float64(r.Samples), float64(r.Sizes[len(r.Sizes)-1])
	switch {
	case samples > 1 && !t.Summed && near(factor, samples):
		return cause + ": if it is meant to add up the samples, set Summed"
	case samples > 1 && t.Summed && near(factor, 1/samples):
		return cause + ": if it is meant to average the samples, clear Summed"
	case near(factor, 2) && !t.Perceptron:
		return cause + ": the book's error is half the sum of squares"
	case outputs > 1 && (near(factor, 1/outputs) || near(factor, 2/outputs)):
		return cause + ": the book adds up over the outputs, where gorgonia.Mean averages over them too"
	}
	return cause
}

// foreignOps are the functions that other activations and losses are made of.
var foreignOps = []string{"tanh", "ln", "log1p", "log2", "softplus", "abs", "sqrt", "Softmax", "LogSoftmax", ">=", ">", "<=", "<"}

func (t trial) foreignOp() string {
	for _, n := range t.twin.others {
		if name := opName(n); slices.Contains(foreignOps, name) && (!t.Perceptron || !strings.ContainsAny(name, "<>")) {
			return fmt.Sprintf("the graph uses %s, but the book has only sigmoid units with squared error, and the Perceptron", name)
		}
	}
	return ""
}

func opName(n *gorgonia.Node) string {
	name := fmt.Sprint(n.Op())
	if end := strings.IndexAny(name, " {("); end >= 0 {
		return name[:end]
	}
	return name
}

func (t trial) missingSigmoid() string {
	sigmoids := 0
	for _, n := range t.twin.others {
		if opName(n) == "sigmoid" {
			sigmoids++
		}
	}
	if sigmoids == 0 || sigmoids == len(t.Layers) {
		return ""
	}
	return fmt.Sprintf("the book has one sigmoid for each layer, but the graph has %d for %d", sigmoids, len(t.Layers))
}

func (t trial) unnamedInput() string {
	for _, n := range t.twin.others {
		if n.IsVar() && !n.IsScalar() {
			return fmt.Sprintf("the cost also depends on %s, which is in none of the Layers", describe(n))
		}
	}
	return ""
}

// wrongPenalty solves 5.17 for the λ that would give the graph's cost.
func (t trial) wrongPenalty(r *Report, l layout) string {
	g, squares := t.Graph, 0.0
	for _, n := range g.params() {
		for _, w := range t.values[n] {
			squares += w * w
		}
	}
	g.Lambda = 1
	rule, _ := g.formulas()
	plain, err := g.derive(rule, l, t.values)
	if g.Lambda = min(1, (r.Cost-squares)/(plain.cost-squares)); err != nil || !(g.Lambda > 0) || !t.fits(g) {
		return ""
	}
	return fmt.Sprintf("the cost is 5.17 with λ = %.6g, but Lambda is %v", g.Lambda, t.Lambda)
}
