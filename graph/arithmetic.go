package graph

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// Add returns x + y. Like the other element-wise methods it broadcasts as NumPy does, except that
// it refuses to stretch both operands, as for (n, 1) with (n): that is nearly always a mistake.
func (b *Builder) Add(x, y *gorgonia.Node) *gorgonia.Node {
	return b.elementwise("add", gorgonia.Add, x, y)
}

// Sub returns x − y.
func (b *Builder) Sub(x, y *gorgonia.Node) *gorgonia.Node {
	return b.elementwise("subtract", gorgonia.Sub, x, y)
}

// Mul returns x·y, element by element.
func (b *Builder) Mul(x, y *gorgonia.Node) *gorgonia.Node {
	return b.elementwise("multiply", gorgonia.HadamardProd, x, y)
}

// Div returns x ÷ y.
func (b *Builder) Div(x, y *gorgonia.Node) *gorgonia.Node {
	return b.elementwise("divide", gorgonia.HadamardDiv, x, y)
}

// AtLeast returns 1 where x ≥ y and 0 elsewhere. No gradient flows through it.
func (b *Builder) AtLeast(x, y *gorgonia.Node) *gorgonia.Node {
	return b.elementwise("compare", func(x, y *gorgonia.Node) (*gorgonia.Node, error) { return gorgonia.Gte(x, y, true) }, x, y)
}

// Scale returns factor·x.
func (b *Builder) Scale(factor float64, x *gorgonia.Node) *gorgonia.Node {
	return b.Mul(b.Const(factor), x)
}

// Apply returns f(x) for a gorgonia function such as gorgonia.Exp.
func (b *Builder) Apply(f func(*gorgonia.Node) (*gorgonia.Node, error), x *gorgonia.Node) *gorgonia.Node {
	return b.declare(func() (*gorgonia.Node, error) { return f(x) }, x)
}

// MatMul returns the product of two matrices.
func (b *Builder) MatMul(x, y *gorgonia.Node) *gorgonia.Node {
	x, y = b.adopt(x), b.adopt(y)
	return b.Try(func() *gorgonia.Node {
		if x.Dtype() != y.Dtype() && (!translate.IsFloat(x.Dtype()) || !translate.IsFloat(y.Dtype())) {
			return b.Failf("cannot take the matrix product of %s, which is %v, and %s, which is %v: use Convert", translate.Describe(x), x.Dtype(), translate.Describe(y), y.Dtype())
		}
		if x.Dims() != 2 || y.Dims() != 2 || x.Shape()[1] != y.Shape()[0] {
			return b.Failf("cannot take the matrix product of %s and %s: it needs two matrices, the first with as many columns as the second has rows",
				translate.Describe(x), translate.Describe(y))
		}
		return b.declare(func() (*gorgonia.Node, error) { return gorgonia.Mul(x, y) }, x, y)
	}, x, y)
}

// BatchedMatMul multiplies each matrix of the stack x by the matching one of y, or by its transpose.
func (b *Builder) BatchedMatMul(x, y *gorgonia.Node, transposeY bool) *gorgonia.Node {
	return b.declare(func() (*gorgonia.Node, error) { return gorgonia.BatchedMatMul(x, y, false, transposeY) }, x, y)
}

// Sum adds up x along the axes, which stay with length 1; −1 is the last axis.
// With no axes it adds up everything to a scalar.
func (b *Builder) Sum(x *gorgonia.Node, axes ...int) *gorgonia.Node {
	return b.reduce(gorgonia.Sum, x, axes)
}

// Mean is like [Builder.Sum] for the mean.
func (b *Builder) Mean(x *gorgonia.Node, axes ...int) *gorgonia.Node {
	sum := b.Sum(x, axes...)
	return b.Try(func() *gorgonia.Node {
		if !translate.IsFloat(x.Dtype()) {
			return b.Failf("cannot take the mean of %s, which is %v: use Convert", translate.Describe(x), x.Dtype())
		}
		return b.Scale(float64(sum.DataSize())/float64(x.DataSize()), sum)
	})
}

// Max is like [Builder.Sum] for the maximum.
func (b *Builder) Max(x *gorgonia.Node, axes ...int) *gorgonia.Node {
	return b.reduce(gorgonia.Max, x, axes)
}

