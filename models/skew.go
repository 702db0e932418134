package models

import (
	"context"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

// Under the squared error, the few largest of skewed amounts decide everything, and the small ones drown in
// their noise. Learning the logarithm instead would predict too little on the whole. So an ensemble's members
// give the logarithm of the mean (a log link), and learn it by the Tweedie deviance of power 1.5, which lies
// between that of counts and that of relative errors.

// skews returns the [data.Skew] of each of the job's targets, or nil if none has any.
func (j *job) skews() []float64 {
	var skews []float64
	for i := 0; i < len(j.targets) && !j.blank.classifies(); i++ {
		skews = append(skews, data.Skew(pick(j.quantities(i), j.learnedFrom(rowRange(0, j.len())))))
	}
	if !slices.ContainsFunc(skews, func(skew float64) bool { return skew != 0 }) {
		return nil
	}
	return skews
}

// useLogLink encodes the skewed targets as numbers from 0 up, with a mean of 1.
func (d *draft) useLogLink(skews []float64) {
	if skews == nil {
		return
	}
	ceilings := make([]float64, len(skews))
	for i, target := range d.model.Targets {
		values := pick(d.quantities(i), d.learnedFrom(rowRange(0, d.len())))
		start, end := min(slices.Min(values), 0), slices.Max(values)
		if skews[i] < 0 {
			start, end = max(slices.Max(values), 0), slices.Min(values)
		}
		if skews[i]*(target.Center-start) > 0 {
			target.Center, target.Scale = start, target.Center-start
			ceilings[i] = math.Log1p((end - start) / target.Scale)
		}
	}
	d.model.Architecture.LogCeilings = ceilings
}

func (a Architecture) hasLogLink(target int) bool {
	return target < len(a.LogCeilings) && a.LogCeilings[target] > 0
}

// byLink takes the columns with a log link from one matrix, and the others from another.
func (a Architecture) byLink(b *graph.Builder, linked, others *gorgonia.Node) *gorgonia.Node {
	mask := make([]float64, len(a.LogCeilings))
	for i := range mask {
		if a.hasLogLink(i) {
			mask[i] = 1
		}
	}
	if !slices.Contains(mask, 0) {
		return linked
	}
	has := b.Table(mask, 1, len(mask))
	return b.Add(b.Mul(has, linked), b.Mul(b.Sub(b.Const(1), has), others))
}

// inverseLink is exp up to the ceiling and a straight line from there, so that no input makes it explode.
func (a Architecture) inverseLink(b *graph.Builder, z *gorgonia.Node) *gorgonia.Node {
	above := layers.ReLU(b, b.Sub(z, b.Table(a.LogCeilings, 1, len(a.LogCeilings))))
	return a.byLink(b, b.Mul(b.Apply(gorgonia.Exp, b.Sub(z, above)), b.Add(b.Const(1), above)), z)
}

// tweedieLoss is half the deviance, 2(√μ − √y)² / √μ, and the squared error for targets with no log link.
func (a Architecture) tweedieLoss(b *graph.Builder, z, y *gorgonia.Node) *gorgonia.Node {
	root := b.Apply(gorgonia.Exp, b.Scale(0.25, a.byLink(b, z, b.Scale(0, y)))) // the fourth root of μ
	own := a.byLink(b, b.Scale(2, root), z)
	wanted := a.byLink(b, b.Scale(2, b.Div(b.Apply(gorgonia.Sqrt, layers.ReLU(b, y)), root)), y)
	return layers.SquaredError(b, own, wanted)
}

// tweedieDeviance is twice tweedieLoss, for one prediction.
func tweedieDeviance(mean, y float64) float64 {
	root := math.Sqrt(max(mean, math.SmallestNonzeroFloat32))
	miss := root - math.Sqrt(max(y, 0))
	return 4 * miss * miss / root
}

// matchTotals scales each skewed target so that its predictions for the trained rows add up to their true total.
// Members that stop early, to stay clear of the noise of rare large values, would fall short of it.
func (b bench) matchTotals(ctx context.Context, net *train.Model[float32]) error {
	a := b.model.Architecture
	if a.LogCeilings == nil {
		return nil
	}
	predicted, actual := make([]float64, b.y.Cols), make([]float64, b.y.Cols)
	err := predictRows(ctx, net, b.x, b.trained, func(row int, outputs []float64) {
		for i, value := range outputs {
			predicted[i] += b.weightOf(row) * value
			actual[i] += b.weightOf(row) * float64(b.y.Row(row)[i])
		}
	})
	for i, target := range b.model.Targets {
		if a.hasLogLink(i) && predicted[i] > 0 && actual[i] > 0 {
			target.Scale *= actual[i] / predicted[i]
		}
	}
	return err
}
