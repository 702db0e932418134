package graph

import (
	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// Neg returns −x.
func (b *Builder) Neg(x *gorgonia.Node) *gorgonia.Node {
	if holdsIntegers(x) {
		return b.mapped(ir.Neg, x)
	}
	return b.ofFloats("Neg", gorgonia.Neg, x)
}

// Abs returns |x|. Its slope at 0 is 0.
func (b *Builder) Abs(x *gorgonia.Node) *gorgonia.Node {
	if holdsIntegers(x) {
		return b.mapped(ir.Abs, x)
	}
	return b.ofFloats("Abs", gorgonia.Abs, x)
}

// Square returns x².
func (b *Builder) Square(x *gorgonia.Node) *gorgonia.Node {
	if holdsIntegers(x) {
		return b.Mul(x, x)
	}
	return b.ofFloats("Square", gorgonia.Square, x)
}

// Sign returns −1, 0 or 1 for each element. Its gradient is 0.
func (b *Builder) Sign(x *gorgonia.Node) *gorgonia.Node { return b.ofFloats("Sign", gorgonia.Sign, x) }

// Sqrt returns the square root of each element.
func (b *Builder) Sqrt(x *gorgonia.Node) *gorgonia.Node { return b.ofFloats("Sqrt", gorgonia.Sqrt, x) }

// Exp returns eˣ.
func (b *Builder) Exp(x *gorgonia.Node) *gorgonia.Node { return b.ofFloats("Exp", gorgonia.Exp, x) }

// Expm1 returns eˣ − 1, which stays exact near 0.
func (b *Builder) Expm1(x *gorgonia.Node) *gorgonia.Node {
	return b.ofFloats("Expm1", gorgonia.Expm1, x)
}

// Log returns the natural logarithm of each element.
func (b *Builder) Log(x *gorgonia.Node) *gorgonia.Node { return b.ofFloats("Log", gorgonia.Log, x) }

// Log1p returns log(1 + x), which stays exact near 0.
func (b *Builder) Log1p(x *gorgonia.Node) *gorgonia.Node {
	return b.ofFloats("Log1p", gorgonia.Log1p, x)
}

// Softplus returns log(1 + eˣ), which is finite for all finite x.
func (b *Builder) Softplus(x *gorgonia.Node) *gorgonia.Node {
	return b.ofFloats("Softplus", gorgonia.Softplus, x)
}

// Sin returns the sine of each element, in radians.
func (b *Builder) Sin(x *gorgonia.Node) *gorgonia.Node { return b.ofFloats("Sin", gorgonia.Sin, x) }

// Cos returns the cosine of each element, in radians.
func (b *Builder) Cos(x *gorgonia.Node) *gorgonia.Node { return b.ofFloats("Cos", gorgonia.Cos, x) }

// Tanh returns the hyperbolic tangent of each element.
func (b *Builder) Tanh(x *gorgonia.Node) *gorgonia.Node { return b.ofFloats("Tanh", gorgonia.Tanh, x) }

// Sigmoid returns 1/(1 + e⁻ˣ).
func (b *Builder) Sigmoid(x *gorgonia.Node) *gorgonia.Node {
	return b.ofFloats("Sigmoid", gorgonia.Sigmoid, x)
}

// Floor returns each element rounded down. Its gradient is 0.
func (b *Builder) Floor(x *gorgonia.Node) *gorgonia.Node {
	return b.ofFloats("Floor", gorgonia.Floor, x)
}

// Ceil returns each element rounded up. Its gradient is 0.
func (b *Builder) Ceil(x *gorgonia.Node) *gorgonia.Node { return b.ofFloats("Ceil", gorgonia.Ceil, x) }

// Erf returns the error function of each element.
func (b *Builder) Erf(x *gorgonia.Node) *gorgonia.Node { return b.mapped(ir.Erf, x) }

func holdsIntegers(x *gorgonia.Node) bool {
	return x != nil && x.Type() != nil && translate.TypeOf(x.Dtype()).IsInteger()
}

// ofFloats applies one of gorgonia's functions, which take only floats.
func (b *Builder) ofFloats(name string, f func(*gorgonia.Node) (*gorgonia.Node, error), x *gorgonia.Node) *gorgonia.Node {
	x = b.adopt(x)
	return b.Try(func() *gorgonia.Node {
		if !translate.IsFloat(x.Dtype()) {
			return b.Failf("%s needs floats, but %s is %v: use Convert", name, translate.Describe(x), x.Dtype())
		}
		return b.Apply(f, x)
	}, x)
}
