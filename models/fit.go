package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/train"
)

// Fit learns the named columns of a table from its other columns, with the default [Ensemble].
// With no name it learns the last column.
func Fit(ctx context.Context, table *data.Table, targets ...string) (*Model, error) {
	if table == nil {
		return nil, errors.New("there is no table to learn from")
	}
	if len(targets) == 0 {
		targets = []string{""}
	}
	inputs, target, err := table.SplitTarget(targets[0])
	if err != nil {
		return nil, err
	}
	return Ensemble{Goal: Goal{AlsoPredict: targets[1:]}}.Fit(ctx, inputs, target)
}

// checkpointPart gives every kind of model the same names, so that each refuses the others' checkpoints.
func checkpointPart(network int) string { return fmt.Sprint("network", network) }

// fit trains one network to give y, which has a row for each example, and scores it.
// The held-out rows take no part unless the settings validate on them.
func fit[T graph.Float](ctx context.Context, d *draft, declared train.Network, y data.Matrix[T], settings train.Settings) (*Model, error) {
	m := d.model
	if err := checkSize(m, min(settings.Batch, len(d.trained))); err != nil {
		return nil, err
	}
	x, err := data.EncodeInputs[T](m.Inputs, d.features)
	if err := cmp.Or(err, checkVaries(d.job, x)); err != nil {
		return nil, err
	}
	net, err := trainNetwork(ctx, d, declared, x, y, settings)
	if err != nil {
		return nil, err
	}
	s, err := score(ctx, d, x, y)
	if err != nil {
		return nil, err
	}
	if len(d.held) > 0 {
		m.Training.HeldOut, m.Training.trials = new(s.metrics(d.held)), []trial{{m, d.originOf(d.held)}}
	}
	if err := checkNotWrecked(d, x, s); err != nil {
		return nil, err
	}
	return m, m.describe(net.Metadata)
}

// trainNetwork gives the draft's model its network and the history of its fit.
func trainNetwork[T graph.Float](ctx context.Context, d *draft, declared train.Network, x, y data.Matrix[T], settings train.Settings) (*train.Model[T], error) {
	m := d.model
	net, err := train.New[T](declared, x.Cols, settings.Seed)
	if err != nil {
		return nil, err
	}
	settings.Rows, settings.Weights = d.trained, d.weights
	settings.Checkpoint = settings.Checkpoint.Part(checkpointPart(1), m.Architecture.Kind, m.Architecture.Activation, fmt.Sprintf("%T%[1]v", settings.Search))
	history, err := net.Fit(ctx, x, y, settings)
	if err != nil {
		return nil, err
	}
	m.network = networkOf[T]{net}
	m.Training = &Training{History: *history, HeldOutChoseEpoch: len(settings.Validation) > 0}
	return net, nil
}

// score fills in what the training record says about the trained rows, given the encoded examples.
func score[T graph.Float](ctx context.Context, d *draft, x, y data.Matrix[T]) (*scorer, error) {
	m := d.model
	s, err := newScorer(m, d.targets)
	if err != nil {
		return nil, err
	}
	if err := predictRows(ctx, m.network.(networkOf[T]).Model, x, rowRange(0, x.Rows), m.decoding(s.add)); err != nil {
		return nil, err
	}
	t := m.Training
	t.Unlabelled, t.Split, t.Trained, t.Giveaways = d.unlabelled, d.by, s.metrics(d.trained), giveaways(m.Inputs, x, y)
	if t.Warnings = append(t.Warnings, d.skewWarnings()...); d.by == AtRandom {
		t.Warnings = append(t.Warnings, copyWarnings(m.Inputs, x, y)...)
	}
	return s, nil
}

// checkVaries lets a fold pass, since a few rows may be alike by chance.
func checkVaries[T graph.Float](j *job, x data.Matrix[T]) error {
	if j.isPart || !slices.Equal(x.Values[x.Cols:], x.Values[:len(x.Values)-x.Cols]) { // each row against the one before
		return nil
	}
	return fmt.Errorf("the inputs are the same in all %d rows, so there is nothing to learn from", x.Rows)
}

// predictRows runs a network on some rows of x, a block at a time.
func predictRows[T graph.Float](ctx context.Context, net *train.Model[T], x data.Matrix[T], rows []int, visit rowVisitor) error {
	size := min(max(blockValues/(x.Cols+net.Outputs()), 1), max(len(rows), 1))
	in, out := make([]T, 0, size*x.Cols), data.NewMatrix[T](size, net.Outputs())
	for block := range slices.Chunk(rows, size) {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		in, out.Rows = in[:0], len(block)
		for _, row := range block {
			in = append(in, x.Row(row)...)
		}
		if err := net.PredictInto(out.Values[:out.Rows*out.Cols], in); err != nil {
			return err
		}
		visitRows(out, func(i int, outputs []float64) { visit(block[i], outputs) })
	}
	return nil
}

func pickRows[T graph.Float](m data.Matrix[T], rows []int) data.Matrix[T] {
	picked := data.NewMatrix[T](len(rows), m.Cols)
	for i, row := range rows {
		copy(picked.Row(i), m.Row(row))
	}
	return picked
}
