package derivation

import (
	"errors"
	"fmt"
	"slices"
)

// Sample is one training example.
type Sample struct{ X, Y []float64 }

// Model is a [Network], a [Multilayer], an [Elman] or a [Perceptron].
type Model[M any] interface {
	// Learn returns the update for one sample at the learning rate η.
	Learn(s Sample, eta float64) (Update[M], error)

	// parameters lists all weights and thresholds, and with makes a model of the same size from such a list.
	parameters() [][]float64
	with(parameters [][]float64) M
}

// Update is what a learning rule gives.
type Update[M any] struct {
	Error float64 // before the update
	Delta M       // the change of each parameter, in that parameter's place
}

// Apply returns the model after v ← v + Δv for each of its parameters (5.5).
func Apply[M Model[M]](model, delta M) (M, error) {
	sameLength := func(a, b []float64) bool { return len(a) == len(b) }
	if !slices.EqualFunc(model.parameters(), delta.parameters(), sameLength) {
		return model, errors.New("the update is for a model of another size")
	}
	return plus(model, 1, delta), nil
}

// Accumulated is one step of accumulated BP, which descends E = (1/m) Σ_k E_k (5.16).
// Its update is the mean of the samples' updates, all taken at the same weights.
func Accumulated[M Model[M]](model M, samples []Sample, eta float64) (Update[M], error) {
	if len(samples) == 0 {
		return Update[M]{}, errors.New("there are no samples")
	}
	m := float64(len(samples))
	mean := Update[M]{Delta: plus(model, -1, model)} // zeros
	for k, s := range samples {
		one, err := model.Learn(s, eta)
		if err != nil {
			return Update[M]{}, inSample(k, err)
		}
		mean.Error += one.Error / m
		mean.Delta = plus(mean.Delta, 1/m, one.Delta)
	}
	return mean, nil
}

// Regularised is one step down E = λ (1/m) Σ_k E_k + (1 − λ) Σ w² (5.17), where w runs over the
// thresholds too. So Δw is λ times the update of [Accumulated], minus 2η(1 − λ)w.
func Regularised[M Model[M]](model M, samples []Sample, eta, lambda float64) (Update[M], error) {
	if !(lambda >= 0 && lambda <= 1) {
		return Update[M]{}, fmt.Errorf("λ is %v, but it must lie between 0 and 1", lambda)
	}
	mean, err := Accumulated(model, samples, lambda*eta)
	if err != nil {
		return Update[M]{}, err
	}
	squares := 0.0
	for _, w := range slices.Concat(model.parameters()...) {
		squares += w * w
	}
	return Update[M]{
		Error: lambda*mean.Error + (1-lambda)*squares,
		Delta: plus(mean.Delta, -2*eta*(1-lambda), model),
	}, nil
}

// plus returns a + factor·b, parameter by parameter.
func plus[M Model[M]](a M, factor float64, b M) M {
	sums, terms := a.parameters(), b.parameters()
	for row := range sums {
		sums[row] = slices.Clone(sums[row])
		for i, term := range terms[row] {
			sums[row][i] += factor * term
		}
	}
	return a.with(sums)
}