// Reshape gives x another shape with as many elements.
func (b *Builder) Reshape(x *gorgonia.Node, shape ...int) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		switch {
		case translate.ShapeOf(x).Equal(shape):
			return x
		case len(shape) > 0 && checkShape(shape) != nil || ir.Shape(shape).Size() != translate.ShapeOf(x).Size():
			return b.Failf("cannot reshape %s to %v", translate.Describe(x), ir.Shape(shape))
		case len(shape) == 0:
			return b.Sum(x) // gorgonia's own machines cannot run a reshape to a scalar
		}
		return b.declare(func() (*gorgonia.Node, error) { return gorgonia.Reshape(x, slices.Clone(shape)) }, x)
	}, x)
}

func (b *Builder) elementwise(verb string, op func(x, y *gorgonia.Node) (*gorgonia.Node, error), x, y *gorgonia.Node) *gorgonia.Node {
	x, y = b.adopt(x), b.adopt(y)
	return b.once(request{verb: verb, x: x, y: y}, func() *gorgonia.Node {
		shape, ok := ir.Join(translate.ShapeOf(x), translate.ShapeOf(y))
		if !ok || shape.Size() > max(translate.ShapeOf(x).Size(), translate.ShapeOf(y).Size()) {
			return b.Failf("cannot %s %s and %s: neither shape broadcasts to the other", verb, translate.Describe(x), translate.Describe(y))
		}
		if x.Dtype() != y.Dtype() && (!translate.IsFloat(x.Dtype()) || !translate.IsFloat(y.Dtype())) {
			return b.Failf("cannot %s %s, which is %v, and %s, which is %v: use Convert", verb, translate.Describe(x), x.Dtype(), translate.Describe(y), y.Dtype())
		}
		if !x.IsScalar() && !y.IsScalar() {
			x, y = b.Reshape(x, translate.ShapeOf(x).Padded(len(shape))...), b.Reshape(y, translate.ShapeOf(y).Padded(len(shape))...)
			x, y = b.stretch(x, y), b.stretch(y, x)
		}
		return b.declare(func() (*gorgonia.Node, error) { return op(x, y) }, x, y)
	}, x, y)
}

// declare is the one way in which the builder calls gorgonia to add an op.
func (b *Builder) declare(op func() (*gorgonia.Node, error), operands ...*gorgonia.Node) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node { return b.Do(translate.DeclareOne(op, operands...)) }, operands...)
}

// adopt brings a constant from gorgonia.NewConstant into the builder's graph and precision.
func (b *Builder) adopt(n *gorgonia.Node) *gorgonia.Node {
	if n == nil || n.Graph() != nil {
		return n
	}
	return b.Try(func() *gorgonia.Node { return b.constantFrom(n) })
}

// broadcastAxes is how many axes gorgonia.Broadcast can address.
const broadcastAxes = 4

// stretch repeats x along the axes where like is longer.
func (b *Builder) stretch(x, like *gorgonia.Node) *gorgonia.Node {
	for axis, length := range like.Shape() {
		switch {
		case b.err != nil || x.Shape()[axis] >= length:
		case axis >= broadcastAxes:
			return b.Failf("cannot broadcast %s: gorgonia stretches only the first %d axes", translate.Describe(x), broadcastAxes)
		default:
			x = b.declare(func() (*gorgonia.Node, error) {
				stretched, _, err := gorgonia.Broadcast(x, like, gorgonia.NewBroadcastPattern([]byte{byte(axis)}, nil))
				return stretched, err
			}, x, like)
		}
	}
	return x
}

func (b *Builder) reduce(op func(*gorgonia.Node, ...int) (*gorgonia.Node, error), x *gorgonia.Node, axes []int) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		if len(axes) == 0 {
			return b.declare(func() (*gorgonia.Node, error) { return op(x) }, x)
		}
		kept, along := translate.ShapeOf(x), make([]int, len(axes))
		for i, axis := range axes {
			if axis < -len(kept) || axis >= len(kept) {
				return b.Failf("%s has no axis %d", translate.Describe(x), axis)
			}
			along[i] = (axis + len(kept)) % len(kept)
			kept[along[i]] = 1
		}
		slices.Sort(along)
		along = slices.Compact(along)
		return b.Reshape(b.declare(func() (*gorgonia.Node, error) { return op(x, along...) }, x), kept...)
	}, x)
}
