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

// bookTargets encodes the targets for [bookUnits].
func bookTargets(d *draft) (data.Matrix[float64], error) {
	if len(d.model.Target.Classes) != 2 {
		return encodeTargets[float64](d)
	}
	target, err := d.share.of(d.targets[0])
	if err != nil {
		return data.Matrix[float64]{}, err
	}
	return data.EncodeBinary[float64](d.model.Target, target)
}

// misclassified is the error rate. The loss cannot stand in for it, since a perceptron's row of
// class 0 on the hyperplane is wrong at no loss. One unit gives its net input, and fires from 0 up.
// Of several, the row's own must be above all the others.
func misclassified(b *graph.Builder, output, target *gorgonia.Node) *gorgonia.Node {
	if target.Shape()[1] == 1 {
		return b.Mean(b.Apply(gorgonia.Abs, b.Sub(layers.Step(b, output), target)))
	}
	own := b.Sum(b.Mul(output, target), -1)
	return b.Mean(b.Max(b.Sub(b.AtLeast(output, own), target), -1))
}
