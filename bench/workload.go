package bench

import (
	"fmt"
	"math/rand/v2"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

// Workload is a network and how it is trained. It is dense unless its name is that of a deep one.
type Workload struct {
	Name       string `json:"name"`
	Sizes      []int  `json:"sizes"` // inputs, hidden layers, outputs
	Batch      int    `json:"batch"`
	Activation string `json:"activation"` // relu, sigmoid or tanh
	Loss       string `json:"loss"`       // softmax, tokens (a softmax for each step), binary, or squared after one more activation
	Optimizer  string `json:"optimizer"`  // sgd, momentum, adam or adamw
	Precision  string `json:"precision"`  // float32 or float64
}

// Workloads are the standard ones.
var Workloads = []Workload{
	{"book", []int{8, 10, 1}, 1, "sigmoid", "squared", "sgd", "float64"},
	{"tabular", []int{64, 100, 10}, 32, "relu", "softmax", "adam", "float32"},
	{"mnist", []int{784, 256, 128, 10}, 64, "relu", "softmax", "adam", "float32"},
	{"wide", []int{1024, 1024, 1024, 10}, 512, "relu", "softmax", "adam", "float32"},
}

// Prediction is one call of a workload's [Workload.Predictor].
type Prediction struct {
	Workload Workload
	Rows     int
}

// Predictions are the standard ones.
var Predictions = []Prediction{{tabular, 1}, {mnist, 1}, {mnist, 1024}}

// Name is the workload's name and the number of rows, as in "mnist-1024".
func (p Prediction) Name() string { return fmt.Sprint(p.Workload.Name, "-", p.Rows) }

// MultiplyAdds counts those in the products of a call.
func (p Prediction) MultiplyAdds() int { return p.Rows * p.Workload.weights() }

var (
	tabular, mnist = Workloads[1], Workloads[2]

	activations = map[string]func(*graph.Builder, *gorgonia.Node) *gorgonia.Node{
		"relu": layers.ReLU, "sigmoid": layers.Sigmoid, "tanh": layers.Tanh,
	}
	optimizers = map[string]optim.Optimizer{
		"sgd": optim.SGD{Rate: 0.01}, "momentum": optim.Momentum{Rate: 0.001}, "adam": optim.Adam{}, "adamw": optim.AdamW{},
		"rmsprop": optim.RMSProp{Rate: 0.001}, "sparseadam": optim.SparseAdam{},
	}
)

func (w Workload) network() train.Network {
	n := train.Network{Loss: layers.SoftmaxCrossEntropy}
	if w.Loss == "squared" {
		n.Loss = layers.SquaredError
	}
	n.Forward = func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
		for i, units := range w.Sizes[1:] {
			if x = layers.Dense(b, fmt.Sprint("layer", i+1), x, units); i < len(w.Sizes)-2 || w.Loss == "squared" {
				x = activations[w.Activation](b, x)
			}
		}
		return x
	}
	if deep, ok := deepNetworks[w.Name]; ok {
		n.Forward = layers.Sequential(deep.body, layers.Named(layers.Dense, "output", w.Sizes[1]))
		switch w.Loss {
		case "binary":
			n.Forward, n.Loss = deep.body, layers.BinaryCrossEntropy
		case "tokens":
			n.Forward, n.Loss = deep.body, layers.CrossEntropy
		}
	}
	return n
}

// weights counts the entries of the weight matrices.
func (w Workload) weights() (count int) {
	for i, units := range w.Sizes[1:] {
		count += w.Sizes[i] * units
	}
	return count
}

// MultiplyAdds counts those in the products of a step: each layer's output, the gradient of its
// weights and, for all layers but the first, the gradient of its input.
func (w Workload) MultiplyAdds() int {
	if deep, ok := deepNetworks[w.Name]; ok {
		return w.Batch * (3*deep.forward - deep.first)
	}
	return w.Batch * (3*w.weights() - w.Sizes[0]*w.Sizes[1])
}

// Batches is how many different batches a timing cycles through: from 8 to 2,000, and between
// those as many as make a short epoch and fit in 64 MiB.
func (w Workload) Batches() int {
	if w.IsDeep() {
		return w.deepBatches()
	}
	const leastRows = 16 // a smaller batch is hardly quicker, since it reads all the weights too
	byWork := int(2e10 / float64(6*max(leastRows, w.Batch)*w.weights()))
	byMemory := 64 << 20 / (w.Batch * (w.Sizes[0] + w.Sizes[len(w.Sizes)-1]) * w.bits() / 8)
	return max(8, min(2000, byWork, byMemory))
}

