package models

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

// LeNet is the convolutional network of [LeNetNetwork], in float32, for classes or quantities. Its inputs
// are one column of images, or a column of numbers for each pixel. The fields after Shape are as in [MLP].
type LeNet struct {
	// Shape is the height, the width and, if there are several, the channels. A column of images has its own.
	// Columns of pixels go row by row, with the channels of a pixel side by side.
	Shape []int
	Task  data.Task
	Goal  Goal

	Optimizer optim.Optimizer
	Schedule  Schedule
	Batch     int
	Epochs    int

	Validation   float64
	Patience     int
	MaxErrorRate float64
	MinUpdate    float64
	Search       optim.Search

	Seed       uint64
	Checkpoint *train.Checkpoint
	OnProgress func(train.Progress)
}

// enoughImages is the most that are held out by default. More would sharpen the score little.
const enoughImages = 3000

// Fit implements [Learner].
func (s LeNet) Fit(ctx context.Context, inputs *data.Table, target *data.Column) (*Model, error) {
	return s.FitRows(ctx, inputs, target, nil)
}

// FitRows implements [Learner].
func (s LeNet) FitRows(ctx context.Context, inputs *data.Table, target *data.Column, rows []int) (*Model, error) {
	j, err := newJob(ctx, KindLeNet, s, inputs, target, rows)
	if err == nil && s.Goal.Time != "" {
		j.features, err = j.features.Drop(s.Goal.Time) // it is no pixel
	}
	if err != nil {
		return nil, err
	}
	own := descent{
		train.Settings{Optimizer: s.Optimizer, Batch: s.Batch, Epochs: s.Epochs, Search: s.Search, Seed: s.Seed, Checkpoint: s.Checkpoint, OnProgress: s.OnProgress},
		s.Schedule, stopping{s.Validation, s.MaxErrorRate, s.MinUpdate, s.Patience},
	}
	share := own.stop.share(min(defaultShare(j), enoughImages/float64(j.len())))
	d, err := j.holdOut(ctx, share, s.Seed, data.InputOptions{})
	if err != nil {
		return nil, err
	}
	m := d.model
	if m.Architecture.Shape, err = asImages(m.Inputs, s.Shape); err != nil {
		return nil, err
	}
	own.Checkpoint = own.Checkpoint.Part("", m.Architecture.Shape)
	trained := len(d.trained)
	settings, settingsErr := own.complete(d, optim.AdamW{Rate: 0.003, Decay: 0.1}, min(defaultBatch(trained), 64), min(max(60_000/trained, 10), 200))
	declared, declareErr := declareLeNet(m)
	if err := cmp.Or(settingsErr, declareErr); err != nil {
		return nil, err
	}
	return fit(ctx, d, declared, encodeTargets[float32], settings)
}

func (s LeNet) aim() aim {
	return aim{task: s.Task, goal: s.Goal, needsClasses: true}
}

func (s LeNet) quietly(c *train.Checkpoint) Learner {
	s.Checkpoint, s.OnProgress = c, nil
	return s
}

// asImages returns the shape of the images that an encoder gives. It puts columns of pixels on one
// scale, from 0 to 1, since a filter must mean the same at every place.
func asImages(e *data.InputEncoder, shape []int) ([]int, error) {
	first := e.Columns[0]
	if len(e.Columns) == 1 && first.Kind == data.Image {
		if len(shape) == 0 {
			shape = first.Shape
		}
		return slices.Clone(shape), nil
	}
	low, high := first.Min, first.Max
	for _, c := range e.Columns {
		if c.Kind != data.Number || c.LeftOut != "" {
			return nil, fmt.Errorf("a lenet reads one column of images, or only columns of pixels, but there is column %v", c)
		}
		low, high = min(low, c.Min), max(high, c.Max)
	}
	if len(shape) == 0 {
		return nil, fmt.Errorf("to read %d columns as pixels, a lenet needs the Shape setting: the images' height, width and any channels", len(e.Columns))
	}
	for i := range e.Columns {
		e.Columns[i].Center, e.Columns[i].Scale = low, high-low
	}
	return slices.Clone(shape), nil
}

func declareLeNet(m *Model) (train.Network, error) {
	return withLoss(m, LeNetNetwork(m.Architecture.Shape, m.outputs())), nil
}

// LeNetNetwork declares LeNet-5 for rows of pixels, given the images' height, width and, if there are
// several, channels. Its layers are conv1 (6 filters of 5×5, padding 2) and conv2 (16 of 5×5), each
// with a ReLU and a 2×2 max pool, and the dense hidden1 (120), hidden2 (84) and output. If a side is
// below 16, conv2 is padded too. The outputs are logits, with the softmax cross-entropy.
func LeNetNetwork(shape []int, outputs int) train.Network {
	network := train.Network{Loss: layers.SoftmaxCrossEntropy, Activate: layers.Softmax}
	height, width, channels, err := imageAxes(shape)
	if err != nil {
		network.Forward = func(b *graph.Builder, _ *gorgonia.Node) *gorgonia.Node { return b.Failf("%v", err) }
		return network
	}
	second, pool := layers.Conv{Filters: 16, Size: 5}, layers.With(layers.MaxPool, layers.Pool{Size: 2})
	if min(height, width) < 16 {
		second.Padding = 2
	}
	network.Forward = layers.Sequential(
		layers.Shaped(height, width, channels),
		layers.Named(layers.Conv2D, "conv1", layers.Conv{Filters: 6, Size: 5, Padding: 2}), layers.ReLU, pool,
		layers.Named(layers.Conv2D, "conv2", second), layers.ReLU, pool,
		layers.Flatten,
		layers.Named(layers.Dense, "hidden1", 120), layers.ReLU,
		layers.Named(layers.Dense, "hidden2", 84), layers.ReLU,
		layers.Named(layers.Dense, outputLayer, outputs),
	)
	return network
}

func imageAxes(shape []int) (height, width, channels int, err error) {
	if len(shape) < 2 || len(shape) > 3 || min(shape[0], shape[1]) < 4 || slices.Min(shape) < 1 {
		return 0, 0, 0, fmt.Errorf("the images have shape %.80s, but a lenet needs a height and a width of at least 4, and then any channels", fmt.Sprint(shape))
	}
	if channels = 1; len(shape) == 3 {
		channels = shape[2]
	}
	return shape[0], shape[1], channels, nil
}

func checkLeNet(m *Model, batch int) error {
	shape := m.Architecture.Shape
	height, width, channels, err := imageAxes(shape)
	area := float64(height) * float64(width)
	switch pixels := area * float64(channels); {
	case err != nil:
		return err
	case pixels > maxImageValues:
		return fmt.Errorf("an image of shape %v has %.0f values, more than the limit of %d", shape, pixels, maxImageValues)
	case int(pixels) != m.Inputs.Width():
		return fmt.Errorf("an image of shape %v has %.0f values, but the inputs give %d", shape, pixels, m.Inputs.Width())
	}
	// A convolution reads 25 values for each that it is given. The pools leave about one for each place.
	weights, values := 150*float64(channels)+120*area+84*float64(m.outputs()), area*(25*float64(channels)+50)
	return checkTotals(m, weights, values, batch)
}
