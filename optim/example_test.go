package optim_test

import (
	"context"
	"fmt"
	"log"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

// The Styblinski-Tang function, ½ Σ (w⁴ − 16w² + 5w), has eight minima in three dimensions.
// Annealing finds the valley of the lowest, and gradient descent its floor.
func ExampleMinimize() {
	objective := func(b *graph.Builder) *gorgonia.Node {
		w := b.Param("w", layers.Uniform(-5, 5), 3)
		square := b.Mul(w, w)
		return b.Scale(0.5, b.Sum(b.Add(b.Mul(square, b.Sub(square, b.Const(16))), b.Scale(5, w))))
	}
	params := graph.NewParams[float64](1)
	result, err := optim.Minimize[float64](context.Background(), params, objective, optim.Settings{
		Search:    optim.Annealing{},
		Optimizer: optim.SGD{Rate: 0.01},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f at %.4f\n", result.Cost, params.Values("w"))
	// Output: -117.498 at [-2.9035 -2.9035 -2.9035]
}

// The rate climbs from the optimiser's own to 0.4 in three epochs, and then falls along a cosine.
// In a fit, a schedule is train.Settings.Schedule.
func ExampleWarmUp() {
	schedule, done := optim.WarmUp(3, 0.4, optim.Cosine(3)), []optim.Epoch{{Rate: 0.1}}
	for range 5 {
		done = append(done, optim.Epoch{Rate: schedule(done)})
		fmt.Printf("%.1f ", done[len(done)-1].Rate)
	}
	// Output: 0.2 0.3 0.4 0.3 0.1
}

// L-BFGS fits a line through three points, with its bias held at 0.
func ExampleLBFGS() {
	x, _ := data.FromRows([][]float64{{1}, {2}, {3}})
	y, _ := data.FromRows([][]float64{{3}, {5}, {5}})
	model, err := train.New[float64](train.Network{Forward: layers.Named(layers.Dense, "line", 1), Loss: layers.SquaredError}, 1, 0)
	if err != nil {
		log.Fatal(err)
	}
	history, err := model.Fit(context.Background(), x, y, train.Settings{
		Optimizer: optim.Frozen{Optimizer: optim.LBFGS{}, Names: []string{"line.bias"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %.3f %.3f\n", history.Reason, model.Params().Values("line.weight"), model.Params().Values("line.bias"))
	// Output: gradient small enough: [2.000] [0.000]
}
