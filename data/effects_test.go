package data

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"
)

func TestEffectsAreShrunkenMeans(t *testing.T) {
	tab := table(t, Texts("c", slices.Repeat([]string{"a", "b", "b", "c"}, 5)))
	y := Matrix[float64]{Rows: 20, Cols: 1, Values: slices.Repeat([]float64{1, -1, -1, 1}, 5)} // mean 0, deviation 1
	e, err := FitInputs(tab, nil, InputOptions{MaxLevels: 1})
	require.NoError(t, err)
	_, err = FitEffects(e, tab, y, nil, nil)
	require.NoError(t, err)

	usual := math.Log(1 + 7.5) // half the rows are in a category of 10, and half in one of 5
	later := table(t, Texts("c", []string{"A", "b", "new", ""}))
	require.InDeltaSlice(t, []float64{
		0, math.Log(6) / usual, 2 * 5.0 / 10,
		1, math.Log(11) / usual, 2 * -10.0 / 15,
		0, 0, 0,
		0, 0, 0,
	}, encode(t, reloaded(t, e), later).Values, 1e-6)
}

func TestRowsOfNoWeightHaveNoEffect(t *testing.T) {
	tab := table(t, Texts("c", []string{"a", "b", "a", "b"}))
	e, err := FitInputs(tab, nil, InputOptions{MaxLevels: 1})
	require.NoError(t, err)
	_, err = FitEffects(e, tab, Matrix[float64]{Rows: 4, Cols: 1, Values: []float64{1, -1, 500, 500}}, nil, []float64{7, 7, 0, 0})
	require.NoError(t, err)
	require.InDelta(t, 2.0/6, encode(t, e, tab).Row(0)[2], 1e-6)
}

func TestARowsOwnTargetStaysOutOfItsEffects(t *testing.T) {
	const rows = 20_000
	random, cells, y := rand.New(rand.NewPCG(1, 2)), make([]string, rows), NewMatrix[float64](rows, 1)
	for i := range cells {
		cells[i], y.Values[i] = fmt.Sprint("shop", random.IntN(5000)), random.NormFloat64()
	}
	tab := table(t, Texts("shop", cells))
	e, err := FitInputs(tab, nil, InputOptions{})
	require.NoError(t, err)
	crossFitted, err := FitEffects(e, tab, y, nil, nil)
	require.NoError(t, err)
	require.Equal(t, 102, crossFitted.Cols)
	correlation := func(x Matrix[float64]) float64 {
		effects := make([]float64, rows)
		for i := range effects {
			effects[i] = x.Row(i)[101]
		}
		return stat.Correlation(effects, y.Values, nil)
	}
	require.InDelta(t, 0, correlation(crossFitted), 0.04)
	require.Greater(t, correlation(encode(t, e, tab)), 0.4)
}

func TestRobustScalingIgnoresAnOutlierAndBoundsIt(t *testing.T) {
	values := make([]float64, 101)
	for i := range values {
		values[i] = float64(i%10) + 0.5
	}
	values[100] = 99999999
	e := fit(t, InputOptions{Scaling: Robust}, Numbers("x", values))
	x := encode(t, e, table(t, Numbers("x", []float64{0.5, 9.5, 1e38, -1e38}))).Values
	require.Greater(t, x[1]-x[0], 1.0)
	require.InDeltaSlice(t, []float64{4, -4}, x[2:], 1e-9)
}

func TestOnlyCommonGapsGetAFlag(t *testing.T) {
	gaps := func(count int) *Column {
		return Numbers("x", append(slices.Repeat([]float64{math.NaN()}, count), 0.5, 2.5))
	}
	require.Equal(t, 1, fit(t, InputOptions{FlagMissing: true}, gaps(4)).Width())
	e := fit(t, InputOptions{FlagMissing: true}, gaps(5))
	require.Equal(t, []float64{0, 1, -1, 0, 1, 0}, encode(t, e, table(t, gaps(1))).Values)
}

func TestDatesGiveTheCyclesInWhichTheyVary(t *testing.T) {
	every := func(count int, next func(time.Time) time.Time) *Column {
		times := []time.Time{time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)}
		for len(times) < count {
			times = append(times, next(times[len(times)-1]))
		}
		return Dates("d", times)
	}
	days := func(n int) func(time.Time) time.Time {
		return func(t time.Time) time.Time { return t.AddDate(0, 0, n) }
	}
	for want, column := range map[string]*Column{
		"date from 2020-01-01 to 2024-01-01":                                    every(5, func(t time.Time) time.Time { return t.AddDate(1, 0, 0) }),
		"date from 2020-01-01 to 2020-12-01, with its season":                   every(12, func(t time.Time) time.Time { return t.AddDate(0, 1, 0) }),
		"date from 2020-01-01 to 2020-12-30, with its season":                   every(53, days(7)),
		"date from 2020-01-01 to 2020-12-31, with its season, with its weekday": every(366, days(1)),
		"date from 2020-01-01 to 2020-01-03, with its time of day":              every(72, func(t time.Time) time.Time { return t.Add(time.Hour) }),
	} {
		require.Equal(t, want, fit(t, InputOptions{}, column).Columns[0].Encoding())
	}

	// 1 January 1970 and 4 January 2024 were Thursdays.
	e := fit(t, InputOptions{}, every(30, days(1)))
	x := encode(t, e, table(t, Texts("d", []string{"2024-01-04 18:00", "5 Jan 2024", ""})))
	require.InDeltaSlice(t, []float64{0, 1, 0, 1, 0, 1}, x.Row(0)[1:], 1e-9)
	require.InDeltaSlice(t, []float64{math.Sin(2 * math.Pi / 7), math.Cos(2 * math.Pi / 7)}, x.Row(1)[1:3], 1e-9)
	require.Equal(t, make([]float64, 7), x.Row(2))
}

func TestSentencesAreLeftOut(t *testing.T) {
	var notes []string
	for i := range 90 {
		notes = append(notes, fmt.Sprintf("the customer called about order %d again", i%30))
	}
	e := fit(t, InputOptions{}, Texts("note", notes), Numbers("x", slices.Repeat([]int{1, 5}, 45)))
	require.Equal(t, []string{"x"}, e.Names())
}
