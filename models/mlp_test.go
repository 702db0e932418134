package models_test

import (
	"context"
	"math"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
)

func TestEveryShapeLearnsIris(t *testing.T) {
	x, y := iris(t)
	for name, s := range map[string]models.MLP{
		"linear":  {Hidden: []int{}, Optimizer: optim.SGD{}},
		"deep":    {Hidden: []int{16, 8, 8, 8}},
		"tanh":    {Hidden: []int{8}, Activation: models.Tanh, Optimizer: optim.Momentum{}},
		"sigmoid": {Hidden: []int{8}, Activation: models.Sigmoid, Optimizer: optim.Adam{Rate: 0.02}},
	} {
		m := must(s.Fit(t.Context(), x, y))
		assert.Greater(t, m.Training.Trained.Accuracy, 0.9, name)
		assert.Len(t, weightsOf(m), 2*len(s.Hidden)+2, name)
	}
}

func TestRegressionIsInTheTargetsUnits(t *testing.T) {
	x, y := prices(200)
	m := must(models.MLP{Hidden: []int{}, Optimizer: optim.SGD{}}.Fit(t.Context(), x, y))
	p := must(m.Predict(t.Context(), parse(t, "city,area\nParis,100\nLyon,50\n")))
	assert.InEpsilonSlice(t, []float64{330_000, 150_000}, p.Values, 1e-4)
	assert.Nil(t, p.Classes)
	_, err := m.Probabilities(t.Context(), x)
	assert.ErrorContains(t, err, `predicts the quantity "price"`)
}

// scikit-learn 33760
func TestEarlyStoppingWithNamedClasses(t *testing.T) {
	x, names := line("no", "yes")
	_, numbers := line(0, 1)
	s := models.MLP{Hidden: []int{16}, Validation: 0.2}
	named := must(s.Fit(t.Context(), x, data.Texts("y", names)))
	numbered := must(s.Fit(t.Context(), x, data.Numbers("y", numbers)))
	assert.Equal(t, []string{"no", "yes"}, must(named.Predict(t.Context(), parse(t, "x\n-0.5\n0.5\n"))).Classes)
	assert.Equal(t, weightsOf(numbered), weightsOf(named))
	assert.True(t, named.Training.HeldOutChoseEpoch)
}

// scikit-learn 24713
func TestTooFewRowsToHoldOut(t *testing.T) {
	x, y := split(t, parse(t, "x,y\n-1,no\n1,yes\n"), "y")
	s := models.MLP{Validation: 0.1, OnProgress: func(train.Progress) { t.Error("it trained") }}
	_, err := s.Fit(t.Context(), x, y)
	require.ErrorContains(t, err, "0.1 of 2 rows would hold out 0 and train on 2")

	m := must(models.MLP{}.Fit(t.Context(), x, y))
	assert.Nil(t, m.Training.HeldOut)
	assert.Equal(t, []string{"no", "yes"}, must(m.Predict(t.Context(), x)).Classes)
}

// scikit-learn 9593
func TestAFoldThatLacksAClassKeepsItsColumn(t *testing.T) {
	x, y := split(t, parse(t, "x,y\n1.5,a\n2,a\n5,b\n6,b\n9,c\n10,c\n"), "y")
	for lacking, rows := range [][]int{{2, 3, 4, 5}, {0, 1, 4, 5}, {0, 1, 2, 3}} {
		m := must(models.MLP{Hidden: []int{16}}.FitRows(t.Context(), x, y, rows))
		p := must(m.Probabilities(t.Context(), x))
		assert.Equal(t, []string{"a", "b", "c"}, m.Target.Classes)
		require.Equal(t, 3, p.Cols)
		for _, row := range rows {
			assert.Greater(t, p.Row(row)[row/2], 0.9)
			assert.Less(t, p.Row(row)[lacking], 0.05)
		}
	}
}

func TestEarlyStoppingDoesNotHurtIris(t *testing.T) {
	x, y := iris(t)
	accuracy := func(validation float64) (mean float64) {
		const fits = 10
		for i := range fits {
			rows, test := fold(x.Len(), i%5)
			m := must(models.MLP{Hidden: []int{16}, Validation: validation, Seed: uint64(i)}.FitRows(t.Context(), x, y, rows))
			mean += must(m.Evaluate(t.Context(), must(x.Subset(test)), must(y.Subset(test)))).Accuracy / fits
		}
		return mean
	}
	with, without := accuracy(0), accuracy(models.NoValidation)
	assert.GreaterOrEqual(t, with, without-2.0/150, "more than two flowers worse")
	assert.Greater(t, with, 0.93)
}

func TestEarlyStoppingKeepsTheBestEpoch(t *testing.T) {
	x, y := iris(t)
	s := models.MLP{Optimizer: optim.Adam{Rate: 0.01}, Validation: 0.5, Patience: 4, Epochs: 1000}
	got := must(s.Fit(t.Context(), x, y)).Training
	assert.Equal(t, train.EarlyStop, got.History.Reason)
	assert.Len(t, got.History.Epochs, got.History.Kept+4)
	assert.InDelta(t, got.History.Epochs[got.History.Kept-1].ValidationLoss, got.HeldOut.LogLoss, 1e-5)

	got = must(models.MLP{Validation: models.NoValidation, Epochs: 7}.Fit(t.Context(), x, y)).Training
	assert.Equal(t, []int{150, 7, 7}, []int{got.Trained.Rows, len(got.History.Epochs), got.History.Kept})
}

