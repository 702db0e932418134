package derivation

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// Elman is the simple recurrent network. It reads T steps of d inputs into q tanh units, whose outputs
// come back as inputs at the next step, and gives l linear outputs after the last.
// i counts the inputs, h and k the hidden units, j the outputs and t the steps.
//
// The X of a [Sample] is its steps end to end.
type Elman struct {
	W [][]float64 // w_ih, from input i to hidden unit h: d rows of q
	U [][]float64 // u_kh, from hidden unit k to hidden unit h one step later: q rows of q
	B []float64   // b_h, the biases of the hidden units
	V [][]float64 // v_hj, from hidden unit h to output j: q rows of l
	C []float64   // c_j, the biases of the outputs
}

// Forward returns the states s(0), which is zeros, to s(T), and the outputs.
func (n Elman) Forward(x []float64) (s [][]float64, yHat []float64, err error) {
	d, q, l := len(n.W), len(n.B), len(n.C)
	if err := cmp.Or(checkMatrix("W", n.W, d, q), checkMatrix("U", n.U, q, q), checkMatrix("V", n.V, q, l)); err != nil {
		return nil, nil, err
	}
	if len(x) == 0 || len(x)%d != 0 {
		return nil, nil, fmt.Errorf("x has %d values, but it must have one or more steps of %d inputs", len(x), d)
	}
	steps := len(x) / d

	s = zeros(steps+1, q)
	for t := 1; t <= steps; t++ {
		for h := range q {
			a := n.B[h]
			for i := range d {
				a += n.W[i][h] * x[(t-1)*d+i]
			}
			for k := range q {
				a += n.U[k][h] * s[t-1][k]
			}
			s[t][h] = math.Tanh(a)
		}
	}

	yHat = slices.Clone(n.C)
	for j := range l {
		for h := range q {
			yHat[j] += n.V[h][j] * s[steps][h]
		}
	}
	return s, yHat, nil
}

// Learn is one step of backpropagation through time on E = ½ Σ_j (ŷ_j − y_j)².
func (n Elman) Learn(sample Sample, eta float64) (Update[Elman], error) {
	d, q, l := len(n.W), len(n.B), len(n.C)
	s, yHat, err := n.Forward(sample.X)
	if err = cmp.Or(err, checkLength("y", sample.Y, l, "outputs")); err != nil {
		return Update[Elman]{}, err
	}
	x, steps := sample.X, len(s)-1
	u := Update[Elman]{Delta: Elman{zeros(d, q), zeros(q, q), make([]float64, q), zeros(q, l), make([]float64, l)}}

	g := make([]float64, l)
	for j := range l {
		g[j] = sample.Y[j] - yHat[j]
		u.Error += g[j] * g[j] / 2
		u.Delta.C[j] = eta * g[j]
		for h := range q {
			u.Delta.V[h][j] = eta * g[j] * s[steps][h]
		}
	}

	// The last state feeds the outputs through V, and each earlier one the next state through U.
	later, weights := g, n.V
	for t := steps; t >= 1; t-- {
		e := make([]float64, q)
		for h := range q {
			for k := range later {
				e[h] += (1 - s[t][h]*s[t][h]) * weights[h][k] * later[k]
			}
			// Every step uses the same weights, so the steps' shares add up.
			u.Delta.B[h] += eta * e[h]
			for i := range d {
				u.Delta.W[i][h] += eta * e[h] * x[(t-1)*d+i]
			}
			for k := range q {
				u.Delta.U[k][h] += eta * e[h] * s[t-1][k]
			}
		}
		later, weights = e, n.U
	}
	return u, nil
}

func (n Elman) parameters() [][]float64 {
	return slices.Concat(n.W, n.U, n.V, [][]float64{n.B, n.C})
}

func (n Elman) with(p [][]float64) Elman {
	u := len(n.W)
	v := u + len(n.U)
	b := v + len(n.V)
	return Elman{W: p[:u:u], U: p[u:v:v], V: p[v:b:b], B: p[b], C: p[b+1]}
}
