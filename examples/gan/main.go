// Gan teaches a generator to imitate eight clouds of points on a ring. The generator and its critic are two
// steps over one session, and each trains only the parameters under its own prefix.
package main

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"gorgonia.org/gorgonia"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
)

const modes, radius, spread, batch = 8, 2, 0.15, 128

func network(b *graph.Builder, name string, x *gorgonia.Node, outputs int) *gorgonia.Node {
	x = layers.LeakyReLU(b, layers.Dense(b, name+".hidden1", x, 48), 0.2)
	x = layers.LeakyReLU(b, layers.Dense(b, name+".hidden2", x, 48), 0.2)
	return layers.Dense(b, name+".output", x, outputs)
}

func generate(b *graph.Builder, count int) *gorgonia.Node {
	return network(b, "generator", b.Normal(count, 4), 2)
}

// judge returns the loss of the critic for taking the points as real, if truth is 1, or as fake, if it is 0.
func judge(b *graph.Builder, points *gorgonia.Node, truth float64) *gorgonia.Node {
	blurred := b.Add(points, b.Scale(0.2, b.Normal(batch, 2))) // so that a forgotten cloud still attracts the generator
	return layers.BinaryCrossEntropy(b, network(b, "critic", blurred, 1), b.Full(truth, batch, 1))
}

func ring(random *rand.Rand) graph.Tensor {
	var points []float64
	for range batch {
		y, x := math.Sincos(2 * math.Pi * float64(random.IntN(modes)) / modes)
		points = append(points, radius*x+spread*random.NormFloat64(), radius*y+spread*random.NormFloat64())
	}
	return graph.NewTensor(points, batch, 2)
}

// imitate trains both networks, and returns so many generated points.
func imitate(seed uint64, count int) (points graph.Tensor, err error) {
	s, random := train.NewSession[float32](seed), rand.New(rand.NewPCG(seed, 0))
	critic := s.Step(optim.Adam{Rate: 0.004, Beta1: 0.5}, func(b *graph.Builder) *gorgonia.Node {
		return b.Add(judge(b, b.Floats("real", "batch, 2"), 1), judge(b, generate(b, batch), 0))
	}, "critic")
	generator := s.Step(optim.Adam{Rate: 0.001, Beta1: 0.5}, func(b *graph.Builder) *gorgonia.Node {
		return judge(b, generate(b, batch), 1)
	}, "generator")
	averaged, err := generator.Average(0.995) // the two circle each other, and the average lies in the middle
	for err == nil && generator.Count() < 5000 {
		if _, err = critic.Run(graph.Tensors{"real": ring(random)}); err == nil {
			_, err = generator.Run(nil)
		}
	}
	if err != nil {
		return points, err
	}
	return averaged.Function(func(b *graph.Builder) *gorgonia.Node { return generate(b, count) }).Run(nil)
}

func main() {
	points, err := imitate(1, 400)
	if err != nil {
		log.Fatal(err)
	}
	isHit, xy := map[[2]int]bool{}, points.Float64s()
	for i := 0; i < len(xy); i += 2 {
		isHit[[2]int{int(math.Round(10 * xy[i])), int(math.Round(5 * xy[i+1]))}] = true
	}
	for y := -13; y <= 13; y++ {
		for x := -26; x <= 26; x++ {
			fmt.Print(map[bool]string{true: "*", false: " "}[isHit[[2]int{x, y}]])
		}
		fmt.Println()
	}
}
