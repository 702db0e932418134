package book

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

// Subject is a declared graph, with values, for [Gradcheck].
type Subject struct {
	Description string
	Cost        *gorgonia.Node
	Params      gorgonia.Nodes
	Book        *Graph // nil if the network is not of the book's form
}

// Design chooses a network and a random batch for it. Only Sizes is required.
type Design struct {
	Sizes      []int             // the number of inputs, and then of each layer's units
	Activation models.Activation // of the hidden units; default sigmoid
	Loss       Loss              // default Squared
	Float32    bool
	Batch      int // default 4
	Seed       uint64
}

// Loss names a loss together with the output units that suit it.
type Loss string

// The losses.
const (
	Squared        Loss = "squared"    // of sigmoid outputs if the activation is sigmoid, and else of linear ones
	Softmax        Loss = "softmax"    // cross-entropy of one class among the outputs
	Binary         Loss = "binary"     // cross-entropy of each output
	PerceptronLoss Loss = "perceptron" // needs a network with no hidden layer
)

var losses = map[Loss]train.Measure{
	Squared: layers.SquaredError, Softmax: layers.SoftmaxCrossEntropy, Binary: layers.BinaryCrossEntropy, PerceptronLoss: layers.PerceptronLoss,
}

// Declare builds the network with random weights, at which no unit saturates.
func (d Design) Declare() (*Subject, error) {
	d.Activation, d.Loss = cmp.Or(d.Activation, models.Sigmoid), cmp.Or(d.Loss, Squared)
	switch {
	case d.Loss == PerceptronLoss:
		return d.declare(models.KindPerceptron, nil)
	case d.Loss == Squared && d.Activation == models.Sigmoid:
		return d.declare(models.KindBP, nil)
	}
	return d.declare(models.KindMLP, nil)
}

// DeclareModel builds a model's network, with its weights, precision and loss, on a random batch of
// encoded inputs. A batch of 0 stands for the default.
func DeclareModel(m *models.Model, batch int, seed uint64) (*Subject, error) {
	weights, err := m.Params()
	if err != nil {
		return nil, err
	}
	if err := checkDense(m); err != nil {
		return nil, err
	}
	a, output := m.Architecture, weights.Tensor("output.weight")
	d := Design{
		Sizes:      slices.Concat([]int{m.Inputs.Width()}, a.Hidden, output.Shape()[1:]),
		Activation: cmp.Or(a.Activation, models.Sigmoid), Loss: Squared,
		Float32: output.Dtype() == graph.DtypeOf[float32](), Batch: batch, Seed: seed,
	}
	if a.Kind == models.KindPerceptron {
		d.Loss = PerceptronLoss
	} else if a.Kind == models.KindMLP && m.Target.Task == data.Classify {
		d.Loss = Softmax
	}
	return d.declare(a.Kind, weights)
}

func (d Design) declare(kind models.Kind, weights *graph.Params) (*Subject, error) {
	d.Batch = cmp.Or(d.Batch, 4)
	if err := d.validate(); err != nil {
		return nil, err
	}
	params := graph.NewParams[float64](d.Seed)
	if d.Float32 {
		params = graph.NewParams[float32](d.Seed)
	}
	b := graph.NewBuilder(params, graph.Training)
	x, y := b.Param("x", layers.Uniform(-1, 1), d.Batch, d.Sizes[0]), d.declareTargets(b)
	if weights != nil {
		for _, name := range weights.Names() {
			if err := params.Set(name, weights.Values(name), weights.Tensor(name).Shape()...); err != nil {
				return nil, err
			}
		}
		params.Seal()
	}
	network, units, err := d.network(kind)
	if err != nil {
		return nil, err
	}
	cost := b.Name("cost", network.Loss(b, network.Forward(b, x), y))
	if b.Err() != nil {
		return nil, b.Err()
	}
	s := &Subject{Cost: cost, Params: b.Params()[2:]}
	s.Description = fmt.Sprintf("%s network, %s, %s loss, batch of %d, %v", dashed(d.Sizes), units, d.Loss, d.Batch, cost.Dtype())
	if kind != models.KindMLP {
		s.Book = &Graph{Cost: cost, X: x, Y: y, Layers: LayersOf(b), Perceptron: kind == models.KindPerceptron}
	}
	return s, nil
}

