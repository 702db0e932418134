package models_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/optim"
)

func TestRBFSolvesXOROnEverySeed(t *testing.T) {
	x, y := must(data.TableFromRows([][]float64{{0, 0}, {0, 1}, {1, 0}, {1, 1}})), data.Numbers("xor", []int{0, 1, 1, 0})
	for _, centres := range []int{0, 3, 10} {
		for seed := range uint64(10) {
			m := must(models.RBF{Centres: centres, Seed: seed}.Fit(t.Context(), x, y))
			assert.Equal(t, []string{"0", "1", "1", "0"}, must(m.Predict(t.Context(), x)).Classes, "%d centres, seed %d", centres, seed)
		}
	}
}

func TestRBFLearnsClassesAndQuantities(t *testing.T) {
	x, y := iris(t)
	assert.Greater(t, must(models.RBF{Centres: 10, Epochs: 100}.Fit(t.Context(), x, y)).Training.Trained.Accuracy, 0.94)
	x, y = prices(300)
	assert.Greater(t, must(models.RBF{Epochs: 100}.Fit(t.Context(), x, y)).Training.HeldOut.R2, 0.99)
}

func TestRBFCentresStartAtTheMeansOfClusters(t *testing.T) {
	x, y := must(data.TableFromRows([][]float64{{0, 1}, {2, 1}, {10, 20}, {10, 24}})), data.Numbers("y", []int{0, 0, 1, 1})
	still := models.RBF{Centres: 2, Epochs: 1, Optimizer: optim.SGD{Rate: 1e-30}, Inputs: data.InputOptions{Scaling: data.Raw}}
	c := weightsOf(must(still.Fit(t.Context(), x, y)))["hidden.centres"]
	assert.ElementsMatch(t, [][]float64{{1, 1}, {10, 22}}, [][]float64{{c[0], c[2]}, {c[1], c[3]}})
}