func TestEncodersSeeOnlyTrainingRows(t *testing.T) {
	// Each row is one bit, so a sum shows which rows went into it.
	bits := make([]float64, 10)
	for i := range bits {
		bits[i] = math.Exp2(float64(i))
	}
	x, y := must(data.NewTable(data.Numbers("x", bits))), data.Numbers("y", bits)
	m := must(models.MLP{Task: data.Regress, Validation: 0.25, Epochs: 1, Seed: 3}.FitRows(t.Context(), x, y, []int{0, 1, 2, 3, 4, 5, 6, 7}))
	rows, _, err := data.HoldOut(8, 0.25, nil, 3)
	require.NoError(t, err)
	var mean float64
	for _, row := range rows {
		mean += bits[row] / 6
	}
	assert.InDelta(t, mean, m.Inputs.Columns[0].Center, 1e-12)
	assert.InDelta(t, mean, m.Target.Center, 1e-12)
}

func TestRowsWithoutATargetAreLeftOut(t *testing.T) {
	x, y := split(t, parse(t, "x,y\n-2,no\n99,\n-1,no\n1,yes\n-99,NA\n2,yes\n"), "y")
	m := must(models.MLP{}.Fit(t.Context(), x, y))
	assert.Equal(t, 2, m.Training.Unlabelled)
	scores := must(m.Evaluate(t.Context(), x, y))
	assert.Equal(t, []int{4, 2}, []int{scores.Rows, scores.Unlabelled})

	x, y = split(t, parse(t, "x,y\n-2,no\n-1,no\n1,yes\n2,yes\n"), "y")
	assert.Equal(t, fileOf(t, must(models.MLP{}.Fit(t.Context(), x, y))), fileOf(t, m))
}

// go-deep 25
func TestFitsLeaveNoGoroutine(t *testing.T) {
	x, y := iris(t)
	before := runtime.NumGoroutine()
	for i := range 100 {
		s := models.MLP{Hidden: []int{4}, Epochs: 1, Batch: 150, Validation: models.NoValidation}
		if i == 0 {
			s.Hidden = []int{512, 512} // large enough to use threads
		}
		must(s.Fit(t.Context(), x, y))
	}
	for tries := 0; runtime.NumGoroutine() > before && tries < 1000; tries++ {
		time.Sleep(5 * time.Millisecond)
	}
	assert.LessOrEqual(t, runtime.NumGoroutine(), before)
}

// go-deep 39
func TestFitsAtOnceShareATable(t *testing.T) {
	x, y := iris(t)
	rows, _ := fold(x.Len(), 0)
	slices.Reverse(rows)
	for _, s := range []models.Learner{models.MLP{Epochs: 5}, models.Perceptron{Epochs: 5}} {
		var fitted [2]*models.Model
		var fits sync.WaitGroup
		for i := range fitted {
			fits.Go(func() { fitted[i] = must(s.FitRows(t.Context(), x, y, rows)) })
		}
		fits.Wait()
		assert.Equal(t, fileOf(t, fitted[0]), fileOf(t, fitted[1]))
	}
	freshX, freshY := iris(t)
	assert.Equal(t, freshX, x)
	assert.Equal(t, freshY, y)
	assert.Equal(t, 149, rows[0])
}

func TestImpossibleFitsAreRefused(t *testing.T) {
	x, y := iris(t)
	for want, s := range map[string]models.MLP{
		"hidden layer 2 has 0 units":  {Hidden: []int{4, 0}},
		"more than the limit of 1000": {Hidden: []int{90_000, 90_000}},
		"201 hidden layers":           {Hidden: make([]int, 201)},
		`unknown activation "mish"`:   {Activation: "mish"},
		`unknown task "guess"`:        {Task: "guess"},
		"batch size is -1":            {Batch: -1},
		"number of epochs is -1":      {Epochs: -1},
		"patience is -1":              {Patience: -1},
		"share is -0.2":               {Validation: -0.2},
		"share is 1":                  {Validation: 1},
		"training diverged":           {Optimizer: optim.SGD{Rate: 1e30}},
	} {
		_, err := s.Fit(t.Context(), x, y)
		assert.ErrorContains(t, err, want)
	}
	for want, target := range map[string]*data.Column{
		"a target column are needed":  nil,
		`150 rows, but the target "y`: data.Numbers("y", []int{1, 2}),
		"none of the 150 rows":        data.Texts("y", make([]string, 150)),
		"only one class":              data.Numbers("y", make([]int, 150)),
		"also among the inputs":       x.Columns()[0],
	} {
		_, err := models.MLP{}.Fit(t.Context(), x, target)
		assert.ErrorContains(t, err, want)
	}
}

func TestCancellingEndsTheWork(t *testing.T) {
	x, y := iris(t)
	ctx, cancel := context.WithCancel(t.Context())
	m, err := models.MLP{Epochs: math.MaxInt, OnProgress: func(train.Progress) { cancel() }}.Fit(ctx, x, y)
	require.ErrorIs(t, err, context.Canceled)
	assert.Nil(t, m)
	_, err = must(models.Load("testdata/mlp.safetensors")).Predict(ctx, x)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestCodesForNoValueAndMixedBoolsAreUnderstood(t *testing.T) {
	x, y := split(t, parse(t, "age,change,autopay,y\n31,-99,Y,a\n-999,99,no,b\n45,3,TRUE,a\n52,7,no,b\n60,-50,yes,a\n"), "")
	columns := must(models.MLP{Epochs: 1}.Fit(t.Context(), x, y)).Inputs.Columns
	assert.Equal(t, "number from 31 to 60, and whether it is -999 or missing", columns[0].Encoding())
	assert.Equal(t, "number from -99 to 99", columns[1].Encoding())
	assert.Len(t, columns[2].Levels, 2)
}
