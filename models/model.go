// Package models has ready-made networks that learn from a table: [Ensemble], which [Fit] uses,
// [MLP], [BP], [Perceptron], [RBF], [LeNet] for images and [Forecaster] for series.
// Each is a struct of settings whose zero value works. Fitting one gives a [Model], which holds the
// weights with the encoders of the columns, and so predicts from raw tables and saves to one file.
// [Compare] chooses among settings by cross-validation.
package models

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/train"
)

// Learner is the settings of any kind of model. Fits may run at once, also on the same table.
type Learner interface {
	// Fit learns to give target from inputs. Rows that have no target are left out.
	Fit(ctx context.Context, inputs *data.Table, target *data.Column) (*Model, error)

	// FitRows is Fit on some rows, counted from 0; nil stands for all. The task and the classes
	// still come from the whole target, so every fold of a table has the same outputs.
	FitRows(ctx context.Context, inputs *data.Table, target *data.Column, rows []int) (*Model, error)
}

// Model is a fitted or loaded model of any kind. Any number of goroutines may use it at once.
// Its fields are for reading only.
type Model struct {
	Architecture Architecture
	Inputs       *data.InputEncoder
	// Targets has one entry unless the model predicts several quantities. Target is the first.
	Targets []*data.TargetEncoder
	Target  *data.TargetEncoder
	// Decision is nil if the likeliest class is predicted.
	Decision *Decision

	// Training is nil for a model that was loaded, while Summary is saved.
	Training *Training
	Summary  *Summary

	rarer   string // of two classes, in training
	network network
	rows    *data.RowEncoder
}

func (m *Model) setTargets(targets []*data.TargetEncoder) error {
	m.Targets, m.Target = targets, targets[0]
	for i, target := range targets {
		switch {
		case target == nil || len(targets) > 1 && target.Task != data.Regress:
			return errors.New("several targets can only be quantities")
		case slices.ContainsFunc(targets[:i], func(other *data.TargetEncoder) bool { return other.Name == target.Name }):
			return fmt.Errorf("the target %q is named twice", target.Name)
		}
	}
	return nil
}

// TargetNames returns the names of the targets, in order.
func (m *Model) TargetNames() (names []string) {
	for _, target := range m.Targets {
		names = append(names, target.Name)
	}
	return names
}

// outputs is the number of classes, or of quantities.
func (m *Model) outputs() int { return max(m.Target.Width(), len(m.Targets)) }

// inputWidth is how many numbers the network reads for one prediction.
func (m *Model) inputWidth() int {
	if m.Architecture.Kind.Forecasts() {
		return m.Architecture.Window*m.Inputs.Width() + 2*m.ownInputs()
	}
	return m.Inputs.Width()
}

var errNotFitted = errors.New("the model has no weights: make one with Fit, Load or Read")

// Params returns a copy of the weights, which apply to the encoded inputs.
func (m *Model) Params() (*graph.Params, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	return m.network.Params(), nil
}

// Layers lists the layers of the network, with their shapes and their numbers of weights.
func (m *Model) Layers() (graph.Summary, error) {
	if err := m.check(); err != nil {
		return graph.Summary{}, err
	}
	return m.network.Summary(), nil
}

// Graph is [train.Model.Graph] for the network between the encoders.
func (m *Model) Graph() (inputs, outputs train.Nodes, err error) {
	if err := m.check(); err != nil {
		return nil, nil, err
	}
	return m.network.Graph()
}

func (m *Model) check() error {
	if m == nil || m.network == nil {
		return errNotFitted
	}
	return nil
}

// network is a [train.Model] of either precision.
type network interface {
	Inputs() int
	Outputs() int
	Params() *graph.Params
	Summary() graph.Summary
	Graph() (inputs, outputs train.Nodes, err error)
	Save(path string) error
	Write(w io.Writer) error
	metadata() map[string]string
	run(e *data.InputEncoder, t *data.Table, visit rowVisitor) error
	runRow(e *data.RowEncoder, row data.Cells) (outputs []float64, doubts data.Doubts, err error)
}

// rowVisitor is given a row's outputs, which it must not keep.
type rowVisitor func(row int, outputs []float64)

type networkOf[T graph.Float] struct{ *train.Model[T] }

func (n networkOf[T]) metadata() map[string]string { return n.Metadata }

func (n networkOf[T]) run(e *data.InputEncoder, t *data.Table, visit rowVisitor) error {
	x, err := data.EncodeInputs[T](e, t)
	if err != nil {
		return err
	}
	y, err := n.Predict(x)
	if err == nil {
		visitRows(y, visit)
	}
	return err
}

func visitRows[T graph.Float](y data.Matrix[T], visit rowVisitor) {
	outputs := make([]float64, y.Cols)
	for row := range y.Rows {
		for i, value := range y.Row(row) {
			outputs[i] = float64(value)
		}
		visit(row, outputs)
	}
}
