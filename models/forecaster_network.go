package models

import (
	"errors"
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

var recurrentLayers = map[Kind]func(*graph.Builder, string, *gorgonia.Node, layers.Recurrent) *gorgonia.Node{
	KindElman: layers.Elman, KindLSTM: layers.LSTM, KindGRU: layers.GRU,
}

// Forecasts reports whether k is a kind of [Forecaster].
func (k Kind) Forecasts() bool { return recurrentLayers[k] != nil }

func declareForecaster(m *Model) (train.Network, error) {
	return forecasterWithLoss(m, layers.SquaredError), nil
}

func forecasterWithLoss(m *Model, loss train.Measure) train.Network {
	n := train.Network{Forward: forecastFromWindow(m), Loss: loss}
	if m.ownInputs() > 0 {
		return withOwnInputs(m, n)
	}
	return n
}

// forecastFromWindow standardises each window by itself, and predicts the step from its last value in
// that window's units. So a trend may carry the series far from the values of training.
func forecastFromWindow(m *Model) func(*graph.Builder, *gorgonia.Node) *gorgonia.Node {
	a, features := m.Architecture, m.Inputs.Width()
	return func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
		windows := layers.Shaped(a.Window, features)(b, x)
		// Measured from its last row, a flat window is exactly 0, where its mean would leave rounding errors.
		windows = b.Sub(windows, b.Slice(windows, nil, gorgonia.S(a.Window-1, a.Window, 1)))
		offsets := b.Sub(windows, b.Mean(windows, 1))
		spreads := b.Apply(gorgonia.Sqrt, b.Add(b.Mean(b.Apply(gorgonia.Square, offsets), 1), b.Const(1e-12)))
		h := b.Div(offsets, spreads)
		for i, units := range a.Hidden {
			h = recurrentLayers[a.Kind](b, fmt.Sprint("hidden", i+1), h, layers.Recurrent{Units: units, EveryStep: i < len(a.Hidden)-1})
		}
		step := layers.DenseFrom(b, outputLayer, h, 1, nil, nil) // from zeros, so the fit starts by repeating the last value
		return b.Add(lastColumn(b, x), b.Mul(step, lastColumn(b, layers.Flatten(b, spreads))))
	}
}

// lastColumn is the target's, since a forecaster's inputs end with it.
func lastColumn(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node { return columnsOf(b, x, x.Shape()[1]-1, 1) }, x)
}

func checkForecaster(m *Model, batch int) error {
	a, columns := m.Architecture, m.Inputs.Columns
	isNoSeries := func(c data.InputColumn) bool { return c.LeftOut == "" && (c.Kind != data.Number || c.Width() != 1) }
	switch last := columns[len(columns)-1]; {
	case m.classifies() || len(m.Targets) > 1 || last.Name != m.Target.Name || last.LeftOut != "" || slices.ContainsFunc(columns, isNoSeries):
		return fmt.Errorf("a forecaster needs columns of numbers, the last of them its one target %q", m.Target.Name)
	case a.Time != "" && !slices.ContainsFunc(columns, func(c data.InputColumn) bool { return c.Name == a.Time }):
		return fmt.Errorf("the column of times %q is not among the forecaster's columns", a.Time)
	case len(a.Hidden) == 0:
		return errors.New("a forecaster needs at least one hidden layer")
	case a.Window < 2 || a.Window > maxWindow:
		return fmt.Errorf("the window is %d rows, but it must be from 2 to %d", a.Window, maxWindow)
	}
	const gates = 4 // at most
	inputs := float64(m.Inputs.Width())
	weights, values := 0.0, inputs
	for _, width := range a.Hidden {
		units := float64(width)
		weights, values, inputs = weights+gates*(inputs+units+1)*units, values+gates*units, units
	}
	return checkTotals(m, weights, values*float64(a.Window), max(batch, windowsAtOnce))
}
