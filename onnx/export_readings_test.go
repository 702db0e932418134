package onnx_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
)

// ambiguousTable has columns whose meaning only the target shows. It returns the same cells as the file takes them.
func ambiguousTable(t *testing.T, rows int) (table *data.Table, inputs flatValues, amounts []float64) {
	random := rand.New(rand.NewPCG(uint64(rows), 2))
	numbers, texts := map[string][]float64{}, map[string][]string{}
	add := func(name string, value float64) { numbers[name] = append(numbers[name], value) }
	var priced []string
	for row := range rows {
		seconds := 1_700_000_000 + random.Int64N(400_000)
		day := time.Date(1999, 1, 1+random.IntN(2000), 0, 0, 0, 0, time.UTC)
		floor, size, price := random.IntN(30), float64(float32(math.Exp(2*random.NormFloat64()))), float64(1+random.IntN(400))
		unit := []string{"$", "¥", "€"}[row%3]
		add("unix", float64(seconds))
		add("digits", float64(day.Year()*10000+int(day.Month())*100+day.Day()))
		add("serial", 20_000_000+float64(random.IntN(50)))
		add("floor", float64(floor))
		add("size", size)
		add("age", []float64{-999, float64(20 + row%50)}[min(row%9, 1)])
		add("price", price)
		priced, texts["price_unit"] = append(priced, fmt.Sprint(unit, price)), append(texts["price_unit"], unit)
		texts["paid"] = append(texts["paid"], []string{"True", "False", "1", "no"}[row%(2+200/rows)])
		signal := math.Sin(float64(seconds%86400)/13751) + float64(floor)/5 + float64(floor*floor%7)/3
		amounts = append(amounts, size*math.Exp(signal))
	}
	numbers["floor"][rows-1] = math.NaN()
	columns := []*data.Column{data.Texts("paid", texts["paid"]), data.Texts("price", priced)}
	inputs = flatValues{"paid": flatList(texts["paid"]), "price_unit": flatList(texts["price_unit"]), "price": flatList(numbers["price"])}
	for _, name := range []string{"unix", "digits", "serial", "floor", "size", "age"} {
		columns, inputs[name] = append(columns, data.Numbers(name, numbers[name])), flatList(numbers[name])
	}
	table, err := data.NewTable(columns...)
	require.NoError(t, err)
	return table, inputs, amounts
}

func TestExportedReadingsAgree(t *testing.T) {
	agree := startONNXRuntime(t)
	table, _, amounts := ambiguousTable(t, 3000)
	later, inputs, _ := ambiguousTable(t, 100)
	m, err := models.Ensemble{Epochs: 2}.Fit(t.Context(), table, data.Numbers("y", amounts))
	require.NoError(t, err)
	c := m.Inputs.Columns
	require.True(t, c[0].Bool && c[1].MixedUnits && c[2].Timestamp == data.UnixSeconds && c[3].Timestamp == data.YearMonthDay, c)
	require.True(t, c[5].Kind == data.Number && c[5].Levels != nil && c[6].Log != nil && c[7].Sentinel != nil, c)
	require.NotNil(t, m.Architecture.LogCeilings)
	agree(t, exportedModel(t, m), inputs, predictedBy(t, m, later))

	m, err = models.MLP{Epochs: 2, Inputs: data.InputOptions{Use: []string{"unix", "digits"}}}.Fit(t.Context(), table, data.Numbers("y", amounts))
	require.NoError(t, err)
	require.Equal(t, data.Number, m.Inputs.Columns[2].Kind)
	agree(t, exportedModel(t, m), inputs, predictedBy(t, m, later))
}

func TestAnExportedForecasterReadsTheNextInputs(t *testing.T) {
	const window, steps = 4, 60
	agree := startONNXRuntime(t)
	var promo, sales []float64
	for step := range steps {
		promo = append(promo, float64(step*step%5%2))
		sales = append(sales, 100+80*promo[step]+float64(step%3))
	}
	table, err := data.NewTable(data.Numbers("promo", promo), data.Numbers("sales", sales))
	require.NoError(t, err)
	m, err := models.Forecaster{Window: window, Hidden: []int{4}, Epochs: 10}.Fit(t.Context(), table, table.Columns()[1])
	require.NoError(t, err)
	inputs, want := flatValues{}, flatValues{}
	for _, next := range []float64{0, 1, math.NaN()} {
		future, err := data.NewTable(data.Numbers("promo", append(promo[:steps:steps], next)), data.Numbers("sales", append(sales[:steps:steps], math.NaN())))
		require.NoError(t, err)
		inputs["promo"], inputs["sales"] = append(inputs["promo"], flatList(promo[steps-window:])...), append(inputs["sales"], flatList(sales[steps-window:])...)
		inputs["promo_next"] = append(inputs["promo_next"], flatList([]float64{next})...)
		want["prediction"] = append(want["prediction"], predictedBy(t, m, future)["prediction"][steps])
	}
	require.NotEqual(t, want["prediction"][0], want["prediction"][1])
	agree(t, exportedModel(t, m), inputs, want)
}
