package models

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

// BP is the textbook's network in float64: sigmoid units with thresholds, trained by plain gradient
// descent on the squared error. Numeric inputs are scaled to [0, 1]. Two classes take one output unit,
// and more take one each. A quantity is scaled so that the training rows span [0.1, 0.9], which a
// sigmoid can reach. The fields that it shares with [MLP] mean the same.
type BP struct {
	Hidden []int // default one layer of 16 units; an empty list, []int{}, gives none
	Task   data.Task
	Goal   Goal
	// Init is the range of the starting weights and thresholds. The default is Han and Kamber's
	// {−1, 1}. Zhou's is {0, 1}.
	Init [2]float64

	// Batch is 1 for standard BP, which is the default, and [AllRows] for accumulated BP.
	Batch    int
	Rate     float64  // η; default 0.5
	Schedule Schedule // default Constant
	// Lambda, if set, is the λ of the error λE + (1 − λ) Σ w². Useful values are close to 1.
	Lambda float64

	Epochs       int     // default 1000; 20,000 up to 10 rows, and fewer above 2000
	Validation   float64 // by default none, unless Patience is set
	Patience     int
	MaxErrorRate float64
	MinUpdate    float64

	Search     optim.Search
	Seed       uint64
	Inputs     data.InputOptions
	Checkpoint *train.Checkpoint
	OnProgress func(train.Progress)
}

// Fit implements [Learner].
func (s BP) Fit(ctx context.Context, inputs *data.Table, target *data.Column) (*Model, error) {
	return s.FitRows(ctx, inputs, target, nil)
}

// FitRows implements [Learner].
func (s BP) FitRows(ctx context.Context, inputs *data.Table, target *data.Column, rows []int) (*Model, error) {
	j, err := newJob(ctx, KindBP, s, inputs, target, rows)
	if err != nil {
		return nil, err
	}
	stop := stopping{validation: s.Validation, patience: s.Patience, maxErrorRate: s.MaxErrorRate, minUpdate: s.MinUpdate}
	s.Inputs.Scaling = cmp.Or(s.Inputs.Scaling, data.MinMax)
	d, err := j.holdOut(ctx, stop.share(0), s.Seed, s.Inputs)
	if err != nil {
		return nil, err
	}
	d.scaleTargetsForSigmoid()
	if s.Hidden == nil {
		s.Hidden = []int{16}
	}
	d.model.Architecture = Architecture{Kind: KindBP, Hidden: slices.Clone(s.Hidden)}
	settings := train.Settings{
		Optimizer: optim.SGD{Rate: cmp.Or(s.Rate, 0.5)}, Batch: cmp.Or(s.Batch, 1), Epochs: cmp.Or(s.Epochs, bpEpochs(d)),
		Search: s.Search, Seed: s.Seed, OnProgress: s.OnProgress, Checkpoint: s.Checkpoint.Part("", s.Schedule, s.Lambda, s.Init),
	}
	declared, declareErr := s.network(d.model)
	if err := cmp.Or(declareErr, cmp.Or(s.Schedule, Constant).addTo(&settings), stop.addTo(&settings, d, misclassifiedBySigmoids)); err != nil {
		return nil, err
	}
	return fit(ctx, d, declared, bookTargets, settings)
}

func (s BP) aim() aim {
	return aim{task: s.Task, goal: s.Goal, use: s.Inputs.Use, needsClasses: s.MaxErrorRate != 0}
}

func (s BP) quietly(c *train.Checkpoint) Learner {
	s.Checkpoint, s.OnProgress = c, nil
	return s
}

// network adds to the saved architecture what only training needs.
func (s BP) network(m *Model) (train.Network, error) {
	span := cmp.Or(s.Init, [2]float64{-1, 1})
	if width := span[1] - span[0]; !(width > 0) || math.IsInf(width, 0) {
		return train.Network{}, fmt.Errorf("the starting weights cannot lie between %v and %v: give a low end and a higher one", span[0], span[1])
	}
	n := startBP(m, layers.Uniform(span[0], span[1]))
	if s.Lambda != 0 {
		n.Loss = Regularised(n.Loss, s.Lambda)
	}
	return n, nil
}

func declareBP(m *Model) (train.Network, error) {
	return startBP(m, nil), nil
}

func startBP(m *Model, init graph.Init) train.Network {
	n := BPNetwork(m.Architecture.Hidden, bookUnits(m), init)
	if m.classifies() {
		n.Activate = sharesOfOne
	}
	return n
}

// sharesOfOne gives each class its share of the outputs: 1 − ŷ and ŷ for one unit, else ŷ / Σ ŷ.
func sharesOfOne(b *graph.Builder, y *gorgonia.Node) *gorgonia.Node {
	if y.Shape()[1] > 1 {
		y = b.Add(y, b.Const(1e-300)) // all the units may have saturated at 0
		return b.Div(y, b.Sum(y, -1))
	}
	return b.Add(b.MatMul(y, b.Table([]float64{-1, 1}, 1, 2)), b.Table([]float64{1, 0}, 1, 2))
}

func misclassifiedBySigmoids(b *graph.Builder, y, target *gorgonia.Node) *gorgonia.Node {
	if y.Shape()[1] == 1 {
		y = b.Sub(y, b.Const(0.5))
	}
	return misclassified(b, y, target)
}

// scaleTargetsForSigmoid maps the training rows' quantities onto [0.1, 0.9].
func (d *draft) scaleTargetsForSigmoid() {
	for i := 0; i < len(d.targets) && !d.model.classifies(); i++ {
		values := pick(d.quantities(i), d.learnedFrom(d.trained))
		low, high, target := slices.Min(values), slices.Max(values), d.model.Targets[i]
		target.Scale = cmp.Or((high-low)/0.8, 1)
		target.Center = (low + high - target.Scale) / 2
	}
}

// bpEpochs gives a truth table such as XOR the steps that it takes to leave the first plateau.
func bpEpochs(d *draft) int {
	if len(d.trained) <= 10 {
		return 20_000
	}
	return bookEpochs(d)
}

// bookEpochs is the default for the book's models, which show about 2 million rows of a large table.
func bookEpochs(d *draft) int { return min(max(2_000_000/len(d.trained), 10), 1000) }
