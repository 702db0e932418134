// Transformer trains a tiny causal transformer to predict the next character of a short text, and
// lets it write. With so little to read, it mostly learns the text by heart.
package main

import (
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

const text = "a farmer knocks on a melon and listens. a dull sound means that it is ripe, and a clear sound means " +
	"that it must wait. she looks at the stem, which curls when the fruit is sweet. nobody taught her these rules: " +
	"she cut a thousand melons open, and was wrong a little less each time. "

const (
	steps = 16 // the characters that the network sees at once
	width = 32
)

var alphabet = slices.Compact(slices.Sorted(slices.Values([]byte(text))))

// network gives, for each step, the logits of the character that follows it.
var network = train.Network{
	Forward: layers.Sequential(
		layers.Named(layers.Embedding, "characters", layers.Vocabulary{Size: len(alphabet), Width: width}),
		func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node { return layers.Positions(b, "positions", x) },
		layers.Residual(
			layers.Named(layers.LayerNorm, "norm1", layers.Norm{}),
			layers.Named(layers.Attention, "attention", layers.Heads{Count: 4, Causal: true}),
		),
		layers.Residual(
			layers.Named(layers.LayerNorm, "norm2", layers.Norm{}),
			layers.Named(layers.Dense, "widen", 4*width), layers.GELU, layers.Named(layers.Dense, "narrow", width),
		),
		layers.Named(layers.LayerNorm, "norm3", layers.Norm{}),
		layers.Named(layers.Dense, "output", len(alphabet)),
	),
	Loss: func(b *graph.Builder, logits, target *gorgonia.Node) *gorgonia.Node {
		return b.Scale(1.0/steps, layers.SoftmaxCrossEntropy(b, logits, target))
	},
}

func main() {
	model, err := learn(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	sample, err := write(model, text[:steps], 200)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sample)
}

func tokens(s string) (list []float32) {
	for _, c := range []byte(s) {
		list = append(list, float32(slices.Index(alphabet, c)))
	}
	return list
}

// learn trains on every stretch of the text. Its target is the same stretch one character later.
func learn(ctx context.Context) (*train.Model[float32], error) {
	all := tokens(text)
	x, y := data.NewMatrix[float32](len(all)-steps, steps), data.NewMatrix[float32](len(all)-steps, steps)
	for row := range x.Rows {
		copy(x.Row(row), all[row:])
		copy(y.Row(row), all[row+1:])
	}
	model, err := train.New[float32](network, steps, 0)
	if err != nil {
		return nil, err
	}
	history, err := model.Fit(ctx, x, y, train.Settings{Optimizer: optim.Adam{Rate: 0.005}, Batch: 16, Epochs: 60})
	if err != nil {
		return nil, err
	}
	fmt.Printf("loss for a character: %.2f at first, %.2f at last\n", history.Epochs[0].Loss, history.Epochs[len(history.Epochs)-1].Loss)
	return model, nil
}

// write adds the likeliest next character to a prompt of at least steps characters, count times.
func write(model *train.Model[float32], prompt string, count int) (string, error) {
	logits := make([]float32, model.Outputs())
	for range count {
		if err := model.PredictInto(logits, tokens(prompt[len(prompt)-steps:])); err != nil {
			return "", err
		}
		last := logits[len(logits)-len(alphabet):]
		prompt += string(alphabet[slices.Index(last, slices.Max(last))])
	}
	return prompt, nil
}
