package models_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/train"
)

func corners() *data.Table {
	return must(data.TableFromRows([][]float64{{0, 0}, {0, 1}, {1, 0}, {1, 1}}))
}

// netInput applies a hyperplane to a row as a reader of it would.
func netInput(plane models.Hyperplane, x *data.Table, row int) float64 {
	sum := -plane.Threshold
	for _, term := range plane.Terms {
		switch column := must(x.Named(term.Column)); {
		case term.Level == "":
			sum += term.Weight * must(column.Floats())[row]
		case term.Level == column.Text(row):
			sum += term.Weight
		}
	}
	return sum
}

func TestPerceptronLearnsExactlyTheSeparableGates(t *testing.T) {
	for gate := 1; gate < 15; gate++ {
		truth := []int{gate & 1, gate >> 1 & 1, gate >> 2 & 1, gate >> 3}
		m := must(models.Perceptron{Seed: uint64(gate)}.Fit(t.Context(), corners(), data.Numbers("y", truth)))
		if isXOR := gate == 0b0110 || gate == 0b1001; isXOR {
			assert.False(t, m.Converged())
			assert.Equal(t, train.EpochLimit, m.Training.History.Reason)
			assert.InDelta(t, 0.75, m.Training.Trained.Accuracy, 0, "the best that a line can do")
			continue
		}
		assert.True(t, m.Converged())
		for row, class := range truth {
			assert.Equal(t, class == 1, netInput(must(m.Hyperplanes())[0], corners(), row) >= 0)
		}
	}
}

func TestPerceptronFollowsTheRule(t *testing.T) {
	// One epoch on one row is one step, and a vanishing rate shows the starting weights.
	x, y := split(t, parse(t, "a,b,y\n2,-3,1\n5,7,0\n"), "y")
	s := models.Perceptron{Epochs: 1, Inputs: data.InputOptions{Scaling: data.Raw}}
	changes := 0
	for s.Seed = range 8 {
		s.Rate = 1e-300
		start := must(must(s.FitRows(t.Context(), x, y, []int{0})).Hyperplanes())[0]
		s.Rate = 0.5
		end := must(must(s.FitRows(t.Context(), x, y, []int{0})).Hyperplanes())[0]
		miss := 0.0 // y − ŷ
		if netInput(start, x, 0) < 0 {
			miss, changes = 1, changes+1
		}
		assert.InDelta(t, 0.5*miss*2, end.Terms[0].Weight-start.Terms[0].Weight, 1e-12)
		assert.InDelta(t, 0.5*miss*-3, end.Terms[1].Weight-start.Terms[1].Weight, 1e-12)
		assert.InDelta(t, -0.5*miss, end.Threshold-start.Threshold, 1e-12)
	}
	assert.Positive(t, changes)
}

func TestHyperplanesGiveThePredictions(t *testing.T) {
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 0))
		const rows = 40
		large, small, colour, class := make([]float64, rows), make([]float64, rows), make([]string, rows), make([]int, rows)
		for i := range rows {
			class[i] = i % (2 + int(seed%3))
			large[i], small[i] = 1e6+1e3*(random.NormFloat64()+float64(class[i])), 1e-3*random.Float64()
			colour[i] = []string{"red", "green", "blue"}[random.IntN(3)]
		}
		x := must(data.NewTable(data.Numbers("large", large), data.Texts("colour", colour),
			data.Numbers("same", slices.Repeat([]int{7}, rows)), data.Numbers("small", small)))
		m := must(models.Perceptron{Seed: seed, Epochs: 20}.Fit(t.Context(), x, data.Numbers("y", class)))
		planes := must(m.Hyperplanes())
		for row, got := range must(m.Predict(t.Context(), x)).Classes {
			want, best := "0", math.Inf(-1)
			if len(planes) == 1 {
				best = 0
			}
			for _, plane := range planes {
				if net := netInput(plane, x, row); net >= best {
					want, best = plane.Class, net
				}
			}
			require.Equal(t, want, got)
		}
		fewest := math.Inf(1)
		for _, epoch := range m.Training.History.Epochs {
			fewest = min(fewest, epoch.ErrorRate)
		}
		assert.InDelta(t, 1-fewest, m.Training.Trained.Accuracy, 1e-12, "it keeps its best weights")
	}
}

func TestPerceptronSeparatesThreeClasses(t *testing.T) {
	x, y := split(t, parse(t, "a,b,y\n0,0,p\n1,1,p\n9,0,q\n8,1,q\n0,9,r\n1,8,r\n"), "y")
	m := must(models.Perceptron{}.Fit(t.Context(), x, y))
	assert.True(t, m.Converged())
	assert.Equal(t, []string{"p", "p", "q", "q", "r", "r"}, must(m.Predict(t.Context(), x)).Classes)
}

func TestHeldOutRowsHaveNoSayInAPerceptron(t *testing.T) {
	x, y := iris(t)
	m := must(models.Perceptron{Epochs: 20, Validation: 0.2}.Fit(t.Context(), x, y))
	rows, _, err := data.HoldOut(150, 0.2, must(m.Target.Indices(y)), 0)
	require.NoError(t, err)
	assert.Equal(t, weightsOf(must(models.Perceptron{Epochs: 20}.FitRows(t.Context(), x, y, rows))), weightsOf(m))
	assert.Equal(t, 30, m.Training.HeldOut.Rows)
	assert.False(t, m.Training.HeldOutChoseEpoch)
}

func TestWhatAPerceptronCannotDo(t *testing.T) {
	x, y := prices(30)
	_, err := models.Perceptron{}.Fit(t.Context(), x, y)
	require.ErrorContains(t, err, `only classifies, but the target "price" is a quantity`)

	x, y = iris(t)
	m := must(models.Load("testdata/perceptron.safetensors"))
	_, err = m.Probabilities(t.Context(), x)
	require.ErrorContains(t, err, "no probabilities")
	assert.True(t, math.IsNaN(must(m.Evaluate(t.Context(), x, y)).LogLoss))

	_, err = must(models.Load("testdata/mlp.safetensors")).Hyperplanes()
	assert.ErrorContains(t, err, "only a perceptron")
}
