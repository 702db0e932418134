package layers

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// Recurrent is the settings of a recurrent layer.
//
// Such a layer reads sequences with the axes batch, step and feature. Each of its gates g has the parameters
// name.g.input, of shape (features, units), name.g.state, of shape (units, units), and name.g.bias. They start
// evenly within ±1/√units. The further layers of a stack are name.l1, name.l2 and so on, and a backward direction
// adds .reverse to its layer's name, as in name.l1.reverse.g.input.
type Recurrent struct {
	Units int
	// EveryStep gives the output of each step, as sequences. Otherwise the layer gives that of the last step
	// that it reads, which for the backward direction is the first.
	EveryStep bool

	Layers  int     // in a stack, each of which reads the outputs of the one before; default 1
	Dropout float64 // the rate between those layers
	// Bidirectional also reads each sequence backwards. Those outputs follow the others along the last axis.
	Bidirectional bool

	// Lengths, if set, has the number of steps of each example. The later steps may hold anything: they are not
	// read, and their outputs are zeros. A length below 0 or beyond the steps is an error of the run.
	Lengths *gorgonia.Node

	// Start is the state before the first step. What it leaves nil is zeros.
	Start RecurrentState
	// Final, if set, is given the state after each example's last step.
	Final *RecurrentState
}

// RecurrentState is what a recurrent layer carries from step to step. As in PyTorch, each part has the shape
// (layers × directions, batch, units), with a layer's directions side by side. To start one layer in one
// direction, (batch, units) will do.
type RecurrentState struct {
	Hidden *gorgonia.Node
	Cell   *gorgonia.Node // only an [LSTM] has one
}

// Elman is the simple recurrent layer, h ← tanh(x·W + h·U + b). Its one gate is named cell.
func Elman(b *graph.Builder, name string, x *gorgonia.Node, r Recurrent) *gorgonia.Node {
	return (&recurrence{Recurrent: r, b: b, name: name, cell: elmanCell, parts: 1}).apply(x)
}

// LSTM is the long short-term memory, with the gates in, forget, cell and out as in PyTorch.
func LSTM(b *graph.Builder, name string, x *gorgonia.Node, r Recurrent) *gorgonia.Node {
	return (&recurrence{Recurrent: r, b: b, name: name, cell: lstmCell, parts: 2}).apply(x)
}

// GRU is the gated recurrent unit, with the gates reset, update and cell as in PyTorch. The reset gate
// multiplies h·U + name.cell.state_bias.
func GRU(b *graph.Builder, name string, x *gorgonia.Node, r Recurrent) *gorgonia.Node {
	return (&recurrence{Recurrent: r, b: b, name: name, cell: gruCell, parts: 1}).apply(x)
}

// mostLayers refuses a mistaken count before its parameters fill the memory.
const mostLayers = 1024

// recurrence declares one use of a recurrent layer. Its sequences have the steps first, as loops take them.
type recurrence struct {
	Recurrent
	b     *graph.Builder
	name  string
	cell  cell
	parts int // of the state

	examples int
	within   *gorgonia.Node   // 1 for each step of each example that lies within its length; nil without Lengths
	longest  *gorgonia.Node   // of the lengths
	finals   []gorgonia.Nodes // the last states of each loop so far
}

func (r *recurrence) apply(x *gorgonia.Node) *gorgonia.Node {
	b := r.b
	y := b.Name(r.name, b.Try(func() *gorgonia.Node {
		shape := expect(b, r.name, x, "batch", "step", "feature")
		r.examples, r.Layers = shape[0], cmp.Or(r.Layers, 1)
		r.check()
		if b.Err() != nil {
			return nil
		}
		return r.stack(r.cutToLengths(b.SwapAxes(x, 0, 1)))
	}, x))
	if r.Final != nil {
		*r.Final = RecurrentState{Hidden: r.final(0)}
		if r.parts > 1 {
			r.Final.Cell = r.final(1)
		}
	}
	return y
}

