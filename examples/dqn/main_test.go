package main

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/xigua-nn/xigua/graph"
)

func meanLength(act func(cart) int) float64 {
	const episodes = 50
	random, total := rand.New(rand.NewPCG(7, 7)), 0
	for range episodes {
		length := 0
		for c, isUp := start(random), true; isUp && length < longest; length++ {
			c, isUp = c.push(act(c))
		}
		total += length
	}
	return float64(total) / episodes
}

func TestBalancesThePole(t *testing.T) {
	policy, err := learn(1)
	require.NoError(t, err)
	learned := meanLength(func(c cart) int {
		action, err := policy.Run(graph.Tensors{"state": graph.NewTensor(c[:], 1, 4)})
		require.NoError(t, err)
		return action.Ints()[0]
	})
	coin := rand.New(rand.NewPCG(1, 1))
	require.InDelta(t, 22, meanLength(func(cart) int { return coin.IntN(2) }), 5, "random pushes")
	require.Greater(t, learned, 100.0)
}
