package layers

import (
	"math"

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
	return r.unroll(b, name, x, func(gate func(string) gate) cell {
		only := gate("cell")
		return func(x, h *gorgonia.Node) *gorgonia.Node { return Tanh(b, only.net(x, h)) }
	})
}

// LSTM is the long short-term memory, with the gates in, forget, cell and out as in PyTorch.
func LSTM(b *graph.Builder, name string, x *gorgonia.Node, r Recurrent) *gorgonia.Node {
	return r.unroll(b, name, x, func(gate func(string) gate) cell {
		in, forget, candidate, out := gate("in"), gate("forget"), gate("cell"), gate("out")
		var memory *gorgonia.Node
		return func(x, h *gorgonia.Node) *gorgonia.Node {
			next := b.Mul(Sigmoid(b, in.net(x, h)), Tanh(b, candidate.net(x, h)))
			if memory != nil {
				next = b.Add(next, b.Mul(Sigmoid(b, forget.net(x, h)), memory))
			}
			memory = next
			return b.Mul(Sigmoid(b, out.net(x, h)), Tanh(b, memory))
		}
	})
}

// GRU is the gated recurrent unit, with the gates reset, update and cell as in PyTorch. The reset gate
// multiplies h·U + name.cell.state_bias.
func GRU(b *graph.Builder, name string, x *gorgonia.Node, r Recurrent) *gorgonia.Node {
	return r.unroll(b, name, x, func(gate func(string) gate) cell {
		reset, update, candidate := gate("reset"), gate("update"), gate("cell")
		stateBias := b.Param(paramName(name, "cell.state_bias"), r.init(), r.Units)
		return func(x, h *gorgonia.Node) *gorgonia.Node {
			recalled := stateBias
			if h != nil {
				recalled = b.Add(b.MatMul(h, candidate.state), stateBias)
			}
			next := Tanh(b, b.Add(candidate.net(x, nil), b.Mul(Sigmoid(b, reset.net(x, h)), recalled)))
			keep := Sigmoid(b, update.net(x, h))
			if h == nil {
				return b.Sub(next, b.Mul(keep, next))
			}
			return b.Add(next, b.Mul(keep, b.Sub(h, next)))
		}
	})
}

// cell declares one step. h is nil for the zeros before the first.
type cell func(x, h *gorgonia.Node) *gorgonia.Node

type gate struct {
	b                  *graph.Builder
	input, state, bias *gorgonia.Node
}

func (g gate) net(x, h *gorgonia.Node) *gorgonia.Node {
	net := g.b.Add(g.b.MatMul(x, g.input), g.bias)
	if h == nil {
		return net
	}
	return g.b.Add(net, g.b.MatMul(h, g.state))
}

func (r Recurrent) init() graph.Init {
	limit := 1 / math.Sqrt(float64(r.Units))
	return Uniform(-limit, limit)
}

func (r Recurrent) unroll(b *graph.Builder, name string, x *gorgonia.Node, newCell func(func(string) gate) cell) *gorgonia.Node {
	return b.Name(name, b.Try(func() *gorgonia.Node {
		shape := expect(b, name, x, "batch", "step", "feature")
		examples, steps, features := shape[0], shape[1], shape[2]
		step := newCell(func(part string) gate {
			param := func(kind string, shape ...int) *gorgonia.Node {
				return b.Param(paramName(name, part+"."+kind), r.init(), shape...)
			}
			return gate{b, param("input", features, r.Units), param("state", r.Units, r.Units), param("bias", r.Units)}
		})
		var h *gorgonia.Node
		var outputs gorgonia.Nodes
		for t := 0; t < steps && b.Err() == nil; t++ {
			h = step(b.Slice(x, nil, gorgonia.S(t)), h)
			outputs = append(outputs, h)
		}
		if !r.EveryStep {
			return h
		}
		byExample := indices(examples*steps, func(row int) int { return row%steps*examples + row/steps })
		return b.Reshape(b.GatherRows(byExample, outputs...), examples, steps, r.Units)
	}, x))
}
