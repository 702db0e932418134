package compile

import (
	"fmt"

	"github.com/xigua-nn/xigua/internal/ir"
)

// Plan is a compiled graph with its memory. It is for one goroutine at a time.
type Plan[T Float] struct {
	target  target
	phases  []phase
	mem     *memory[T]
	steps   []*step
	team    *team
	inputs  []*ir.Node // those that a result depends on
	outputs []*Matrix[T]

	// The arguments of the run that is under way.
	tables [][]T
	rows   []int
}

func newPlan[T Float](g *ir.Graph, phases []phase, mem *memory[T], t target) *Plan[T] {
	p := &Plan[T]{target: t, phases: phases, mem: mem}
	for _, ph := range phases {
		p.steps = append(p.steps, p.schedule(ph))
	}
	p.team = newTeam(p.steps)
	for _, n := range g.Nodes {
		if n.Op == ir.Input {
			p.inputs = append(p.inputs, n)
		}
	}
	for _, n := range g.Outputs {
		p.outputs = append(p.outputs, mem.of[n.ID])
	}
	return p
}

// Output is where a run leaves the graph's i'th output.
func (p *Plan[T]) Output(i int) *Matrix[T] { return p.outputs[i] }

// Run computes the outputs and updates the variables. It allocates nothing.
// Each ir.Input is made of the given rows of the row-major table for its slot; nil means the first.
func (p *Plan[T]) Run(rows []int, tables ...[]T) error {
	if err := p.feed(rows, tables); err != nil {
		return err
	}
	p.team.run(p.steps)
	p.forget()
	return nil
}

func (p *Plan[T]) feed(rows []int, tables [][]T) error {
	last := uint(0)
	for _, row := range rows {
		last = max(last, uint(row))
	}
	for _, n := range p.inputs {
		m := p.mem.of[n.ID]
		switch {
		case n.Slot >= len(tables):
			return fmt.Errorf("input %d is missing", n.Slot)
		case rows == nil && len(tables[n.Slot]) < m.Size():
			return fmt.Errorf("input %d needs %d numbers, not %d", n.Slot, m.Size(), len(tables[n.Slot]))
		case rows == nil:
		case len(rows) != m.rows:
			return fmt.Errorf("input %d needs %d rows, not %d", n.Slot, m.rows, len(rows))
		case last >= uint(len(tables[n.Slot])) || uint64(last+1)*uint64(m.cols) > uint64(len(tables[n.Slot])):
			return fmt.Errorf("there is no row %d among %d", int(last), len(tables[n.Slot])/m.cols)
		}
	}
	p.rows, p.tables = rows, append(p.tables[:0], tables...)
	return nil
}

// forget lets go of the caller's memory.
func (p *Plan[T]) forget() {
	p.rows = nil
	for i := range p.tables {
		p.tables[i] = nil
	}
}

// gather returns the call that copies some rows of an input into the arena.
func (p *Plan[T]) gather(n *ir.Node, part interval) func() {
	m := p.mem.of[n.ID]
	return func() {
		table, rows, cols, pitch := p.tables[n.Slot], p.rows, m.cols, m.pitch
		for i := part.from; i < part.to; i++ {
			row := i
			if rows != nil {
				row = rows[i]
			}
			if values := table[row*cols:][:cols]; m.run() == cols {
				copy(m.data[i*pitch:], values)
			} else {
				m.writeRow(i, values)
			}
		}
	}
}
