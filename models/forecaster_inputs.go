package models

import (
	"math/rand/v2"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

// A promotion is known in advance, and the day's number of customers is not. A history cannot show which
// column is which, so a forecaster learns both with and without the predicted row's own inputs. It reads
// those that a row with no target fills in.

// ownInputs is how many columns of the predicted row a forecaster's network reads.
func (m *Model) ownInputs() int {
	if !m.Architecture.ReadsOwnInputs {
		return 0
	}
	return m.Inputs.Width() - 1
}

// withOwnInputs completes a forecast from the window by a correction, which is 0 if none of the row's own
// inputs is known. The network gives both, so that training keeps both good.
func withOwnInputs(m *Model, fromWindow train.Network) train.Network {
	const hiddenUnits, gain = 32, 4 // the gain lets the correction learn before the recurrent layers overfit
	window, features, own := m.Architecture.Window, m.Inputs.Width(), m.ownInputs()
	return train.Network{
		Forward: func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
			history := columnsOf(b, x, 0, window*features)
			values, known := columnsOf(b, x, window*features, own), columnsOf(b, x, window*features+own, own)
			forecast := fromWindow.Forward(b, history)
			last := columnsOf(b, history, (window-1)*features, features)
			mean := layers.Flatten(b, b.Mean(layers.Shaped(window, features)(b, history), 1))
			changeFrom := func(row *gorgonia.Node) *gorgonia.Node { return b.Mul(known, b.Sub(values, columnsOf(b, row, 0, own))) }
			missOf := func(row *gorgonia.Node) *gorgonia.Node { return b.Sub(lastColumn(b, row), forecast) }
			clues := sideBySide(b, values, known, changeFrom(last), changeFrom(mean), missOf(last), missOf(mean))
			hidden := layers.GELU(b, layers.Dense(b, "own.hidden", clues, hiddenUnits))
			correction := layers.DenseFrom(b, "own.output", sideBySide(b, clues, hidden), 1, nil, nil)
			return sideBySide(b, forecast, b.Add(forecast, b.Mul(b.Scale(gain, b.Max(known, -1)), correction)))
		},
		Activate: lastColumn,
		Loss:     onBoth(fromWindow.Loss),
	}
}

// onBoth is the mean of a loss over the forecasts without and with the own inputs.
func onBoth(loss train.Measure) train.Measure {
	return func(b *graph.Builder, output, target *gorgonia.Node) *gorgonia.Node {
		return b.Scale(0.5, b.Add(loss(b, columnsOf(b, output, 0, 1), target), loss(b, columnsOf(b, output, 1, 1), target)))
	}
}

func columnsOf(b *graph.Builder, x *gorgonia.Node, first, count int) *gorgonia.Node {
	return b.Slice(x, nil, gorgonia.S(first, first+count, 1))
}

func sideBySide(b *graph.Builder, matrices ...*gorgonia.Node) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node { return b.Do(gorgonia.Concat(1, matrices...)) }, matrices...)
}

// hideSomeOwnInputs prepares training rows for a future in which only some of so many columns are known.
// In a third of the rows all stay.
func hideSomeOwnInputs(x data.Matrix[float32], own int) {
	random := rand.New(rand.NewPCG(0, 0))
	for row := 0; row < x.Rows && own > 1; row++ {
		values, known := x.Row(row)[x.Cols-2*own:], x.Row(row)[x.Cols-own:]
		share := []float64{0, 0.25, 0.6}[random.IntN(3)]
		for i := range own {
			if random.Float64() < share {
				values[i], known[i] = 0, 0
			}
		}
	}
}
