package compile

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/kernel"
)

var unaryOps = map[ir.Op]kernel.Op{
	ir.Abs: kernel.Abs, ir.Rectify: kernel.Rectify, ir.Sqrt: kernel.Sqrt, ir.Exp: kernel.Exp, ir.Expm1: kernel.Expm1,
	ir.Log: kernel.Log, ir.Log1p: kernel.Log1p, ir.Tanh: kernel.Tanh, ir.Sigmoid: kernel.Sigmoid,
}

// binaryOps gives the kernel op for when the tile holds the first argument, and the second.
var binaryOps = map[ir.Op][2]kernel.Op{
	ir.Add:      {kernel.Add, kernel.Add},
	ir.Sub:      {kernel.Sub, kernel.SubFrom},
	ir.Mul:      {kernel.Mul, kernel.Mul},
	ir.Div:      {kernel.Div, kernel.DivInto},
	ir.Max:      {kernel.Max, kernel.Max},
	ir.Gate:     {kernel.Gate, kernel.Gating},
	ir.Less:     {kernel.Less, kernel.Greater},
	ir.LessEq:   {kernel.LessEq, kernel.GreaterEq},
	ir.Equal:    {kernel.Equal, kernel.Equal},
	ir.NotEqual: {kernel.NotEqual, kernel.NotEqual},
}

// hasTileOp reports whether op is element-wise and the kernels can do it.
func hasTileOp(op ir.Op) bool {
	_, unary := unaryOps[op]
	_, binary := binaryOps[op]
	return unary || binary || op == ir.Neg || op == ir.Copy || op == ir.Broadcast || op == ir.Assign
}

// formula is one instruction's worth of a stage. It computes node from args, either of which may
// be in the tile, and from scalar, if it has one.
type formula struct {
	node   *ir.Node
	args   []*ir.Node
	ops    []kernel.Op // for each arg, the op to use if the tile holds it; none for a plain copy
	scalar *ir.Node
}

// minusOne stands for a constant that the graph does not have.
var minusOne = &ir.Node{ID: -1, Op: ir.Const, Value: -1}

// selectFormulas covers a stage's element-wise nodes, but for Assigns, with formulas.
// A product with a scalar that is not stored and has one use, in a sum, merges into that sum.
func selectFormulas(nodes []*ir.Node, isStored func(*ir.Node) bool) []formula {
	uses := map[*ir.Node]int{}
	inStage := map[*ir.Node]bool{}
	for _, n := range nodes {
		inStage[n] = true
		for _, arg := range n.Args {
			uses[arg]++
		}
	}
	// scaled splits a product that can merge into its factors.
	scaled := func(n *ir.Node) (x, scalar *ir.Node) {
		if n.Op == ir.Mul && inStage[n] && uses[n] == 1 && !isStored(n) {
			for i, arg := range n.Args {
				if isScalar(arg) && !inStage[arg] {
					return n.Args[1-i], arg
				}
			}
		}
		return nil, nil
	}
	merged := map[*ir.Node]bool{}
	var formulas []formula
	for _, n := range nodes {
		if isHead(n) || n.Op == ir.Assign {
			continue
		}
		f := plainFormula(n)
		for i, arg := range n.Args {
			if x, scalar := scaled(arg); x != nil && n.Op == ir.Add {
				f = formula{n, []*ir.Node{n.Args[1-i], x}, []kernel.Op{kernel.AddScaled, kernel.ScaleAdd}, scalar}
				merged[arg] = true
				break
			}
		}
		formulas = append(formulas, f)
	}
	return slices.DeleteFunc(formulas, func(f formula) bool { return merged[f.node] })
}

func plainFormula(n *ir.Node) formula {
	f := formula{node: n, args: n.Args}
	if op, ok := unaryOps[n.Op]; ok {
		f.ops = []kernel.Op{op}
	} else if n.Op == ir.Mul && n.Args[0] == n.Args[1] {
		f.args, f.ops = n.Args[:1], []kernel.Op{kernel.Square}
	} else if ops, ok := binaryOps[n.Op]; ok {
		f.ops = ops[:]
	} else if n.Op == ir.Neg {
		f.ops, f.scalar = []kernel.Op{kernel.MulScalar}, minusOne
	}
	return f
}

// isScalar reports whether all of n's elements are one number in memory.
func isScalar(n *ir.Node) bool { return n.Op == ir.Const || n.Shape.Size() == 1 }
