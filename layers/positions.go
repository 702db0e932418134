package layers

import (
	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// Positions adds to each step of some sequences its own learned vector, a row of name.weight. All
// sequences must have one length.
func Positions(b *graph.Builder, name string, x *gorgonia.Node) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		return PositionsUpTo(b, name, x, Places{Count: expect(b, name, x, "batch", "step", "feature")[1]})
	}, x)
}

// Places is the settings of [PositionsUpTo].
type Places struct {
	Count int // of the positions, which is the number of rows
	// Cached has each run go on where the last one ended, as an [Attention] with a Cache does.
	Cached bool
}

// PositionsUpTo is [Positions] for sequences of any length up to some count.
func PositionsUpTo(b *graph.Builder, name string, x *gorgonia.Node, p Places) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		shape := expect(b, name, x, "batch", "step", "feature")
		steps, features := shape[1], shape[2]
		if steps > p.Count {
			return b.Failf("layer %q has %d positions, but its input has %d steps", name, p.Count, steps)
		}
		table := b.Param(paramName(name, "weight"), Uniform(-0.5, 0.5), p.Count, features)
		if p.Cached {
			return b.Name(name, b.Add(x, b.LookUp(table, positions(b, x, countSteps(b, name, steps)))))
		}
		vectors := b.Apply(graph.Fresh, b.SliceAlong(table, 0, 0, steps))
		gorgonia.WithName(fromZero)(vectors)
		return b.Name(name, b.Add(x, vectors))
	}, x)
}

// fromZero names the vectors of positions that start again in each run.
const fromZero = "(positions from 0)"

// hasPositionsFromZero reports whether x has such positions, other than through attention to them.
func hasPositionsFromZero(x *gorgonia.Node, seen map[*gorgonia.Node]bool) bool {
	if seen[x] || x.Op() == nil || x.Op().String() == "attention" {
		return false
	}
	seen[x] = true
	for operands := x.Graph().From(x.ID()); operands.Next(); {
		if hasPositionsFromZero(operands.Node().(*gorgonia.Node), seen) {
			return true
		}
	}
	return x.Name() == fromZero
}

// countSteps returns how many steps a layer has had in the runs before this one.
func countSteps(b *graph.Builder, name string, steps int) *gorgonia.Node {
	if b.Mode() != graph.Predicting || name == "" {
		return b.Failf("layer %q has a cache, which needs a name and is only for predicting: leave it out in training", name)
	}
	held := b.State(name + ".held")
	b.Update(held, b.Add(held, b.Const(float64(steps))))
	return held
}

// positions returns, as floats, that of each step of x. The first is start, or 0 for nil.
func positions(b *graph.Builder, x, start *gorgonia.Node) *gorgonia.Node {
	steps := b.Convert(b.Range(x.Shape()[1]), x.Dtype())
	if start == nil {
		return steps
	}
	return b.Add(steps, b.Reshape(b.Convert(start, x.Dtype())))
}
