package compile

import "github.com/xigua-nn/xigua/internal/ir"

// Plan is a compiled graph with its memory. It is for one goroutine at a time.
type Plan[T Float] struct {
	inputs  map[int]*Matrix[T]
	outputs []*Matrix[T]
	steps   []*step
	team    *team

	// For Profile.
	stages []*stage
	mem    *memory[T]
	target target
}

func newPlan[T Float](g *ir.Graph, stages []*stage, mem *memory[T], t target) *Plan[T] {
	steps := schedule(stages, mem, t)
	p := &Plan[T]{inputs: map[int]*Matrix[T]{}, steps: steps, team: newTeam(steps), stages: stages, mem: mem, target: t}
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
func (p *Plan[T]) Run() { p.team.run(p.steps) }
