// Unet finds the pixels of discs in noisy images, and leaves out the bars, which are just as bright.
// It is all convolutions, so it also takes images of another size than it was trained on. It saves itself as
// unet.safetensors, which train.Open runs without this source.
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

func block(b *graph.Builder, name string, x *gorgonia.Node, filters int) *gorgonia.Node {
	x = layers.Conv2D(b, name+".conv", x, layers.Conv{Filters: filters, Size: 3, Padding: 1})
	return layers.ReLU(b, layers.GroupNorm(b, name+".norm", x, layers.Norm{Groups: 4}))
}

// unet gives a logit for each pixel. The sides must be multiples of 4.
func unet(b *graph.Builder) *gorgonia.Node {
	half := layers.Pool{Size: 2}
	double := layers.Conv{Filters: 16, Size: 2, Stride: 2}
	fine := block(b, "down1", b.Floats("image", "batch, height, width, 1"), 16)
	coarse := block(b, "down2", layers.MaxPool(b, fine, half), 16)
	x := block(b, "bottom", layers.MaxPool(b, coarse, half), 32)
	x = block(b, "up2", b.Concat(-1, layers.ConvTranspose2D(b, "grow2", x, double), coarse), 16)
	x = block(b, "up1", b.Concat(-1, layers.ConvTranspose2D(b, "grow1", x, double), fine), 16)
	return layers.Conv2D(b, "output", x, layers.Conv{Filters: 1, Size: 1})
}

// shapes draws images with a disc and a bar for every 256 pixels, and the masks of the discs.
func shapes(random *rand.Rand, count, side int) graph.Tensors {
	pixels, mask := make([]float32, count*side*side), make([]bool, count*side*side)
	for first := 0; first < len(pixels); first += side * side {
		for shape := range 2 * side * side / 256 {
			x, y, radius := float64(side)*random.Float64(), float64(side)*random.Float64(), 3+2*random.Float64()
			for i := range side * side {
				dx, dy := float64(i%side)-x, float64(i/side)-y
				isDisc := shape%2 == 0 && dx*dx+dy*dy < radius*radius
				isBar := shape%2 == 1 && math.Abs(dx) < 1 && math.Abs(dy) < 2*radius
				if isDisc || isBar {
					pixels[first+i], mask[first+i] = 1, mask[first+i] || isDisc
				}
			}
		}
	}
	for i := range pixels {
		pixels[i] += float32(0.5 * random.NormFloat64())
	}
	return graph.Tensors{"image": graph.NewTensor(pixels, count, side, side, 1), "mask": graph.NewTensor(mask, count, side, side, 1)}
}

// learn trains the network, and saves its graph and weights.
func learn(ctx context.Context, path string) (*train.Session[float32], error) {
	const steps = 300
	s := train.NewSession[float32](1)
	step := s.Step(optim.Adam{}, func(b *graph.Builder) *gorgonia.Node {
		return layers.BinaryCrossEntropy(b, unet(b), b.Floats("mask", "batch, height, width, 1"))
	})
	batches := train.Shuffled(shapes(rand.New(rand.NewPCG(1, 0)), 1200, 16), 8, 1)
	if _, err := step.Fit(ctx, batches, train.FitSettings{Steps: steps, Rate: optim.WarmUpCosine(0.01, 1e-4, 20, steps)}); err != nil {
		return nil, err
	}
	return s, s.Function(unet).Save(path)
}

func main() {
	s, err := learn(context.Background(), "unet.safetensors")
	if err != nil {
		log.Fatal(err)
	}
	overlap := s.Function(func(b *graph.Builder) *gorgonia.Node {
		found, mask := b.Greater(unet(b), b.Const(0)), b.Floats("mask", "batch, height, width, 1")
		return b.Div(b.Sum(b.Mul(found, mask)), b.Sum(b.Maximum(found, mask)))
	})
	for _, side := range []int{16, 40} {
		iou, err := overlap.Run(shapes(rand.New(rand.NewPCG(2, 0)), 50, side))
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("on new images of %d × %[1]d, the intersection over union is %.3f\n", side, iou.Float32s()[0])
	}
}
