package ir

import (
	"math"
	"slices"
)

// Eval is the reference evaluator: plain loops in float64, written to be obviously right.
// Given the row-major value of each slot, it returns that of each node, by ID.
func (g *Graph) Eval(slots [][]float64) [][]float64 {
	values := make([][]float64, len(g.Nodes))
	for _, n := range g.Nodes {
		if n.Op == Input || n.Op == Variable {
			values[n.ID] = slots[n.Slot]
		} else {
			values[n.ID] = n.Eval(values)
		}
	}
	return values
}

// Eval computes n, which is no Input or Variable, from the values of its arguments, by ID.
// A Call that fails gives NaN.
func (n *Node) Eval(values [][]float64) []float64 {
	result, args := make([]float64, n.Shape.Size()), make([][]float64, len(n.Args))
	for i, arg := range n.Args {
		args[i] = values[arg.ID]
	}
	switch n.Op {
	case Put:
		for i, position := range n.Table.At {
			if position >= 0 {
				result[position] += args[0][i]
			}
		}
	case PickRows, AddRows:
		cols := n.Shape.Cols()
		for i, number := range args[1] {
			to, from := float64(i), number
			if n.Op == AddRows {
				to, from = from, to
			}
			for c := 0; c < cols && number >= 0 && to < float64(n.Shape.Rows()) && from < float64(n.Args[0].Shape.Rows()); c++ {
				result[int(to)*cols+c] += args[0][int(from)*cols+c]
			}
		}
	case Call:
		if n.Function.Run(result, args) != nil {
			return slices.Repeat([]float64{math.NaN()}, len(result))
		}
	default:
		element := definition(n, args)
		for i := range result {
			result[i] = element(i)
		}
	}
	return result
}

// definition returns the function that gives the i'th element of n.
func definition(n *Node, args [][]float64) func(i int) float64 {
	if n.Op == Const {
		return func(int) float64 { return n.Value }
	}
	first, last := n.Args[0], n.Args[len(n.Args)-1]
	x, y := args[0], args[len(args)-1]
	cols := n.Shape.Cols()
	switch n.Op {
	case Reshape, Export:
		return func(i int) float64 { return x[i] }
	case Transpose:
		return func(i int) float64 { return entry(x, first, true, i/cols, i%cols) }
	case Take:
		all := slices.Concat(append([][]float64{{n.Value}}, args...)...)
		return func(i int) float64 { return all[n.Table.At[i]+1] }
	case MatMul:
		return func(i int) (sum float64) {
			for k := range n.Depth() {
				sum += entry(x, first, n.TransA, i/cols, k) * entry(y, last, n.TransB, k, i%cols)
			}
			return sum
		}
	case ViewMul:
		v := n.View
		return func(i int) (sum float64) {
			group, row := i/cols/len(v.Rows.At), i/cols%len(v.Rows.At)
			for k, term := range v.Terms.At {
				sum += x[v.Groups.At[group]+v.Rows.At[row]+term] * y[(group*n.Depth()+k)*cols+i%cols]
			}
			return sum
		}
	case SumRows:
		all, depth := slices.Concat(append([][]float64{make([]float64, cols)}, args...)...), n.Depth()
		return func(i int) (sum float64) {
			for _, row := range n.Table.At[i/cols*depth:][:depth] {
				sum += all[int(row+1)*cols+i%cols]
			}
			return sum
		}
	case Sum:
		return reduction(n, x, Add)
	case Greatest:
		return reduction(n, x, Max)
	}
	xStrides := first.Shape.Padded(len(n.Shape)).Strides()
	yStrides := last.Shape.Padded(len(n.Shape)).Strides()
	return func(i int) float64 {
		return n.Op.Apply(x[offset(i, n.Shape, xStrides)], y[offset(i, n.Shape, yStrides)])
	}
}

func reduction(n *Node, x []float64, combine Op) func(i int) float64 {
	strides := n.Args[0].Shape.Strides()
	return func(i int) float64 {
		start := offset(i, n.Shape, strides)
		result := x[start]
		for k := 1; k < n.Depth(); k++ {
			result = combine.Apply(result, x[start+k*strides[n.Axis]])
		}
		return result
	}
}

func entry(values []float64, matrix *Node, transposed bool, row, col int) float64 {
	if transposed {
		row, col = col, row
	}
	return values[row*matrix.Shape[1]+col]
}