func (w Workload) deepBatches() int {
	switch {
	case w.Loss == "binary": // so that the rows of the tables do not stay in the cache
		return 200
	case w.MultiplyAdds() > 2e10:
		return 1
	case w.MultiplyAdds() > 2e9:
		return 2
	}
	return 16
}

func (w Workload) bits() int {
	if w.Precision == "float64" {
		return 64
	}
	return 32
}

// examples returns normal inputs, or tokens, and random classes: their numbers for a softmax, and else one-hot rows.
func examples[T graph.Float](w Workload, rows int) (x, y data.Matrix[T]) {
	random := rand.New(rand.NewPCG(1, 2))
	x = data.NewMatrix[T](rows, w.Sizes[0])
	for i := range x.Values {
		x.Values[i] = T(random.NormFloat64())
	}
	if tokens := deepNetworks[w.Name].tokens; tokens > 0 {
		drawTokens(x.Values, tokens)
	}
	outputs := w.Sizes[len(w.Sizes)-1]
	if w.Loss == "tokens" {
		y = data.NewMatrix[T](rows, x.Cols)
		copy(y.Values, x.Values[1:])
		return x, y
	}
	if w.Loss != "squared" {
		y = data.NewMatrix[T](rows, 1)
		for row := range rows {
			y.Values[row] = T(random.IntN(max(2, outputs)))
		}
		return x, y
	}
	y = data.NewMatrix[T](rows, outputs)
	for row := range rows {
		if class := random.IntN(max(2, outputs)); class < outputs {
			y.Row(row)[class] = 1
		}
	}
	return x, y
}

func drawTokens[T graph.Float](values []T, count int) {
	random := rand.New(rand.NewPCG(3, 4))
	for i := range values {
		values[i] = T(random.IntN(count))
	}
}

// Stepper returns a function that takes one training step, each time on the next batch.
func (w Workload) Stepper() (func() error, error) {
	if w.Precision == "float64" {
		return stepper[float64](w)
	}
	return stepper[float32](w)
}

// Profile times each stage of a training step.
func (w Workload) Profile() (graph.Profile, error) {
	if w.Precision == "float64" {
		return profile[float64](w)
	}
	return profile[float32](w)
}

func profile[T graph.Float](w Workload) (graph.Profile, error) {
	if w.isDroppedIn() {
		machine, _, err := droppedInMachine[T](w)
		if err != nil {
			return graph.Profile{}, err
		}
		return machine.Profile()
	}
	trainer, err := newTrainer[T](w, w.Batch)
	if err != nil {
		return graph.Profile{}, err
	}
	return trainer.Profile()
}

func newTrainer[T graph.Float](w Workload, rows int) (*train.Trainer[T], error) {
	model, err := train.New[T](w.network(), w.Sizes[0], 1)
	if err != nil {
		return nil, err
	}
	x, y := examples[T](w, rows)
	return train.NewTrainer(model, x, y, train.Settings{Optimizer: optimizers[w.Optimizer], Batch: w.Batch})
}

func stepper[T graph.Float](w Workload) (func() error, error) {
	if w.isDroppedIn() {
		_, step, err := droppedInMachine[T](w)
		return step, err
	}
	if deepNetworks[w.Name].tokens > 0 {
		return tokenStepper[T](w)
	}
	trainer, err := newTrainer[T](w, w.Batches()*w.Batch)
	if err != nil {
		return nil, err
	}
	step := cycle(trainer, rowsBetween(0, w.Batches()*w.Batch), w.Batch)
	return step, step()
}

// cycle returns a function that steps on the next batch of the rows, round and round.
func cycle[T graph.Float](trainer *train.Trainer[T], rows []int, batch int) func() error {
	next := 0
	return func() error {
		if next == len(rows) {
			next = 0
		}
		next += batch
		_, err := trainer.Step(rows[next-batch : next])
		return err
	}
}

func rowsBetween(first, end int) []int {
	rows := make([]int, end-first)
	for i := range rows {
		rows[i] = first + i
	}
	return rows
}

// Predictor returns a function that predicts so many rows in float32.
func (w Workload) Predictor(rows int) (func() error, error) {
	model, err := train.New[float32](w.network(), w.Sizes[0], 1)
	if err != nil {
		return nil, err
	}
	x, _ := examples[float32](w, rows)
	y := make([]float32, rows*model.Outputs())
	predict := func() error { return model.PredictInto(y, x.Values) }
	return predict, predict()
}
