package translate

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
)

// A root or a power is finite at 0, but its slope there is not. Where the chain rule multiplies that
// slope by an exact 0, as for the norm of a zero row or the root of a clamped number, the gradient is 0
// and not NaN. Only the gradients that follow such a slope pay for this.

var products = []ir.Op{ir.MatMul, ir.BatchMatMul, ir.Conv, ir.ConvTranspose, ir.ConvFilters}

// guardGradient returns the translation of n with 0·∞ and 0 ÷ 0 as 0, if n needs that.
// first is the ID of the first IR node that n's rule added.
func (t *Translator) guardGradient(n *gorgonia.Node, first int) *ir.Node {
	result, operands, isGradient := t.nodes[n], Children(n), InGroup(n, gradientGroup)
	followsSteep := slices.ContainsFunc(operands, func(operand *gorgonia.Node) bool { return t.steep[operand] })
	if !followsSteep && (!isGradient || !isSteepSlope(n)) && !t.isSteepLoopGradient(n) {
		return result
	}
	// A matrix product spreads an infinity over a whole row, so there is nothing left to save.
	t.steep[n] = !slices.ContainsFunc(t.Nodes[first:], func(added *ir.Node) bool { return slices.Contains(products, added.Op) })
	switch {
	case !isGradient:
		return result
	case isSlopeByExponent(n): // 0ᵖ is flat in p
		base := t.nodes[Children(Children(operands[0])[1])[0]]
		return t.ZeroWhere(t.Map(ir.Equal, t.shapedLike(base, result), t.Const(0)), t.WithStrongZeros(result, first))
	case isLosersShare(n): // grad − grad·won would be ∞ − ∞
		won := t.nodes[Children(operands[1])[1]]
		return t.ZeroWhere(t.shapedLike(won, result), result)
	}
	return t.WithStrongZeros(result, first)
}

// isSteepSlope recognises gorgonia's gradients of √x, grad ÷ (2·√x), and of xᵖ, (grad·p)·xᵖ⁻¹.
func isSteepSlope(n *gorgonia.Node) bool {
	switch operands := Children(n); {
	case KindOf(n) == "÷" && KindOf(operands[1]) == "⊙":
		root := Children(operands[1])[1]
		return KindOf(root) == "sqrt" && !addsEpsilon(Children(root)[0])
	case KindOf(n) == "⊙" && KindOf(operands[1]) == "^":
		base, lowered := Children(operands[1])[0], Children(operands[1])[1]
		return !addsEpsilon(base) && (KindOf(lowered) != "-" || !isConstantFrom(Children(lowered)[0], 1))
	}
	return isSlopeByExponent(n)
}

// isSteepLoopGradient recognises the gradient of a loop that has such a slope in its body.
func (t *Translator) isSteepLoopGradient(n *gorgonia.Node) bool {
	op, isGradient := n.Op().(*gradientOp)
	return isGradient && loopOf(op.of) != nil && t.bodies[loopOf(op.of)].HasSteepSlope()
}

// isSlopeByExponent recognises (grad·xᵖ)·log x.
func isSlopeByExponent(n *gorgonia.Node) bool {
	operands := Children(n)
	if KindOf(n) != "⊙" || KindOf(operands[0]) != "⊙" || KindOf(operands[1]) != "ln" && KindOf(operands[1]) != "stabilisedOp" {
		return false
	}
	power := Children(operands[0])[1]
	return KindOf(power) == "^" && Children(power)[0] == Children(operands[1])[0]
}

// isLosersShare recognises the gradient for the second operand of MinBetween or MaxBetween.
func isLosersShare(n *gorgonia.Node) bool {
	operands := Children(n)
	if KindOf(n) != "-" || KindOf(operands[1]) != "⊙" {
		return false
	}
	factors := Children(operands[1])
	return factors[0] == operands[0] && KindOf(factors[1]) == "=="
}

// addsEpsilon reports whether n is kept away from 0, as a variance is in a normalisation.
func addsEpsilon(n *gorgonia.Node) bool {
	const leastFloat32 = 0x1p-126
	return KindOf(n) == "+" && slices.ContainsFunc(Children(n), func(term *gorgonia.Node) bool { return isConstantFrom(term, leastFloat32) })
}

func isConstantFrom(n *gorgonia.Node, least float64) bool {
	value, isConstant := scalarConstant(n)
	return isConstant && value >= least
}

// shapedLike undoes a difference of shape that gorgonia ignores, such as that of (n, 1) from (n).
func (t *Translator) shapedLike(x, like *ir.Node) *ir.Node {
	if x.Shape.Size() == like.Shape.Size() {
		return t.Reshape(x, like.Shape)
	}
	return x
}
