package graph

import (
	"fmt"

	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// importer translates gorgonia nodes into the compiler's IR.
type importer struct {
	*ir.Graph
	dtype  tensor.Dtype
	nodes  map[*gorgonia.Node]*ir.Node
	leaves gorgonia.Nodes // by slot
}

func newImporter(dtype tensor.Dtype) *importer {
	return &importer{Graph: &ir.Graph{}, dtype: dtype, nodes: map[*gorgonia.Node]*ir.Node{}}
}

// leaf gives n a slot, whether or not it is a leaf in gorgonia's graph.
func (im *importer) leaf(op ir.Op, n *gorgonia.Node) {
	im.nodes[n] = im.Leaf(op, len(im.leaves), shapeOf(n))
	im.leaves = append(im.leaves, n)
}

// add translates the roots and all they need. The leaves that have no slot yet become leafOp.
func (im *importer) add(leafOp ir.Op, roots ...*gorgonia.Node) (err error) {
	defer recovered(&err)
	for _, n := range operandsFirst(roots...) {
		if im.nodes[n] != nil {
			continue
		}
		if err := checkPrecision(n, im.dtype); err != nil {
			return err
		}
		if kind := kindOf(n); kind == "input" || kind == "constantTensor" {
			im.leaf(leafOp, n)
		} else if err := im.translate(n, kind); err != nil {
			return err
		}
	}
	return nil
}

func (im *importer) translate(n *gorgonia.Node, kind string) error {
	var args []*ir.Node
	for _, child := range children(n) {
		args = append(args, im.nodes[child])
	}
	checked := len(im.Nodes)
	result := translateOp(im.Graph, kind, n, args)
	if result == nil {
		return fmt.Errorf("the op %s is not supported: it is used in %s", kind, describe(n))
	}
	if result.Shape.Size() != shapeOf(n).Size() || im.Verify(checked) != nil {
		var operands []string
		for _, child := range children(n) {
			operands = append(operands, describe(child))
		}
		return fmt.Errorf("%s does not fit its operands %q", describe(n), operands)
	}
	im.nodes[n] = im.Reshape(result, shapeOf(n))
	return nil
}

// output makes the nodes outputs of the IR graph, translating them if need be.
func (im *importer) output(leafOp ir.Op, nodes ...*gorgonia.Node) error {
	if err := im.add(leafOp, nodes...); err != nil {
		return err
	}
	for _, n := range nodes {
		im.Outputs = append(im.Outputs, im.nodes[n])
	}
	return nil
}

func checkPrecision(n *gorgonia.Node, dtype tensor.Dtype) error {
	switch {
	case n.Type() == nil:
		return fmt.Errorf("the op %s is not supported: it is used in %s", kindOf(n), describe(n))
	case n.Dtype() != tensor.Float32 && n.Dtype() != tensor.Float64:
		return fmt.Errorf("%s is %v, but only float32 and float64 are supported", describe(n), n.Dtype())
	case n.Dtype() != dtype:
		return fmt.Errorf("%s is %v in a graph of %v, but a graph must have one precision", describe(n), n.Dtype(), dtype)
	}
	return nil
}
