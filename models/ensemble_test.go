package models_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/train"
)

func draw[T any](rows int, value func(row int) T) []T {
	values := make([]T, rows)
	for row := range values {
		values[row] = value(row)
	}
	return values
}

func noise(random *rand.Rand, name string, rows int) *data.Column {
	return data.Numbers(name, draw(rows, func(int) float64 { return random.NormFloat64() }))
}

func TestAnEnsembleSavesAllItNeeds(t *testing.T) {
	x, y := iris(t)
	m := must(models.Ensemble{Epochs: 30}.Fit(t.Context(), x, y))
	assert.Equal(t, 150, m.Training.Trained.Rows)
	assert.Equal(t, 150, m.Training.HeldOut.Rows)
	assert.Greater(t, m.Training.HeldOut.Accuracy, 0.92)
	assert.Empty(t, m.Training.Giveaways)

	loaded := must(models.Read(bytes.NewReader(fileOf(t, m))))
	assert.Equal(t, must(m.Probabilities(t.Context(), x)), must(loaded.Probabilities(t.Context(), x)))
	assert.Equal(t, m.Training.HeldOut.Lines(), loaded.Summary.HeldOut.Lines())
	assert.Equal(t, m.Training.HeldOut.Confusion, loaded.Summary.HeldOut.Confusion)
	assert.Equal(t, m.Training.HeldOut.Lines(), must(m.DiagnoseHeldOut(t.Context(), x, y)).Metrics.Lines())
}

// Under 50 rows nothing stops a member from learning the labels by heart.
func TestHeldOutScoresOfNoiseAreChance(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	x := must(data.NewTable(draw(20, func(i int) *data.Column { return noise(random, fmt.Sprint("c", i), 48) })...))
	m := must(models.Ensemble{Epochs: 40}.Fit(t.Context(), x, data.Numbers("y", draw(48, func(row int) int { return row % 2 }))))
	assert.Greater(t, m.Training.Trained.Accuracy, 0.95)
	assert.Less(t, m.Training.HeldOut.Accuracy, 0.7)
}

func TestSplitsByGroupAndByTimeShowWhatRandomOnesHide(t *testing.T) {
	const groups, each = 60, 5
	random := rand.New(rand.NewPCG(1, 2))
	labels := draw(groups, func(int) int { return random.IntN(2) })
	group := draw(groups*each, func(row int) int { return row / each })
	x := must(data.NewTable(data.Numbers("group", group), data.Texts("name", draw(len(group), func(row int) string { return fmt.Sprint("g", group[row]) }))))
	y := data.Numbers("y", draw(len(group), func(row int) int { return labels[group[row]] }))
	held := func(goal models.Goal) *models.Model {
		return must(models.Ensemble{Epochs: 20, Goal: goal}.Fit(t.Context(), x, y))
	}

	assert.Greater(t, held(models.Goal{}).Training.HeldOut.Accuracy, 0.9)
	byGroup := held(models.Goal{Group: "group"})
	assert.Less(t, byGroup.Training.HeldOut.Accuracy, 0.7)
	assert.Equal(t, []string{"name"}, byGroup.Inputs.Names())
	byTime := held(models.Goal{Time: "group"})
	assert.Less(t, byTime.Training.HeldOut.Accuracy, 0.8)
	ones := 0
	for _, label := range labels[48:] {
		ones += each * label
	}
	assert.Equal(t, []int{60 - ones, ones}, []int{byTime.Training.HeldOut.Classes[0].Rows, byTime.Training.HeldOut.Classes[1].Rows})

	for _, goal := range []models.Goal{{Group: "group"}, {Time: "group"}} {
		c := must(models.Compare(t.Context(), x, y, models.CrossValidation{}, models.MLP{Hidden: []int{8}, Epochs: 20, Goal: goal}))
		assert.Less(t, c.Ranking[0].Mean, 0.7)
	}
}

func TestThousandsOfCategoriesAreLearned(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs many rows")
	}
	const shops, rows = 2000, 20_000
	random := rand.New(rand.NewPCG(1, 2))
	level, shop := draw(shops, func(int) float64 { return random.NormFloat64() }), draw(rows, func(int) int { return random.IntN(shops) })
	x := must(data.NewTable(data.Texts("shop", draw(rows, func(row int) string { return fmt.Sprint("s", shop[row]) }))))
	y := data.Numbers("y", draw(rows, func(row int) float64 { return level[shop[row]] + 0.5*random.NormFloat64() }))
	m := must(models.Ensemble{Epochs: 3}.Fit(t.Context(), x, y))
	assert.Less(t, m.Inputs.Width(), 110)
	assert.InDelta(t, 0.75, m.Training.HeldOut.R2, 0.05) // the noise leaves at most 0.8
}

func TestSeveralTargetsKeepTheirOwnUnits(t *testing.T) {
	a := draw(200, func(row int) float64 { return math.Sin(float64(row)) })
	small, large := draw(200, func(row int) float64 { return a[row] / 1000 }), draw(200, func(row int) float64 { return 5e6 - 1e6*a[row] })
	small[7] = math.NaN()
	table := must(data.NewTable(data.Numbers("large", large), data.Numbers("a", a), data.Numbers("small", small)))
	x, y := split(t, table, "large")
	goal := models.Goal{AlsoPredict: []string{"small"}}
	for _, learner := range []models.Learner{models.Ensemble{Goal: goal}, models.MLP{Goal: goal, Hidden: []int{8}}, models.BP{Goal: goal}} {
		m := must(models.Read(bytes.NewReader(fileOf(t, must(learner.Fit(t.Context(), x, y))))))
		assert.Equal(t, []string{"a"}, m.Inputs.Names())
		p := must(m.Predict(t.Context(), parse(t, "a\n0.5\n")))
		assert.InDelta(t, 4.5e6, p.ByTarget[0][0], 1e5)
		assert.InDelta(t, 0.0005, p.ByTarget[1][0], 1e-4)
		metrics := must(m.Evaluate(t.Context(), x, y))
		assert.Equal(t, 1, metrics.Unlabelled)
		assert.Equal(t, "small", metrics.Targets[1].Target)
		assert.Greater(t, metrics.R2, 0.99)
	}
}

