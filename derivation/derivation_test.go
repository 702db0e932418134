package derivation_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/derivation"
)

type (
	vector = []float64
	matrix = [][]float64
)

// Han and Kamber's worked example, and the same network with Zhou's thresholds.
var (
	sample    = derivation.Sample{X: vector{1, 0, 1}, Y: vector{1}}
	hanKamber = derivation.Multilayer{
		{W: matrix{{0.2, -0.3}, {0.4, 0.1}, {-0.5, 0.2}}, Bias: vector{-0.4, 0.2}},
		{W: matrix{{-0.3}, {-0.2}}, Bias: vector{0.1}},
	}
	zhou = derivation.Network{Upsilon: hanKamber[0].W, Gamma: vector{0.4, -0.2}, Omega: hanKamber[1].W, Theta: vector{-0.1}}

	outputs      = vector{0.3318122278, 0.5249791875, 0.4738888988}
	errorTerms   = vector{-0.0087245620, -0.0065420851, 0.1311690782}
	weightsAfter = vector{0.1921478942, -0.3058878766, 0.4, 0.1, -0.5078521058, 0.1941121234, -0.2608288463, -0.1380250675}
)

const errorBefore, errorAfter = 0.1383964454, 0.1174922745

func assertNear(t *testing.T, want vector, got ...vector) {
	t.Helper()
	require.Len(t, slices.Concat(got...), len(want))
	assert.InDeltaSlice(t, want, slices.Concat(got...), 1e-9)
}

func TestDerivationOfTheWorkedExample(t *testing.T) {
	trace, err := hanKamber.Backpropagate(sample, 0.9)
	require.NoError(t, err)
	assertNear(t, vector{-0.7, 0.1, -0.1045395058}, trace.I...)
	assertNear(t, outputs, trace.O...)
	assertNear(t, errorTerms, trace.Err...)

	after, err := derivation.Apply(hanKamber, trace.Delta)
	require.NoError(t, err)
	weights, biases := slices.Concat(slices.Concat(after[0].W, after[1].W)...), slices.Concat(after[0].Bias, after[1].Bias)
	assertNear(t, weightsAfter, weights)
	assertNear(t, vector{-0.4078521058, 0.1941121234, 0.2180521704}, biases)
	printed := vector{0.192, -0.306, 0.4, 0.1, -0.508, 0.194, -0.261, -0.138, -0.408, 0.194, 0.218}
	assert.InDeltaSlice(t, printed, slices.Concat(weights, biases), 5e-4)

	next, err := after.Learn(sample, 0.9)
	require.NoError(t, err)
	assertNear(t, vector{errorBefore, errorAfter}, vector{trace.Error, next.Error})
}

func TestDerivationOfTheWorkedExampleWithThresholds(t *testing.T) {
	trace, err := zhou.Backpropagate(sample, 0.9)
	require.NoError(t, err)
	assertNear(t, vector{-0.3, -0.1, -0.2045395058}, trace.Alpha, trace.Beta)
	assertNear(t, outputs, trace.B, trace.YHat)
	assertNear(t, errorTerms, trace.E, trace.G)

	after, err := derivation.Apply(zhou, trace.Delta)
	require.NoError(t, err)
	assertNear(t, weightsAfter, slices.Concat(after.Upsilon, after.Omega)...)
	assertNear(t, vector{0.4078521058, -0.1941121234, -0.2180521704}, after.Gamma, after.Theta)

	next, err := after.Learn(sample, 0.9)
	require.NoError(t, err)
	assertNear(t, vector{errorBefore, errorAfter}, vector{trace.Error, next.Error})
	assert.Equal(t, vector{0.2, -0.3}, zhou.Upsilon[0], "the model itself is unchanged")
}

