// Llama trains a small model of Llama's design on the bytes of a text, and goes on from a prompt.
// With no file it learns a short story by heart.
//
//	go run ./examples/llama [-steps N] [-prompt TEXT] [FILE]
package main

import (
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"strings"

	"gorgonia.org/gorgonia"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
)

//go:embed melon.txt
var story string

const width, depth, span, batch = 64, 2, 64, 4

// llama gives the logits of the byte after each token. With a cache, a run goes on where the last one ended.
func llama(b *graph.Builder, tokens *gorgonia.Node, cache int) *gorgonia.Node {
	bytes := layers.Vocabulary{Size: 256, Width: width, Init: layers.Normal(0, 0.02)}
	heads := layers.Heads{Count: 4, KeyCount: 2, Causal: true, NoBias: true, Rotary: 10000, Cache: cache}
	x := layers.Embedding(b, "bytes", tokens, bytes)
	for i := range depth {
		block := fmt.Sprintf("block%d.", i)
		x = b.Add(x, layers.Attention(b, block+"attention", layers.RMSNorm(b, block+"norm1", x, layers.Norm{}), heads))
		h := layers.RMSNorm(b, block+"norm2", x, layers.Norm{})
		h = b.Mul(layers.SiLU(b, layers.Linear(b, block+"gate", h, 2*width)), layers.Linear(b, block+"up", h, 2*width))
		x = b.Add(x, layers.Linear(b, block+"down", h, width))
	}
	return layers.Unembed(b, "bytes", layers.RMSNorm(b, "norm", x, layers.Norm{}), bytes)
}

// windows streams the text, so it may be of any length. Each pass cuts it at other places.
func windows(text io.ReadSeeker) train.Batches {
	random, chunk := rand.New(rand.NewPCG(1, 0)), make([]byte, batch*(span+1))
	return func(yield func(graph.Tensors, error) bool) {
		_, err := text.Seek(random.Int64N(span), io.SeekStart)
		for err == nil {
			var n int
			n, err = io.ReadFull(text, chunk)
			if n > span && !yield(graph.Tensors{"text": graph.NewTensor(chunk[:n-n%(span+1)], -1, span+1)}, nil) {
				return
			}
		}
		if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			yield(nil, err)
		}
	}
}

func learn(ctx context.Context, s *train.Session[float32], text io.ReadSeeker, steps int) error {
	step := s.Step(optim.Clipped{Optimizer: optim.AdamW{}}, func(b *graph.Builder) *gorgonia.Node {
		window := b.Ints("text", "batch, steps")
		return layers.CrossEntropy(b, llama(b, b.SliceAlong(window, 1, 0, -1), 0), b.SliceAlong(window, 1, 1, graph.End))
	})
	_, err := step.Fit(ctx, windows(text), train.FitSettings{
		Steps: steps, StepsPerEpoch: 50, Rate: optim.WarmUpCosine(5e-3, 1e-4, steps/10, steps),
		OnProgress: func(p train.Progress) { fmt.Printf("step %d: loss %.3f\n", p.Step, p.Loss) },
	})
	return err
}

// write continues the prompt up to the length that the model was trained on.
func write(s *train.Session[float32], prompt string, temperature float64) (string, error) {
	next := s.Function(func(b *graph.Builder) *gorgonia.Node {
		logits := llama(b, b.Ints("tokens", "1, steps"), span)
		return b.Sample(b.Select(logits, 1, -1), temperature)
	})
	text := []byte(prompt)
	tokens := graph.NewTensor(text, 1, -1)
	for len(text) < span {
		var err error
		if tokens, err = next.Run(graph.Tensors{"tokens": tokens}); err != nil {
			return "", err
		}
		text = append(text, byte(tokens.Ints()[0]))
	}
	return string(text), nil
}

func main() {
	steps, prompt := flag.Int("steps", 400, "of training"), flag.String("prompt", "Her son asks", "to go on from")
	flag.Parse()
	var text io.ReadSeeker = strings.NewReader(story)
	if flag.NArg() > 0 {
		file, err := os.Open(flag.Arg(0))
		check(err)
		text = file
	}
	s := train.NewSession[float32](1)
	check(learn(context.Background(), s, text, *steps))
	written, err := write(s, *prompt, 0.5)
	check(err)
	fmt.Println(written)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
