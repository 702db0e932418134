package compile

import (
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/internal/backend"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/kernel"
)

// Plan is a compiled graph with its memory. It is for one goroutine at a time.
type Plan[T Float] struct {
	target        target
	phases        []phase
	mem           *memory[T]
	steps         []*step
	team          *team
	inputs        []input[T] // those that a result depends on
	outputs       []*Matrix[T]
	exports       []*ir.Node
	sharedOutputs []*Matrix[T] // in a shared arena, from where each run copies them
	failure       error        // of a Call in this run

	// only is set if a run is one kernel program. Going through the steps would slow a tiny one down.
	only func()

	within     *slider[T] // if the plan is the body of a loop
	runsGoCode bool
	writer     *writer[T]
}

type input[T Float] struct {
	*kernel.Source[T] // nil for integers
	slot, cols        int
	firstRows         []int // 0, 1, 2, ...

	// An input of integers is read in Go, from these.
	ints []int64
	rows []int
}

func newPlan[T Float](g *ir.Graph, phases []phase, mem *memory[T], t target, within *slider[T]) (*Plan[T], error) {
	p := &Plan[T]{target: t, phases: phases, mem: mem, within: within, writer: newWriter(mem, t)}
	for _, n := range g.Nodes {
		if n.Op == ir.Export {
			p.exports = append(p.exports, n)
		}
		if n.Op == ir.Input {
			in := input[T]{Source: mem.sources[n], slot: n.Slot, cols: n.Shape.Cols(), firstRows: make([]int, n.Shape.Rows())}
			for i := range in.firstRows {
				in.firstRows[i] = i
			}
			p.inputs = append(p.inputs, in)
		}
	}
	for _, n := range g.Outputs {
		output := mem.of[n.ID]
		if mem.isShared {
			p.sharedOutputs, output = append(p.sharedOutputs, output), newMatrix[T](output.layout, n.Type)
		}
		p.outputs = append(p.outputs, output)
	}
	for _, ph := range phases {
		step, err := p.schedule(ph)
		if err != nil {
			return nil, err
		}
		if step.loop != nil || slices.ContainsFunc(ph.stages, (*stage).mayFail) {
			step.failure = &p.failure
		}
		p.steps = append(p.steps, step)
	}
	if len(p.steps) == 1 && len(p.steps[0].parts) == 1 && len(p.steps[0].parts[0].calls) == 1 && !p.runsGoCode && !mem.isShared {
		p.only = p.steps[0].parts[0].calls[0]
	}
	p.writer = newWriter(mem, t) // without what it has cached; a profile needs one again
	return p, nil
}

// Output implements [backend.Plan].
func (p *Plan[T]) Output(i int) backend.Buffer[T] { return p.outputs[i] }

// ExportTo implements [backend.Plan].
func (p *Plan[T]) ExportTo(room [][]T) {
	for _, n := range p.exports {
		p.mem.of[n.ID].data = room[n.Slot]
	}
}

// Run implements [backend.Plan].
func (p *Plan[T]) Run(rows []int, tables []ir.Data[T]) error {
	if err := p.feed(rows, tables); err != nil {
		p.forget()
		return err
	}
	if p.only != nil {
		p.only()
		p.forget()
		return nil
	}
	p.clearZeros()
	p.team.run(p.steps)
	for i, output := range p.sharedOutputs {
		p.outputs[i].copyFrom(output)
	}
	p.forget()
	err := p.failure
	p.failure = nil
	return err
}

// clearZeros restores the row of zeros, which another plan may have used.
func (p *Plan[T]) clearZeros() {
	if p.mem.isShared {
		clear(p.mem.arena[p.mem.zeros:])
	}
}

func (p *Plan[T]) feed(rows []int, tables []ir.Data[T]) error {
	for i := range p.inputs {
		in, rows := &p.inputs[i], rows
		if rows == nil {
			rows = in.firstRows
		}
		switch {
		case in.slot >= len(tables):
			return fmt.Errorf("input %d is missing", in.slot)
		case in.Source == nil:
			in.ints, in.rows = tables[in.slot].Ints, rows
			if err := in.checkRows(rows, len(in.ints)); err != nil {
				return err
			}
		case !in.Point(tables[in.slot].Floats, rows):
			return in.checkRows(rows, len(tables[in.slot].Floats))
		}
	}
	return nil
}

func (in *input[T]) checkRows(rows []int, tableSize int) error {
	return backend.CheckRows(in.slot, rows, len(in.firstRows), tableSize/in.cols)
}

func (p *Plan[T]) gatherInts(n *ir.Node) func() {
	to := p.mem.of[n.ID]
	in := &p.inputs[slices.IndexFunc(p.inputs, func(in input[T]) bool { return in.slot == n.Slot })]
	return func() {
		for i, row := range in.rows {
			copy(to.ints[i*in.cols:], in.ints[row*in.cols:][:in.cols])
		}
	}
}

// forget lets go of the caller's memory.
func (p *Plan[T]) forget() {
	for i := range p.inputs {
		if in := &p.inputs[i]; in.Source != nil {
			in.Forget()
		} else {
			in.ints, in.rows = nil, nil
		}
	}
}
