package models

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
)

// RBF is a radial basis function network in float32: one layer of Gaussian units, and linear outputs.
// The centres start where k-means puts them. Gradient descent then moves them, with the widths and the
// output weights. The fields after Centres are as in [MLP].
type RBF struct {
	Centres int // default 64, or one for each training row if that is fewer
	Task    data.Task
	Goal    Goal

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
	Inputs     data.InputOptions
	Checkpoint *train.Checkpoint
	OnProgress func(train.Progress)
}

// Fit implements [Learner].
func (s RBF) Fit(ctx context.Context, inputs *data.Table, target *data.Column) (*Model, error) {
	return s.FitRows(ctx, inputs, target, nil)
}

// FitRows implements [Learner].
func (s RBF) FitRows(ctx context.Context, inputs *data.Table, target *data.Column, rows []int) (*Model, error) {
	j, err := newJob(ctx, KindRBF, s, inputs, target, rows)
	if err != nil {
		return nil, err
	}
	own := descent{
		train.Settings{Optimizer: s.Optimizer, Batch: s.Batch, Epochs: s.Epochs, Search: s.Search, Seed: s.Seed, Checkpoint: s.Checkpoint, OnProgress: s.OnProgress},
		s.Schedule, stopping{s.Validation, s.MaxErrorRate, s.MinUpdate, s.Patience},
	}
	d, err := j.holdOut(ctx, own.stop.share(defaultShare(j)), s.Seed, s.Inputs)
	if err != nil {
		return nil, err
	}
	m, trained := d.model, len(d.trained)
	m.Architecture.Hidden = []int{cmp.Or(s.Centres, min(trained, 64))}
	batch := cmp.Or(s.Batch, defaultBatch(trained))
	settings, settingsErr := own.complete(d, optim.Adam{Rate: 0.03}, batch, defaultEpochs(trained, batch))
	if err := cmp.Or(settingsErr, checkSize(m, 1)); err != nil {
		return nil, err
	}
	units, err := startingUnits(ctx, d, s.Seed)
	if err != nil {
		return nil, err
	}
	return fit(ctx, d, rbfNetwork(m, units), encodeTargets[float32], settings)
}

func (s RBF) aim() aim {
	return aim{task: s.Task, goal: s.Goal, use: s.Inputs.Use, needsClasses: s.MaxErrorRate != 0}
}

func (s RBF) quietly(c *train.Checkpoint) Learner {
	s.Checkpoint, s.OnProgress = c, nil
	return s
}

// clusteredRows is enough rows to place centres that will move anyway.
const clusteredRows = 2000

// startingUnits places the centres among the trained rows. A unit starts so wide that it gives e⁻² at
// the usual distance between rows, so that every row has a gradient.
func startingUnits(ctx context.Context, d *draft, seed uint64) (g layers.Gaussians, err error) {
	g.Units = d.model.Architecture.Hidden[0]
	sample, err := d.features.Fetch(ctx, data.Sample(d.trained, clusteredRows))
	if err != nil {
		return g, err
	}
	x, err := data.EncodeInputs[float64](d.model.Inputs, sample)
	if err != nil {
		return g, err
	}
	centres, err := kMeans(ctx, x, g.Units, seed)
	if err != nil {
		return g, err
	}
	middle, err := kMeans(ctx, x, 1, seed)
	if err != nil {
		return g, err
	}
	var variance float64
	for row := range x.Rows {
		variance += squaredDistance(x.Row(row), middle.Row(0)) / float64(x.Rows)
	}
	g.Beta = 1 / cmp.Or(variance, 1)
	g.Centres = func(values []float64, _ []int, _ *rand.Rand) {
		for i := range values {
			values[i] = centres.Row(i % g.Units)[i/g.Units]
		}
	}
	return g, nil
}

func declareRBF(m *Model) (train.Network, error) {
	if hidden := m.Architecture.Hidden; len(hidden) != 1 {
		return train.Network{}, fmt.Errorf("an rbf has one hidden layer, not %d", len(hidden))
	}
	return rbfNetwork(m, layers.Gaussians{Units: m.Architecture.Hidden[0]}), nil
}

func rbfNetwork(m *Model, units layers.Gaussians) train.Network {
	return withLoss(m, train.Network{
		Forward: layers.Sequential(layers.Named(layers.RBF, "hidden", units), layers.Named(layers.Dense, outputLayer, m.outputs())),
	})
}
