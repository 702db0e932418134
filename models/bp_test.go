package models_test

import (
	"bytes"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/derivation"
	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/optim"
)

// byHand copies a model's weights into the derivation, where a bias is minus a threshold.
func byHand(m *models.Model) (network derivation.Multilayer) {
	params := must(m.Params())
	for pair := range slices.Chunk(params.Names(), 2) {
		biases := params.Values(pair[1])
		for i := range biases {
			biases[i] = -biases[i]
		}
		network = append(network, derivation.Layer{W: slices.Collect(slices.Chunk(params.Values(pair[0]), len(biases))), Bias: biases})
	}
	return network
}

func flat(network derivation.Multilayer) (values []float64) {
	for _, layer := range network {
		values = slices.Concat(values, slices.Concat(layer.W...), layer.Bias)
	}
	return values
}

// startOf shows the starting weights, through a vanishing rate.
func startOf(t *testing.T, s models.BP, x *data.Table, y *data.Column) derivation.Multilayer {
	s.Rate, s.Epochs = 1e-300, 1
	return byHand(must(s.Fit(t.Context(), x, y)))
}

// threeRows gives a table, and its inputs scaled and coded by hand.
func threeRows(t *testing.T, targets [][]float64) (*data.Table, []derivation.Sample) {
	samples := []derivation.Sample{{X: []float64{0, 0, 1}}, {X: []float64{1, 1, 0}}, {X: []float64{0.25, 0, 1}}}
	for i := range samples {
		samples[i].Y = targets[i]
	}
	return parse(t, "size,colour\n10,red\n50,blue\n20,red\n"), samples
}

func TestDerivationOfAnAccumulatedFit(t *testing.T) {
	for name, c := range map[string]struct {
		target *data.Column
		coded  [][]float64
	}{
		"two classes":   {data.Texts("y", []string{"no", "yes", "no"}), [][]float64{{0}, {1}, {0}}},
		"three classes": {data.Texts("y", []string{"a", "c", "b"}), [][]float64{{1, 0, 0}, {0, 0, 1}, {0, 1, 0}}},
		"a quantity":    {data.Numbers("y", []float64{-100, 300, 0.5}), [][]float64{{0.1}, {0.9}, {0.301}}},
	} {
		x, samples := threeRows(t, c.coded)
		for _, s := range []models.BP{
			{Hidden: []int{}, Lambda: 1},
			{Hidden: []int{4}, Lambda: 1, Init: [2]float64{0, 1}},
			{Hidden: []int{4}, Lambda: 0.99},
			{Hidden: []int{5, 2, 3}, Lambda: 0.999},
		} {
			s.Batch, s.Rate, s.Epochs = models.AllRows, 0.7, 50
			want := startOf(t, s, x, c.target)
			for range s.Epochs {
				want = must(derivation.Apply(want, must(derivation.Regularised(want, samples, s.Rate, s.Lambda)).Delta))
			}
			assert.InDeltaSlice(t, flat(want), flat(byHand(must(s.Fit(t.Context(), x, c.target)))), 1e-12, "%s, %+v", name, s)
		}
	}
}

func TestDerivationOfAStandardFit(t *testing.T) {
	x, samples := threeRows(t, [][]float64{{0}, {1}, {0}})
	y, s := data.Numbers("y", []int{0, 1, 0}), models.BP{Hidden: []int{3}, Rate: 0.9, Epochs: 1}
	got, matches := flat(byHand(must(s.Fit(t.Context(), x, y)))), 0
	for _, order := range [][]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
		want := startOf(t, s, x, y)
		for _, row := range order {
			want = must(derivation.Apply(want, must(want.Learn(samples[row], s.Rate)).Delta))
		}
		if slices.EqualFunc(flat(want), got, func(a, b float64) bool { return math.Abs(a-b) < 1e-12 }) {
			matches++
		}
	}
	assert.Equal(t, 1, matches, "an epoch is one step for each row, in some order")
}

func TestBPStartsInEitherRange(t *testing.T) {
	x, y := iris(t)
	for init, low := range map[[2]float64]float64{{}: -1, {0, 1}: 0} {
		weights := weightsOf(must(models.BP{Init: init, Rate: 1e-300, Epochs: 1}.Fit(t.Context(), x, y)))
		values := slices.Concat(slices.Collect(maps.Values(weights))...)
		assert.Len(t, values, (4+3+1)*16+3)
		assert.InDelta(t, low+0.05, slices.Min(values), 0.05)
		assert.InDelta(t, 0.95, slices.Max(values), 0.05)
	}
}