func TestAnEnsembleIsTheSameOnAnyThreadsAndAfterAnyInterruption(t *testing.T) {
	x, y := prices(120)
	s := models.Ensemble{Epochs: 4}
	unbroken := fileOf(t, must(s.Fit(t.Context(), x, y)))

	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	path := filepath.Join(t.TempDir(), "c")
	s.Checkpoint = train.NewCheckpoint(path, time.Hour)
	for _, share := range []float64{0.1, 0.5, 0.8} {
		ctx, cancel := context.WithCancel(t.Context())
		s.OnProgress = func(p train.Progress) {
			if float64(p.Step) > share*float64(p.Steps) {
				cancel()
			}
		}
		_, err := s.Fit(ctx, x, y)
		require.ErrorIs(t, err, context.Canceled)
		s.Checkpoint = must(train.OpenCheckpoint(path, time.Hour))
		cancel()
	}
	s.OnProgress = nil
	require.True(t, bytes.Equal(unbroken, fileOf(t, must(s.Fit(t.Context(), x, y)))))
}

func TestColumnsThatGiveTheTargetAwayAreNamed(t *testing.T) {
	const rows = 300
	random := rand.New(rand.NewPCG(1, 2))
	left := draw(rows, func(row int) int { return min(1, row/200) }) // the file is sorted by its target
	x := must(data.NewTable(
		noise(random, "age", rows),
		data.Numbers("constant", make([]int, rows)),
		data.Numbers("hint", draw(rows, func(row int) float64 { return 2*float64(left[row]) + random.NormFloat64() })),
		data.Texts("status", draw(rows, func(row int) string { return []string{"open", "paused", "closed", "gone"}[2*left[row]+row%2] })),
		data.Numbers("refund", draw(rows, func(row int) float64 { return []float64{math.NaN(), random.Float64()}[left[row]] })),
	))
	for _, learner := range []models.Learner{models.Ensemble{Epochs: 1}, models.MLP{Epochs: 1}} {
		assert.Equal(t, []string{"status", "refund"}, must(learner.Fit(t.Context(), x, data.Numbers("left", left))).Training.Giveaways)
	}
	ages := must(x.Columns()[0].Floats())
	y := data.Numbers("months", draw(rows, func(row int) float64 { return 12*ages[row] + 0.1*random.NormFloat64() }))
	assert.Equal(t, []string{"age"}, must(models.MLP{Epochs: 1}.Fit(t.Context(), x, y)).Training.Giveaways)
}

func TestUnusableDataIsRefused(t *testing.T) {
	same, varied := data.Numbers("same", slices.Repeat([]float64{0.5}, 20)), data.Numbers("varied", draw(20, func(row int) float64 { return math.Sin(float64(row)) }))
	for _, learner := range []models.Learner{models.Ensemble{}, models.MLP{}, models.BP{}} {
		_, err := learner.Fit(t.Context(), must(data.NewTable(same)), varied)
		assert.ErrorContains(t, err, "the inputs are the same in all 20 rows")
		_, err = learner.Fit(t.Context(), must(data.NewTable(varied)), same)
		assert.ErrorContains(t, err, `"same" is 0.5 in every row`)
	}
}

func TestDiagnosisFindsTheColumnThatMatters(t *testing.T) {
	const rows = 3000
	random := rand.New(rand.NewPCG(1, 2))
	x := must(data.NewTable(noise(random, "idle", rows), noise(random, "cause", rows)))
	cause := must(x.Columns()[1].Floats())
	y := data.Texts("y", draw(rows, func(row int) string { return fmt.Sprint(random.Float64() < 1/(1+math.Exp(-2*cause[row]))) }))
	d := must(must(models.MLP{Hidden: []int{}, Epochs: 20}.Fit(t.Context(), x, y)).Diagnose(t.Context(), x, y))
	assert.Equal(t, "cause", d.Importance[0].Column)
	assert.Greater(t, d.Importance[0].Rise, 0.3)
	assert.InDelta(t, 0, d.Importance[1].Rise, 0.01)
	require.Len(t, d.Calibration, 10)
	for i, bin := range d.Calibration {
		assert.InDelta(t, 0.05+0.1*float64(i), bin.Predicted, 0.02)
		assert.InDelta(t, bin.Predicted, bin.Observed, 0.1)
	}
}

func TestATypoInTheTargetIsNamedAndDoesNoHarm(t *testing.T) {
	x, y := prices(200)
	values := slices.Clone(must(y.Floats()))
	values[17] *= 1000
	m := must(models.Ensemble{Epochs: 40}.Fit(t.Context(), x, data.Numbers("price", values)))
	require.Len(t, m.Summary.Warnings, 1)
	assert.Contains(t, m.Summary.Warnings[0], "in row 18")
	assert.Greater(t, must(m.Evaluate(t.Context(), x, y)).R2, 0.85)
	assert.GreaterOrEqual(t, must(m.Predict(t.Context(), parse(t, "city,area\nLyon,-1000\n"))).Values[0], 0.0)
}
