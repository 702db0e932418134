// Command stock times a training step in unmodified gorgonia, and prints microseconds a step.
// Its argument is a bench.Workload as JSON. It is a process of its own because importing xigua
// switches gorgonia's rewrites off.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"time"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

type workload struct {
	Sizes                                  []int
	Batch                                  int
	Activation, Loss, Optimizer, Precision string
}

var must = gorgonia.Must

func main() {
	var w workload
	if err := json.Unmarshal([]byte(os.Args[1]), &w); err != nil {
		log.Fatal(err)
	}
	step, err := w.stepper()
	if err != nil {
		log.Fatal(err)
	}
	best := math.Inf(1) // of five windows, so that noise favours the peer
	for range 5 {
		start, steps := time.Now(), 0
		for ; time.Since(start) < 250*time.Millisecond; steps++ {
			if err := step(steps); err != nil {
				log.Fatal(err)
			}
		}
		best = min(best, time.Since(start).Seconds()*1e6/float64(steps))
	}
	fmt.Println(best)
}

func (w workload) stepper() (func(i int) error, error) {
	dtype := map[string]tensor.Dtype{"float32": tensor.Float32, "float64": tensor.Float64}[w.Precision]
	g := gorgonia.NewGraph()
	matrix := func(name string, init gorgonia.InitWFn, shape ...int) *gorgonia.Node {
		return gorgonia.NewMatrix(g, dtype, gorgonia.WithName(name), gorgonia.WithShape(shape...), gorgonia.WithInit(init))
	}
	x := matrix("x", gorgonia.Zeroes(), w.Batch, w.Sizes[0])
	y := matrix("y", gorgonia.Uniform(0, 1), w.Batch, w.Sizes[len(w.Sizes)-1])
	cost, params := w.declare(x, y, matrix)
	if _, err := gorgonia.Grad(cost, params...); err != nil {
		return nil, err
	}
	var solver gorgonia.Solver = gorgonia.NewAdamSolver()
	if w.Optimizer == "sgd" {
		solver = gorgonia.NewVanillaSolver(gorgonia.WithLearnRate(0.01))
	}
	batches := make([]tensor.Tensor, 8)
	for i := range batches {
		batches[i] = tensor.New(tensor.WithShape(x.Shape()...), tensor.WithBacking(gorgonia.Gaussian(0, 1)(dtype, x.Shape()...)))
	}
	machine, trained := gorgonia.NewTapeMachine(g, gorgonia.BindDualValues(params...)), gorgonia.NodesToValueGrads(params)
	return func(i int) error {
		defer machine.Reset()
		if err := gorgonia.Let(x, batches[i%len(batches)]); err != nil {
			return err
		}
		if err := machine.RunAll(); err != nil {
			return err
		}
		return solver.Step(trained)
	}, nil
}

func (w workload) declare(x, y *gorgonia.Node, matrix func(string, gorgonia.InitWFn, ...int) *gorgonia.Node) (cost *gorgonia.Node, params gorgonia.Nodes) {
	activation := map[string]func(*gorgonia.Node) (*gorgonia.Node, error){
		"relu": gorgonia.Rectify, "sigmoid": gorgonia.Sigmoid, "tanh": gorgonia.Tanh,
	}[w.Activation]
	for i, units := range w.Sizes[1:] {
		weight := matrix(fmt.Sprint("weight", i), gorgonia.GlorotU(1), w.Sizes[i], units)
		bias := matrix(fmt.Sprint("bias", i), gorgonia.Zeroes(), 1, units)
		params = append(params, weight, bias)
		if x = must(gorgonia.Mul(x, weight)); w.Batch == 1 {
			x = must(gorgonia.Add(x, bias))
		} else {
			x = must(gorgonia.BroadcastAdd(x, bias, nil, []byte{0}))
		}
		if i < len(w.Sizes)-2 || w.Loss == "squared" {
			x = must(activation(x))
		}
	}
	if w.Loss == "squared" {
		return must(gorgonia.Sum(must(gorgonia.Square(must(gorgonia.Sub(x, y)))))), params
	}
	logLikelihood := must(gorgonia.HadamardProd(must(gorgonia.Log(must(gorgonia.SoftMax(x)))), y))
	return must(gorgonia.Neg(must(gorgonia.Mean(logLikelihood)))), params
}
