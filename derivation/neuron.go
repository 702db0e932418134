package derivation

import "math"

// Step is the step function: 1 if z ≥ 0, and otherwise 0.
func Step(z float64) float64 {
	if z >= 0 {
		return 1
	}
	return 0
}

// Sigmoid is f(z) = 1/(1 + e⁻ᶻ). Its derivative is f(1 − f) (5.9).
func Sigmoid(z float64) float64 { return 1 / (1 + math.Exp(-z)) }

// Neuron is the M-P neuron of McCulloch and Pitts.
type Neuron struct {
	W     []float64 `json:"weights"`   // w_i, one for each input
	Theta float64   `json:"threshold"` // θ, the threshold
}

// Net returns Σ w_i x_i − θ.
func (n Neuron) Net(x []float64) (float64, error) {
	if err := checkLength("x", x, len(n.W), "inputs"); err != nil {
		return 0, err
	}
	sum := 0.0
	for i := range x {
		sum += n.W[i] * x[i]
	}
	return sum - n.Theta, nil
}

// Output returns y = f(Σ w_i x_i − θ), where f is usually [Step] or [Sigmoid].
func (n Neuron) Output(x []float64, f func(float64) float64) (float64, error) {
	net, err := n.Net(x)
	if err != nil {
		return 0, err
	}
	return f(net), nil
}

// Hebb returns Δw_i = η y x_i: a weight grows by the product of its two ends.
func Hebb(x []float64, y, eta float64) []float64 {
	delta := make([]float64, len(x))
	for i := range x {
		delta[i] = eta * y * x[i]
	}
	return delta
}
