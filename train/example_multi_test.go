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

// From the picture of a melon and its weight, a network learns whether its stripes lie or stand,
// and its price.
func ExampleMultiNetwork() {
	network := train.MultiNetwork{
		Inputs: []train.Input{{Name: "picture", Shape: []int{2, 2, 1}}, {Name: "kilos", Shape: []int{1}}},
		Outputs: []train.Output{
			{Name: "stripes", Shape: []int{2}, Loss: layers.SoftmaxCrossEntropy, Activate: layers.Softmax},
			{Name: "price", Shape: []int{1}, Loss: layers.Huber(1), Weight: 0.5},
		},
		Forward: func(b *graph.Builder, in train.Nodes) train.Nodes {
			seen := layers.Flatten(b, layers.Conv2D(b, "conv", in["picture"], layers.Conv{Filters: 4, Size: 2}))
			hidden := layers.SiLU(b, layers.Dense(b, "hidden", b.Do(gorgonia.Concat(1, seen, in["kilos"])), 16))
			return train.Nodes{"stripes": layers.Dense(b, "stripes", hidden, 2), "price": layers.Dense(b, "price", hidden, 1)}
		},
	}
	pictures, _ := data.FromRows([][]float32{{1, 1, 0, 0}, {1, 1, 0, 0}, {1, 0, 1, 0}, {1, 0, 1, 0}})
	kilos, _ := data.FromRows([][]float32{{1}, {2}, {1}, {2}})
	stripes, _ := data.FromRows([][]float32{{0}, {0}, {1}, {1}}) // class numbers
	prices, _ := data.FromRows([][]float32{{2}, {4}, {3}, {6}})
	x := train.Matrices[float32]{"picture": pictures, "kilos": kilos}
	y := train.Matrices[float32]{"stripes": stripes, "price": prices}

	model, err := train.NewMulti[float32](network, 1)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := model.Fit(context.Background(), x, y, train.Settings{Optimizer: optim.Adam{Rate: 0.01}, Epochs: 1000}); err != nil {
		log.Fatal(err)
	}
	predicted, err := model.Predict(x)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f %.1f\n", predicted["stripes"].Row(3), predicted["price"].Values)
	// Output: [0.0 1.0] [2.0 4.0 3.0 6.0]
}
