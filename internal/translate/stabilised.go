package translate

import (
	"fmt"
	"hash"
	"slices"

	"github.com/chewxy/hm"
	"github.com/xigua-nn/xigua/internal/ir"
	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// formula names a function of one operand that has a more accurate form for some operands.
type formula string

const (
	logOf    formula = "ln"
	log1pOf  formula = "log1p"
	minusOne formula = "minusOne"
	oneMinus formula = "oneMinus"
)

// stabilisedOp is a formula of its first operand. Its second operand has the same value in a stable
// form. Gorgonia's machines and gorgonia.Grad take the second; our compiler and graph.Grad take the
// first, and so see the graph as it was written.
type stabilisedOp struct {
	computed
	formula formula
}

func asWrittenForm(s site, args []*ir.Node) *ir.Node {
	switch x := args[0]; s.node.Op().(stabilisedOp).formula {
	case logOf:
		return s.Map(ir.Log, x)
	case log1pOf:
		return s.Map(ir.Log1p, x)
	case minusOne:
		return s.Map(ir.Sub, x, s.Const(1))
	default:
		return s.Map(ir.Sub, s.Const(1), x)
	}
}

// Bypassed lists the nodes that n is computed from as it was written, but not in its stable form.
func Bypassed(n *gorgonia.Node) gorgonia.Nodes {
	if KindOf(n) != "stabilisedOp" {
		return nil
	}
	const writtenLevels, stableLevels = 2, 6 // no rewrite looks deeper, or declares more
	used := computedNear(Children(n)[1], stableLevels)
	return slices.DeleteFunc(computedNear(Children(n)[0], writtenLevels), func(n *gorgonia.Node) bool { return slices.Contains(used, n) })
}

// computedNear lists n and what it is computed from, to so many levels, without inputs and constants.
func computedNear(n *gorgonia.Node, levels int) gorgonia.Nodes {
	if levels == 0 || len(Children(n)) == 0 {
		return nil
	}
	near := gorgonia.Nodes{n}
	for _, child := range Children(n) {
		near = append(near, computedNear(child, levels-1)...)
	}
	return near
}

// gradient declares what gorgonia's rule for the formula would.
func (f formula) gradient(x, grad *gorgonia.Node) (*gorgonia.Node, error) {
	switch f {
	case logOf:
		return gorgonia.HadamardDiv(grad, x)
	case log1pOf:
		one, err := Constant(x.Graph(), NewDense(x.Dtype(), []float64{1}, nil))
		if err != nil {
			return nil, err
		}
		return gorgonia.HadamardDiv(grad, gorgonia.Must(gorgonia.Add(x, one)))
	case minusOne:
		return grad, nil
	default:
		return gorgonia.Neg(grad)
	}
}

func (op stabilisedOp) String() string { return string(op.formula) }

func (op stabilisedOp) WriteHash(h hash.Hash) { fmt.Fprint(h, "stabilised ", op) }

func (op stabilisedOp) Hashcode() uint32 { return hashOf(op) }

func (stabilisedOp) Arity() int { return 2 }

func (stabilisedOp) Type() hm.Type {
	a := hm.TypeVariable('a')
	return hm.NewFnType(a, a, a)
}

func (stabilisedOp) InferShape(operands ...gorgonia.DimSizer) (tensor.Shape, error) {
	shape, _ := operands[0].(tensor.Shape)
	return shape.Clone(), nil
}

func (stabilisedOp) Do(values ...gorgonia.Value) (gorgonia.Value, error) {
	return gorgonia.CloneValue(values[1])
}

func (stabilisedOp) DiffWRT(int) []bool { return []bool{false, true} }

func (stabilisedOp) SymDiff(_ gorgonia.Nodes, _, grad *gorgonia.Node) (gorgonia.Nodes, error) {
	return gorgonia.Nodes{nil, grad}, nil
}

// DoDiff is for gorgonia's LispMachine.
func (stabilisedOp) DoDiff(_ gorgonia.ExecutionContext, operands gorgonia.Nodes, n *gorgonia.Node) error {
	return addGradient(operands[1], n)
}

// addGradient adds the gradient that one node holds to that of another.
func addGradient(to, from *gorgonia.Node) error {
	var grads [2]gorgonia.Value
	var numbers [2][]float64
	for i, n := range []*gorgonia.Node{to, from} {
		var err error
		if grads[i], err = n.Grad(); err != nil {
			return err
		}
		if numbers[i], err = Numbers[float64](grads[i], nil); err != nil {
			return err
		}
	}
	floats.Add(numbers[0], numbers[1])
	return Fill(grads[0], numbers[0])
}
