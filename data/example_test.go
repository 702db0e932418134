package data_test

import (
	"context"
	"fmt"
	"log"

	"github.com/xigua-nn/xigua/data"
)

func ExampleFitInputs() {
	table, err := data.NewTable(
		data.Numbers("id", []int{1, 2, 3, 4, 5}),
		data.Numbers("weight", []float64{2, 6, 4, 3, 5}),
		data.Texts("colour", []string{"green", "black", "green", "green", "black"}),
	)
	if err != nil {
		log.Fatal(err)
	}
	encoder, err := data.FitInputs(table, nil, data.InputOptions{Scaling: data.MinMax})
	if err != nil {
		log.Fatal(err)
	}
	for _, column := range encoder.Columns {
		fmt.Println(column)
	}
	inputs, err := data.EncodeInputs[float32](encoder, table)
	fmt.Println(inputs.Row(2), err)
	// Output:
	// "id": left out (it counts the rows)
	// "weight": number from 2 to 6
	// "colour": category: "black", "green"
	// [0.5 0 1] <nil>
}

func ExampleFitTarget() {
	ripe := data.Texts("ripe", []string{"yes", "no", "yes"})
	encoder, err := data.FitTarget(ripe, nil, data.Auto)
	if err != nil {
		log.Fatal(err)
	}
	indices, err := encoder.Indices(ripe)
	fmt.Println(encoder.Task, encoder.Classes, indices, err)
	// Output: classify [no yes] [1 0 1] <nil>
}

func ExampleNewSurvey() {
	var shops []int
	var sales []float64
	for row := range 400 {
		shop := row % 40
		shops, sales = append(shops, shop), append(sales, float64(shop*shop*shop%41)+float64(row%7)/10)
	}
	inputs, _ := data.NewTable(data.Numbers("shop", shops))
	target := data.Numbers("sales", sales)

	encoder, _ := data.ChooseTarget(context.Background(), target, data.TargetOptions{Inputs: inputs})
	survey, _ := data.NewSurvey(context.Background(), inputs, []*data.Column{target}, []*data.TargetEncoder{encoder}, nil)
	e, _ := data.FitInputs(inputs, nil, data.InputOptions{Survey: survey})
	fmt.Println(encoder.Task, e.Columns[0].Kind, survey.Group)
	// Output: regress text shop
}
