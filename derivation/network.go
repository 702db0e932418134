package derivation

import (
	"cmp"
	"slices"
)

// Network is the book's network of d inputs, q hidden units and l output units, all sigmoid.
// As in the book, i counts the inputs, h the hidden units and j the output units.
type Network struct {
	Upsilon [][]float64 // υ_ih, from input i to hidden unit h: d rows of q
	Gamma   []float64   // γ_h, the thresholds of the hidden units
	Omega   [][]float64 // ω_hj, from hidden unit h to output unit j: q rows of l
	Theta   []float64   // θ_j, the thresholds of the output units
}

// Pass is all that a [Network] computes from one x.
type Pass struct {
	Alpha []float64 // α_h, the input of each hidden unit, before its threshold
	B     []float64 // b_h, its output
	Beta  []float64 // β_j, the input of each output unit, before its threshold
	YHat  []float64 // ŷ_j, its output
}

// Trace is all that one step of standard BP computes.
type Trace struct {
	Pass
	G []float64 // g_j, the error term of each output unit
	E []float64 // e_h, that of each hidden unit
	Update[Network]
}

// Forward computes the network's outputs.
func (n Network) Forward(x []float64) (Pass, error) {
	d, q, l := len(n.Upsilon), len(n.Gamma), len(n.Theta)
	if err := cmp.Or(checkMatrix("Upsilon", n.Upsilon, d, q), checkMatrix("Omega", n.Omega, q, l), checkLength("x", x, d, "inputs")); err != nil {
		return Pass{}, err
	}

	alpha, b := make([]float64, q), make([]float64, q)
	for h := range q {
		for i := range d {
			alpha[h] += n.Upsilon[i][h] * x[i]
		}
		b[h] = Sigmoid(alpha[h] - n.Gamma[h])
	}

	beta, yHat := make([]float64, l), make([]float64, l)
	for j := range l {
		for h := range q {
			beta[j] += n.Omega[h][j] * b[h]
		}
		yHat[j] = Sigmoid(beta[j] - n.Theta[j]) // (5.3)
	}
	return Pass{Alpha: alpha, B: b, Beta: beta, YHat: yHat}, nil
}

// Backpropagate is one step of standard BP at the learning rate η.
func (n Network) Backpropagate(s Sample, eta float64) (Trace, error) {
	d, q, l := len(n.Upsilon), len(n.Gamma), len(n.Theta)
	pass, err := n.Forward(s.X)
	if err = cmp.Or(err, checkLength("y", s.Y, l, "outputs")); err != nil {
		return Trace{}, err
	}
	x, y, b, yHat := s.X, s.Y, pass.B, pass.YHat

	g := make([]float64, l)
	for j := range l {
		g[j] = yHat[j] * (1 - yHat[j]) * (y[j] - yHat[j]) // (5.10)
	}

	e := make([]float64, q)
	for h := range q {
		sum := 0.0
		for j := range l {
			sum += n.Omega[h][j] * g[j] // ω from before the update
		}
		e[h] = b[h] * (1 - b[h]) * sum // (5.15)
	}

	delta := Network{Upsilon: zeros(d, q), Gamma: make([]float64, q), Omega: zeros(q, l), Theta: make([]float64, l)}
	for j := range l {
		for h := range q {
			delta.Omega[h][j] = eta * g[j] * b[h] // (5.11)
		}
		delta.Theta[j] = -eta * g[j] // (5.12)
	}
	for h := range q {
		for i := range d {
			delta.Upsilon[i][h] = eta * e[h] * x[i] // (5.13)
		}
		delta.Gamma[h] = -eta * e[h] // (5.14)
	}
	return Trace{Pass: pass, G: g, E: e, Update: Update[Network]{Error: squaredError(yHat, y), Delta: delta}}, nil
}

// Learn returns just the update of [Network.Backpropagate].
func (n Network) Learn(s Sample, eta float64) (Update[Network], error) {
	trace, err := n.Backpropagate(s, eta)
	return trace.Update, err
}

// squaredError is E_k = ½ Σ_j (ŷ_j − y_j)² (5.4).
func squaredError(yHat, y []float64) float64 {
	sum := 0.0
	for j := range y {
		sum += (yHat[j] - y[j]) * (yHat[j] - y[j])
	}
	return sum / 2
}

func (n Network) parameters() [][]float64 {
	return slices.Concat([][]float64{n.Gamma, n.Theta}, n.Upsilon, n.Omega)
}

func (n Network) with(parameters [][]float64) Network {
	weights, d := parameters[2:], len(n.Upsilon)
	return Network{Gamma: parameters[0], Theta: parameters[1], Upsilon: weights[:d:d], Omega: weights[d:]}
}
