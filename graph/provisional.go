package graph

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// OneHot adds a last axis of so many classes, which is 1 at each index and 0 elsewhere.
// An index that is no class is an error of the run.
func (b *Builder) OneHot(indices *gorgonia.Node, classes int) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		numbers := make([]float64, classes)
		for class := range numbers {
			numbers[class] = float64(class)
		}
		checked := b.LookUp(b.Table(numbers, classes, 1), b.Reshape(indices, translate.ShapeOf(indices).Size()))
		repeated := b.MatMul(checked, b.Table(slices.Repeat([]float64{1}, classes), 1, classes))
		distance := b.Apply(gorgonia.Abs, b.Sub(repeated, b.Table(numbers, 1, classes)))
		return b.Reshape(b.AtLeast(b.Const(0), distance), append(translate.ShapeOf(indices), classes)...)
	}, indices)
}

// TakeAlong is NumPy's take_along_axis, for one index in each row of the last axis.
// An index out of range is an error of the run.
func (b *Builder) TakeAlong(x, indices *gorgonia.Node, axis int) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		last := x.Dims() - 1
		if axis != -1 && axis != last {
			return b.Failf("cannot take along axis %d of %s, which is not the last", axis, translate.Describe(x))
		}
		isTaken := b.Reshape(b.OneHot(indices, x.Shape()[last]), x.Shape()...)
		return b.Sum(b.ZeroWhere(b.Sub(b.Const(1), isTaken), b.Mul(isTaken, x)), -1)
	}, x, indices)
}
