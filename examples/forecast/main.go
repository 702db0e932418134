// Forecast trains an LSTM on made-up monthly sales, which have a trend, a season and noise, and
// forecasts the next year.
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
)

const months = 240

// expected is the sales without their noise.
func expected(month int) float64 {
	return 200 + float64(month) + 40*math.Sin(2*math.Pi*float64(month)/12)
}

func main() {
	scores, nextYear, err := forecast(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("RMSE on the last %d months: %.1f; by repeating the last value: %.1f\n", scores.Rows, scores.RMSE, scores.LastValue.RMSE)
	for i, value := range nextYear {
		fmt.Printf("month %d: forecast %.0f, expected %.0f\n", months+i+1, value, expected(months+i))
	}
}

func forecast(ctx context.Context) (scores *models.Metrics, nextYear []float64, err error) {
	values, random := make([]float64, months), rand.New(rand.NewPCG(1, 2))
	for month := range values {
		values[month] = expected(month) + 3*random.NormFloat64()
	}
	sales := data.Numbers("sales", values)
	history, err := data.NewTable(sales)
	if err != nil {
		return nil, nil, err
	}
	model, err := models.Forecaster{Kind: models.KindLSTM, Window: 24, Epochs: 100}.Fit(ctx, history, sales)
	if err != nil {
		return nil, nil, err
	}
	nextYear, err = model.Forecast(ctx, history, 12)
	return model.Training.HeldOut, nextYear, err
}