func TestBPPredictsFromItsOutputUnits(t *testing.T) {
	for _, classes := range [][]string{{"a", "b", "a"}, {"a", "b", "c"}} {
		x, samples := threeRows(t, make([][]float64, 3))
		fitted := must(models.BP{}.Fit(t.Context(), x, data.Texts("y", classes)))
		m := must(models.Read(bytes.NewReader(fileOf(t, fitted))))
		assert.Equal(t, classes, must(m.Predict(t.Context(), x)).Classes)
		for row, sample := range samples {
			pass := must(byHand(m).Forward(sample.X))
			o := pass.O[len(pass.O)-1]
			want := []float64{1 - o[0], o[0]}
			if len(o) == 3 {
				sum := o[0] + o[1] + o[2]
				want = []float64{o[0] / sum, o[1] / sum, o[2] / sum}
			}
			assert.InDeltaSlice(t, want, must(m.Probabilities(t.Context(), x)).Row(row), 1e-12)
		}
	}
}

func TestBPRegressesOutsideTheSigmoidsRange(t *testing.T) {
	x, y := prices(200)
	m := must(models.Read(bytes.NewReader(fileOf(t, must(models.BP{}.Fit(t.Context(), x, y))))))
	assert.InEpsilonSlice(t, []float64{330_000, 150_000}, must(m.Predict(t.Context(), parse(t, "city,area\nParis,100\nLyon,50\n"))).Values, 0.04)
}

func TestTheValidationLossLeavesThePenaltyOut(t *testing.T) {
	x, names := line("no", "yes")
	m := must(models.BP{Lambda: 0.99, Validation: 0.2, Epochs: 1}.Fit(t.Context(), x, data.Texts("y", names)))
	_, held, err := data.HoldOut(20, 0.2, must(m.Target.Indices(data.Texts("y", names))), 0)
	require.NoError(t, err)
	p, want := must(m.Probabilities(t.Context(), x)), 0.0
	for _, row := range held {
		miss := p.Row(row)[1] - float64(row/10)
		want += miss * miss / 2 / 4
	}
	assert.InDelta(t, want, m.Training.History.Epochs[0].ValidationLoss, 1e-12)
}

func TestImpossibleBPIsRefused(t *testing.T) {
	x, y := iris(t)
	for want, s := range map[string]models.BP{
		"λ is 1.5":                 {Lambda: 1.5},
		"between 1 and 0":          {Init: [2]float64{1, 0}},
		"between 0 and +Inf":       {Init: [2]float64{0, math.Inf(1)}},
		"learning rate is -1":      {Rate: -1},
		`unknown schedule "steps"`: {Schedule: "steps"},
		"hidden layer 1 has 0":     {Hidden: []int{0}},
		"validation is turned off": {Validation: models.NoValidation, Patience: 3},
		"rate to stop at is 5":     {MaxErrorRate: 5},
		"update to stop at is -1":  {MinUpdate: -1},
	} {
		_, err := s.Fit(t.Context(), x, y)
		assert.ErrorContains(t, err, want)
	}
}

func TestEveryModelTakesASearch(t *testing.T) {
	x, y := iris(t)
	for method, search := range map[string]optim.Search{
		"restarts": optim.Restarts{Starts: 2}, "annealing": optim.Annealing{Steps: 30}, "genetic": optim.Genetic{Generations: 2},
	} {
		for _, s := range []models.Learner{
			models.MLP{Hidden: []int{4}, Epochs: 2, Search: search}, models.BP{Epochs: 2, Search: search}, models.Perceptron{Epochs: 2, Search: search},
		} {
			if _, isPerceptron := s.(models.Perceptron); isPerceptron && method != "restarts" {
				_, err := s.Fit(t.Context(), x, y)
				assert.ErrorContains(t, err, "cannot help a perceptron")
				continue
			}
			assert.Equal(t, method, must(s.Fit(t.Context(), x, y)).Training.History.Search.Method)
		}
	}
}
