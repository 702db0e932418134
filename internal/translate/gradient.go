package translate

import (
	"fmt"
	"hash"
	"hash/fnv"
	"slices"

	"github.com/chewxy/hm"
	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// FlowsThrough reports whether n has a gradient for its i'th operand. An op without rules is taken
// to have one, so that it is refused rather than skipped.
func FlowsThrough(n *gorgonia.Node, i int) bool {
	if !IsFloat(n.Dtype()) || !IsFloat(Children(n)[i].Dtype()) {
		return false
	}
	if flows := ruleFor(n).flows; flows != nil {
		return flows(i)
	}
	op, ok := n.Op().(gorgonia.SDOp)
	return !ok || op.DiffWRT(len(Children(n)))[i]
}

// IsSpoiled reports whether gorgonia.Grad gives n's operands a wrong gradient that cannot be mended.
func IsSpoiled(n *gorgonia.Node) bool {
	r := ruleFor(n)
	return r.spoiled || r.spoiledIf != nil && r.spoiledIf(n)
}

// Gradients declares the gradient for each wanted operand of n, given that for n. One may lack or
// have further axes of length 1.
func Gradients(n, grad *gorgonia.Node, wanted []int) (terms gorgonia.Nodes, err error) {
	defer Recover(&err)
	defer markGradients(n.Graph(), len(n.Graph().AllNodes()))
	if op, ok := n.Op().(stabilisedOp); ok {
		term, err := DeclareOne(func() (*gorgonia.Node, error) { return op.formula.gradient(Children(n)[0], grad) }, involved(n, grad)...)
		return gorgonia.Nodes{term, nil}, err
	}
	op, hasRule := n.Op().(gorgonia.SDOp)
	switch r := ruleFor(n); {
	case r.forward == nil || r.trusted && !hasRule:
		return nil, fmt.Errorf("the op %s has no derivative rule", KindOf(n))
	case r.trusted && !IsSpoiled(n):
		// Gorgonia's own rules fail on (1) with (1, 1), and when one of their constants is merged
		// with an equal one of the other precision.
		if terms, err := ownGradients(op, n, grad); err == nil || !isGorgonias(op) {
			return terms, err
		}
	}
	return Declare(func() (gorgonia.Nodes, error) { return declareGradients(n, grad, wanted) }, involved(n, grad)...)
}

// gradientGroup is where gorgonia.Grad puts the nodes that it declares.
const gradientGroup = "gradients"

func markGradients(g *gorgonia.ExprGraph, first int) {
	for _, n := range g.AllNodes()[first:] {
		AddToGroup(n, gradientGroup)
	}
}

func involved(n, grad *gorgonia.Node) gorgonia.Nodes {
	return append(gorgonia.Nodes{n, grad}, Children(n)...)
}

func ownGradients(op gorgonia.SDOp, n, grad *gorgonia.Node) (terms gorgonia.Nodes, err error) {
	defer Recover(&err)
	return Declare(func() (gorgonia.Nodes, error) { return op.SymDiff(slices.Clone(Children(n)), n, grad) }, involved(n, grad)...)
}

func declareGradients(n, grad *gorgonia.Node, wanted []int) (gorgonia.Nodes, error) {
	terms := make(gorgonia.Nodes, len(Children(n)))
	for _, i := range wanted {
		like := Children(n)[i]
		op := &gradientOp{of: n, operand: i}
		terms[i] = gorgonia.NewUniqueNode(gorgonia.WithType(like.Type()), gorgonia.WithOp(op), gorgonia.In(n.Graph()),
			gorgonia.WithChildren(append(slices.Clone(Children(n)), grad)), gorgonia.WithShape(like.Shape()...))
	}
	return terms, nil
}

// gradientOp is the gradient for one operand of a node. It takes that node's operands and then the
// gradient for its result.
type gradientOp struct {
	computed
	of      *gorgonia.Node
	operand int
}

func gradient(s site, args []*ir.Node) *ir.Node {
	op, last := s.node.Op().(*gradientOp), len(args)-1
	steep := loopOf(op.of) != nil && s.steep[Children(s.node)[last]] // guardGradient cannot reach into a loop
	return s.gradientOf(op.of, args[:last], op.operand, args[last], steep)
}

// pullThrough returns the gradient at x of a forward rule, for an op that gorgonia.Grad declares
// with the fields of the forward op but without its node.
func (s site) pullThrough(f forward, x, grad *ir.Node) *ir.Node {
	s.primary = false
	return s.Pullback(x, grad, func(x *ir.Node) *ir.Node { return f(s, []*ir.Node{x}) })
}

// gradientOf returns the gradient for the i'th operand of n's op, at args.
func (t *Translator) gradientOf(n *gorgonia.Node, args []*ir.Node, i int, grad *ir.Node, steep bool) *ir.Node {
	return t.SteepPullback(args[i], grad, steep, func(x *ir.Node) *ir.Node {
		return t.apply(n, slices.Concat(args[:i], []*ir.Node{x}, args[i+1:]), false)
	})
}

func (op *gradientOp) String() string { return fmt.Sprintf("∂%v/∂%d", op.of.Op(), op.operand) }

func (op *gradientOp) Arity() int { return len(Children(op.of)) + 1 }

func (op *gradientOp) Type() hm.Type {
	var types []hm.Type
	for _, n := range append(slices.Clone(Children(op.of)), op.of, Children(op.of)[op.operand]) {
		types = append(types, n.Type())
	}
	return hm.NewFnType(types...)
}

func (op *gradientOp) InferShape(...gorgonia.DimSizer) (tensor.Shape, error) {
	return Children(op.of)[op.operand].Shape(), nil
}

func (op *gradientOp) WriteHash(h hash.Hash) {
	fmt.Fprintf(h, "gradient %d %d", op.of.ID(), op.operand)
}

func (op *gradientOp) Hashcode() uint32 { return hashOf(op) }

func (op *gradientOp) DiffWRT(operands int) []bool {
	flows := make([]bool, operands)
	for i := range flows {
		switch defined := definitionOf(op.of); {
		case i == operands-1:
			flows[i] = true
		case defined != nil:
			flows[i] = !slices.Contains(defined.steady, i)
		default:
			flows[i] = FlowsThrough(op.of, i)
		}
	}
	return flows
}

func (op *gradientOp) Do(values ...gorgonia.Value) (gorgonia.Value, error) {
	return evaluate(op, values)
}

// computed has the methods that all ops of this package share. They run on gorgonia's own machines
// too, through the reference evaluator.
type computed struct{}

func (computed) ReturnsPtr() bool     { return false }
func (computed) CallsExtern() bool    { return false }
func (computed) OverwritesInput() int { return -1 }

// SymDiff lets gorgonia.Grad differentiate the op.
func (computed) SymDiff(operands gorgonia.Nodes, n, grad *gorgonia.Node) (gorgonia.Nodes, error) {
	var wanted []int
	for i := range operands {
		if FlowsThrough(n, i) {
			wanted = append(wanted, i)
		}
	}
	return declareGradients(n, grad, wanted)
}

func hashOf(op gorgonia.Op) uint32 {
	h := fnv.New32a()
	op.WriteHash(h)
	return h.Sum32()
}

// evaluate is the Do method of an op of this package.
func evaluate(op gorgonia.Op, values []gorgonia.Value) (result gorgonia.Value, err error) {
	defer Recover(&err)
	g, operands := gorgonia.NewGraph(), make(gorgonia.Nodes, len(values))
	for i, v := range values {
		operands[i] = gorgonia.NodeFromAny(g, v, gorgonia.WithName(fmt.Sprint("operand", i)))
	}
	n, t := gorgonia.Must(gorgonia.ApplyOp(op, operands...)), New(ir.Input, nil)
	if err := t.Output(n); err != nil {
		return nil, err
	}
	slots, err := t.LeafValues(0)
	if err != nil {
		return nil, err
	}
	results, err := t.Eval(slots)
	if err != nil {
		return nil, err
	}
	result = NewValue(n)
	return result, FillData(result, results[t.Outputs[0].ID])
}
