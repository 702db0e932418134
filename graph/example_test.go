package graph_test

import (
	"context"
	"fmt"
	"log"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"gorgonia.org/gorgonia"
)

// A graph in plain gorgonia, differentiated twice and run on the compiled machine.
func ExampleNewMachine() {
	g := gorgonia.NewGraph()
	x := gorgonia.NewScalar(g, gorgonia.Float64, gorgonia.WithName("x"), gorgonia.WithValue(3.0))
	y := gorgonia.Must(gorgonia.Cube(x))
	first, _ := graph.Grad(y, x)
	second, _ := graph.Grad(first[0], x)

	machine, err := graph.NewMachine(g)
	if err != nil {
		log.Fatal(err)
	}
	if err := machine.RunAll(); err != nil {
		log.Fatal(err)
	}
	fmt.Println(y.Value(), first[0].Value(), second[0].Value())
	// Output: 27 27 18
}

func ExampleCheck() {
	b := graph.NewBuilder(graph.NewParams[float64](1), graph.Training)
	x := b.Param("x", layers.Uniform(-1, 1), 5, 8)
	y := b.Param("y", layers.Uniform(0, 1), 5, 1)
	hidden := layers.Tanh(b, layers.Dense(b, "hidden", x, 10))
	cost := layers.SquaredError(b, layers.Dense(b, "output", hidden, 1), y)

	report, err := graph.Check(context.Background(), cost, b.Params()...)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(report.Params), "gradients checked:", report.OK())
	// Output: 6 gradients checked: true
}

func ExampleBuilder_Err() {
	b := graph.NewBuilder(graph.NewParams[float32](1), graph.Predicting)
	hidden := layers.Dense(b, "hidden", b.Input("x", 32, 4), 16)
	b.Add(hidden, b.Input("skip", 32, 4))
	fmt.Println(b.Err())
	// Output: cannot add hidden of shape (32, 16) and skip of shape (32, 4): the shapes do not broadcast
}

// The Hessian of f(x) = Σ x³ + (Σ x)², and its product with a vector without forming it.
func ExampleJacobian() {
	params := graph.NewParams[float64](1)
	_ = params.Set("x", []float64{1, 2}, 2)
	_ = params.Set("v", []float64{1, -1}, 2)
	b := graph.NewBuilder(params, graph.Training)
	x, v := b.Param("x", nil, 2), b.Param("v", nil, 2)
	f := b.Add(b.Sum(b.Apply(gorgonia.Cube, x)), b.Apply(gorgonia.Square, b.Sum(x)))

	gradient, _ := graph.Grad(f, x)
	hessian, _ := graph.Jacobian(gradient[0], x)
	product, _ := graph.Grad(b.Sum(b.Mul(gradient[0], v)), x)

	machine, err := graph.NewMachine(b.Graph())
	if err != nil {
		log.Fatal(err)
	}
	if err := machine.RunAll(); err != nil {
		log.Fatal(err)
	}
	fmt.Println(hessian.Value().Data(), product[0].Value().Data())
	// Output: [8 2 2 14] [6 -12]
}
