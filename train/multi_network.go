package train

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// MultiNetwork is a [Network] with several inputs or outputs, which go by name. Its loss is the
// weighted sum of the outputs' losses.
type MultiNetwork struct {
	Inputs  []Input
	Outputs []Output

	// Forward maps a batch of each input to a batch of each output. The first axis of each counts the
	// examples, and the others are its Shape.
	Forward func(b *graph.Builder, inputs Nodes) Nodes
}

// Nodes holds a batch of each input, or of each output, by name.
type Nodes = map[string]*gorgonia.Node

// Input is one input of a [MultiNetwork].
type Input struct {
	Name  string
	Shape []int // of one example
}

// Output is one output of a [MultiNetwork].
type Output struct {
	Name   string
	Shape  []int   // of one example's output and prediction, and of its target unless that holds class numbers
	Loss   Measure // needed for training only
	Weight float64 // of the loss in the sum; default 1

	// Activate, if set, turns the output into a prediction.
	Activate func(b *graph.Builder, output *gorgonia.Node) *gorgonia.Node
}

// parts names the stretches of a row. Inputs lie side by side in one row, and so do outputs, which
// makes a MultiNetwork an ordinary Network to the rest of the package.
type parts []Input

func (n MultiNetwork) parts() (inputs, outputs parts) {
	for _, o := range n.Outputs {
		outputs = append(outputs, Input{o.Name, o.Shape})
	}
	return n.Inputs, outputs
}

// layout describes the parts, for a saved file.
func (n MultiNetwork) layout() string {
	inputs, outputs := n.parts()
	return fmt.Sprintf("inputs %v and outputs %v", inputs, outputs)
}

// joined returns the network on whole rows.
func (n MultiNetwork) joined() (Network, error) {
	inputs, outputs := n.parts()
	if n.Forward == nil {
		return Network{}, errors.New("the network has no Forward")
	}
	return Network{
		Forward: func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
			return outputs.joinNodes(b, "Forward", x.Shape()[0], n.Forward(b, inputs.splitNode(b, x)))
		},
		Loss: n.lossFor(outputs),
		Activate: func(b *graph.Builder, output *gorgonia.Node) *gorgonia.Node {
			return outputs.joinNodes(b, "Activate", output.Shape()[0], n.activate(b, outputs.splitNode(b, output)))
		},
	}, errors.Join(inputs.check("input"), outputs.check("output"))
}

// activate replaces each output by its prediction.
func (n MultiNetwork) activate(b *graph.Builder, outputs Nodes) Nodes {
	for _, o := range n.Outputs {
		if o.Activate != nil {
			outputs[o.Name] = o.Activate(b, outputs[o.Name])
		}
	}
	return outputs
}

// targetPartsOf returns the outputs' parts, with a last axis of length 1 where the target has only
// the columns for class numbers.
func targetPartsOf[T graph.Float](outputs parts, y Matrices[T]) parts {
	targets := slices.Clone(outputs)
	for i, o := range outputs {
		classNumbers := Input{o.Name, append(slices.Clone(o.Shape[:len(o.Shape)-1]), 1)}
		if y[o.Name].Cols == classNumbers.size() {
			targets[i] = classNumbers
		}
	}
	return targets
}

// lossFor returns the loss on whole rows, for a row of targets that has the given parts.
func (n MultiNetwork) lossFor(targets parts) Measure {
	_, outputs := n.parts()
	return func(b *graph.Builder, output, target *gorgonia.Node) *gorgonia.Node {
		return n.loss(b, outputs.splitNode(b, output), targets.splitNode(b, target))
	}
}

func (n MultiNetwork) loss(b *graph.Builder, outputs, targets Nodes) *gorgonia.Node {
	total := b.Const(0)
	for _, o := range n.Outputs {
		switch {
		case o.Loss == nil:
			return b.Failf("output %q has no Loss", o.Name)
		case o.Weight < 0 || notFinite(o.Weight):
			return b.Failf("the Weight of output %q is %v, but it must be a positive number", o.Name, o.Weight)
		}
		loss := checkLoss(b, fmt.Sprintf("the loss of output %q", o.Name), o.Loss(b, outputs[o.Name], targets[o.Name]))
		total = b.Add(total, b.Scale(cmp.Or(o.Weight, 1), b.Reshape(loss)))
	}
	return total
}

func (p parts) check(kind string) error {
	if len(p) == 0 {
		return fmt.Errorf("the network has no %ss", kind)
	}
	for i, part := range p {
		switch {
		case slices.Index(p.names(), part.Name) != i:
			return fmt.Errorf("the network has two %ss named %q", kind, part.Name)
		case len(part.Shape) == 0 || slices.Min(part.Shape) < 1 || part.size() > math.MaxInt32-1:
			return fmt.Errorf("%s %q cannot have the shape %v; that of a single number is [1]", kind, part.Name, part.Shape)
		}
	}
	return nil
}

// size is the number of columns. It stops at a size that no graph may have, rather than overflow.
func (in Input) size() int {
	size := 1.0
	for _, length := range in.Shape {
		size *= float64(length)
	}
	return int(min(size, math.MaxInt32))
}

func (p parts) width() (columns int) {
	for _, part := range p {
		columns += part.size()
	}
	return columns
}

func (p parts) names() (names []string) {
	for _, part := range p {
		names = append(names, part.Name)
	}
	return names
}

// checkNames requires one entry for each part, and no other.
func checkNames[V any](p parts, given map[string]V) error {
	if names := slices.Sorted(maps.Keys(given)); !slices.Equal(names, slices.Sorted(slices.Values(p.names()))) {
		return fmt.Errorf("the names are %q, but the network has %q", names, p.names())
	}
	return nil
}

func (p parts) splitNode(b *graph.Builder, rows *gorgonia.Node) Nodes {
	nodes, from := Nodes{}, 0
	for _, part := range p {
		columns := b.Slice(rows, nil, gorgonia.S(from, from+part.size(), 1))
		nodes[part.Name] = b.Reshape(columns, append([]int{rows.Shape()[0]}, part.Shape...)...)
		from += part.size()
	}
	return nodes
}

func (p parts) joinNodes(b *graph.Builder, source string, rows int, nodes Nodes) *gorgonia.Node {
	if err := checkNames(p, nodes); err != nil {
		return b.Failf("%s returned other outputs: %w", source, err)
	}
	var columns gorgonia.Nodes
	for _, part := range p {
		switch n, want := nodes[part.Name], append([]int{rows}, part.Shape...); {
		case n == nil:
			return b.Failf("%s returned nil for output %q", source, part.Name)
		case !slices.Equal(n.Shape(), want):
			return b.Failf("%s must return shape %v for output %q of %d examples, but it returned %v", source, want, part.Name, rows, []int(n.Shape()))
		}
		columns = append(columns, b.Reshape(nodes[part.Name], rows, part.size()))
	}
	if len(columns) == 1 {
		return columns[0]
	}
	return b.Try(func() *gorgonia.Node { return b.Do(gorgonia.Concat(1, columns...)) }, columns...)
}
