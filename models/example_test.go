package models_test

import (
	"context"
	"fmt"
	"log"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/data/files"
	"github.com/xigua-nn/xigua/models"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example_csv() {
	ctx := context.Background()
	table, err := files.ReadFile(ctx, "../samples/iris.csv", files.Options{})
	check(err)
	inputs, species, err := table.SplitTarget("species")
	check(err)
	model, err := models.MLP{}.Fit(ctx, inputs, species)
	check(err)
	predicted, err := model.Predict(ctx, table)
	check(err)
	fmt.Println(predicted.Classes[0], predicted.Classes[149], model.Training.HeldOut.Accuracy > 0.8)
	// Output: setosa virginica true
}

func Example_slices() {
	ctx := context.Background()
	inputs, err := data.TableFromRows([][]float64{{0, 0}, {0, 1}, {1, 0}, {1, 1}})
	check(err)
	model, err := models.MLP{}.Fit(ctx, inputs, data.Numbers("xor", []int{0, 1, 1, 0}))
	check(err)
	predicted, err := model.Predict(ctx, inputs)
	check(err)
	fmt.Println(predicted.Classes)
	// Output: [0 1 1 0]
}

func ExampleLoad() {
	model, err := models.Load("testdata/mlp.safetensors")
	check(err)
	flower, err := data.TableFromRows([][]float64{{5.1, 3.5, 1.4, 0.2}}, model.Inputs.Names()...)
	check(err)
	p, err := model.Probabilities(context.Background(), flower)
	check(err)
	fmt.Printf("%v %.1f\n", model.Target.Classes, p.Row(0))
	// Output: [setosa versicolor virginica] [1.0 0.0 0.0]
}

// One row of text and numbers is a table with one cell in each column.
func ExampleModel_Predict() {
	ctx := context.Background()
	inputs, err := data.NewTable(data.Texts("plan", []string{"Basic", "Basic", "Pro", "Pro"}), data.Numbers("months", []int{1, 30, 2, 24}))
	check(err)
	model, err := models.MLP{}.Fit(ctx, inputs, data.Texts("churn", []string{"yes", "no", "no", "no"}))
	check(err)

	row, err := data.NewTable(data.Texts("plan", []string{"Basic"}), data.Numbers("months", []int{2}))
	check(err)
	predicted, err := model.Predict(ctx, row)
	check(err)
	unfamiliar, err := model.Unfamiliar(row)
	check(err)
	fmt.Println(predicted.Classes[0], len(unfamiliar))
	// Output: yes 0
}

func ExamplePerceptron() {
	inputs, err := data.TableFromRows([][]float64{{0, 0}, {0, 1}, {1, 0}, {1, 1}})
	check(err)
	for _, gate := range []*data.Column{data.Numbers("and", []int{0, 0, 0, 1}), data.Numbers("xor", []int{0, 1, 1, 0})} {
		model, err := models.Perceptron{}.Fit(context.Background(), inputs, gate)
		check(err)
		fmt.Println(gate.Name(), model.Converged(), model.Training.Trained.Accuracy)
	}
	// Output:
	// and true 1
	// xor false 0.75
}

func ExampleBP() {
	inputs, err := data.TableFromRows([][]float64{{0, 0}, {0, 1}, {1, 0}, {1, 1}})
	check(err)
	accumulated := models.BP{Hidden: []int{4}, Batch: models.AllRows, Rate: 5, MaxErrorRate: models.NoErrors}
	model, err := accumulated.Fit(context.Background(), inputs, data.Numbers("xor", []int{0, 1, 1, 0}))
	check(err)
	fmt.Println(model.Training.History.Reason, model.Training.Trained.Accuracy)
	// Output: error rate low enough 1
}

func ExampleCompare() {
	ctx := context.Background()
	table, err := files.ReadFile(ctx, "../samples/iris.csv", files.Options{})
	check(err)
	inputs, species, err := table.SplitTarget("species")
	check(err)
	candidates, err := models.Grid(models.BP{Epochs: 200},
		models.Vary(func(s *models.BP, widths []int) { s.Hidden = widths }, []int{1}, []int{8}),
		models.Vary(func(s *models.BP, rate float64) { s.Rate = rate }, 0.001, 0.5))
	check(err)
	comparison, err := models.Compare(ctx, inputs, species, models.CrossValidation{Folds: 5}, candidates...)
	check(err)
	best := candidates[comparison.Ranking[0].Candidate] // best.Fit refits it on the whole table
	fmt.Println(best.Hidden, best.Rate)
	// Output: [8] 0.5
}

func ExampleFit() {
	ctx := context.Background()
	table, err := files.ReadFile(ctx, "../samples/iris.csv", files.Options{})
	if err != nil {
		log.Fatal(err)
	}
	model, err := models.Fit(ctx, table, "species")
	if err != nil {
		log.Fatal(err)
	}
	scores := model.Training.HeldOut
	fmt.Printf("better than 90%%: %v; a constant guess: %.0f%%\n", scores.Accuracy > 0.9, 100*scores.Constant.Accuracy)
	// Output: better than 90%: true; a constant guess: 33%
}
