package compile

import "github.com/xigua-nn/xigua/internal/ir"

// Plan is a compiled graph with its memory. It is for one goroutine at a time.
type Plan[T Float] struct {
	inputs  map[int]*Matrix[T]
	outputs []*Matrix[T]
	steps   []*step
	team    *team // nil if no step is shared
}

func newPlan[T Float](g *ir.Graph, mem *memory[T], steps []*step) *Plan[T] {
	p := &Plan[T]{inputs: map[int]*Matrix[T]{}, steps: steps, team: newTeam(steps)}
	for _, n := range g.Nodes {
		if n.Op == ir.Input {
			p.inputs[n.Slot] = mem.of[n.ID]
		}
	}
	for _, n := range g.Outputs {
		p.outputs = append(p.outputs, mem.of[n.ID])
	}
	return p
}

// Input is where the value of an ir.Input goes. It is nil if no result depends on that input.
func (p *Plan[T]) Input(slot int) *Matrix[T] { return p.inputs[slot] }

// Output is where a run leaves the graph's i'th output.
func (p *Plan[T]) Output(i int) *Matrix[T] { return p.outputs[i] }

// Run computes the outputs and updates the variables. It allocates nothing.
func (p *Plan[T]) Run() {
	if p.team != nil {
		p.team.run(p.steps)
		return
	}
	for _, s := range p.steps {
		s.runAlone()
	}
}
