package graph

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// Copy declares n, a node of another graph, and all that it is computed from, in b's graph. It only
// reads the other graph. That brings a graph written in plain gorgonia to what needs a Builder.
//
// replace is asked about each node, operands first, and may return a node of b's, of the same shape,
// to stand for it. An input for which it returns nil becomes a constant with the input's value.
func (b *Builder) Copy(n *gorgonia.Node, replace func(*gorgonia.Node) *gorgonia.Node) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		copies := map[*gorgonia.Node]*gorgonia.Node{}
		for _, original := range translate.OperandsFirst(n) {
			twin := replace(original)
			if twin == nil && b.err == nil {
				twin = b.copyOne(original, copies)
			}
			switch {
			case b.err != nil:
				return nil
			case !translate.ShapeOf(twin).Equal(translate.ShapeOf(original)):
				return b.Failf("%s cannot stand for %s", translate.Describe(twin), translate.Describe(original))
			}
			copies[original] = twin
		}
		return copies[n]
	}, n)
}

func (b *Builder) copyOne(n *gorgonia.Node, copies map[*gorgonia.Node]*gorgonia.Node) *gorgonia.Node {
	if n.Type() == nil || translate.IsFloat(n.Dtype()) && n.Dtype() != b.dtype {
		return b.Failf("cannot copy %s, which is %v, into a graph of %v", translate.Describe(n), n.Type(), b.dtype)
	}
	if translate.KindOf(n) == "randomOp" {
		return b.Do(translate.FreshRandom(b.graph, n))
	}
	if len(translate.Children(n)) == 0 {
		return b.constantFrom(n)
	}
	var operands gorgonia.Nodes
	for _, child := range translate.Children(n) {
		operands = append(operands, copies[child])
	}
	return b.Do(gorgonia.ApplyOp(n.Op(), operands...))
}

func (b *Builder) constantFrom(n *gorgonia.Node) *gorgonia.Node {
	data, err := translate.ReadLeaf(translate.Leaf{Node: n, Size: n.DataSize()}, ir.Value{})
	if err != nil {
		return b.Do(nil, err)
	}
	if data.Ints != nil {
		return b.Do(translate.Constant(b.graph, n.Value()))
	}
	values := data.Floats
	if n.IsScalar() {
		return b.Const(values[0])
	}
	constant := b.graph.AddNode(gorgonia.NewConstant(translate.NewDense(b.dtype, values, n.Shape())))
	if held, _ := Float64s(constant.Value()); !slices.Equal(held, values) {
		return b.Failf("cannot copy %s as a constant: gorgonia takes it for another one that prints alike", translate.Describe(n))
	}
	return constant
}
