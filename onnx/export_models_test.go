package onnx_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/onnx"
)

// messyTable has every kind of column, with gaps, and names that the file also uses. It returns the same
// cells as the file takes them. Rows that are not for training have new categories and spellings too.
func messyTable(t *testing.T, rows int, training bool) (table *data.Table, inputs flatValues, signal []float64) {
	random := rand.New(rand.NewPCG(uint64(rows), 1))
	colours, genes := []string{"Red", "green", "Écru", "青绿", "7", ""}, []string{"AA", "Aa", "aa"}
	if !training {
		colours, genes = append(colours, "RED", "Green", "écru", "ÉCRU", "7.0", "mauve"), append(genes, "aA")
	}
	var sizes, codes, days []float64
	var times []time.Time
	texts := map[string][]string{}
	coded := data.Parser{Name: "prediction", Missing: []string{"-999", "none", "-0.1"}}
	for row := range rows {
		size, code := float64(float32(100+20*random.NormFloat64())), float64(random.IntN(50))
		when := time.Unix(1_700_000_000+random.Int64N(60_000_000), 0).UTC()
		shop, day := random.IntN(12), float64(when.Unix())/86400
		signal = append(signal, (size-100)/20+float64(shop%3-1))
		switch row % 10 {
		case 0:
			size = math.NaN()
		case 1:
			code = []float64{-999, -0.1}[row/10%2]
		case 2:
			when, day = time.Time{}, math.NaN()
		case 3:
			if !training {
				size, shop = 400, 99
			}
		}
		coded.Add(fmt.Sprint(code))
		sizes, codes, days, times = append(sizes, size), append(codes, code), append(days, day), append(times, when)
		for name, text := range map[string]string{"colour": colours[row%len(colours)], "gene": genes[row%len(genes)], "shop": fmt.Sprint("shop ", shop)} {
			texts[name] = append(texts[name], text)
		}
	}
	table, err := data.NewTable(
		data.Texts("colour", texts["colour"]), data.Numbers("Cast_9", sizes), data.Dates("when sold", times),
		data.Texts("prediction_", texts["shop"]), coded.Column(), data.Texts("probabilities", texts["gene"]))
	require.NoError(t, err)
	return table, flatValues{
		"colour": flatList(texts["colour"]), "Cast_9": flatList(sizes), "when sold": flatList(days),
		"prediction_": flatList(texts["shop"]), "prediction__": flatList(codes), "probabilities_": flatList(texts["gene"]),
	}, signal
}

func exportedModel(t *testing.T, m *models.Model) string {
	path := filepath.Join(t.TempDir(), "model.onnx")
	require.NoError(t, onnx.Export(path, m))
	return path
}

func predictedBy(t *testing.T, m *models.Model, table *data.Table) flatValues {
	p, err := m.Predict(t.Context(), table)
	require.NoError(t, err)
	want := flatValues{"prediction": flatList(p.Classes)}
	for row := range p.Values {
		for _, values := range p.ByTarget {
			want["prediction"] = append(want["prediction"], values[row])
		}
	}
	if probabilities, err := m.Probabilities(t.Context(), table); err == nil {
		want["probabilities"] = flatList(probabilities.Values)
	}
	return want
}

