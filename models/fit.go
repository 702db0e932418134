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

// fit trains one network to give the encoded targets, and scores it.
// The held-out rows take no part unless the settings validate on them.
func fit[T graph.Float](ctx context.Context, d *draft, declared train.Network, encode func(*draft) (data.Matrix[T], error), settings train.Settings) (*Model, error) {
	m := d.model
	if err := checkSize(m, min(settings.Batch, len(d.trained))); err != nil {
		return nil, err
	}
	d.takeShare(sharesRows(ctx, settings))
	features, err := d.features.Fetch(ctx, d.share.rows, m.Inputs.Names()...)
	if err != nil {
		return nil, err
	}
	x, err := data.EncodeInputs[T](m.Inputs, features)
	y, targetErr := encode(d)
	if err := cmp.Or(err, targetErr); err != nil {
		return nil, err
	}
	if err := checkVaries(d, x); err != nil {
		return nil, err
	}
	if err := trainNetwork(ctx, d, declared, x, y, settings); err != nil {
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
	if len(d.held) > 0 {
		if err := d.scoreStricterSplits(ctx, m.Training, settings); err != nil {
			return nil, err
		}
	}
	return m, m.finish()
}

// trainNetwork gives the draft's model its network and the history of its fit.
func trainNetwork[T graph.Float](ctx context.Context, d *draft, declared train.Network, x, y data.Matrix[T], settings train.Settings) error {
	m := d.model
	net, err := train.New[T](declared, x.Cols, settings.Seed)
	if err != nil {
		return err
	}
	team, validates := sharesRows(ctx, settings), len(settings.Validation) > 0
	settings.Rows, settings.Validation, settings.Weights = team.Share(d.trained), team.Share(settings.Validation), d.weights
	if d.share.team != nil { // x and y have only this rank's rows
		settings.Rows, _ = d.share.places(settings.Rows)
		settings.Validation, _ = d.share.places(settings.Validation)
		settings.Weights = pick(d.weights, d.share.rows)
	}
	settings.Checkpoint = settings.Checkpoint.Part(checkpointPart(1), m.Architecture.Kind, m.Architecture.Activation, fmt.Sprintf("%T%[1]v", settings.Search))
	history, err := net.Fit(ctx, x, y, settings)
	if err != nil {
		return err
	}
	m.network = networkOf[T]{net}
	m.Training = &Training{History: *history, HeldOutChoseEpoch: validates}
	return nil
}

// score fills in what the training record says about the trained rows, given the encoded examples.
func score[T graph.Float](ctx context.Context, d *draft, x, y data.Matrix[T]) (*scorer, error) {
	m := d.model
	s, err := newScorer(m, d.targets)
	if err != nil {
		return nil, err
	}
	net := m.network.(networkOf[T]).Model
	predict := func(rows []int, visit rowVisitor) error { return predictRows(ctx, net, x, rows, visit) }
	if err := d.share.visitAll(d.len(), net.Outputs(), predict, m.decoding(s.add)); err != nil {
		return nil, err
	}
	t := m.Training
	t.Unlabelled, t.Split, t.Copies, t.Warnings = d.unlabelled, d.by, d.copies(), d.warnings
	t.Trained = s.metrics(d.trained)
	t.Giveaways, err = giveaways(d, x, y)
	return s, err
}

// checkVaries lets a fold pass, since a few rows may be alike by chance.
func checkVaries[T graph.Float](d *draft, x data.Matrix[T]) error {
	if d.isPart {
		return nil
	}
	first, err := gather(d.share, x, []int{0})
	var others float64
	for row := 0; row < x.Rows && others == 0; row++ {
		if !slices.Equal(x.Row(row), first.Values) {
			others++
		}
	}
	if err = cmp.Or(err, d.share.team.Total(&others)); err != nil || others > 0 {
		return err
	}
	return fmt.Errorf("the inputs are the same in all %d rows, so there is nothing to learn from", d.len())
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
