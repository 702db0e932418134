package bench

import (
	"fmt"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"gorgonia.org/gorgonia"
)

// The sizes of a Llama-style language model of 15 million weights.
const (
	vocabulary = 32_000
	gptWidth   = 288
	gptHidden  = 768
	gptHeads   = 6
	gptBlocks  = 6

	gptWeights = gptBlocks*gptWidth*(4*gptWidth+3*gptHidden) + vocabulary*gptWidth // in products
)

// gpt maps tokens to the logits of those that follow. With a cache of so many steps, it generates.
func gpt(cache int) layers.Layer {
	words := layers.Vocabulary{Size: vocabulary, Width: gptWidth, Init: layers.Normal(0, 0.02)}
	heads := layers.Heads{Count: gptHeads, Causal: true, NoBias: true, Rotary: 10000, Cache: cache}
	return func(b *graph.Builder, tokens *gorgonia.Node) *gorgonia.Node {
		x := layers.Embedding(b, "words", tokens, words)
		for i := range gptBlocks {
			name := fmt.Sprint("block", i, ".")
			x = b.Add(x, layers.Attention(b, name+"attention", layers.RMSNorm(b, name+"norm1", x, layers.Norm{}), heads))
			h := layers.RMSNorm(b, name+"norm2", x, layers.Norm{})
			h = b.Mul(layers.SiLU(b, layers.Linear(b, name+"gate", h, gptHidden)), layers.Linear(b, name+"up", h, gptHidden))
			x = b.Add(x, layers.Linear(b, name+"down", h, gptWidth))
		}
		return layers.Unembed(b, "words", layers.RMSNorm(b, "norm", x, layers.Norm{}), words)
	}
}

func gptWorkload(name string, steps, batch int) Workload {
	return Workload{name, []int{steps, vocabulary}, batch, "relu", "tokens", "adamw", "float32"}
}

// gptNetwork counts the half of attention that a causal mask leaves.
func gptNetwork(steps int) deepNetwork {
	return deepNetwork{gpt(0), steps * (gptWeights + gptBlocks*steps*gptWidth), 0, vocabulary}
}
