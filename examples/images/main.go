// Images trains a convolutional network with batch normalisation on 8×8 images of digits.
// Run it from the repository's root: go run ./examples/images
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/data/files"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
)

func block(name string, filters int) layers.Layer {
	return layers.Sequential(
		layers.Named(layers.Conv2D, name, layers.Conv{Filters: filters, Size: 3, Padding: 1, NoBias: true}),
		layers.Named(layers.BatchNorm, name+"_norm", layers.Norm{}),
		layers.ReLU,
		layers.With(layers.MaxPool, layers.Pool{Size: 2}),
	)
}

var network = train.Network{
	Forward: layers.Sequential(
		layers.Shaped(8, 8, 1), block("conv1", 16), block("conv2", 32), layers.Flatten, layers.Named(layers.Dense, "output", 10),
	),
	Loss:     layers.SoftmaxCrossEntropy,
	Activate: layers.Softmax,
}

func main() {
	accuracy, err := classify(context.Background(), "samples/digits.csv")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("accuracy on the held-out images: %.1f%%\n", 100*accuracy)
}

// classify trains on four fifths of the images, and returns the accuracy on the others.
func classify(ctx context.Context, path string) (float64, error) {
	x, y, err := read(ctx, path)
	if err != nil {
		return 0, err
	}
	trained, held, splitErr := data.HoldOut(x.Rows, 0.2, nil, 0)
	model, err := train.New[float32](network, x.Cols, 0)
	if err := cmp.Or(splitErr, err); err != nil {
		return 0, err
	}
	fmt.Println(model.Summary())
	if _, err := model.Fit(ctx, x, y, train.Settings{Optimizer: optim.Adam{Rate: 0.003}, Epochs: 10, Rows: trained}); err != nil {
		return 0, err
	}
	probabilities, err := model.Predict(x)
	if err != nil {
		return 0, err
	}
	var right float64
	for _, row := range held {
		p := probabilities.Row(row)
		if slices.Index(p, slices.Max(p)) == int(y.Values[row]) {
			right++
		}
	}
	return right / float64(len(held)), nil
}

// read returns the pixels as they are, which batch normalisation makes good enough, and the digits' class numbers.
func read(ctx context.Context, path string) (x, y data.Matrix[float32], err error) {
	table, err := files.ReadFile(ctx, path, files.Options{})
	if err != nil {
		return x, y, err
	}
	pixels, digits, err := table.SplitTarget("digit")
	if err != nil {
		return x, y, err
	}
	inputs, inputsErr := data.FitInputs(pixels, nil, data.InputOptions{Scaling: data.Raw})
	target, targetErr := data.FitTarget(digits, nil, data.Classify)
	if err := cmp.Or(inputsErr, targetErr); err != nil {
		return x, y, err
	}
	x, inputsErr = data.EncodeInputs[float32](inputs, pixels)
	y, targetErr = data.EncodeClasses[float32](target, digits)
	return x, y, cmp.Or(inputsErr, targetErr)
}