func (d Design) network(kind models.Kind) (network train.Network, units string, err error) {
	hidden, outputs := d.Sizes[1:len(d.Sizes)-1], d.Sizes[len(d.Sizes)-1]
	network, err = models.MLPNetwork(hidden, outputs, d.Activation, layers.Uniform(-0.1, 0.1))
	switch {
	case err != nil: // an unknown activation is refused for every kind
		return network, "", err
	case kind == models.KindPerceptron:
		return models.PerceptronNetwork(outputs, layers.Glorot), "step units", nil
	case kind == models.KindBP:
		return models.BPNetwork(hidden, outputs, layers.Glorot), "sigmoid units", nil
	}
	if units = "linear outputs"; len(hidden) > 0 {
		units = fmt.Sprintf("%s hidden units and %s", d.Activation, units)
	}
	network.Loss = losses[d.Loss]
	return network, units, nil
}

// declareTargets draws a class number for each row of a softmax, and else 0 or 1 for each output.
func (d Design) declareTargets(b *graph.Builder) *gorgonia.Node {
	outputs := d.Sizes[len(d.Sizes)-1]
	columns, choices := outputs, 2
	if d.Loss == Softmax {
		columns, choices = 1, outputs
	}
	draw := func(values []float64, _ []int, random *rand.Rand) {
		for i := range values {
			values[i] = float64(random.IntN(choices))
		}
	}
	return b.Param("y", draw, d.Batch, columns)
}

// A check holds several copies of the weights, and runs the network some hundred times.
const (
	maxCheckedLayers   = 201
	maxCheckedWeights  = 20_000_000
	maxCheckedValues   = 5_000_000     // in all the layers, for the batch
	maxCheckedProducts = 2_000_000_000 // weights times batch
)

func (d Design) validate() error {
	switch {
	case len(d.Sizes) < 2 || slices.Min(d.Sizes) < 1:
		return fmt.Errorf("the sizes are %v, but they must be the number of inputs and then of each layer's units, all at least 1", d.Sizes)
	case len(d.Sizes)-1 > maxCheckedLayers:
		return fmt.Errorf("%d layers are more than the limit of %d", len(d.Sizes)-1, maxCheckedLayers)
	case d.Batch < 1:
		return fmt.Errorf("the batch is %d, but it must be at least 1", d.Batch)
	case losses[d.Loss] == nil:
		return fmt.Errorf("unknown loss %q: use %s, %s, %s or %s", d.Loss, Squared, Softmax, Binary, PerceptronLoss)
	case d.Loss == PerceptronLoss && len(d.Sizes) > 2:
		return errors.New("a perceptron has no hidden layer: give two sizes, its inputs and its units")
	case d.Loss == Softmax && d.Sizes[len(d.Sizes)-1] == 1:
		return fmt.Errorf("a softmax of 1 output has no gradient: give it more outputs, or use the %s loss", Binary)
	}
	batch := float64(d.Batch)
	weights, values := 0.0, batch*float64(d.Sizes[0])
	for i, units := range d.Sizes[1:] {
		weights, values = weights+float64(d.Sizes[i])*float64(units), values+batch*float64(units)
	}
	switch {
	case weights > maxCheckedWeights:
		return fmt.Errorf("%.0f weights are more than the limit of %d for a check", weights, maxCheckedWeights)
	case values > maxCheckedValues || weights*batch > maxCheckedProducts:
		return fmt.Errorf("a batch of %d is too large to check with these sizes: the limits are %d for batch × units and %d for batch × weights", d.Batch, maxCheckedValues, maxCheckedProducts)
	}
	return nil
}
