package models

import (
	"errors"

	"github.com/xigua-nn/xigua/data"
)

// Prediction is the answer for one row, in the fields that suit the model's task.
type Prediction struct {
	Class string // "" for regression
	// Probabilities has an entry for each of Target.Classes. It is nil if the model gives none.
	Probabilities []float64

	// Values has each quantity in its own units, and Value the first. They are unset for classification.
	Values []float64
	Value  float64

	data.Doubts
}

// PredictRow is [Model.Predict] for one [data.Row] of named values, or for [data.Floats]. It suits a
// service, since it builds no table. A row must have every column that the model reads, if only as nil.
func (m *Model) PredictRow(row data.Cells) (Prediction, error) {
	if err := m.check(); err != nil {
		return Prediction{}, err
	}
	if m.Architecture.Kind.Forecasts() {
		return Prediction{}, errors.New("a forecaster needs the earlier rows of its series: call Forecast or Predict with a table")
	}
	outputs, doubts, err := m.network.runRow(m.rows, row)
	switch {
	case err != nil:
		return Prediction{}, err
	case overflows(outputs):
		return Prediction{}, errOverflow
	case !m.classifies():
		m.decode(outputs)
		return Prediction{Values: outputs, Value: outputs[0], Doubts: doubts}, nil
	}
	p := Prediction{Class: m.Target.Classes[m.classOf(outputs)], Doubts: doubts}
	if m.hasProbabilities() {
		p.Probabilities = outputs
	}
	return p, nil
}

func (n networkOf[T]) runRow(e *data.RowEncoder, row data.Cells) ([]float64, data.Doubts, error) {
	x, doubts, err := data.EncodeRow[T](e, row)
	if err != nil {
		return nil, doubts, err
	}
	y, outputs := make([]T, n.Outputs()), make([]float64, n.Outputs())
	err = n.PredictInto(y, x)
	for i, value := range y {
		outputs[i] = float64(value)
	}
	return outputs, doubts, err
}
