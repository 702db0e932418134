// Autoencoder squeezes curves of 32 points through a code of 2 numbers, and restores them.
// Each curve is a bump, so its place and its height say all that there is to say.
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
)

const points = 32

var (
	encoder = layers.Sequential(layers.Named(layers.Dense, "encode", 32), layers.Tanh, layers.Named(layers.Dense, "code", 2))
	decoder = layers.Sequential(layers.Named(layers.Dense, "decode", 64), layers.Tanh, layers.Named(layers.Dense, "output", points))
)

func bumps(count int, seed uint64) data.Matrix[float32] {
	x, random := data.NewMatrix[float32](count, points), rand.New(rand.NewPCG(seed, 0))
	for row := range count {
		place, height := 4+24*random.Float64(), 0.5+random.Float64()
		for i := range points {
			x.Row(row)[i] = float32(height * math.Exp(-math.Pow((float64(i)-place)/4, 2)))
		}
	}
	return x
}

func main() {
	lost, err := compress(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("new curves lose %.2f%% of their energy on the way through the code\n", 100*lost)
}

// compress returns the squared error on new curves, as a share of their own squares.
func compress(ctx context.Context) (float64, error) {
	model, err := train.New[float32](train.Network{Forward: layers.Sequential(encoder, decoder), Loss: layers.SquaredError}, points, 0)
	if err != nil {
		return 0, err
	}
	x, fresh := bumps(2000, 1), bumps(200, 2)
	if _, err := model.Fit(ctx, x, x, train.Settings{Optimizer: optim.Adam{Rate: 0.003}, Epochs: 150}); err != nil {
		return 0, err
	}

	// Weights go by name, so the encoder alone can take its own from the whole.
	half, err := train.NewFrom[float32](train.Network{Forward: encoder}, points, model.Params())
	if err != nil {
		return 0, err
	}
	codes, err := half.Predict(fresh)
	if err != nil {
		return 0, err
	}
	fmt.Printf("the curve %.1f\nhas the code %.2f\n", fresh.Row(0), codes.Row(0))

	restored, err := model.Predict(fresh)
	if err != nil {
		return 0, err
	}
	var lost, energy float32
	for i, value := range fresh.Values {
		miss := restored.Values[i] - value
		lost, energy = lost+miss*miss, energy+value*value
	}
	return float64(lost / energy), nil
}