func TestDerivationDescendsItsOwnError(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(rows, cols int) (m matrix) {
		for range rows {
			row := make(vector, cols)
			for i := range row {
				row[i] = 2*random.Float64() - 1
			}
			m = append(m, row)
		}
		return m
	}
	for range 30 {
		d, q, l := 1+random.IntN(4), 1+random.IntN(4), 1+random.IntN(4)
		var samples []derivation.Sample
		for range 1 + random.IntN(4) {
			samples = append(samples, derivation.Sample{X: draw(1, d)[0], Y: draw(1, l)[0]})
		}
		n := derivation.Network{Upsilon: draw(d, q), Gamma: draw(1, q)[0], Omega: draw(q, l), Theta: draw(1, l)[0]}
		assertDescends(t, n, samples, random.Float64(), func(n derivation.Network) matrix {
			return slices.Concat(n.Upsilon, n.Omega, matrix{n.Gamma, n.Theta})
		})
		m := derivation.Multilayer{{W: n.Upsilon, Bias: n.Gamma}, {W: draw(q, q), Bias: draw(1, q)[0]}, {W: n.Omega, Bias: n.Theta}}
		assertDescends(t, m, samples, random.Float64(), func(m derivation.Multilayer) (rows matrix) {
			for _, layer := range m {
				rows = append(append(rows, layer.W...), layer.Bias)
			}
			return rows
		})
	}
}

// assertDescends checks Δv = −η ∂E/∂v for every parameter, by central differences.
func assertDescends[M derivation.Model[M]](t *testing.T, model M, samples []derivation.Sample, lambda float64, rows func(M) matrix) {
	const eta, step = 0.3, 1e-5
	update := func() derivation.Update[M] {
		u, err := derivation.Regularised(model, samples, eta, lambda)
		require.NoError(t, err)
		return u
	}
	delta := rows(update().Delta)
	for r, row := range rows(model) {
		for i, v := range row {
			row[i] = v + step
			above := update().Error
			row[i] = v - step
			below := update().Error
			row[i] = v
			assert.InDelta(t, -eta*(above-below)/(2*step), delta[r][i], 1e-8)
		}
	}
}

func TestGates(t *testing.T) {
	table := func(gate func(x1, x2 float64) float64) vector {
		return vector{gate(0, 0), gate(0, 1), gate(1, 0), gate(1, 1)}
	}
	assert.Equal(t, vector{0, 0, 0, 1}, table(derivation.And))
	assert.Equal(t, vector{0, 1, 1, 1}, table(derivation.Or))
	assert.Equal(t, vector{1, 1, 0, 0}, table(derivation.Not))
	assert.Equal(t, vector{0, 1, 1, 0}, table(derivation.Xor))
}

func TestNeuronAndHebb(t *testing.T) {
	n := derivation.Neuron{W: vector{2, -1}, Theta: 1}
	y, err := n.Output(vector{2, 3}, derivation.Sigmoid)
	require.NoError(t, err)
	assert.Equal(t, 0.5, y)
	y, err = derivation.Perceptron(n).Predict(vector{2, 3})
	require.NoError(t, err)
	assert.Equal(t, 1.0, y, "step(0) is 1")
	assert.Equal(t, vector{1, 0, -3}, derivation.Hebb(vector{1, 0, -3}, 2, 0.5))
}

func TestDerivationOfThePerceptron(t *testing.T) {
	p := derivation.Perceptron{W: vector{1, -2}, Theta: 1}
	samples := []derivation.Sample{
		{X: vector{2, 3}, Y: vector{1}}, // net −5
		{X: vector{4, 0}, Y: vector{1}}, // net 3, right
		{X: vector{3, 1}, Y: vector{0}}, // on the hyperplane
	}
	loss, misclassified, err := p.Loss(samples)
	require.NoError(t, err)
	assert.Equal(t, 5.0, loss)
	assert.Equal(t, 2, misclassified)

	for k, want := range []vector{{1, 1.5, -0.5}, {0, 0, 0}, {-1.5, -0.5, 0.5}} {
		update, err := p.Learn(samples[k], 0.5)
		require.NoError(t, err)
		assertNear(t, want, update.Delta.W, vector{update.Delta.Theta})
	}
}

