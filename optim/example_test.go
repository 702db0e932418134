package optim_test

import (
	"context"
	"fmt"
	"log"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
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
