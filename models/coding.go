package models

import (
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"gorgonia.org/gorgonia"
)

// bookUnits is the number of output units in the book's coding, where two classes share one.
func bookUnits(m *Model) int {
	if len(m.Target.Classes) == 2 {
		return 1
	}
	return m.outputs()
}

// bookTargets gives each of the [bookUnits] its target. Of two classes, that is the class number.
func bookTargets(d *draft) (data.Matrix[float64], error) {
	if len(d.model.Target.Classes) > 2 {
		return encodeShare(d, data.EncodeTarget[float64])
	}
	return encodeTargets[float64](d)
}

// misclassified is the error rate, for class numbers or one-hot rows. The loss cannot stand in for it,
// since a perceptron's row of class 0 on the hyperplane is wrong at no loss. One unit gives its net
// input, and fires from 0 up. Of several, the row's own must be above all the others.
func misclassified(b *graph.Builder, output, target *gorgonia.Node) *gorgonia.Node {
	var own *gorgonia.Node
	switch {
	case output.Shape()[1] == 1:
		return b.Mean(b.Apply(gorgonia.Abs, b.Sub(layers.Step(b, output), target)))
	case target.Shape()[1] == 1:
		own = b.TakeAlong(output, target, -1)
	default:
		own = b.Sum(b.Mul(output, target), -1)
	}
	asHigh := b.Sum(b.AtLeast(output, own), -1) // the row's own unit is one of them
	return b.Mean(b.AtLeast(asHigh, b.Const(2)))
}
