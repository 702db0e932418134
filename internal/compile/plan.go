package compile

import (
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/kernel"
)

// Plan is a compiled graph with its memory. It is for one goroutine at a time.
type Plan[T Float] struct {
	// Exports must have room, by slot, for the row-major value of each ir.Export.
	Exports [][]T

	target  target
	phases  []phase
	mem     *memory[T]
	steps   []*step
	team    *team
	inputs  []input[T] // those that a result depends on
	outputs []*Matrix[T]
	failure error // of a Call in this run
}

type input[T Float] struct {
	*kernel.Source[T]
	slot, cols int
	firstRows  []int // 0, 1, 2, ...
}

func newPlan[T Float](g *ir.Graph, phases []phase, mem *memory[T], t target) *Plan[T] {
	p := &Plan[T]{target: t, phases: phases, mem: mem}
	for _, n := range g.Nodes {
		if n.Op == ir.Input {
			in := input[T]{mem.sources[n], n.Slot, n.Shape.Cols(), make([]int, n.Shape.Rows())}
			for i := range in.firstRows {
				in.firstRows[i] = i
			}
			p.inputs = append(p.inputs, in)
		}
	}
	for _, n := range g.Outputs {
		p.outputs = append(p.outputs, mem.of[n.ID])
	}
	for _, ph := range phases {
		p.steps = append(p.steps, p.schedule(ph))
	}
	p.team = newTeam(p.steps)
	return p
}

// Output is where a run leaves the graph's i'th output.
func (p *Plan[T]) Output(i int) *Matrix[T] { return p.outputs[i] }

// Run computes the outputs and updates the variables. It allocates nothing.
// Each ir.Input is made of the given rows of the row-major table for its slot; nil means the first.
func (p *Plan[T]) Run(rows []int, tables ...[]T) error {
	err := p.feed(rows, tables)
	if err == nil {
		p.team.run(p.steps)
		err, p.failure = p.failure, nil
	}
	p.forget()
	return err
}

func (p *Plan[T]) feed(rows []int, tables [][]T) error {
	for i := range p.inputs {
		in, rows := &p.inputs[i], rows
		if rows == nil {
			rows = in.firstRows
		}
		if in.slot >= len(tables) || !in.Point(tables[in.slot], rows) {
			return in.misfit(rows, tables)
		}
	}
	return nil
}

func (in *input[T]) misfit(rows []int, tables [][]T) error {
	if in.slot >= len(tables) {
		return fmt.Errorf("input %d is missing", in.slot)
	}
	have := len(tables[in.slot]) / in.cols
	if i := slices.IndexFunc(rows, func(row int) bool { return row < 0 || row >= have }); i >= 0 {
		return fmt.Errorf("there is no row %d among %d", rows[i], have)
	}
	return fmt.Errorf("input %d needs %d rows, not %d", in.slot, len(in.firstRows), len(rows))
}

// forget lets go of the caller's memory.
func (p *Plan[T]) forget() {
	for i := range p.inputs {
		p.inputs[i].Forget()
	}
}
