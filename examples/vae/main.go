// Vae trains a variational autoencoder on the digits of samples/digits.csv, and draws new ones from its decoder.
package main

import (
	"context"
	"fmt"
	"log"

	"gorgonia.org/gorgonia"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/data/files"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
)

const latent = 6

// encode draws a code for each image, and adds the code's divergence from the standard normal to the loss.
func encode(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	h := layers.ReLU(b, layers.Dense(b, "encoder.hidden", x, 128))
	mean, logVariance := layers.Dense(b, "encoder.mean", h, latent), layers.Dense(b, "encoder.log_variance", h, latent)
	divergence := b.Sub(b.Add(b.Square(mean), b.Expm1(logVariance)), logVariance)
	b.AddLoss("kl", b.Scale(0.5, b.Mean(b.Sum(divergence, 1))))
	return b.Add(mean, b.Mul(b.Exp(b.Scale(0.5, logVariance)), b.Normal(mean.Shape()...)))
}

// decode gives for each pixel the logit of its being inked.
var decode = layers.Sequential(layers.Named(layers.Dense, "decoder.hidden", 128), layers.ReLU, layers.Named(layers.Dense, "decoder.output", 64))

// digits returns the images, with each pixel inked or not. A fifth are held out.
func digits(ctx context.Context, path string) (known, heldOut graph.Tensors, err error) {
	table, err := files.ReadFile(ctx, path, files.Options{})
	if err != nil {
		return nil, nil, err
	}
	pixels, err := data.MatrixFromTable[float32](table, table.Names()[:64]...)
	if err != nil {
		return nil, nil, err
	}
	inked := make([]bool, len(pixels.Values))
	for i, shade := range pixels.Values {
		inked[i] = shade >= 8
	}
	return train.HoldOut(graph.Tensors{"image": graph.NewTensor(inked, -1, 64)}, 0.2, 1)
}

// learn returns a bound on the negative log-likelihood of a held-out image, in nats, and so many new images.
func learn(ctx context.Context, known, heldOut graph.Tensors, count int) (bound float64, drawn graph.Tensor, err error) {
	s := train.NewSession[float32](1)
	step := s.Step(optim.Adam{Rate: 0.002}, func(b *graph.Builder) *gorgonia.Node {
		x := b.Floats("image", "batch, 64")
		return layers.BinaryCrossEntropy(b, decode(b, encode(b, x)), x)
	})
	history, err := step.Fit(ctx, train.Shuffled(known, 50, 1), train.FitSettings{
		Epochs: 100, Validation: train.InOrder(heldOut, 100),
	})
	if err != nil {
		return 0, drawn, err
	}
	drawn, err = s.Function(func(b *graph.Builder) *gorgonia.Node { return b.Sigmoid(decode(b, b.Normal(count, latent))) }).Run(nil)
	return history.Epochs[len(history.Epochs)-1].ValidationLoss, drawn, err
}

func main() {
	known, heldOut, err := digits(context.Background(), "samples/digits.csv")
	if err != nil {
		log.Fatal(err)
	}
	bound, drawn, err := learn(context.Background(), known, heldOut, 8)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("a held-out digit costs at most %.1f nats; here are new ones\n", bound)
	for row := range 8 {
		for i := range 8 * 8 {
			fmt.Printf("%c", " .+##"[int(4*drawn.Float32s()[i/8*64+row*8+i%8])])
		}
		fmt.Println()
	}
}
