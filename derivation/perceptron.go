package derivation

import "fmt"

// Perceptron is a [Neuron] with the step function, which learns labels that are 0 or 1.
type Perceptron Neuron

// Predict returns ŷ = step(wᵀx − θ).
func (p Perceptron) Predict(x []float64) (float64, error) { return Neuron(p).Output(x, Step) }

// Learn applies the perceptron's rule to one sample (5.1, 5.2). The update's Error is the sample's
// share of [Perceptron.Loss].
func (p Perceptron) Learn(s Sample, eta float64) (Update[Perceptron], error) {
	net, err := Neuron(p).Net(s.X)
	if err != nil {
		return Update[Perceptron]{}, err
	}
	if len(s.Y) != 1 || s.Y[0] != 0 && s.Y[0] != 1 {
		return Update[Perceptron]{}, fmt.Errorf("y is %v, but a perceptron needs one label, 0 or 1", s.Y)
	}
	y, yHat := s.Y[0], Step(net)

	delta := Perceptron{W: make([]float64, len(p.W))}
	for i := range p.W {
		delta.W[i] = eta * (y - yHat) * s.X[i] // (5.2)
	}
	delta.Theta = -eta * (y - yHat) // θ is the weight of a dummy input fixed at −1
	return Update[Perceptron]{Error: (yHat - y) * net, Delta: delta}, nil
}

// Loss returns L = Σ (ŷ − y)(wᵀx − θ), to which only the misclassified samples add, and their
// number. Only that number shows convergence: a sample of class 0 that lies on the hyperplane is
// misclassified with loss 0.
func (p Perceptron) Loss(samples []Sample) (loss float64, misclassified int, err error) {
	for k, s := range samples {
		update, err := p.Learn(s, 1)
		if err != nil {
			return 0, 0, inSample(k, err)
		}
		loss += update.Error
		if update.Delta.Theta != 0 {
			misclassified++
		}
	}
	return loss, misclassified, nil
}

func (p Perceptron) parameters() [][]float64 { return [][]float64{p.W, {p.Theta}} }

func (p Perceptron) with(parameters [][]float64) Perceptron {
	return Perceptron{W: parameters[0], Theta: parameters[1][0]}
}
