package train_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

func ExampleOpenFrom() {
	score := train.NewSession[float32](1).Function(func(b *graph.Builder) *gorgonia.Node {
		return layers.Dense(b, "score", b.Floats("x", "batch, steps, 2"), 1)
	})
	if _, err := score.Run(graph.Tensors{"x": graph.NewTensor([]float32{1, 2}, 1, 1, 2)}); err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	if err := score.Write(&file); err != nil {
		log.Fatal(err)
	}

	// From here on, the source is not needed.
	runner, err := train.OpenFrom[float32](&file)
	if err != nil {
		log.Fatal(err)
	}
	outputs, err := runner.Run(graph.Tensors{"x": graph.NewTensor(make([]float32, 30), 3, 5, 2)})
	fmt.Println(runner.Outputs()[0].Shape)
	fmt.Println(outputs["output"].Shape, err)
	// Output:
	// batch, steps, 1
	// [3 5 1] <nil>
}
