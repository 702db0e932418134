package book_test

import (
	"context"
	"fmt"
	"log"

	"github.com/xigua-nn/xigua/book"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// A graph in plain gorgonia is checked with the book's error, and then without the ½.
func ExampleCheck() {
	g := G.NewGraph()
	matrix := func(name string, rows int, values ...float64) *G.Node {
		return G.NodeFromAny(g, tensor.New(tensor.WithShape(rows, len(values)/rows), tensor.WithBacking(values)), G.WithName(name))
	}
	x, y := matrix("x", 1, 1, 0, 1), matrix("y", 1, 1)
	upsilon, gamma := matrix("υ", 3, 0.2, -0.3, 0.4, 0.1, -0.5, 0.2), matrix("γ", 1, 0.4, -0.2)
	omega, theta := matrix("ω", 2, -0.3, -0.2), matrix("θ", 1, -0.1)

	b := G.Must(G.Sigmoid(G.Must(G.Sub(G.Must(G.Mul(x, upsilon)), gamma))))
	yHat := G.Must(G.Sigmoid(G.Must(G.Sub(G.Must(G.Mul(b, omega)), theta))))
	squares := G.Must(G.Sum(G.Must(G.Square(G.Must(G.Sub(yHat, y))))))

	for _, cost := range []*G.Node{G.Must(G.Mul(G.NewConstant(0.5), squares)), squares} {
		report, err := book.Check(context.Background(), book.Graph{
			Cost: cost, X: x, Y: y,
			Layers: []book.Layer{{Weights: upsilon, Threshold: gamma}, {Weights: omega, Threshold: theta}},
		})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%v %q\n", report.OK(), report.Cause)
	}
	// Output:
	// true ""
	// false "the cost is 2 times the book's: the book's error is half the sum of squares"
}

// One training step on Han and Kamber's worked example gives the weights that they print.
func ExampleNetwork() {
	must := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	start := graph.NewParams[float64](0)
	must(start.Set("hidden.weight", []float64{0.2, -0.3, 0.4, 0.1, -0.5, 0.2}, 3, 2))
	must(start.Set("hidden.threshold", []float64{0.4, -0.2}, 2))
	must(start.Set("output.weight", []float64{-0.3, -0.2}, 2, 1))
	must(start.Set("output.threshold", []float64{-0.1}, 1))

	model, err := train.New[float64](book.Network(2, 1, nil), 3, 0)
	must(err)
	must(model.SetParams(start))
	x := data.Matrix[float64]{Rows: 1, Cols: 3, Values: []float64{1, 0, 1}}
	y := data.Matrix[float64]{Rows: 1, Cols: 1, Values: []float64{1}}
	trainer, err := train.NewTrainer(model, x, y, train.Settings{Optimizer: optim.SGD{Rate: 0.9}})
	must(err)
	_, err = trainer.Step([]int{0})
	must(err)
	must(trainer.Commit())

	for _, name := range start.Names() {
		fmt.Printf("%s %.3f\n", name, model.Params().Values(name))
	}
	// Output:
	// hidden.weight [0.192 -0.306 0.400 0.100 -0.508 0.194]
	// hidden.threshold [0.408 -0.194]
	// output.weight [-0.261 -0.138]
	// output.threshold [-0.218]
}
