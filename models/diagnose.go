package models

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/xigua-nn/xigua/data"
)

// Diagnosis shows where a model is right and wrong, and what it relies on.
type Diagnosis struct {
	Metrics Metrics
	// Calibration sorts the rows into tenths by a probability: that of the positive one of two classes,
	// or else that of the predicted class. It is nil without probabilities.
	Calibration []CalibrationBin
	// Actual and Predicted hold, for each quantity, the values of up to 2,000 rows.
	Actual, Predicted [][]float64
	// Importance has an entry for each column that the model reads, the most important first.
	// Of more than 400 columns it has only the 50 that stood out when they were shuffled in ever smaller groups.
	Importance []Importance
	// Loss names the score that Importance is measured in.
	Loss string
}

// CalibrationBin is rows with about the same probability. In a well calibrated model the two means agree.
type CalibrationBin struct {
	Rows                int
	Predicted, Observed float64
}

// Diagnose examines the model on labelled rows, as [Model.Evaluate] takes them.
func (m *Model) Diagnose(ctx context.Context, inputs *data.Table, target *data.Column) (*Diagnosis, error) {
	return m.diagnose(ctx, inputs, target, []trial{{m, nil}})
}

// DiagnoseHeldOut is [Model.Diagnose] for the rows behind Training.HeldOut, each with the model that
// was scored on it. It needs the table and the target that the fit was given.
func (m *Model) DiagnoseHeldOut(ctx context.Context, inputs *data.Table, target *data.Column) (*Diagnosis, error) {
	if m == nil || m.Training == nil || m.Training.trials == nil {
		return nil, errors.New("the model was loaded, or its fit held out no rows")
	}
	return m.diagnose(ctx, inputs, target, m.Training.trials)
}

const maxPoints = 2000

// examination is labelled rows, in stretches that each have their own model.
type examination struct {
	examples
	models []*Model
	ends   []int
}

func (m *Model) diagnose(ctx context.Context, inputs *data.Table, target *data.Column, trials []trial) (d *Diagnosis, err error) {
	if m.forecasts() {
		return m.diagnoseSeries(ctx, inputs, target, trials[0].rows)
	}
	var e examination
	var rows []int
	for _, t := range trials {
		rows = append(rows, t.rows...)
		e.models, e.ends = append(e.models, t.model), append(e.ends, len(rows))
	}
	if e.examples, err = m.labelled(inputs, target, rows); err != nil {
		return nil, err
	}
	if e.inputs, err = e.inputs.Fetch(ctx, nil); err != nil {
		return nil, err
	}
	if e.inputs, err = m.aligned(e.inputs); err != nil {
		return nil, err
	}
	e.ends[len(e.ends)-1] = e.len()
	s, err := e.score(ctx, e.inputs)
	if err != nil {
		return nil, err
	}
	all := rowRange(0, e.len())
	d = &Diagnosis{Metrics: s.metrics(all), Calibration: s.calibration()}
	d.Metrics.Unlabelled = e.unlabelled
	d.Loss, _ = d.Metrics.loss()
	sample := data.Sample(all, maxPoints)
	for i, truth := range s.truth {
		predicted := make([]float64, len(sample))
		for k, row := range sample {
			predicted[k] = s.outputs.Row(row)[i]
		}
		d.Actual, d.Predicted = append(d.Actual, pick(truth, sample)), append(d.Predicted, predicted)
	}
	d.Importance, err = e.importance(ctx, m.Inputs.Names())
	return d, err
}

func (e examination) score(ctx context.Context, inputs *data.Table) (*scorer, error) {
	s, err := newScorer(e.models[0], e.targets)
	for i, start := 0, 0; err == nil && i < len(e.models); i, start = i+1, e.ends[i] {
		part := inputs
		if len(e.models) > 1 {
			part, err = inputs.Subset(rowRange(start, e.ends[i]))
		}
		err = cmp.Or(err, e.models[i].eachRow(ctx, part, func(row int, outputs []float64) { s.add(start+row, outputs) }))
	}
	return s, err
}

func (s *scorer) calibration() []CalibrationBin {
	if s.classes == nil || s.outputs.Cols == 0 {
		return nil
	}
	bins := make([]CalibrationBin, 10)
	for row, class := range s.predicted {
		if s.outputs.Cols == 2 {
			class = s.model.positive()
		}
		p := s.outputs.Row(row)[class]
		bin := &bins[min(int(p*float64(len(bins))), len(bins)-1)]
		if bin.Rows, bin.Predicted = bin.Rows+1, bin.Predicted+p; s.classes[row] == class {
			bin.Observed++
		}
	}
	bins = slices.DeleteFunc(bins, func(bin CalibrationBin) bool { return bin.Rows == 0 })
	for i, bin := range bins {
		bins[i].Predicted, bins[i].Observed = bin.Predicted/float64(bin.Rows), bin.Observed/float64(bin.Rows)
	}
	return bins
}
