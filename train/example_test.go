package train_test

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

// A network and a loss of one's own learn y = |x|.
func Example() {
	network := train.Network{
		Forward: func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
			hidden := layers.Dense(b, "hidden", x, 16)
			hidden = b.Do(gorgonia.Softplus(hidden))
			return layers.Dense(b, "output", hidden, 1)
		},
		Loss: func(b *graph.Builder, output, target *gorgonia.Node) *gorgonia.Node {
			miss := b.Apply(gorgonia.Square, b.Sub(output, target))
			return b.Mean(b.Apply(gorgonia.Log1p, miss))
		},
	}
	x, _ := data.FromRows([][]float32{{-2}, {-1}, {0}, {1}, {2}})
	y, _ := data.FromRows([][]float32{{2}, {1}, {0}, {1}, {2}})

	model, err := train.New[float32](network, 1, 42)
	if err != nil {
		log.Fatal(err)
	}
	settings := train.Settings{Optimizer: optim.Adam{Rate: 0.01}, Epochs: 3000}
	if _, err := model.Fit(context.Background(), x, y, settings); err != nil {
		log.Fatal(err)
	}
	predicted := make([]float32, 2)
	if err := model.PredictInto(predicted, []float32{-2, 1}); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n", predicted)
	// Output: [2.0 1.0]
}
