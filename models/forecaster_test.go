package models_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
)

// wave has a trend and a period of 6.
func wave(count int) (values []float64) {
	for i := range count {
		values = append(values, 50+float64(i)+10*math.Sin(math.Pi*float64(i)/3))
	}
	return values
}

func monthly(values []float64) (*data.Table, *data.Column) {
	var months []time.Time
	for i := range values {
		months = append(months, time.Date(1990, time.Month(1+i), 1, 0, 0, 0, 0, time.UTC))
	}
	y := data.Numbers("y", values)
	return must(data.NewTable(data.Dates("month", months), y)), y
}

func forecaster(t *testing.T, s models.Forecaster, values []float64) *models.Model {
	t.Helper()
	x, y := monthly(values)
	return must(s.Fit(t.Context(), x, y))
}

func predictSeries(t *testing.T, m *models.Model, values []float64) []float64 {
	t.Helper()
	x, _ := monthly(values)
	return must(m.Predict(t.Context(), x)).Values
}

var brief = models.Forecaster{Kind: models.KindElman, Window: 6, Hidden: []int{8}, Epochs: 60}

func TestForecastersFollowATrendBeyondTheEnd(t *testing.T) {
	values := wave(206)
	var squares float64
	for i := 160; i < 200; i++ {
		step := values[i] - values[i-1]
		squares += step * step
	}
	x, _ := monthly(values[:200])
	for _, kind := range []models.Kind{models.KindElman, models.KindLSTM, models.KindGRU} {
		m := forecaster(t, models.Forecaster{Kind: kind, Window: 8, Hidden: []int{12, 8}, Epochs: 80}, values[:200])
		m = must(models.Read(bytes.NewReader(fileOf(t, m))))
		held := m.Summary.HeldOut
		assert.Equal(t, 40, held.Rows)
		assert.InDelta(t, math.Sqrt(squares/40), held.LastValue.RMSE, 1e-9)
		assert.Less(t, held.RMSE, held.LastValue.RMSE/10, kind)
		assert.InDeltaSlice(t, values[200:], must(m.Forecast(t.Context(), x, 6)), 2, kind)
	}
}

func TestTheLastFifthHasNoSayInAForecaster(t *testing.T) {
	values := wave(100)
	a := forecaster(t, brief, values)
	for i := 80; i < 100; i++ {
		values[i] *= -1000
	}
	b := forecaster(t, brief, values)
	assert.Equal(t, weightsOf(a), weightsOf(b))
	assert.Equal(t, a.Inputs, b.Inputs)
	assert.Equal(t, a.Target, b.Target)
}

func TestAForecastUsesOnlyEarlierRows(t *testing.T) {
	m, values := forecaster(t, brief, wave(100)), wave(700)
	whole := predictSeries(t, m, values)
	assert.InDelta(t, m.Target.Center, whole[0], 1e-3)
	for _, row := range []int{1, 3, 6, 255, 256, 257, 699} {
		x, _ := monthly(values[:row])
		assert.InDelta(t, whole[row], must(m.Forecast(t.Context(), x, 1))[0], 1e-3, row)
	}
}

func TestRowsInAnyOrderGiveTheSameForecaster(t *testing.T) {
	x, y := monthly(wave(100))
	order := rand.New(rand.NewPCG(1, 1)).Perm(100)
	mixedX, mixedY := must(x.Subset(order)), must(y.Subset(order))
	a, b := must(brief.Fit(t.Context(), x, y)), must(brief.Fit(t.Context(), mixedX, mixedY))
	assert.Equal(t, weightsOf(a), weightsOf(b))
	inOrder := must(a.Predict(t.Context(), x)).Values
	for row, value := range must(a.Predict(t.Context(), mixedX)).Values {
		assert.InDelta(t, inOrder[order[row]], value, 1e-9)
	}
	assert.InDelta(t, b.Training.HeldOut.RMSE, must(b.DiagnoseHeldOut(t.Context(), mixedX, mixedY)).Metrics.RMSE, 1e-9)
}

