package compile

import "github.com/xigua-nn/xigua/internal/ir"

// blockGraph declares a plan that reads and writes the matrices of a block.
type blockGraph[T Float] struct {
	*ir.Graph
	blocks *attentionBlocks[T]
	slots  map[*Matrix[T]]int
}

func (b *attentionBlocks[T]) newGraph() blockGraph[T] {
	return blockGraph[T]{&ir.Graph{}, b, map[*Matrix[T]]int{}}
}

func (g blockGraph[T]) get(m *Matrix[T]) *ir.Node {
	if _, isKnown := g.slots[m]; !isKnown {
		g.slots[m] = len(g.slots)
	}
	return g.Make(ir.Node{Op: ir.Variable, Slot: g.slots[m], Axis: variableKind(ir.State, &m.layout), Type: ir.Float64, Shape: ir.Shape{m.rows, m.cols}})
}

// transposed gives nil for nil.
func (g blockGraph[T]) transposed(m *Matrix[T]) *ir.Node {
	if m == nil {
		return nil
	}
	return g.Transpose(g.get(m))
}

func (g blockGraph[T]) set(m *Matrix[T], value *ir.Node) { g.Assign(g.get(m).Slot, value) }

func (g blockGraph[T]) fill(m *Matrix[T], value float64) { g.set(m, g.Const(value, m.rows, m.cols)) }

func (g blockGraph[T]) add(m *Matrix[T], term *ir.Node) { g.set(m, g.Map(ir.Add, term, g.get(m))) }

func (g blockGraph[T]) compile() *Plan[T] {
	variables := map[int]*Matrix[T]{}
	for m, slot := range g.slots {
		variables[slot] = m
	}
	p, err := compileFor(g.Graph, variables, nil, g.blocks.target, &g.blocks.slider)
	if err != nil {
		panic(err) // these graphs are small and fixed, so it would be a fault of the compiler
	}
	return p
}
