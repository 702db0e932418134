package derivation

import (
	"errors"
	"fmt"
)

// Multilayer is Han and Kamber's network: any number of sigmoid layers, listed from the first
// hidden layer to the output layer. Each unit adds a bias, which is the negative of Zhou's threshold.
type Multilayer []Layer

// Layer is one layer of a [Multilayer].
type Layer struct {
	W    [][]float64 // w_ij, from unit i of the layer before to unit j of this one
	Bias []float64   // their θ_j
}

// MultilayerPass is all that a [Multilayer] computes from one x, by layer and then by unit.
type MultilayerPass struct {
	I [][]float64 // I_j, the net input, with the bias
	O [][]float64 // O_j, the output
}

// MultilayerTrace is all that one step of backpropagation computes.
type MultilayerTrace struct {
	MultilayerPass
	Err [][]float64 // Err_j, the error term, by layer and then by unit
	Update[Multilayer]
}

// Forward computes the outputs of every layer.
func (m Multilayer) Forward(x []float64) (MultilayerPass, error) {
	if err := m.check(x); err != nil {
		return MultilayerPass{}, err
	}
	var pass MultilayerPass
	before := x
	for _, layer := range m {
		net, out := make([]float64, len(layer.Bias)), make([]float64, len(layer.Bias))
		for j := range layer.Bias {
			for i := range before {
				net[j] += layer.W[i][j] * before[i]
			}
			net[j] += layer.Bias[j] // I_j = Σ_i w_ij O_i + θ_j
			out[j] = Sigmoid(net[j])
		}
		pass.I, pass.O, before = append(pass.I, net), append(pass.O, out), out
	}
	return pass, nil
}

// Backpropagate is one step at the learning rate η. The sample's Y is their target T.
func (m Multilayer) Backpropagate(s Sample, eta float64) (MultilayerTrace, error) {
	pass, err := m.Forward(s.X)
	if err != nil {
		return MultilayerTrace{}, err
	}
	last := len(m) - 1
	if err := checkLength("y", s.Y, len(pass.O[last]), "outputs"); err != nil {
		return MultilayerTrace{}, err
	}

	errs := make([][]float64, len(m))
	for j, o := range pass.O[last] {
		errs[last] = append(errs[last], o*(1-o)*(s.Y[j]-o)) // Err_j = O_j (1 − O_j)(T_j − O_j)
	}
	for n := last - 1; n >= 0; n-- {
		for j, o := range pass.O[n] {
			sum := 0.0
			for k := range errs[n+1] {
				sum += errs[n+1][k] * m[n+1].W[j][k]
			}
			errs[n] = append(errs[n], o*(1-o)*sum) // Err_j = O_j (1 − O_j) Σ_k Err_k w_jk
		}
	}

	delta, before := make(Multilayer, len(m)), s.X
	for n := range m {
		delta[n] = Layer{W: zeros(len(before), len(errs[n])), Bias: make([]float64, len(errs[n]))}
		for j := range errs[n] {
			for i := range before {
				delta[n].W[i][j] = eta * errs[n][j] * before[i] // Δw_ij = η Err_j O_i
			}
			delta[n].Bias[j] = eta * errs[n][j] // Δθ_j = η Err_j
		}
		before = pass.O[n]
	}
	update := Update[Multilayer]{Error: squaredError(pass.O[last], s.Y), Delta: delta}
	return MultilayerTrace{MultilayerPass: pass, Err: errs, Update: update}, nil
}

// Learn returns just the update of [Multilayer.Backpropagate].
func (m Multilayer) Learn(s Sample, eta float64) (Update[Multilayer], error) {
	trace, err := m.Backpropagate(s, eta)
	return trace.Update, err
}

func (m Multilayer) check(x []float64) error {
	if len(m) == 0 {
		return errors.New("the network has no layers")
	}
	inputs := len(m[0].W)
	for n, layer := range m {
		if err := checkMatrix("W", layer.W, inputs, len(layer.Bias)); err != nil {
			return fmt.Errorf("layer %d: %w", n+1, err)
		}
		inputs = len(layer.Bias)
	}
	return checkLength("x", x, len(m[0].W), "inputs")
}

func (m Multilayer) parameters() (parameters [][]float64) {
	for _, layer := range m {
		parameters = append(append(parameters, layer.W...), layer.Bias)
	}
	return parameters
}

func (m Multilayer) with(parameters [][]float64) (result Multilayer) {
	for _, layer := range m {
		rows := len(layer.W)
		result = append(result, Layer{W: parameters[:rows:rows], Bias: parameters[rows]})
		parameters = parameters[rows+1:]
	}
	return result
}