func TestAForecasterReadsOtherSeries(t *testing.T) {
	random, lead := rand.New(rand.NewPCG(1, 1)), make([]float64, 401)
	for i := range lead {
		lead[i] = random.NormFloat64()
	}
	x, y := must(data.NewTable(data.Numbers("lead", lead[1:]))), data.Numbers("y", lead[:400])
	m := must(models.Forecaster{Kind: models.KindGRU, Window: 12, Hidden: []int{8}, Epochs: 40}.Fit(t.Context(), x, y))
	assert.Greater(t, m.Training.HeldOut.R2, 0.8)
}

func TestMissingValuesArePredictedButNotScored(t *testing.T) {
	values := wave(120)
	values[0], values[30], values[118], values[119] = math.NaN(), math.NaN(), math.NaN(), math.NaN()
	m := forecaster(t, brief, values)
	x, y := monthly(values)
	scores := must(m.Evaluate(t.Context(), x, y))
	assert.Equal(t, []int{4, 4, 115}, []int{m.Training.Unlabelled, scores.Unlabelled, scores.Rows})
	before, _ := monthly(values[:118])
	assert.InDeltaSlice(t, must(m.Forecast(t.Context(), before, 2)), predictSeries(t, m, values)[118:], 1e-3)
}

func TestAForecasterRefusesByName(t *testing.T) {
	x, y := monthly(wave(40))
	fitOn := func(s models.Forecaster, change func([]int) []int) error {
		rows, _ := fold(40, -1)
		rows = change(rows)
		_, err := s.Fit(t.Context(), must(x.Subset(rows)), must(y.Subset(rows)))
		return err
	}
	gap := func(rows []int) []int { return slices.Delete(rows, 5, 6) }
	require.ErrorContains(t, fitOn(brief, gap), `column "month" has a gap between "1990-05-01" in row 5 and "1990-07-01" in row 6`)
	require.NoError(t, fitOn(models.Forecaster{IgnoreGaps: true, Epochs: 1}, gap))
	require.ErrorContains(t, fitOn(brief, func(rows []int) []int { return append(rows, 2) }), "rows 3 and 41 both have the time")
	require.ErrorContains(t, fitOn(brief, func(rows []int) []int { return rows[:10] }), "at least 20")
	for want, s := range map[string]models.Forecaster{
		"too long": {Window: 35}, "from 2 to 100000": {Window: 1}, `kind "mlp"`: {Kind: models.KindMLP}, "quantity": {Task: data.Classify},
		"no groups": {Goal: models.Goal{Group: "month"}}, `"when"`: {Goal: models.Goal{Time: "when"}}, "one hidden layer": {Hidden: []int{}},
		"share is 2": {Validation: 2}, "weights, more than the limit": {Hidden: []int{90_000}},
	} {
		_, err := s.Fit(t.Context(), x, y)
		assert.ErrorContains(t, err, want)
	}
	months := must(x.Drop("y"))
	_, err := models.Compare(t.Context(), months, y, models.CrossValidation{}, brief)
	require.ErrorContains(t, err, "cannot be cross-validated")
	_, err = must(brief.Fit(t.Context(), months, y)).Predict(t.Context(), months)
	assert.ErrorContains(t, err, "earlier values of its target")
}

func TestAChangeOfTheClocksIsNoGap(t *testing.T) {
	text, start := "when,load\n", time.Date(2024, 10, 26, 0, 0, 0, 0, time.UTC)
	for hour := range 48 {
		zone := time.FixedZone("", 7200-3600*(hour/25))
		text += fmt.Sprintf("%s,%d\n", start.Add(time.Duration(hour)*time.Hour).In(zone).Format(time.RFC3339), hour%24)
	}
	x, y := split(t, parse(t, text), "")
	m := must(models.Forecaster{Epochs: 1}.Fit(t.Context(), x, y))
	assert.Len(t, must(m.Forecast(t.Context(), parse(t, text), 2)), 2)
}