func TestExportedTableModelsAgree(t *testing.T) {
	agree := startONNXRuntime(t)
	table, _, signal := messyTable(t, 200, true)
	later, inputs, _ := messyTable(t, 60, false)
	var two, three []string
	var amounts []float64
	for _, x := range signal {
		two, amounts = append(two, fmt.Sprint(x > 0)), append(amounts, max(0, 3*x))
		three = append(three, []string{"低", "middle", "high"}[int(min(max(x+1.5, 0), 2))])
	}
	binary, classes, amount := data.Texts("y", two), data.Texts("y", three), data.Numbers("y", amounts)
	withSignal, err := data.NewTable(append(table.Columns(), data.Numbers("signal", signal))...)
	require.NoError(t, err)
	options := data.InputOptions{MaxLevels: 6, FlagMissing: true}

	for name, c := range map[string]struct {
		learner models.Learner
		table   *data.Table
		target  *data.Column
	}{
		"ensemble of classes":      {models.Ensemble{Epochs: 2, Inputs: options}, table, classes},
		"ensemble of an amount":    {models.Ensemble{Epochs: 2, Inputs: options}, table, amount},
		"mlp with a threshold":     {models.MLP{Epochs: 5, Inputs: options, Goal: models.Goal{Positive: "false", Threshold: 0.4}}, table, binary},
		"mlp of two targets":       {models.MLP{Epochs: 20, Activation: models.GELU, Goal: models.Goal{AlsoPredict: []string{"signal"}}}, withSignal, amount},
		"bp of two classes":        {models.BP{Epochs: 5, Inputs: options}, table, binary},
		"bp of three classes":      {models.BP{Epochs: 5}, table, classes},
		"bp of an amount":          {models.BP{Epochs: 5}, table, amount},
		"perceptron of two":        {models.Perceptron{Epochs: 5}, table, binary},
		"perceptron of three":      {models.Perceptron{Epochs: 5, Inputs: options}, table, classes},
		"rbf of classes":           {models.RBF{Epochs: 5, Centres: 10}, table, classes},
		"rbf of an amount, 0 to 1": {models.RBF{Epochs: 5, Centres: 10, Inputs: data.InputOptions{Scaling: data.MinMax}}, table, amount},
	} {
		t.Run(name, func(t *testing.T) {
			m, err := c.learner.Fit(t.Context(), c.table, c.target)
			require.NoError(t, err)
			require.Len(t, m.Inputs.Names(), len(inputs))
			if m.Architecture.Kind == models.KindEnsemble {
				require.NotNil(t, m.Inputs.Columns[3].Effects)
			}
			agree(t, exportedModel(t, m), inputs, predictedBy(t, m, later))
		})
	}
}

func TestExportedLeNetAgrees(t *testing.T) {
	random, pixels := rand.New(rand.NewPCG(1, 2)), make([]byte, 30*12*10*3)
	for i := range pixels {
		pixels[i] = byte(random.IntN(256))
	}
	table, err := data.NewTable(data.Images("image", pixels, 12, 10, 3))
	require.NoError(t, err)
	m, err := models.LeNet{Epochs: 2}.Fit(t.Context(), table, data.Numbers("digit", slices.Repeat([]int{0, 1, 2}, 10)))
	require.NoError(t, err)
	startONNXRuntime(t)(t, exportedModel(t, m), flatValues{"image": flatList(pixels)}, predictedBy(t, m, table))
}

func TestExportedForecastersAgree(t *testing.T) {
	const window = 6
	agree := startONNXRuntime(t)
	var sales, heat []float64
	for step := range 60 {
		sales = append(sales, float64(float32(50+10*math.Sin(float64(step)/2))))
		if heat = append(heat, float64(step%7)); step%20 > 15 {
			heat[step] = math.NaN()
		}
	}
	table, err := data.NewTable(data.Numbers("heat", heat), data.Numbers("sales", sales))
	require.NoError(t, err)
	for _, kind := range []models.Kind{models.KindElman, models.KindLSTM, models.KindGRU} {
		t.Run(string(kind), func(t *testing.T) {
			m, err := models.Forecaster{Kind: kind, Window: window, Hidden: []int{5, 4}, Epochs: 10}.Fit(t.Context(), table, table.Columns()[1])
			require.NoError(t, err)
			all, inputs, want := predictedBy(t, m, table), flatValues{}, flatValues{}
			for step := window; step < len(sales); step++ {
				if !math.IsNaN(heat[step-window]) { // a gap at its start would need values from before the window
					inputs["heat"] = append(inputs["heat"], flatList(heat[step-window:step])...)
					inputs["sales"] = append(inputs["sales"], flatList(sales[step-window:step])...)
					want["prediction"] = append(want["prediction"], all["prediction"][step])
				}
			}
			agree(t, exportedModel(t, m), inputs, want)
		})
	}
}
