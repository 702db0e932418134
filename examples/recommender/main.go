// Recommender predicts ratings by matrix factorisation: a vector and a bias for each user and each item.
// With SparseAdam a step touches only the rows that it read, so it costs no more for larger tables.
package main

import (
	"context"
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

const users, items, noise = 2000, 1000, 0.3

func rating(b *graph.Builder) *gorgonia.Node {
	embed := func(name, input string, size, width int) *gorgonia.Node {
		table := layers.Vocabulary{Size: size, Width: width, Init: layers.Normal(0, 0.05)}
		return layers.Embedding(b, name, b.Ints(input, "batch"), table)
	}
	match := b.Sum(b.Mul(embed("users", "user", users, 4), embed("items", "item", items, 4)), -1)
	biases := b.Add(embed("user_bias", "user", users, 1), embed("item_bias", "item", items, 1))
	return b.Add(b.Add(match, biases), b.Param("mean", layers.Constant(3), 1))
}

// ratings makes up ratings from a hidden bias and three hidden tastes for each user and each item.
func ratings(count int, seed uint64) graph.Tensors {
	hidden, random := make([][4]float64, users+items), rand.New(rand.NewPCG(0, 0))
	for i := range hidden {
		hidden[i] = [4]float64{random.NormFloat64(), random.NormFloat64(), random.NormFloat64(), random.NormFloat64()}
	}
	random = rand.New(rand.NewPCG(seed, 1))
	user, item, stars := make([]int, count), make([]int, count), make([]float64, count)
	for i := range count {
		user[i], item[i] = random.IntN(users), random.IntN(items)
		u, v := hidden[user[i]], hidden[users+item[i]]
		stars[i] = 3 + 0.4*(u[0]+v[0]+u[1]*v[1]+u[2]*v[2]+u[3]*v[3]) + noise*random.NormFloat64()
	}
	return graph.Tensors{"user": graph.NewTensor(user), "item": graph.NewTensor(item), "stars": graph.NewTensor(stars, -1, 1)}
}

// learn returns the root mean squared error on the held-out ratings.
func learn(ctx context.Context, known, heldOut graph.Tensors) (float64, error) {
	step := train.NewSession[float32](1).Step(optim.SparseAdam{Rate: 0.01}, func(b *graph.Builder) *gorgonia.Node {
		return layers.MeanSquaredError(b, rating(b), b.Floats("stars", "batch, 1"))
	})
	history, err := step.Fit(ctx, train.Shuffled(known, 128, 1), train.FitSettings{Epochs: 10, Validation: train.InOrder(heldOut, 1000)})
	if err != nil {
		return 0, err
	}
	return math.Sqrt(history.Epochs[len(history.Epochs)-1].ValidationLoss), nil
}

func main() {
	miss, err := learn(context.Background(), ratings(100_000, 1), ratings(10_000, 2))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("held-out ratings are missed by %.3f stars; their noise is %.3f\n", miss, noise)
}
