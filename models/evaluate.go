package models

import (
	"context"

	"github.com/xigua-nn/xigua/data"
)

// Evaluate scores the model on labelled rows. Rows that have no target are left out and counted.
// A class that the model does not know is an error. Of several targets, target is the first, and
// the others are found among the inputs. A forecaster is not scored on its earliest value.
func (m *Model) Evaluate(ctx context.Context, inputs *data.Table, target *data.Column) (Metrics, error) {
	if m.forecasts() {
		return m.evaluateSeries(ctx, inputs, target)
	}
	e, err := m.labelled(inputs, target, nil)
	if err != nil {
		return Metrics{}, err
	}
	s, err := newScorer(m, e.targets)
	if err != nil {
		return Metrics{}, err
	}
	if err := m.eachRow(ctx, e.inputs, s.add); err != nil {
		return Metrics{}, err
	}
	metrics := s.metrics(rowRange(0, e.len()))
	metrics.Unlabelled = e.unlabelled
	return metrics, nil
}

func (m *Model) labelled(inputs *data.Table, target *data.Column, rows []int) (examples, error) {
	if err := m.check(); err != nil {
		return examples{}, err
	}
	e, err := withTargets(inputs, target, m.TargetNames()[1:])
	for i := range e.targets {
		e.targets[i] = m.Targets[i].Reread(e.targets[i])
	}
	if err != nil {
		return e, err
	}
	return e.labelled(rows)
}

// scorer is given the outputs of the rows, in the targets' units, and then scores any of them.
type scorer struct {
	model *Model

	classes, predicted []int
	likelihood         []float64 // the probability of the true class

	truth [][]float64 // by target
	// outputs has the quantities, or the probabilities of up to maxClassesInFull classes.
	outputs data.Matrix[float64]
}

func newScorer(m *Model, targets []*data.Column) (s *scorer, err error) {
	s = &scorer{model: m}
	rows := targets[0].Len()
	if m.classifies() {
		s.predicted, s.likelihood = make([]int, rows), make([]float64, rows)
		if m.hasProbabilities() && m.outputs() <= maxClassesInFull {
			s.outputs = data.NewMatrix[float64](rows, m.outputs())
		}
		s.classes, err = m.Target.Indices(targets[0])
		return s, err
	}
	s.outputs, s.truth = data.NewMatrix[float64](rows, len(targets)), make([][]float64, len(targets))
	for i, encoder := range m.Targets {
		// Encoding names the row of any value that is no usable number.
		if _, err := data.EncodeTarget[float64](encoder, targets[i]); err != nil {
			return nil, err
		}
		if s.truth[i], err = encoder.Floats(targets[i]); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *scorer) add(row int, outputs []float64) {
	if s.outputs.Cols > 0 {
		copy(s.outputs.Row(row), outputs)
	}
	if s.classes == nil {
		return
	}
	if s.predicted[row] = s.model.classOf(outputs); s.model.hasProbabilities() {
		s.likelihood[row] = outputs[s.classes[row]]
	}
}

func (s *scorer) metrics(rows []int) Metrics {
	m := Metrics{Rows: len(rows), Scores: noScores(), Constant: noScores()}
	switch {
	case s.classes != nil:
		s.scoreClasses(&m, rows)
	case len(s.truth) == 1:
		m.Scores, m.Constant = s.scoreQuantity(0, rows)
		if s.model.forecasts() {
			m.LastValue = s.scoreLastValue(rows)
		}
	default:
		m.R2, m.Constant.R2 = 0, 0
		for i, target := range s.model.Targets {
			own, constant := s.scoreQuantity(i, rows)
			m.Targets, m.R2 = append(m.Targets, TargetScores{target.Name, own, constant}), m.R2+own.R2/float64(len(s.truth))
		}
	}
	return m
}
