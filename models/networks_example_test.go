package models_test

import (
	"context"
	"fmt"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/data/files"
	"github.com/xigua-nn/xigua/models"
)

func ExampleLeNet() {
	ctx := context.Background()
	table, err := files.ReadFile(ctx, "../samples/digits.csv", files.Options{})
	check(err)
	pixels, digit, err := table.SplitTarget("digit")
	check(err)
	model, err := models.LeNet{Shape: []int{8, 8}, Epochs: 5}.Fit(ctx, pixels, digit)
	check(err)
	fmt.Println(model.Architecture, model.Training.HeldOut.Accuracy > 0.85)
	// Output: lenet for images of shape [8 8] true
}

func ExampleRBF() {
	ctx := context.Background()
	inputs, err := data.TableFromRows([][]float64{{0, 0}, {0, 1}, {1, 0}, {1, 1}})
	check(err)
	model, err := models.RBF{Centres: 4}.Fit(ctx, inputs, data.Numbers("xor", []int{0, 1, 1, 0}))
	check(err)
	predicted, err := model.Predict(ctx, inputs)
	check(err)
	fmt.Println(predicted.Classes)
	// Output: [0 1 1 0]
}

func ExampleForecaster() {
	ctx := context.Background()
	var values []int
	for i := range 90 {
		values = append(values, []int{2, 7, 4}[i%3])
	}
	series := data.Numbers("level", values)
	history, err := data.NewTable(series)
	check(err)
	model, err := models.Forecaster{Kind: models.KindGRU, Window: 6}.Fit(ctx, history, series)
	check(err)
	next, err := model.Forecast(ctx, history, 4)
	check(err)
	fmt.Printf("%.0f\n", next)
	// Output: [2 7 4 2]
}
