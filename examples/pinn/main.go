// Pinn solves the heat equation with a physics-informed network, which learns from the equation and from no data.
// A rod from x = 0 to 1 starts at the temperature sin πx, and its ends are held at 0. Then ∂u/∂t = k ∂²u/∂x².
package main

import (
	"fmt"
	"log"
	"math"

	"gorgonia.org/gorgonia"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
)

const k, points, steps = 0.2, 128, 3000

func temperature(b *graph.Builder, x, t *gorgonia.Node) *gorgonia.Node {
	h := b.Tanh(layers.Dense(b, "hidden1", b.Concat(1, x, t), 32))
	h = b.Tanh(layers.Dense(b, "hidden2", h, 32))
	return layers.Dense(b, "output", h, 1)
}

// loss draws new places and times in each step, so it needs no input.
func loss(b *graph.Builder) *gorgonia.Node {
	x, t, zero := b.Uniform(points, 1), b.Uniform(points, 1), b.Zeros(points, 1)
	b.AddLoss("start", layers.MeanSquaredError(b, temperature(b, x, zero), b.Sin(b.Scale(math.Pi, x))))
	b.AddLoss("ends", layers.MeanSquaredError(b, temperature(b, b.Less(x, b.Const(0.5)), t), zero))

	slopes := b.Grad(b.Sum(temperature(b, x, t)), x, t)
	curvature := b.Grad(b.Sum(slopes[0]), x)[0]
	return layers.MeanSquaredError(b, slopes[1], b.Scale(k, curvature))
}

// solve returns the temperature as a function of the inputs "x" and "t".
func solve() (*train.Function[float32], error) {
	s := train.NewSession[float32](1)
	step, rate := s.Step(optim.Adam{}, loss), optim.WarmUpCosine(0.02, 1e-5, 100, steps)
	for i := range steps {
		if err := step.SetRate(rate(i)); err != nil {
			return nil, err
		}
		if _, err := step.Run(nil); err != nil {
			return nil, err
		}
	}
	return s.Function(func(b *graph.Builder) *gorgonia.Node {
		return temperature(b, b.Floats("x", "batch, 1"), b.Floats("t", "batch, 1"))
	}), nil
}

func main() {
	solution, err := solve()
	if err != nil {
		log.Fatal(err)
	}
	middle, times := []float64{0.5, 0.5, 0.5}, []float64{0, 0.5, 1}
	u, err := solution.Run(graph.Tensors{"x": graph.NewTensor(middle, -1, 1), "t": graph.NewTensor(times, -1, 1)})
	if err != nil {
		log.Fatal(err)
	}
	for i, t := range times {
		fmt.Printf("at t = %.1f the middle has %.4f, and should have %.4f\n", t, u.Float32s()[i], math.Exp(-k*math.Pi*math.Pi*t))
	}
}
