// Dqn learns to balance a pole on a cart by deep Q-learning, with a replay memory and a target network.
package main

import (
	"errors"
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

const longest, goal, capacity, batch = 200, 195, 50_000, 64

// cart is the place and the speed of the cart, and the angle and the spin of the pole, as in Gymnasium's CartPole-v0.
type cart [4]float64

func start(random *rand.Rand) (c cart) {
	for i := range c {
		c[i] = 0.1*random.Float64() - 0.05
	}
	return c
}

// push moves the cart to the left, with action 0, or to the right.
func (c cart) push(action int) (next cart, isUp bool) {
	sin, cos := math.Sincos(c[2])
	force := (float64(20*action-10) + 0.05*c[3]*c[3]*sin) / 1.1
	turn := (9.8*sin - cos*force) / (0.5 * (4.0/3 - 0.1*cos*cos/1.1))
	next = cart{c[0] + 0.02*c[1], c[1] + 0.02*(force-0.05*turn*cos/1.1), c[2] + 0.02*c[3], c[3] + 0.02*turn}
	return next, math.Abs(next[0]) <= 2.4 && math.Abs(next[2]) <= 12*math.Pi/180
}

// values gives the worth of each action.
func values(b *graph.Builder, network, input string) *gorgonia.Node {
	x := layers.ReLU(b, layers.Dense(b, network+".hidden1", b.Floats(input, "batch, 4"), 64))
	x = layers.ReLU(b, layers.Dense(b, network+".hidden2", x, 64))
	return layers.Dense(b, network+".output", x, 2)
}

// loss is the temporal-difference error. The only reward is −1 for a fall.
func loss(b *graph.Builder) *gorgonia.Node {
	future := b.Scale(0.99, b.Max(values(b, "target", "next"), 1))
	taken := b.TakeAlong(values(b, "online", "state"), b.Ints("action", "batch, 1"), 1)
	return layers.MeanSquaredError(b, taken, b.Where(b.Floats("isUp", "batch, 1"), future, b.Const(-1)))
}

// learn plays until the moving average of its episodes' lengths reaches the goal, and returns the policy.
func learn(seed uint64) (*train.Function[float32], error) {
	s, random := train.NewSession[float32](seed), rand.New(rand.NewPCG(seed, 0))
	step := s.Step(optim.Adam{}, loss, "online")
	policy := s.Function(func(b *graph.Builder) *gorgonia.Node { return b.ArgMax(values(b, "online", "state"), 1) })
	states, nexts, actions, areUp := make([]float64, 4*capacity), make([]float64, 4*capacity), make([]int, capacity), make([]bool, capacity)
	memory := graph.Tensors{
		"state": graph.NewTensor(states, -1, 4), "next": graph.NewTensor(nexts, -1, 4),
		"action": graph.NewTensor(actions, -1, 1), "isUp": graph.NewTensor(areUp, -1, 1),
	}
	if err := s.Copy("online", "target"); err != nil {
		return nil, err
	}
	rows, recent := make([]int, batch), 0.0
	for episode := range 2000 {
		length := 0
		for c, isUp := start(random), true; isUp && length < longest; length++ {
			best, err := policy.Run(graph.Tensors{"state": graph.NewTensor(c[:], 1, 4)})
			if err != nil {
				return nil, err
			}
			action, row := best.Ints()[0], step.Count()%capacity
			if random.Float64() < max(0.02, 1-float64(step.Count())/3000) {
				action = random.IntN(2)
			}
			copy(states[4*row:], c[:])
			c, isUp = c.push(action)
			copy(nexts[4*row:], c[:])
			actions[row], areUp[row] = action, isUp

			for i := range rows {
				rows[i] = random.IntN(min(step.Count()+1, capacity))
			}
			replay, err := graph.TakeRows(memory, rows)
			if err == nil {
				_, err = step.Run(replay)
			}
			if err = errors.Join(err, s.Blend("online", "target", 0.02)); err != nil {
				return nil, err
			}
		}
		recent += 0.2 * (float64(length) - recent)
		if recent >= goal {
			fmt.Printf("the pole stays up after %d episodes and %d steps\n", episode+1, step.Count())
			return policy, nil
		}
	}
	return nil, errors.New("the pole still falls")
}

func main() {
	if _, err := learn(1); err != nil {
		log.Fatal(err)
	}
}