func TestPerceptronConvergesOnlyOnSeparableData(t *testing.T) {
	misclassifiedAfterTraining := func(gate func(x1, x2 float64) float64) int {
		var samples []derivation.Sample
		for _, x := range (matrix{{0, 0}, {0, 1}, {1, 0}, {1, 1}}) {
			samples = append(samples, derivation.Sample{X: x, Y: vector{gate(x[0], x[1])}})
		}
		p := derivation.Perceptron{W: vector{0, 0}}
		for _, s := range slices.Repeat(samples, 100) {
			update, err := p.Learn(s, 1)
			require.NoError(t, err)
			p, err = derivation.Apply(p, update.Delta)
			require.NoError(t, err)
		}
		_, misclassified, err := p.Loss(samples)
		require.NoError(t, err)
		return misclassified
	}
	assert.Zero(t, misclassifiedAfterTraining(derivation.And))
	assert.Zero(t, misclassifiedAfterTraining(derivation.Or))
	assert.Zero(t, misclassifiedAfterTraining(derivation.Not))
	assert.Positive(t, misclassifiedAfterTraining(derivation.Xor))
}

func errorOf[T any](_ T, err error) error { return err }

func TestWrongSizesGiveErrors(t *testing.T) {
	ragged, short := zhou, zhou
	ragged.Upsilon, short.Omega = matrix{{1, 2}, {3}, {4, 5}}, matrix{{1}}
	twoInputs, twoLabels := derivation.Sample{X: vector{1, 2}, Y: sample.Y}, derivation.Sample{X: sample.X, Y: vector{1, 0}}
	perceptron := derivation.Perceptron{W: vector{1, 2, 3}}
	_, _, lossErr := perceptron.Loss([]derivation.Sample{sample, {X: sample.X, Y: vector{-1}}})

	for _, c := range []struct {
		err  error
		want string
	}{
		{errorOf(zhou.Learn(twoInputs, 1)), "x has 2 values, but the number of inputs is 3"},
		{errorOf(zhou.Learn(twoLabels, 1)), "y has 2 values, but the number of outputs is 1"},
		{errorOf(ragged.Forward(sample.X)), "row 2 of Upsilon has 1 values"},
		{errorOf(short.Forward(sample.X)), "Omega has 1 rows, but the number of units before it is 2"},
		{errorOf(derivation.Network{}.Forward(nil)), "Upsilon is empty"},
		{errorOf(hanKamber.Learn(twoInputs, 1)), "x has 2 values"},
		{errorOf(hanKamber.Learn(twoLabels, 1)), "y has 2 values"},
		{errorOf(derivation.Multilayer{}.Learn(sample, 1)), "no layers"},
		{errorOf(derivation.Multilayer{hanKamber[0], hanKamber[0]}.Forward(sample.X)), "layer 2: W has 3 rows"},
		{errorOf(derivation.Multilayer{{W: matrix{{1}}}}.Forward(vector{1})), "no thresholds or biases"},
		{errorOf(perceptron.Predict(twoInputs.X)), "x has 2 values"},
		{errorOf(perceptron.Learn(twoInputs, 1)), "x has 2 values"},
		{errorOf(perceptron.Learn(twoLabels, 1)), "one label"},
		{lossErr, "sample 2: y is [-1]"},
		{errorOf(derivation.Apply(zhou, short)), "another size"},
		{errorOf(derivation.Accumulated(zhou, nil, 1)), "no samples"},
		{errorOf(derivation.Regularised(zhou, []derivation.Sample{sample, twoInputs}, 1, 0.5)), "sample 2: x has 2"},
		{errorOf(derivation.Regularised(zhou, []derivation.Sample{sample}, 1, 1.5)), "λ is 1.5"},
	} {
		assert.ErrorContains(t, c.err, c.want)
	}
}
