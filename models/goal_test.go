package models_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/optim"
)

func fullBatch(goal models.Goal) models.MLP {
	return models.MLP{Hidden: []int{3}, Batch: models.AllRows, Epochs: 30, Optimizer: optim.SGD{}, Goal: goal}
}

func requireSameWeights(t *testing.T, want, got *models.Model) {
	t.Helper()
	for name, values := range weightsOf(want) {
		require.InDeltaSlice(t, values, weightsOf(got)[name], 1e-5, name)
	}
}

// scikit-learn 9113.
func TestAWeightOfThreeEqualsThreeCopiesOfTheRow(t *testing.T) {
	x, labels := line("no", "yes")
	weights := data.Numbers("w", append([]int{3}, slices.Repeat([]int{1}, 19)...))
	for _, y := range []*data.Column{data.Texts("y", labels), data.Numbers("y", draw(20, func(row int) float64 { return float64(row*row) / 3 }))} {
		copies := append([]int{0, 0}, draw(20, func(row int) int { return row })...)
		requireSameWeights(t,
			must(fullBatch(models.Goal{}).FitRows(t.Context(), x, y, copies)),
			must(fullBatch(models.Goal{Weight: "w"}).Fit(t.Context(), must(x.With(weights)), y)))
	}
}

// scikit-learn 9113: 20/(2·18) and 20/(2·2).
func TestBalancedWeightsForNineToOne(t *testing.T) {
	x, _ := line(0, 0)
	y := data.Texts("y", append(slices.Repeat([]string{"no"}, 18), "yes", "yes"))
	balanced := must(fullBatch(models.Goal{Balance: true}).Fit(t.Context(), x, y))
	requireSameWeights(t, must(fullBatch(models.Goal{ClassWeights: map[string]float64{"no": 0.555556, "YES": 5}}).Fit(t.Context(), x, y)), balanced)
	assert.NotEqual(t, weightsOf(must(fullBatch(models.Goal{}).Fit(t.Context(), x, y))), weightsOf(balanced))
}

func TestTheSavedThresholdDecides(t *testing.T) {
	x, labels := line("no", "yes")
	y := data.Texts("y", labels)
	for positive, column := range map[string]int{"": 1, "No": 0} {
		s := fullBatch(models.Goal{Positive: positive, Threshold: 0.8})
		s.Epochs = 200
		m := must(models.Read(bytes.NewReader(fileOf(t, must(s.Fit(t.Context(), x, y))))))
		p := must(m.PredictWithProbabilities(t.Context(), x))
		for row, class := range p.Classes {
			assert.Equal(t, p.Probabilities.Row(row)[column] >= 0.8, class == m.Target.Classes[column])
		}
		metrics := must(m.Evaluate(t.Context(), x, y))
		assert.InDelta(t, 1, metrics.Classes[column].Precision, 0)
		assert.Less(t, metrics.Classes[column].Recall, 1.0)
	}
}

func TestImpossibleGoalsAreRefused(t *testing.T) {
	x, labels := line("no", "yes")
	for want, goal := range map[string]models.Goal{
		`row 1, column "x": "-0.95" is no weight`: {Weight: "x"},
		`the weights: there is no column "w"`:     {Weight: "w"},
		`"maybe" is not one of the classes`:       {Positive: "maybe"},
		"the threshold is 1.5":                    {Threshold: 1.5},
		"each must be a number above 0":           {ClassWeights: map[string]float64{"no": -1}},
		`a target is missing`:                     {AlsoPredict: []string{"z"}},
		"no column is left":                       {Group: "x"},
	} {
		_, err := models.MLP{Goal: goal}.Fit(t.Context(), x, data.Texts("y", labels))
		assert.ErrorContains(t, err, want)
	}
	_, err := models.Perceptron{Goal: models.Goal{Threshold: 0.3}}.Fit(t.Context(), x, data.Texts("y", labels))
	assert.ErrorContains(t, err, "need the probabilities of two classes")
}

func TestRowsOfNoWeightAreAsGoodAsAbsent(t *testing.T) {
	x, labels := line("no", "yes")
	y, s := data.Texts("y", labels), fullBatch(models.Goal{Weight: "w"})
	m := must(s.Fit(t.Context(), must(x.With(data.Numbers("w", draw(20, func(row int) int { return min(row, 1) })))), y))
	assert.Equal(t, 19, m.Training.Trained.Rows)
	_, err := s.Fit(t.Context(), must(x.With(data.Numbers("w", draw(20, func(row int) int { return row / 10 })))), y)
	assert.ErrorContains(t, err, `only the class "yes" has rows with a weight above 0`)
}
