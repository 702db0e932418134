// Command gomlx trains in GoMLX's Go back end, as a peer for package bench.
// It is fastest when built with GOEXPERIMENT=simd.
package main

import (
	"fmt"

	"github.com/gomlx/gomlx/backends/simplego"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/tensors"
	"github.com/gomlx/gomlx/pkg/ml/context"
	"github.com/gomlx/gomlx/pkg/ml/layers"
	"github.com/gomlx/gomlx/pkg/ml/layers/activations"
	"github.com/gomlx/gomlx/pkg/ml/train"
	"github.com/gomlx/gomlx/pkg/ml/train/losses"
	"github.com/gomlx/gomlx/pkg/ml/train/optimizers"
	"github.com/xigua-nn/xigua/bench/gopeers/serve"
)

func main() {
	serve.Main("GoMLX", "github.com/gomlx/gomlx", map[string]func(serve.Job) (serve.Step, error){
		"float32": prepare[float32], "float64": prepare[float64],
	})
}

func prepare[T float32 | float64](job serve.Job) (serve.Step, error) {
	optimizer := map[string]optimizers.Interface{
		"sgd":  optimizers.StochasticGradientDescent().WithDecay(false).WithLearningRate(job.Rate).Done(),
		"adam": optimizers.Adam().LearningRate(job.Rate).Done(),
	}[job.Optimizer]
	if optimizer == nil {
		return nil, fmt.Errorf("GoMLX is timed with sgd and adam, not %s", job.Optimizer)
	}
	loss := losses.CategoricalCrossEntropyLogits
	if job.Loss == "squared" {
		loss = losses.MeanSquaredError
	}
	backend, err := simplego.New("")
	if err != nil {
		return nil, err
	}
	trainer := train.NewTrainer(backend, context.New(), network(job), loss, optimizer, nil, nil)
	var xs, ys [][]*tensors.Tensor
	for range job.Batches {
		x, y := serve.Examples[T](job)
		xs = append(xs, []*tensors.Tensor{tensors.FromFlatDataAndDimensions(x, job.Batch, job.Sizes[0])})
		ys = append(ys, []*tensors.Tensor{tensors.FromFlatDataAndDimensions(y, job.Batch, job.Outputs())})
	}
	return func(batch int) error {
		_, err := trainer.TrainStep(nil, xs[batch], ys[batch])
		return err
	}, nil
}

func network(job serve.Job) train.ModelFn {
	return func(scope *context.Context, _ any, inputs []*graph.Node) []*graph.Node {
		x := inputs[0]
		for i, units := range job.Sizes[1:] {
			if x = layers.DenseWithBias(scope.In(fmt.Sprint("layer", i)), x, units); job.Activates(i) {
				x = activations.Apply(activations.FromName(job.Activation), x)
			}
		}
		return []*graph.Node{x}
	}
}
