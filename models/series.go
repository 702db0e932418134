package models

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/data"
)

// windowsAtOnce is the most windows that are predicted together.
const windowsAtOnce = 256

// series is a table as a forecaster reads it, with a row for each step of time.
type series struct {
	values data.Matrix[float32] // standardised, with the target last; a missing cell repeats the one before
	rows   []int                // the table's row at each step
	known  []int                // the steps that have a target
	window int
	// own has each step's own inputs, with 0 for a missing one, and then 1 for each that is not missing.
	own data.Matrix[float32]
	// knowsOwnInputs says that a step with a target may read them. They may have been written after the fact.
	knowsOwnInputs bool
}

func (s series) isKnown(step int) bool {
	_, found := slices.BinarySearch(s.known, step)
	return found
}

// readSeries puts a table in order, and adds so many empty steps after its end.
func (m *Model) readSeries(table *data.Table, ahead int) (s series, err error) {
	if _, err := table.Named(m.Target.Name); err != nil {
		return s, fmt.Errorf("a forecaster predicts from the earlier values of its target: %w", err)
	}
	flagging, times := data.InputEncoder{Columns: slices.Clone(m.Inputs.Columns)}, data.InputColumn{}
	for i, c := range flagging.Columns {
		if flagging.Columns[i].Flag = true; c.Name == m.Architecture.Time {
			times = c
		}
	}
	if s.rows, err = m.Architecture.timeOrder(table, times); err != nil {
		return s, err
	}
	pairs, err := data.EncodeInputs[float32](&flagging, table) // of a value, and whether it is missing
	if err != nil {
		return s, err
	}
	s.values, s.window = data.NewMatrix[float32](len(s.rows)+ahead, pairs.Cols/2), m.Architecture.Window
	inputs := m.ownInputs()
	s.own = data.NewMatrix[float32](s.values.Rows, 2*inputs)
	for step := range s.values.Rows {
		values := s.values.Row(step)
		copy(values, s.values.Row(max(step-1, 0)))
		for i := 0; i < len(values) && step < len(s.rows); i++ {
			pair := pairs.Row(s.rows[step])[2*i:]
			if pair[1] != 0 {
				continue
			}
			values[i] = pair[0]
			if i < inputs {
				s.own.Row(step)[i], s.own.Row(step)[inputs+i] = pair[0], 1
			}
			if i == len(values)-1 {
				s.known = append(s.known, step)
			}
		}
	}
	if len(s.known) == 0 && s.values.Rows > 0 {
		return s, fmt.Errorf("none of the %d rows has a value for the target %q, so there is nothing to forecast from", len(s.rows), m.Target.Name)
	}
	return s, nil
}

// windows has, for each of some steps, the steps before it end to end, and then its own inputs. The first known step stands
// in for any before it. Up to that one there is no history, and the window is zeros: the training means.
func (s series) windows(steps []int) data.Matrix[float32] {
	x := data.NewMatrix[float32](len(steps), s.window*s.values.Cols+s.own.Cols)
	for row, step := range steps {
		for i := 0; i < s.window && step > s.known[0]; i++ {
			copy(x.Row(row)[i*s.values.Cols:], s.values.Row(max(step-s.window+i, s.known[0])))
		}
		if s.knowsOwnInputs || !s.isKnown(step) {
			copy(x.Row(row)[x.Cols-s.own.Cols:], s.own.Row(step))
		}
	}
	return x
}

// predictSeries predicts each step from those before it, in the target's units. It overwrites each
// missing target with its prediction, which later steps then build on.
func (m *Model) predictSeries(ctx context.Context, s series) ([]float64, error) {
	net, predicted := m.network.(networkOf[float32]), make([]float64, 0, s.values.Rows)
	for start := 0; start < s.values.Rows; start = len(predicted) {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		last := start
		for last < min(start+windowsAtOnce, s.values.Rows)-1 && s.isKnown(last) {
			last++
		}
		y, err := net.Predict(s.windows(rowRange(start, last+1)))
		if err != nil {
			return nil, err
		}
		for _, value := range y.Values {
			if !(math.Abs(float64(value)) <= math.MaxFloat32) {
				return nil, fmt.Errorf("step %d of the series: %w", len(predicted)+1, errOverflow)
			}
			predicted = append(predicted, m.Target.Decode(float64(value)))
		}
		if !s.isKnown(last) {
			s.values.Row(last)[s.values.Cols-1] = y.Values[last-start]
		}
	}
	return predicted, nil
}

func (m *Model) forecasts() bool { return m.check() == nil && m.Architecture.Kind.Forecasts() }

// eachStep is eachRow for a forecaster. It visits the rows in order of time.
func (m *Model) eachStep(ctx context.Context, table *data.Table, visit rowVisitor) error {
	s, err := m.readSeries(table, 0)
	if err != nil {
		return err
	}
	predicted, err := m.predictSeries(ctx, s)
	for step := range predicted {
		visit(s.rows[step], predicted[step:step+1])
	}
	return err
}

// Forecast returns the next so many values after the latest row of history, for the model of a [Forecaster].
// Each builds on the forecasts before it, so errors grow. Other columns keep their last values.
func (m *Model) Forecast(ctx context.Context, history *data.Table, steps int) ([]float64, error) {
	switch err := m.checkWith(history); {
	case err != nil:
		return nil, err
	case !m.Architecture.Kind.Forecasts():
		return nil, fmt.Errorf("a model of kind %s cannot forecast: train one of kind %s, %s or %s", m.Architecture.Kind, KindElman, KindLSTM, KindGRU)
	case steps < 1 || steps > maxStepsAhead:
		return nil, fmt.Errorf("the number of steps is %d, but it must be from 1 to %d", steps, maxStepsAhead)
	}
	s, err := m.readSeries(history, steps)
	if err != nil {
		return nil, err
	}
	predicted, err := m.predictSeries(ctx, s)
	if err != nil {
		return nil, err
	}
	return predicted[history.Len():], nil
}
