package layers

import (
	"math"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// cell declares one step of a recurrent layer. The first of its states is the output.
type cell func(b *graph.Builder, w cellWeights, x *gorgonia.Node, states gorgonia.Nodes) gorgonia.Nodes

func elmanCell(b *graph.Builder, w cellWeights, x *gorgonia.Node, states gorgonia.Nodes) gorgonia.Nodes {
	return gorgonia.Nodes{b.Tanh(w.gate("cell").net(x, states[0]))}
}

func lstmCell(b *graph.Builder, w cellWeights, x *gorgonia.Node, states gorgonia.Nodes) gorgonia.Nodes {
	in, forget, candidate, out := w.gate("in"), w.gate("forget"), w.gate("cell"), w.gate("out")
	h, memory := states[0], states[1]
	added := b.Mul(b.Sigmoid(in.net(x, h)), b.Tanh(candidate.net(x, h)))
	memory = b.Add(added, b.Mul(b.Sigmoid(forget.net(x, h)), memory))
	return gorgonia.Nodes{b.Mul(b.Sigmoid(out.net(x, h)), b.Tanh(memory)), memory}
}

func gruCell(b *graph.Builder, w cellWeights, x *gorgonia.Node, states gorgonia.Nodes) gorgonia.Nodes {
	reset, update, candidate, h := w.gate("reset"), w.gate("update"), w.gate("cell"), states[0]
	recalled := b.Add(b.MatMul(h, candidate.state), w.param("cell.state_bias", w.units))
	next := b.Tanh(b.Add(candidate.fromInput(x), b.Mul(b.Sigmoid(reset.net(x, h)), recalled)))
	return gorgonia.Nodes{b.Add(next, b.Mul(b.Sigmoid(update.net(x, h)), b.Sub(h, next)))}
}

// cellWeights declares the parameters of one direction of one layer.
type cellWeights struct {
	b               *graph.Builder
	name            string
	features, units int
}

func (w cellWeights) param(part string, shape ...int) *gorgonia.Node {
	limit := 1 / math.Sqrt(float64(w.units))
	return w.b.Param(paramName(w.name, part), Uniform(-limit, limit), shape...)
}

func (w cellWeights) gate(name string) gate {
	return gate{w.b, w.param(name+".input", w.features, w.units), w.param(name+".state", w.units, w.units), w.param(name+".bias", w.units)}
}

type gate struct {
	b                  *graph.Builder
	input, state, bias *gorgonia.Node
}

func (g gate) fromInput(x *gorgonia.Node) *gorgonia.Node {
	return g.b.Add(g.b.MatMul(x, g.input), g.bias)
}

func (g gate) net(x, h *gorgonia.Node) *gorgonia.Node {
	return g.b.Add(g.fromInput(x), g.b.MatMul(h, g.state))
}
