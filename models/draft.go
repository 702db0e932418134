package models

import (
	"cmp"
	"context"
	"fmt"

	"github.com/xigua-nn/xigua/data"
)

// draft is a model in the making, whose encoders were fitted on the trained rows alone.
type draft struct {
	*job
	model         *Model
	trained, held []int
	weights       []float64 // of the rows, times those of their classes; nil for none
	share         share
}

// holdOut drafts a model for all but a share of the rows.
func (j *job) holdOut(ctx context.Context, share float64, seed uint64, options data.InputOptions) (*draft, error) {
	trained, held, err := j.split(rowRange(0, j.len()), share, seed)
	if err != nil {
		return nil, fmt.Errorf("validation: %w", err)
	}
	if err := agreeOnTable(ctx, j.examples); err != nil {
		return nil, err
	}
	return j.draft(ctx, trained, held, options)
}

func (j *job) draft(ctx context.Context, trained, held []int, options data.InputOptions) (d *draft, err error) {
	d = &draft{job: j, model: new(j.blank), trained: trained, held: held}
	encoders := make([]*data.TargetEncoder, len(j.targets))
	for i, blank := range j.blank.Targets {
		if encoders[i] = new(*blank); blank.Task == data.Regress {
			err = cmp.Or(err, encoders[i].Standardize(j.targets[i], trained, j.weights))
		}
	}
	if err := cmp.Or(err, d.model.setTargets(encoders)); err != nil {
		return nil, err
	}
	if d.weights, err = j.goal.withClassWeights(j.weights, d.model.Target, j.classes, trained); err != nil {
		return nil, err
	}
	options.Weights, options.Use, options.Survey = j.weights, j.inputsAsIs(), j.survey
	d.model.Inputs, err = fitInputs(ctx, j.features, trained, options)
	return d, err
}

func (d *draft) weightOf(row int) float64 {
	if d.weights == nil {
		return 1
	}
	return d.weights[row]
}

// encodeTargets gives, for the draft's share, a column of class numbers, or a standardised column
// for each quantity.
func encodeTargets[T data.Float](d *draft) (y data.Matrix[T], err error) {
	if d.model.classifies() {
		return encodeShare(d, data.EncodeClasses[T])
	}
	rows := rowRange(0, d.len())
	for _, row := range d.outliers { // even with no weight, they could overflow
		rows[row] = d.learnedFrom(d.trained)[0]
	}
	for i, target := range d.targets {
		if d.outliers != nil {
			target, _ = target.Subset(rows)
		}
		if target, err = d.share.of(target); err != nil {
			return y, err
		}
		column, err := data.EncodeTarget[T](d.model.Targets[i], target)
		if err != nil || len(d.targets) == 1 {
			return column, err
		}
		if i == 0 {
			y = data.NewMatrix[T](column.Rows, len(d.targets))
		}
		for row, value := range column.Values {
			y.Row(row)[i] = value
		}
	}
	return y, nil
}

// encodeShare encodes the classes of the draft's share.
func encodeShare[T data.Float](d *draft, encode func(*data.TargetEncoder, *data.Column) (data.Matrix[T], error)) (data.Matrix[T], error) {
	target, err := d.share.of(d.targets[0])
	if err != nil {
		return data.Matrix[T]{}, err
	}
	return encode(d.model.Target, target)
}
