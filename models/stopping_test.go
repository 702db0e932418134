package models_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
)

func TestEveryModelStopsOnTheErrorRate(t *testing.T) {
	x, y := iris(t)
	const limit = 0.04 // exactly 6 rows
	for _, s := range []models.Learner{
		models.BP{MaxErrorRate: limit}, models.Perceptron{MaxErrorRate: limit},
		models.MLP{Hidden: []int{4}, Validation: models.NoValidation, MaxErrorRate: limit},
	} {
		m := must(s.Fit(t.Context(), x, y))
		epochs := m.Training.History.Epochs
		assert.Equal(t, train.LowErrorRate, m.Training.History.Reason)
		assert.GreaterOrEqual(t, m.Training.Trained.Accuracy, 144.0/150)
		assert.InDelta(t, 1-m.Training.Trained.Accuracy, epochs[len(epochs)-1].ErrorRate, 1e-6)
		assert.False(t, m.Converged())
		for _, earlier := range epochs[:len(epochs)-1] {
			assert.Greater(t, earlier.ErrorRate, 6.5/150)
		}
	}
	m := must(models.BP{Hidden: []int{4}, Epochs: 10_000, MaxErrorRate: models.NoErrors}.Fit(t.Context(), corners(), data.Numbers("xor", []int{0, 1, 1, 0})))
	assert.True(t, m.Converged())

	x, y = prices(30)
	_, err := models.MLP{MaxErrorRate: 0.1}.Fit(t.Context(), x, y)
	assert.ErrorContains(t, err, `no error rate to stop on, since the target "price" is a quantity`)
}

func TestStoppingOnSmallUpdates(t *testing.T) {
	x, y := prices(30)
	for _, s := range []models.Learner{
		models.BP{Batch: models.AllRows, MinUpdate: 1e-3},
		models.MLP{Hidden: []int{}, Optimizer: optim.SGD{}, MinUpdate: 1e-3},
	} {
		history := must(s.Fit(t.Context(), x, y)).Training.History
		require.Equal(t, train.SmallUpdates, history.Reason)
		for i, epoch := range history.Epochs {
			assert.Equal(t, i == len(history.Epochs)-1, epoch.LargestUpdate < 1e-3)
		}
	}
}

func TestAPatienceHoldsOutRows(t *testing.T) {
	x, labels := line(0, 1)
	for i := 0; i < len(labels); i += 2 {
		labels[i] = 1 - labels[i] // noise, which cannot be learned
	}
	for _, s := range []models.Learner{models.BP{Patience: 3}, models.MLP{Hidden: []int{4}, Patience: 3}} {
		got := must(s.Fit(t.Context(), x, data.Numbers("y", labels))).Training
		assert.Equal(t, train.EarlyStop, got.History.Reason)
		assert.Len(t, got.History.Epochs, got.History.Kept+3)
		assert.Equal(t, 2, got.HeldOut.Rows)
	}
}

func TestTheAdaptiveRateFollowsTheLoss(t *testing.T) {
	x, y := iris(t)
	for _, s := range []models.Learner{
		models.BP{Rate: 0.5, Schedule: models.Adaptive, Epochs: 300},
		models.MLP{Hidden: []int{4}, Optimizer: optim.SGD{Rate: 0.5}, Schedule: models.Adaptive, Epochs: 300},
	} {
		epochs := must(s.Fit(t.Context(), x, y)).Training.History.Epochs
		assert.Equal(t, []float64{0.5, 0.5}, []float64{epochs[0].Rate, epochs[1].Rate})
		seen := map[float64]bool{}
		for i := 2; i < len(epochs); i++ {
			factor := map[bool]float64{true: 1.05, false: 0.5}[epochs[i-1].Loss < epochs[i-2].Loss]
			assert.InEpsilon(t, max(factor*epochs[i-1].Rate, 0.0005), epochs[i].Rate, 1e-12)
			seen[factor] = true
		}
		assert.Len(t, seen, 2)
	}
}

func TestTheAdaptiveRateStaysInBounds(t *testing.T) {
	y := data.Numbers("or", []int{0, 1, 1, 1})
	// At the first rate the loss never changes, and at the second it falls in every epoch.
	for rate, want := range map[float64]float64{1e-300: 1e-303, 1e-5: 1e-2} {
		s := models.BP{Hidden: []int{}, Batch: models.AllRows, Rate: rate, Schedule: models.Adaptive, Epochs: 1500}
		assert.InEpsilon(t, want, must(s.Fit(t.Context(), corners(), y)).Training.History.Epochs[1499].Rate, 0.5)
	}
}
