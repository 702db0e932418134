// Command stock trains in unmodified gorgonia, as a peer for package bench. It is a process of its
// own because importing xigua switches gorgonia's rewrites off.
package main

import (
	"errors"
	"fmt"

	"github.com/xigua-nn/xigua/bench/gopeers/serve"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

var must = gorgonia.Must

func main() {
	serve.Main("gorgonia", "gorgonia.org/gorgonia", map[string]func(serve.Job) (serve.Step, error){
		"float32": prepare[float32], "float64": prepare[float64],
	})
}

func prepare[T float32 | float64](job serve.Job) (serve.Step, error) {
	rate := gorgonia.WithLearnRate(job.Rate)
	solver := map[string]gorgonia.Solver{"sgd": gorgonia.NewVanillaSolver(rate), "adam": gorgonia.NewAdamSolver(rate)}[job.Optimizer]
	if solver == nil {
		return nil, fmt.Errorf("gorgonia is timed with sgd and adam, not %s", job.Optimizer)
	}
	var xs, ys []tensor.Tensor
	for range job.Batches {
		x, y := serve.Examples[T](job)
		xs = append(xs, tensor.New(tensor.WithShape(job.Batch, job.Sizes[0]), tensor.WithBacking(x)))
		ys = append(ys, tensor.New(tensor.WithShape(job.Batch, job.Outputs()), tensor.WithBacking(y)))
	}
	g := gorgonia.NewGraph()
	matrix := func(name string, init gorgonia.InitWFn, shape ...int) *gorgonia.Node {
		return gorgonia.NewMatrix(g, xs[0].Dtype(), gorgonia.WithName(name), gorgonia.WithShape(shape...), gorgonia.WithInit(init))
	}
	x, y := matrix("x", gorgonia.Zeroes(), xs[0].Shape()...), matrix("y", gorgonia.Zeroes(), ys[0].Shape()...)
	cost, params := declare(job, x, y, matrix)
	if _, err := gorgonia.Grad(cost, params...); err != nil {
		return nil, err
	}
	machine, trained := gorgonia.NewTapeMachine(g, gorgonia.BindDualValues(params...)), gorgonia.NodesToValueGrads(params)
	return func(batch int) error {
		defer machine.Reset()
		if err := errors.Join(gorgonia.Let(x, xs[batch]), gorgonia.Let(y, ys[batch]), machine.RunAll()); err != nil {
			return err
		}
		return solver.Step(trained)
	}, nil
}

func declare(job serve.Job, x, y *gorgonia.Node, matrix func(string, gorgonia.InitWFn, ...int) *gorgonia.Node) (cost *gorgonia.Node, params gorgonia.Nodes) {
	activation := map[string]func(*gorgonia.Node) (*gorgonia.Node, error){
		"relu": gorgonia.Rectify, "sigmoid": gorgonia.Sigmoid, "tanh": gorgonia.Tanh,
	}[job.Activation]
	for i, units := range job.Sizes[1:] {
		weight := matrix(fmt.Sprint("weight", i), gorgonia.GlorotU(1), job.Sizes[i], units)
		bias := matrix(fmt.Sprint("bias", i), gorgonia.Zeroes(), 1, units)
		params = append(params, weight, bias)
		if x = must(gorgonia.Mul(x, weight)); job.Batch == 1 {
			x = must(gorgonia.Add(x, bias))
		} else {
			x = must(gorgonia.BroadcastAdd(x, bias, nil, []byte{0}))
		}
		if job.Activates(i) {
			x = must(activation(x))
		}
	}
	if job.Loss == "squared" {
		return must(gorgonia.Sum(must(gorgonia.Square(must(gorgonia.Sub(x, y)))))), params
	}
	logLikelihood := must(gorgonia.HadamardProd(must(gorgonia.Log(must(gorgonia.SoftMax(x)))), y))
	return must(gorgonia.Neg(must(gorgonia.Mean(logLikelihood)))), params
}
