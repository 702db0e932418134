package translate

import (
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
)

// GatherRows declares a matrix of the given rows of the operands, counted end to end. A row is all
// of a last axis, and −1 gives zeros.
func GatherRows(rows []int, operands ...*gorgonia.Node) (*gorgonia.Node, error) {
	total, cols := 0, ShapeOf(operands[0]).Cols()
	for _, n := range operands {
		if total += ShapeOf(n).Rows(); ShapeOf(n).Cols() != cols || n.Dims() == 0 {
			return nil, fmt.Errorf("cannot take rows from both %s and %s", Describe(operands[0]), Describe(n))
		}
	}
	if len(rows) == 0 || slices.Min(rows) < -1 || slices.Max(rows) >= total {
		return nil, fmt.Errorf("cannot take %d rows from %d: there must be some, each from −1 to %d", len(rows), total, total-1)
	}
	at := make([]int32, len(rows))
	for i, row := range rows {
		at[i] = int32(row)
	}
	return sumRows(ir.NewTable(at), ir.Shape{len(rows), cols}, operands...)
}

func sumRows(table *ir.Table, shape ir.Shape, operands ...*gorgonia.Node) (*gorgonia.Node, error) {
	op := &definedOp{name: "rows", shape: shape}
	op.forward = func(s site, args []*ir.Node) *ir.Node { return s.SumRows(table, shape.Rows(), args...) }
	op.gradients = func(operands gorgonia.Nodes, grad *gorgonia.Node) (terms gorgonia.Nodes, err error) {
		rows := make([]int, len(operands))
		for i, n := range operands {
			rows[i] = ShapeOf(n).Rows()
		}
		terms = make(gorgonia.Nodes, len(operands))
		for i, inverse := range table.Inverses(shape.Rows(), rows) {
			if terms[i], err = sumRows(inverse, ShapeOf(operands[i]), grad); err != nil {
				return nil, err
			}
		}
		return terms, nil
	}
	return op.applyTo(operands...)
}

// LookUp declares the rows of a matrix whose numbers are the values of indices, along a new last axis.
func LookUp(matrix, indices *gorgonia.Node) (*gorgonia.Node, error) {
	if matrix.Dims() != 2 {
		return nil, fmt.Errorf("cannot look rows up in %s, which is no matrix", Describe(matrix))
	}
	op := &definedOp{name: "lookUp", shape: append(ShapeOf(indices), ShapeOf(matrix).Cols()), flat: []int{1}}
	op.forward = func(s site, args []*ir.Node) *ir.Node { return s.pickAlong(args[0], args[1], 0) }
	return op.applyTo(matrix, indices)
}
