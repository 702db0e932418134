package backend

import (
	"fmt"

	"github.com/xigua-nn/xigua/internal/ir"
)

// Reference runs a graph as it stands, through the IR's own evaluators. It computes in float64, on one
// thread, and shares no code with the kernels.
type Reference[T ir.Float] struct{}

// NewBuffer implements [Backend].
func (Reference[T]) NewBuffer(of ir.Type, shape ir.Shape) Buffer[T] {
	return rowMajor[T]{ir.NewData[T](of, shape.Size())}
}

// Compile implements [Backend].
func (r Reference[T]) Compile(g *ir.Graph, variables map[int]Buffer[T]) (Plan[T], error) {
	if err := g.Verify(); err != nil {
		return nil, err
	}
	p := &referencePlan[T]{graph: g.Pruned(), variables: variables}
	for _, n := range p.graph.Nodes {
		if b := variables[n.Slot]; (n.Op == ir.Variable || n.Op == ir.Assign) && (b == nil || b.Size() != n.Shape.Size()) {
			return nil, fmt.Errorf("no variable of the right shape for %v", n)
		}
	}
	for _, n := range p.graph.Outputs {
		p.outputs = append(p.outputs, r.NewBuffer(n.Type, n.Shape))
	}
	return p, nil
}

type referencePlan[T ir.Float] struct {
	graph     *ir.Graph
	variables map[int]Buffer[T]
	outputs   []Buffer[T]
	exports   [][]T
}

func (p *referencePlan[T]) Output(i int) Buffer[T] { return p.outputs[i] }

func (p *referencePlan[T]) ExportTo(room [][]T) { p.exports = room }

func (p *referencePlan[T]) Run(rows []int, tables []ir.Data[T]) error {
	slots, err := p.readLeaves(rows, tables)
	if err != nil {
		return err
	}
	values, err := p.graph.Eval(slots)
	if err != nil {
		return err
	}
	rounded := func(n *ir.Node) ir.Data[T] {
		data := ir.NewData[T](n.Type, n.Shape.Size())
		ir.CopyData(data, values[n.ID])
		return data
	}
	for i, n := range p.graph.Outputs {
		Write(p.outputs[i], rounded(n))
	}
	for _, n := range p.graph.Nodes {
		switch n.Op {
		case ir.Assign:
			Write(p.variables[n.Slot], rounded(n))
		case ir.Export:
			copy(p.exports[n.Slot], rounded(n).Floats)
		}
	}
	return nil
}

func (p *referencePlan[T]) readLeaves(rows []int, tables []ir.Data[T]) (slots []ir.Value, err error) {
	for _, n := range p.graph.Nodes {
		if n.Op != ir.Input && n.Op != ir.Variable {
			continue
		}
		data := ir.NewData[T](n.Type, n.Shape.Size())
		if n.Op == ir.Variable {
			Read(p.variables[n.Slot], data)
		} else if err := gatherRows(data, n, rows, tables); err != nil {
			return nil, err
		}
		slots = append(slots, make([]ir.Value, max(0, n.Slot+1-len(slots)))...)
		slots[n.Slot] = ir.NewData[float64](n.Type, n.Shape.Size())
		ir.CopyData(slots[n.Slot], data)
	}
	return slots, nil
}

func gatherRows[T ir.Float](to ir.Data[T], input *ir.Node, rows []int, tables []ir.Data[T]) error {
	if input.Slot >= len(tables) {
		return fmt.Errorf("input %d is missing", input.Slot)
	}
	table, cols := ir.Data[T]{Floats: tables[input.Slot].Floats}, input.Shape.Cols()
	if input.Type.IsInteger() {
		table = ir.Data[T]{Ints: tables[input.Slot].Ints}
	}
	if rows == nil {
		for row := range input.Shape.Rows() {
			rows = append(rows, row)
		}
	}
	if err := CheckRows(input.Slot, rows, input.Shape.Rows(), table.Len()/cols); err != nil {
		return err
	}
	for i, row := range rows {
		ir.CopyData(to.Part(i, cols), table.Part(row, cols))
	}
	return nil
}

type rowMajor[T ir.Float] struct{ ir.Data[T] }

func (b rowMajor[T]) Size() int        { return b.Len() }
func (b rowMajor[T]) First() T         { return T(b.At(0)) }
func (b rowMajor[T]) Write(values []T) { copy(b.Floats, values) }
func (b rowMajor[T]) Read(values []T) {
	ir.CopyData(ir.Data[T]{Floats: values[:b.Len()]}, ir.Value{Floats: b.Float64s()})
}
func (b rowMajor[T]) WriteInts(values []int64) { copy(b.Ints, values) }
func (b rowMajor[T]) ReadInts(values []int64)  { copy(values, b.Ints) }
