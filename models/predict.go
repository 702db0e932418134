package models

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/data"
)

// Predictions has one entry for each row, in order, in the list that suits the model's task.
type Predictions struct {
	Classes []string  // nil for regression
	Values  []float64 // in the target's units; nil for classification
}

// Predict returns the class or the number for each row. Columns are matched by name, in any order,
// and those that the model does not read, such as the target, are ignored.
func (m *Model) Predict(ctx context.Context, inputs *data.Table) (Predictions, error) {
	var p Predictions
	err := m.eachRow(ctx, inputs, func(_ int, outputs []float64) {
		if m.classifies() {
			p.Classes = append(p.Classes, m.Target.Classes[classOf(outputs)])
		} else {
			p.Values = append(p.Values, m.Target.Decode(outputs[0]))
		}
	})
	if err != nil {
		return Predictions{}, err
	}
	return p, nil
}

// Probabilities returns a row for each row of inputs, with a column for each of Target.Classes.
// It is an error for regression, and for a perceptron.
func (m *Model) Probabilities(ctx context.Context, inputs *data.Table) (data.Matrix[float64], error) {
	var none data.Matrix[float64]
	switch err := m.checkWith(inputs); {
	case err != nil:
		return none, err
	case !m.classifies():
		return none, fmt.Errorf("there are no probabilities, since the model predicts the quantity %q and not classes", m.Target.Name)
	case !m.hasProbabilities():
		return none, fmt.Errorf("a %s gives classes but no probabilities: train an %s for those", m.Architecture.Kind, KindMLP)
	}
	p := data.NewMatrix[float64](inputs.Len(), len(m.Target.Classes))
	if err := m.eachRow(ctx, inputs, func(row int, outputs []float64) { copy(p.Row(row), outputs) }); err != nil {
		return none, err
	}
	return p, nil
}

// Unfamiliar lists the columns that have new categories, or numbers far outside the training range.
// Such rows still get a prediction, but it deserves little trust.
func (m *Model) Unfamiliar(inputs *data.Table) ([]data.Unfamiliar, error) {
	if err := m.checkWith(inputs); err != nil {
		return nil, err
	}
	inputs, err := m.aligned(inputs)
	if err != nil {
		return nil, err
	}
	return m.Inputs.Unfamiliar(inputs)
}

func (m *Model) classifies() bool { return m.Target.Task == data.Classify }

func (m *Model) hasProbabilities() bool {
	return m.classifies() && kinds[m.Architecture.Kind].probabilities
}

func (m *Model) checkWith(inputs *data.Table) error {
	if inputs == nil {
		return errors.New("there is no table to predict from")
	}
	return m.check()
}

// classOf returns the largest output's index. One output alone is a net input, and step(0) = 1.
func classOf(outputs []float64) int {
	if len(outputs) == 1 && outputs[0] >= 0 {
		return 1
	}
	return slices.Index(outputs, slices.Max(outputs))
}

// blockValues is about how many numbers are encoded at a time.
const blockValues = 1 << 20

// eachRow runs the network on the rows, in order.
func (m *Model) eachRow(ctx context.Context, inputs *data.Table, visit rowVisitor) error {
	if err := m.checkWith(inputs); err != nil {
		return err
	}
	inputs, err := m.aligned(inputs)
	if err != nil {
		return err
	}
	rows := inputs.Len()
	size := max(blockValues/(m.network.Inputs()+m.network.Outputs()), 1)
	for start := 0; start < rows; start += size {
		block := inputs
		if rows > size {
			if block, err = inputs.Subset(rowRange(start, min(start+size, rows))); err != nil {
				return err
			}
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := m.runBlock(block, start, visit); err != nil {
			return err
		}
	}
	return nil
}

var errOverflow = errors.New("the prediction overflows, since the inputs are too far from those seen in training")

func (m *Model) runBlock(block *data.Table, start int, visit rowVisitor) error {
	var overflow error
	err := m.network.run(m.Inputs, block, func(row int, outputs []float64) {
		switch {
		case overflow != nil:
		case slices.ContainsFunc(outputs, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }):
			overflow = fmt.Errorf("row %d: %w", start+row+1, errOverflow)
		default:
			visit(start+row, outputs)
		}
	})
	return errors.Join(err, overflow)
}

// aligned serves a model of a table with no header, whose columns are named by position. In such
// a table without its target, the later columns have moved up by one and need their old names.
func (m *Model) aligned(inputs *data.Table) (*data.Table, error) {
	count := len(m.Inputs.Columns)
	if m.Inputs.Columns[count-1].Name != data.DefaultName(count) {
		return inputs, nil
	}
	columns := inputs.Columns()
	if len(columns) != count {
		return inputs, nil
	}
	for i, column := range columns {
		own, trained := data.DefaultName(i), m.Inputs.Columns[i].Name
		if column.Name() != own || trained != own && trained != data.DefaultName(i+1) {
			return inputs, nil
		}
		columns[i] = column.Renamed(trained)
	}
	if _, err := inputs.Named(m.Target.Name); err != nil {
		return inputs, nil // the gap in the names was not the target's
	}
	return data.NewTable(columns...)
}

func rowRange(start, end int) []int {
	rows := make([]int, end-start)
	for i := range rows {
		rows[i] = start + i
	}
	return rows
}
