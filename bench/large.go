package bench

import (
	"fmt"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"gorgonia.org/gorgonia"
)

// LargeWorkloads have many classes, large embeddings, long sequences or large images.
var LargeWorkloads = []Workload{
	gptWorkload("gpt", 128, 4),
	gptWorkload("gpt-long", 2048, 1),
	{"classes", []int{64, 16, 1500}, 512, "relu", "softmax", "adam", "float32"},
	{"recommender", []int{2, 1}, 256, "relu", "binary", "sparseadam", "float32"},
	deepWorkload("lstm-long", 256, 32),
	deepWorkload("separable", 64*64*3, 32),
	{droppedIn, []int{28 * 28, 10}, 100, "relu", "softmax", "rmsprop", "float32"},
	{costAlone, []int{28 * 28, 10}, 100, "relu", "softmax", "rmsprop", "float32"},
}

const users = 1_000_000

// recommender multiplies the embeddings of a user and an item, each one of so many.
func recommender(count int) layers.Layer {
	return func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
		embed := func(name string, column int) *gorgonia.Node {
			return layers.Embedding(b, name, b.Slice(x, nil, gorgonia.S(column)), layers.Vocabulary{Size: count, Width: 64})
		}
		return b.Sum(b.Mul(embed("users", 0), embed("items", 1)), 1)
	}
}

var longLSTM = layers.Sequential(
	layers.Named(layers.Embedding, "words", layers.Vocabulary{Size: 10_000, Width: 128}),
	layers.Named(layers.LSTM, "lstm", layers.Recurrent{Units: 128, Layers: 2}),
)

// separable is in the style of MobileNet.
func separable() deepNetwork {
	side, width := 32, 32
	n := deepNetwork{first: side * side * 27 * width}
	n.forward = n.first
	stack := []layers.Layer{layers.Shaped(64, 64, 3), normalised("0", layers.Conv{Filters: width, Size: 3, Stride: 2, Padding: 1})}
	for i, block := range []struct{ filters, stride int }{{64, 1}, {128, 2}, {128, 1}, {256, 2}, {256, 1}} {
		stack = append(stack,
			normalised(fmt.Sprint(i+1, "d"), layers.Conv{Filters: width, Groups: width, Size: 3, Stride: block.stride, Padding: 1}),
			normalised(fmt.Sprint(i+1, "p"), layers.Conv{Filters: block.filters, Size: 1}))
		side /= block.stride
		n.forward += side * side * width * (9 + block.filters)
		width = block.filters
	}
	n.body = layers.Sequential(append(stack, layers.GlobalAveragePool)...)
	return n
}
