package bench

import (
	"slices"
	"strconv"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

// tokenStepper steps through a session, which takes integers as they are.
func tokenStepper[T graph.Float](w Workload) (func() error, error) {
	x, y := examples[T](w, w.Batches()*w.Batch)
	var batches []graph.Tensors
	for targets := range slices.Chunk(y.Values, w.Batch*y.Cols) {
		batches = append(batches, graph.Tensors{
			"tokens":  graph.NewTensor(tokensIn(x, len(batches)*w.Batch, w.Batch), w.Batch, x.Cols),
			"targets": graph.NewTensor(targets, w.Batch, y.Cols),
		})
	}
	network, next := w.network(), 0
	step := train.NewSession[T](1).Step(optimizers[w.Optimizer], func(b *graph.Builder) *gorgonia.Node {
		output := network.Forward(b, b.Ints("tokens", "batch, steps"))
		return network.Loss(b, output, b.Floats("targets", "batch, "+strconv.Itoa(y.Cols)))
	})
	run := func() error {
		next = (next + 1) % len(batches)
		_, err := step.Run(batches[next])
		return err
	}
	return run, run()
}

func tokensIn[T graph.Float](x data.Matrix[T], firstRow, rows int) (tokens []int) {
	for _, token := range x.Values[firstRow*x.Cols:][:rows*x.Cols] {
		tokens = append(tokens, int(token))
	}
	return tokens
}
