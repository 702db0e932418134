package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/xigua-nn/xigua/data"
)

// scoreSeries returns a scorer whose rows are the known values of a series, in order of time. The first
// has no history, and is not to be scored. If change is set, it first alters what the network reads.
func (m *Model) scoreSeries(ctx context.Context, table *data.Table, change func(*series)) (*scorer, error) {
	s, err := m.readSeries(table, 0)
	if err != nil {
		return nil, err
	}
	if len(s.known) < 2 {
		return nil, fmt.Errorf("scoring a forecaster takes at least 2 values of %q", m.Target.Name)
	}
	if change != nil {
		change(&s)
	}
	predicted, predictErr := m.predictSeries(ctx, s)
	truth, truthErr := m.Target.Reread(table.Columns()[len(table.Names())-1]).Subset(pick(s.rows, s.known))
	if err := cmp.Or(predictErr, truthErr); err != nil {
		return nil, err
	}
	scores, err := newScorer(m, []*data.Column{truth})
	if err == nil {
		copy(scores.outputs.Values, pick(predicted, s.known))
	}
	return scores, err
}

// scoreLastValue scores the forecast that each row repeats the one before.
func (s scorer) scoreLastValue(rows []int) *Scores {
	s.outputs.Values = append([]float64{0}, s.truth[0]...)
	scores, _ := s.scoreQuantity(0, rows)
	return &scores
}

// examineSeries scores some known values of a series, where nil stands for all but the first.
func (m *Model) examineSeries(ctx context.Context, inputs *data.Table, target *data.Column, rows []int, change func(*series)) (*scorer, []int, error) {
	if target != nil {
		target = target.Renamed(m.Target.Name)
	}
	table, err := seriesTable(inputs, target)
	if err != nil {
		return nil, nil, err
	}
	s, err := m.scoreSeries(ctx, table, change)
	switch {
	case err != nil:
		return nil, nil, err
	case rows == nil:
		return s, rowRange(1, s.outputs.Rows), nil
	case rows[len(rows)-1] >= s.outputs.Rows:
		return nil, nil, errors.New("the series is shorter than the one that the model was fitted to")
	}
	return s, rows, nil
}

func (m *Model) evaluateSeries(ctx context.Context, inputs *data.Table, target *data.Column) (Metrics, error) {
	s, rows, err := m.examineSeries(ctx, inputs, target, nil, nil)
	if err != nil {
		return Metrics{}, err
	}
	metrics := s.metrics(rows)
	metrics.Unlabelled = target.Len() - s.outputs.Rows
	return metrics, nil
}

// diagnoseSeries predicts the whole series each time, since the scored rows need those before them.
func (m *Model) diagnoseSeries(ctx context.Context, inputs *data.Table, target *data.Column, rows []int) (*Diagnosis, error) {
	s, rows, err := m.examineSeries(ctx, inputs, target, rows, nil)
	if err != nil {
		return nil, err
	}
	sample := data.Sample(rows, maxPoints)
	d := &Diagnosis{Metrics: s.metrics(rows), Actual: [][]float64{pick(s.truth[0], sample)}, Predicted: [][]float64{pick(s.outputs.Values, sample)}}
	d.Metrics.Unlabelled = target.Len() - s.outputs.Rows
	d.Loss, _ = d.Metrics.loss()
	for i, name := range m.Inputs.Names() {
		shuffled, _, err := m.examineSeries(ctx, inputs, target, rows, func(s *series) {
			rand.New(rand.NewPCG(0, 0)).Shuffle(s.values.Rows, func(a, b int) {
				s.values.Row(a)[i], s.values.Row(b)[i] = s.values.Row(b)[i], s.values.Row(a)[i]
			})
		})
		if err != nil {
			return nil, err
		}
		d.Importance = append(d.Importance, Importance{name, shuffled.metrics(rows).RMSE - d.Metrics.RMSE})
	}
	slices.SortStableFunc(d.Importance, func(a, b Importance) int { return cmp.Compare(b.Rise, a.Rise) })
	return d, nil
}
