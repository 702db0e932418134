package train

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/modelfile"
)

// MultiModel is a [MultiNetwork] with its weights. Its Fit and Predict take matrices by name. All else,
// such as Save, Params and Metadata, is that of the [Model] within, whose rows hold the inputs side by
// side in the network's order, and so the outputs. Settings.ErrorRate sees such rows too.
type MultiModel[T graph.Float] struct {
	*Model[T]
	multi MultiNetwork
}

// Matrices holds a matrix for each input, or for each output, by name. A row is one example,
// flattened in row-major order.
type Matrices[T graph.Float] = map[string]data.Matrix[T]

// NewMulti is [New] for a network with several inputs or outputs.
func NewMulti[T graph.Float](network MultiNetwork, seed uint64) (*MultiModel[T], error) {
	joined, err := network.joined()
	if err != nil {
		return nil, err
	}
	m, err := New[T](joined, parts(network.Inputs).width(), seed)
	if err != nil {
		return nil, err
	}
	m.layout = network.layout()
	return &MultiModel[T]{m, network}, nil
}

// LoadMulti is [Load] for a network with several inputs or outputs. Their names, shapes and order
// must be those that were saved.
func LoadMulti[T graph.Float](path string, network MultiNetwork) (*MultiModel[T], error) {
	joined, err := network.joined()
	if err != nil {
		return nil, err
	}
	return modelfile.Load(path, func(r io.Reader) (*MultiModel[T], error) {
		saved, err := readIn[T](r)
		switch {
		case err != nil:
			return nil, err
		case saved.network.Layout == "":
			return nil, errors.New("the saved model has no named inputs and outputs: use train.Load")
		case saved.network.Layout != network.layout():
			return nil, fmt.Errorf("the saved model has %s, but the network has %s", saved.network.Layout, network.layout())
		}
		m, err := Restore[T](saved, joined)
		if err != nil {
			return nil, err
		}
		return &MultiModel[T]{m, network}, nil
	})
}

// Fit is [Model.Fit] with a matrix for each input, and one of targets for each output. It works on a
// copy of them. A target has its output's Shape, or holds a class number in place of the last axis.
func (m *MultiModel[T]) Fit(ctx context.Context, x, y Matrices[T], settings Settings) (*History, error) {
	if err := m.checkMade(); err != nil {
		return nil, err
	}
	inputs, outputs := m.multi.parts()
	targetParts := targetPartsOf(outputs, y)
	rows, inputErr := joinMatrices(inputs, "input", x)
	targets, targetErr := joinMatrices(targetParts, "target", y)
	if err := errors.Join(inputErr, targetErr); err != nil {
		return nil, err
	}
	details := []any{m.layout}
	for _, in := range inputs {
		if err := checkFinite(fmt.Sprintf("input %q", in.Name), x[in.Name]); err != nil {
			return nil, err
		}
	}
	for _, o := range m.multi.Outputs {
		if err := checkFinite(fmt.Sprintf("target %q", o.Name), y[o.Name]); err != nil {
			return nil, err
		}
		details = append(details, o.Weight)
	}
	settings.Checkpoint = settings.Checkpoint.Part("", details...)
	return m.fitWithLoss(ctx, m.multi.lossFor(targetParts), rows, targets, settings)
}

// Predict returns a matrix of predictions for each output.
func (m *MultiModel[T]) Predict(x Matrices[T]) (Matrices[T], error) {
	if err := m.checkMade(); err != nil {
		return nil, err
	}
	inputs, outputs := m.multi.parts()
	rows, err := joinMatrices(inputs, "input", x)
	if err != nil {
		return nil, err
	}
	predicted, err := m.Model.Predict(rows)
	if err != nil {
		return nil, err
	}
	return splitMatrix(outputs, predicted), nil
}

func (m *MultiModel[T]) checkMade() error {
	if m == nil || m.multi.Forward == nil {
		return errors.New("the model is nil or empty: get one from train.NewMulti or train.LoadMulti")
	}
	return nil
}

func joinMatrices[T graph.Float](p parts, kind string, given Matrices[T]) (joined data.Matrix[T], err error) {
	if err := checkNames(p, given); err != nil {
		return joined, fmt.Errorf("the %ss do not fit: %w", kind, err)
	}
	rows := given[p[0].Name].Rows
	for _, part := range p {
		switch m := given[part.Name]; {
		case m.Validate() != nil:
			return joined, fmt.Errorf("%s %q: %w", kind, part.Name, m.Validate())
		case m.Cols != part.size():
			return joined, fmt.Errorf("%s %q has %d columns, but its shape %v needs %d", kind, part.Name, m.Cols, part.Shape, part.size())
		case m.Rows != rows:
			return joined, fmt.Errorf("%s %q has %d rows, but %q has %d", kind, part.Name, m.Rows, p[0].Name, rows)
		}
	}
	joined, from := data.NewMatrix[T](rows, p.width()), 0
	for _, part := range p {
		m := given[part.Name]
		for row := range rows {
			copy(joined.Row(row)[from:], m.Row(row))
		}
		from += m.Cols
	}
	return joined, nil
}

func splitMatrix[T graph.Float](p parts, joined data.Matrix[T]) Matrices[T] {
	matrices, from := Matrices[T]{}, 0
	for _, part := range p {
		m := data.NewMatrix[T](joined.Rows, part.size())
		for row := range m.Rows {
			copy(m.Row(row), joined.Row(row)[from:])
		}
		matrices[part.Name], from = m, from+m.Cols
	}
	return matrices
}
