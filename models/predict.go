package models

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/data"
)

// Predictions has one entry for each row, in order, in the lists that suit the model's task.
type Predictions struct {
	Classes []string // nil for regression
	// Probabilities has a column for each of Target.Classes. It has no rows if the model gives none.
	Probabilities data.Matrix[float64]

	// ByTarget has the values of each quantity in its own units, and Values those of the first.
	// They are nil for classification.
	ByTarget [][]float64
	Values   []float64
}

// Predict returns the class or the numbers for each row. Columns are matched by name, in any order,
// and those that the model does not read, such as the target, are ignored. The model of a [Forecaster]
// does read the target, and predicts each row from those before it in time.
func (m *Model) Predict(ctx context.Context, inputs *data.Table) (Predictions, error) {
	return m.predict(ctx, inputs, false)
}

// PredictWithProbabilities is [Model.Predict] and [Model.Probabilities] in one pass.
func (m *Model) PredictWithProbabilities(ctx context.Context, inputs *data.Table) (Predictions, error) {
	if err := m.CheckProbabilities(); err != nil {
		return Predictions{}, err
	}
	return m.predict(ctx, inputs, true)
}

func (m *Model) predict(ctx context.Context, inputs *data.Table, probabilities bool) (p Predictions, err error) {
	if err := m.checkWith(inputs); err != nil {
		return p, err
	}
	if probabilities {
		p.Probabilities = data.NewMatrix[float64](inputs.Len(), m.outputs())
	}
	if m.classifies() {
		p.Classes = make([]string, inputs.Len())
	} else {
		for range m.Targets {
			p.ByTarget = append(p.ByTarget, make([]float64, inputs.Len()))
		}
		p.Values = p.ByTarget[0]
	}
	err = m.eachRow(ctx, inputs, func(row int, outputs []float64) {
		for i, values := range p.ByTarget {
			values[row] = outputs[i]
		}
		if p.Classes != nil {
			p.Classes[row] = m.Target.Classes[m.classOf(outputs)]
		}
		if probabilities {
			copy(p.Probabilities.Row(row), outputs)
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
	p, err := m.PredictWithProbabilities(ctx, inputs)
	return p.Probabilities, err
}

// CheckProbabilities says why the model gives no probabilities, or returns nil if it does.
func (m *Model) CheckProbabilities() error {
	switch err := m.check(); {
	case err != nil:
		return err
	case !m.classifies():
		return fmt.Errorf("there are no probabilities, since the model predicts the quantity %q and not classes", m.Target.Name)
	case !m.hasProbabilities():
		return fmt.Errorf("a %s gives classes but no probabilities: train an %s for those", m.Architecture.Kind, KindMLP)
	}
	return nil
}

// Unfamiliar lists the columns that have new categories, or numbers far outside the training range.
// Such rows still get a prediction, but it deserves little trust.
func (m *Model) Unfamiliar(inputs *data.Table) ([]data.Unfamiliar, error) {
	if err := m.checkWith(inputs); err != nil || m.Architecture.Kind.Forecasts() { // which scales each window by itself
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

// decoding returns a visitor that hands quantities on in their own units.
func (m *Model) decoding(visit rowVisitor) rowVisitor {
	if m.classifies() {
		return visit
	}
	return func(row int, outputs []float64) {
		m.decode(outputs)
		visit(row, outputs)
	}
}

func (m *Model) decode(outputs []float64) {
	for i, target := range m.Targets {
		outputs[i] = target.Decode(outputs[i])
	}
}

// blockValues is about how many numbers are encoded at a time.
const blockValues = 1 << 20

// eachRow runs the network on the rows, in order. Quantities are in their own units.
func (m *Model) eachRow(ctx context.Context, inputs *data.Table, visit rowVisitor) error {
	if err := m.checkWith(inputs); err != nil {
		return err
	}
	if m.Architecture.Kind.Forecasts() {
		return m.eachStep(ctx, inputs, visit)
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
		if err := m.runBlock(block, start, m.decoding(visit)); err != nil {
			return err
		}
	}
	return nil
}

var errOverflow = errors.New("the prediction overflows, since the inputs are too far from those seen in training")

func overflows(outputs []float64) bool {
	return slices.ContainsFunc(outputs, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) })
}

func (m *Model) runBlock(block *data.Table, start int, visit rowVisitor) error {
	var overflow error
	err := m.network.run(m.Inputs, block, func(row int, outputs []float64) {
		switch {
		case overflow != nil:
		case overflows(outputs):
			overflow = fmt.Errorf("row %d: %w", block.Origin(row)+1, errOverflow)
		default:
			visit(start+row, outputs)
		}
	})
	return errors.Join(err, overflow)
}
