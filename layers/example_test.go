package layers_test

import (
	"fmt"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
)

func ExampleDense() {
	params := graph.NewParams[float32](1)
	b := graph.NewBuilder(params, graph.Predicting)
	hidden := layers.ReLU(b, layers.Dense(b, "hidden", b.Input("x", 32, 64), 100))
	logits := layers.Dense(b, "output", hidden, 10)
	fmt.Println(logits.Shape(), params.Names(), b.Err())
	// Output: (32, 10) [hidden.weight hidden.bias output.weight output.bias] <nil>
}
