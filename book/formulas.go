package book

import (
	"cmp"
	"slices"

	"github.com/xigua-nn/xigua/derivation"
)

// outcome is a cost, and the update of each parameter at η = 1, which is minus its gradient.
type outcome struct {
	cost   float64
	deltas numbers
	terms  float64 // of the derivation's outcome: the batch size if the cost is summed, or else 1
}

// formulas is one step down 5.17, by hand. The network comes and goes in Han and Kamber's form,
// which can hold the other two.
type formulas func(m derivation.Multilayer, samples []derivation.Sample, eta, lambda float64) (update, error)

type update = derivation.Update[derivation.Multilayer]

// formulas picks the part of the derivation that speaks of g, and names it.
func (g Graph) formulas() (formulas, string) {
	switch {
	case g.Perceptron:
		return perceptronRule, "the perceptron's rule (5.2)"
	case len(g.Layers) == 2 && g.Layers[0].Bias == nil && g.Layers[1].Bias == nil:
		return zhouRule, "Zhou's BP (5.10 to 5.15)"
	case !slices.ContainsFunc(g.Layers, func(l Layer) bool { return l.Bias != nil }):
		return derivation.Regularised[derivation.Multilayer], "Zhou's BP, layer by layer"
	}
	return derivation.Regularised[derivation.Multilayer], "Han and Kamber's backpropagation"
}

func zhouRule(m derivation.Multilayer, samples []derivation.Sample, eta, lambda float64) (update, error) {
	u, err := derivation.Regularised(withThresholds(m), samples, eta, lambda)
	return update{Error: u.Error, Delta: withBiases(u.Delta)}, err
}

func withThresholds(m derivation.Multilayer) derivation.Network {
	return derivation.Network{Upsilon: m[0].W, Gamma: scaled(-1, m[0].Bias), Omega: m[1].W, Theta: scaled(-1, m[1].Bias)}
}

func withBiases(n derivation.Network) derivation.Multilayer {
	return derivation.Multilayer{{W: n.Upsilon, Bias: scaled(-1, n.Gamma)}, {W: n.Omega, Bias: scaled(-1, n.Theta)}}
}

// perceptronRule treats each unit as a perceptron of its own.
func perceptronRule(m derivation.Multilayer, samples []derivation.Sample, eta, lambda float64) (update, error) {
	total, delta := 0.0, derivation.Layer{W: make([][]float64, len(m[0].W))}
	for j, bias := range m[0].Bias {
		p := derivation.Perceptron{Theta: -bias}
		for _, row := range m[0].W {
			p.W = append(p.W, row[j])
		}
		own := slices.Clone(samples)
		for k := range own {
			own[k].Y = own[k].Y[j : j+1]
		}
		u, err := derivation.Regularised(p, own, eta, lambda)
		if err != nil {
			return update{}, err
		}
		for i, w := range u.Delta.W {
			delta.W[i] = append(delta.W[i], w)
		}
		total, delta.Bias = total+u.Error, append(delta.Bias, -u.Delta.Theta)
	}
	return update{Error: total, Delta: derivation.Multilayer{delta}}, nil
}

// derive gives what the formulas say of g, if its nodes lie as in l and hold the values.
func (g Graph) derive(rule formulas, l layout, values numbers) (outcome, error) {
	// A sum is m times a mean, and λmE + (1 − λ) Σ w² is a multiple of 5.17 with another λ.
	lambda := cmp.Or(g.Lambda, 1)
	terms := 1.0
	if g.Summed {
		terms = float64(l.x.rows)
	}
	multiple := lambda*terms + (1 - lambda)
	u, err := rule(g.multilayer(l, values), g.samples(l, values), multiple, lambda*terms/multiple)
	if err != nil {
		return outcome{}, err
	}
	deltas := numbers{}
	for i, layer := range g.Layers {
		deltas[layer.Weights] = l.weights[i].flatten(u.Delta[i].W)
		if offset, sign := layer.offset(); offset != nil {
			deltas[offset] = scaled(sign, u.Delta[i].Bias)
		}
	}
	return outcome{multiple * u.Error, deltas, terms}, nil
}

func (g Graph) multilayer(l layout, values numbers) (m derivation.Multilayer) {
	for i, layer := range g.Layers {
		bias := make([]float64, l.weights[i].cols)
		if offset, sign := layer.offset(); offset != nil {
			bias = scaled(sign, values[offset])
		}
		m = append(m, derivation.Layer{W: l.weights[i].matrix(values[layer.Weights]), Bias: bias})
	}
	return m
}

func (g Graph) samples(l layout, values numbers) (samples []derivation.Sample) {
	y := l.y.matrix(values[g.Y])
	for k, x := range l.x.matrix(values[g.X]) {
		samples = append(samples, derivation.Sample{X: x, Y: y[k]})
	}
	return samples
}

// netInputs lists the net input of every unit for every sample.
func (g Graph) netInputs(l layout, values numbers) (nets []float64) {
	m := g.multilayer(l, values)
	for _, s := range g.samples(l, values) {
		pass, _ := m.Forward(s.X) // a layout has the right sizes
		nets = append(nets, slices.Concat(pass.I...)...)
	}
	return nets
}