func (r *recurrence) check() {
	b, loops := r.b, r.Layers
	if r.Bidirectional {
		loops *= 2
	}
	switch {
	case r.Units < 1:
		b.Failf("layer %q has %d units, but it needs at least 1", r.name, r.Units)
	case r.Layers < 1 || r.Layers > mostLayers:
		b.Failf("layer %q is a stack of %d, but it must be of 1 to %d", r.name, r.Layers, mostLayers)
	case r.Start.Cell != nil && r.parts == 1:
		b.Failf("layer %q is no LSTM, so its state has no Cell", r.name)
	case r.Lengths != nil && !hasShape(r.Lengths, r.examples) && !hasShape(r.Lengths, r.examples, 1):
		b.Failf("layer %q needs a length for each of %d examples, but Lengths has shape %v", r.name, r.examples, []int(r.Lengths.Shape()))
	}
	for _, start := range []*gorgonia.Node{r.Start.Hidden, r.Start.Cell} {
		if start != nil && !hasShape(start, loops, r.examples, r.Units) && (loops > 1 || !hasShape(start, r.examples, r.Units)) {
			b.Failf("layer %q must start from a state of shape %v, not %v", r.name, []int{loops, r.examples, r.Units}, []int(start.Shape()))
		}
	}
}

func hasShape(x *gorgonia.Node, shape ...int) bool { return slices.Equal(x.Shape(), shape) }

// cutToLengths notes which steps count. It returns x with zeros in the others, since a NaN there would reach the
// weights' gradients.
func (r *recurrence) cutToLengths(x *gorgonia.Node) *gorgonia.Node {
	if r.Lengths == nil {
		return x
	}
	b, steps := r.b, x.Shape()[0]
	lengths := b.Gather(b.Range(steps+1), r.Lengths, 0) // the same numbers, but the run checks each
	r.within = b.Less(b.Reshape(b.Range(steps), -1, 1, 1), b.Reshape(lengths, 1, -1, 1))
	r.longest = b.Max(lengths)
	return b.Where(r.within, x, b.Const(0))
}

func (r *recurrence) stack(x *gorgonia.Node) *gorgonia.Node {
	b, name := r.b, r.name
	for layer := 1; layer < r.Layers; layer++ {
		x = Dropout(b, r.layer(name, x, true), r.Dropout)
		name = paramName(r.name, fmt.Sprint("l", layer))
	}
	y := r.layer(name, x, r.EveryStep)
	if r.EveryStep {
		return b.SwapAxes(y, 0, 1)
	}
	return y
}

func (r *recurrence) layer(name string, x *gorgonia.Node, everyStep bool) *gorgonia.Node {
	forwards := r.scan(name, x, false, everyStep)
	if !r.Bidirectional {
		return forwards
	}
	return r.b.Concat(-1, forwards, r.scan(paramName(name, "reverse"), x, true, everyStep))
}

// scan declares the loop of one direction of one layer.
func (r *recurrence) scan(name string, x *gorgonia.Node, reverse, everyStep bool) *gorgonia.Node {
	b := r.b
	weights := cellWeights{b: b, name: name, features: x.Shape()[2], units: r.Units}
	loop := graph.Loop{States: r.start(len(r.finals)), Sequences: gorgonia.Nodes{x}, Count: r.longest, Reverse: reverse}
	if r.within != nil {
		loop.Sequences = append(loop.Sequences, r.within)
	}
	final, stacked := b.Scan(loop, func(states, parts gorgonia.Nodes) (next, outputs gorgonia.Nodes) {
		next = r.cell(b, weights, parts[0], states)
		output := next[0]
		if r.within != nil { // beyond its length an example keeps its state, in either direction
			output = b.Where(parts[1], output, b.Const(0))
			for i := range next {
				next[i] = b.Where(parts[1], next[i], states[i])
			}
		}
		if everyStep {
			outputs = gorgonia.Nodes{output}
		}
		return next, outputs
	})
	r.finals = append(r.finals, final)
	if everyStep {
		return stacked[0]
	}
	return final[0]
}

// start returns the first states of one of the loops.
func (r *recurrence) start(loop int) gorgonia.Nodes {
	b := r.b
	states := slices.Repeat(gorgonia.Nodes{b.Zeros(r.examples, r.Units)}, r.parts)
	for i, given := range []*gorgonia.Node{r.Start.Hidden, r.Start.Cell} {
		if given != nil {
			states[i] = b.Select(b.Reshape(given, -1, r.examples, r.Units), 0, loop)
		}
	}
	return states
}

// final stacks one part of the last states of all the loops.
func (r *recurrence) final(part int) *gorgonia.Node {
	var states gorgonia.Nodes
	for _, final := range r.finals {
		states = append(states, final[part])
	}
	return r.b.Stack(0, states...)
}
