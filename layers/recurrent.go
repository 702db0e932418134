package layers

import (
	"math"
	"slices"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// Recurrent is the settings of a recurrent layer.
//
// Such a layer reads sequences with the axes batch, step and feature, from a state of zeros. Each of
// its gates g has the parameters name.g.input, of shape (features, units), name.g.state, of shape
// (units, units), and name.g.bias. They start evenly within ±1/√units.
type Recurrent struct {
	Units int
	// EveryStep gives the output of each step, as sequences. Otherwise the layer gives that of the last.
	EveryStep bool
}

// Elman is the simple recurrent layer, h ← tanh(x·W + h·U + b). Its one gate is named cell.
func Elman(b *graph.Builder, name string, x *gorgonia.Node, r Recurrent) *gorgonia.Node {
	return r.scan(b, name, x, 1, func(gate func(string) gate, x *gorgonia.Node, states gorgonia.Nodes) gorgonia.Nodes {
		return gorgonia.Nodes{Tanh(b, gate("cell").net(x, states[0]))}
	})
}

// LSTM is the long short-term memory, with the gates in, forget, cell and out as in PyTorch.
func LSTM(b *graph.Builder, name string, x *gorgonia.Node, r Recurrent) *gorgonia.Node {
	return r.scan(b, name, x, 2, func(gate func(string) gate, x *gorgonia.Node, states gorgonia.Nodes) gorgonia.Nodes {
		in, forget, candidate, out := gate("in"), gate("forget"), gate("cell"), gate("out")
		h, memory := states[0], states[1]
		added := b.Mul(Sigmoid(b, in.net(x, h)), Tanh(b, candidate.net(x, h)))
		memory = b.Add(added, b.Mul(Sigmoid(b, forget.net(x, h)), memory))
		return gorgonia.Nodes{b.Mul(Sigmoid(b, out.net(x, h)), Tanh(b, memory)), memory}
	})
}

// GRU is the gated recurrent unit, with the gates reset, update and cell as in PyTorch. The reset gate
// multiplies h·U + name.cell.state_bias.
func GRU(b *graph.Builder, name string, x *gorgonia.Node, r Recurrent) *gorgonia.Node {
	return r.scan(b, name, x, 1, func(gate func(string) gate, x *gorgonia.Node, states gorgonia.Nodes) gorgonia.Nodes {
		reset, update, candidate, h := gate("reset"), gate("update"), gate("cell"), states[0]
		recalled := b.Add(b.MatMul(h, candidate.state), b.Param(paramName(name, "cell.state_bias"), r.init(), r.Units))
		next := Tanh(b, b.Add(candidate.fromInput(x), b.Mul(Sigmoid(b, reset.net(x, h)), recalled)))
		return gorgonia.Nodes{b.Add(next, b.Mul(Sigmoid(b, update.net(x, h)), b.Sub(h, next)))}
	})
}

// cell declares one step. The first of its states is the output.
type cell func(gate func(string) gate, x *gorgonia.Node, states gorgonia.Nodes) gorgonia.Nodes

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

func (r Recurrent) init() graph.Init {
	limit := 1 / math.Sqrt(float64(r.Units))
	return Uniform(-limit, limit)
}

func (r Recurrent) scan(b *graph.Builder, name string, x *gorgonia.Node, states int, step cell) *gorgonia.Node {
	return b.Name(name, b.Try(func() *gorgonia.Node {
		shape := expect(b, name, x, "batch", "step", "feature")
		examples, features := shape[0], shape[2]
		if r.Units < 1 {
			return b.Failf("layer %q has %d units, but it needs at least 1", name, r.Units)
		}
		gateNamed := func(part string) gate {
			param := func(kind string, shape ...int) *gorgonia.Node {
				return b.Param(paramName(name, part+"."+kind), r.init(), shape...)
			}
			return gate{b, param("input", features, r.Units), param("state", r.Units, r.Units), param("bias", r.Units)}
		}
		loop := graph.Loop{States: slices.Repeat(gorgonia.Nodes{b.Zeros(examples, r.Units)}, states), Sequences: gorgonia.Nodes{b.Transpose(x, 1, 0, 2)}}
		final, stacked := b.Scan(loop, func(states, parts gorgonia.Nodes) (next, outputs gorgonia.Nodes) {
			next = step(gateNamed, parts[0], states)
			if r.EveryStep {
				outputs = next[:1]
			}
			return next, outputs
		})
		if !r.EveryStep {
			return final[0]
		}
		return b.Transpose(stacked[0], 1, 0, 2)
	}, x))
}
