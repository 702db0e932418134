package graph

import (
	"math"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// Add returns x + y. Like the other element-wise methods it broadcasts as NumPy does, except that it
// refuses (n, 1) with (n), which is nearly always a mistake.
//
// Both operands are floats, or both have one type of integer. A whole [Builder.Const] goes with integers too.
func (b *Builder) Add(x, y *gorgonia.Node) *gorgonia.Node {
	x, y = b.alike(x, y)
	return b.elementwise("add", gorgonia.Add, x, y)
}

// Sub returns x − y.
func (b *Builder) Sub(x, y *gorgonia.Node) *gorgonia.Node {
	x, y = b.alike(x, y)
	return b.elementwise("subtract", gorgonia.Sub, x, y)
}

// Mul returns x·y, element by element.
func (b *Builder) Mul(x, y *gorgonia.Node) *gorgonia.Node {
	x, y = b.alike(x, y)
	return b.elementwise("multiply", gorgonia.HadamardProd, x, y)
}

// Div returns x ÷ y. Integers lose the remainder, so they are never divided by a [Builder.Const].
func (b *Builder) Div(x, y *gorgonia.Node) *gorgonia.Node {
	return b.elementwise("divide", gorgonia.HadamardDiv, x, y)
}

// Pow returns x to the power of y.
func (b *Builder) Pow(x, y *gorgonia.Node) *gorgonia.Node {
	return b.elementwise("take the power of", gorgonia.Pow, x, y)
}

// Scale returns factor·x.
func (b *Builder) Scale(factor float64, x *gorgonia.Node) *gorgonia.Node {
	return b.Mul(b.Const(factor), x)
}

// Maximum returns the greater of x and y, element by element. Where they are equal, x gets the gradient.
func (b *Builder) Maximum(x, y *gorgonia.Node) *gorgonia.Node {
	x, y = b.alike(x, y)
	return b.Try(func() *gorgonia.Node {
		b.jointShape("compare", x, y)
		b.requireOneType("compare", x, y)
		return b.define("maximum", func(g *ir.Graph, args []*ir.Node) *ir.Node { return g.Map(ir.Max, args...) }, x, y)
	}, x, y)
}

// Minimum is like [Builder.Maximum] for the lesser.
func (b *Builder) Minimum(x, y *gorgonia.Node) *gorgonia.Node {
	x, y = b.alike(x, y)
	return b.Try(func() *gorgonia.Node {
		b.jointShape("compare", x, y) // so that an error names the caller's nodes
		b.requireOneType("compare", x, y)
		return b.mirrored(b.Maximum(b.mirrored(x), b.mirrored(y)))
	}, x, y)
}

// Clip keeps x from low to high. Either may be infinite. The gradient is 0 beyond them.
func (b *Builder) Clip(x *gorgonia.Node, low, high float64) *gorgonia.Node {
	if !(low <= high) {
		return b.Failf("cannot clip to the range from %v to %v", low, high)
	}
	if !math.IsInf(low, -1) {
		x = b.Maximum(x, b.Const(low))
	}
	if !math.IsInf(high, 1) {
		x = b.Minimum(x, b.Const(high))
	}
	return x
}

// mirrored turns the least numbers into the greatest, and is its own inverse.
func (b *Builder) mirrored(x *gorgonia.Node) *gorgonia.Node {
	return b.define("mirror", func(g *ir.Graph, args []*ir.Node) *ir.Node {
		if args[0].Type.IsInteger() { // the least integer has no negative
			return g.Map(ir.Sub, g.ConstLike(args[0], -1, nil), args[0])
		}
		return g.Map(ir.Neg, args[0])
	}, x)
}

type binaryOp = func(x, y *gorgonia.Node) (*gorgonia.Node, error)

func (b *Builder) elementwise(verb string, op binaryOp, x, y *gorgonia.Node) *gorgonia.Node {
	x, y = b.adopt(x), b.adopt(y)
	return b.once(request{verb: verb, x: x, y: y}, func() *gorgonia.Node {
		shape := b.jointShape(verb, x, y)
		b.requireOneType(verb, x, y)
		if b.err == nil && !x.IsScalar() && !y.IsScalar() {
			x, y = b.Reshape(x, translate.ShapeOf(x).Padded(len(shape))...), b.Reshape(y, translate.ShapeOf(y).Padded(len(shape))...)
			x, y = b.stretch(x, y, shape), b.stretch(y, x, shape)
		}
		return b.declare(func() (*gorgonia.Node, error) { return op(x, y) }, x, y)
	}, x, y)
}

func (b *Builder) requireOneType(verb string, x, y *gorgonia.Node) {
	if x.Dtype() != y.Dtype() && (!translate.IsFloat(x.Dtype()) || !translate.IsFloat(y.Dtype())) {
		b.Failf("cannot %s %s, which is %v, and %s, which is %v: use Convert", verb, translate.Describe(x), x.Dtype(), translate.Describe(y), y.Dtype())
	}
}

// alike gives a whole constant the type of the integers that it meets.
func (b *Builder) alike(x, y *gorgonia.Node) (*gorgonia.Node, *gorgonia.Node) {
	x, y = b.adopt(x), b.adopt(y)
	switch {
	case x == nil || y == nil:
	case isWholeFor(x, y):
		x = b.Convert(x, y.Dtype())
	case isWholeFor(y, x):
		y = b.Convert(y, x.Dtype())
	}
	return x, y
}

// promoted is alike, and then turns integers that still meet floats into floats.
func (b *Builder) promoted(x, y *gorgonia.Node) (*gorgonia.Node, *gorgonia.Node) {
	x, y = b.alike(x, y)
	switch {
	case b.err != nil || x == nil || y == nil:
	case holdsIntegers(x) && mayBeRounded(y), holdsIntegers(y) && mayBeRounded(x):
		b.Failf("a float32 constant from 2²⁴ up may have been rounded, so it cannot meet integers: use gorgonia.NewConstant with an integer")
	case holdsIntegers(x) && translate.IsFloat(y.Dtype()):
		x = b.Convert(x, y.Dtype())
	case holdsIntegers(y) && translate.IsFloat(x.Dtype()):
		y = b.Convert(y, x.Dtype())
	}
	return x, y
}

// mayBeRounded reports whether n is a finite constant that is too large for float32 to tell from the next integer.
func mayBeRounded(n *gorgonia.Node) bool {
	if translate.KindOf(n) != "constantScalar" {
		return false
	}
	value, isFloat32 := n.Value().Data().(float32)
	size := math.Abs(float64(value))
	return isFloat32 && size >= ir.WholeInFloat32 && size < math.MaxInt64
}

// isWholeFor reports whether n is a float constant that the type of some integers holds exactly.
func isWholeFor(n, integers *gorgonia.Node) bool {
	if translate.KindOf(n) != "constantScalar" || !translate.IsFloat(n.Dtype()) || integers.Type() == nil {
		return false
	}
	t := translate.TypeOf(integers.Dtype())
	if !t.IsInteger() {
		return false
	}
	values, _ := Float64s(n.Value()) // a float can always be read
	value := values[0]
	if t == ir.Uint8 && (value < 0 || value > math.MaxUint8) {
		return false
	}
	return value == math.Trunc(value) && math.Abs(value) < ir.WholeInFloat32
}
