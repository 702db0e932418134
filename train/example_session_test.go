package train_test

import (
	"context"
	"fmt"
	"log"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

// The network learns that y = 2x + 1, from batches that never end.
func ExampleStep_Fit() {
	line := func(b *graph.Builder) *gorgonia.Node { return layers.Dense(b, "line", b.Floats("x", "batch, 1"), 1) }
	s := train.NewSession[float32](1)
	step := s.Step(optim.SGD{}, func(b *graph.Builder) *gorgonia.Node {
		return layers.SquaredError(b, line(b), b.Floats("y", "batch, 1"))
	})
	batches := func(yield func(graph.Tensors, error) bool) {
		for i := 0; ; i++ {
			x := i % 3
			batch := graph.Tensors{"x": graph.NewTensor([]int{x, -x}, -1, 1), "y": graph.NewTensor([]int{1 + 2*x, 1 - 2*x}, -1, 1)}
			if !yield(batch, nil) {
				return
			}
		}
	}
	history, err := step.Fit(context.Background(), batches, train.FitSettings{Steps: 200})
	if err != nil {
		log.Fatal(err)
	}
	y, err := s.Function(line).Run(graph.Tensors{"x": graph.NewTensor([]float32{10, 20}, -1, 1)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %.1f\n", history.Reason, y.Float32s())
	// Output: step limit: [21.0 41.0]
}

func ExampleSession_Function() {
	totals := train.NewSession[float32](0).Function(func(b *graph.Builder) *gorgonia.Node {
		return b.CumSum(b.Ints("counts", "length"), 0)
	})
	for _, counts := range [][]int{{1, 2, 3}, {1 << 24, 1}} {
		output, err := totals.Run(graph.Tensors{"counts": graph.NewTensor(counts)})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(output.Ints())
	}
	// Output:
	// [1 3 6]
	// [16777216 16777217]
}
