package ir

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

// These ops move elements by indices that are known only at run time.

// Bounds is the attribute of an Index: the axis that it is for, and a name for its errors.
type Bounds struct {
	Name  string
	Shape Shape
	Axis  int
}

func (b *Bounds) appendKey(key []byte) []byte {
	return append(appendInts(appendInts(key, b.Axis), b.Shape...), b.Name...)
}

// NoAxis is the Axis of the [Bounds] of a count, whose Shape has the least number that is too large.
const NoAxis = -1

// Index adds x, which may be floats, as indices that each run checks.
func (g *Graph) Index(x *Node, bounds Bounds) *Node {
	return g.Make(Node{Op: Index, Args: []*Node{x}, Attr: &bounds})
}

func evalIndex(n *Node) Evaluator {
	b := n.Attr.(*Bounds)
	limit := float64(b.Shape[max(b.Axis, 0)])
	if n.Args[0].Type == Float32 {
		limit = min(limit, WholeInFloat32)
	}
	return func(result Value, args []Value) error {
		bad := copyIndices(result.Ints, args[0].Floats, limit)
		if args[0].Ints != nil {
			bad = copyIndices(result.Ints, args[0].Ints, int64(limit))
		}
		if bad < 0 {
			return nil
		}
		result.fill(-1) // so that a run which fails changes no row
		return b.errorAt(bad, args[0].At(bad), n.Args[0].Type)
	}
}

// copyIndices returns the position of the first that is no whole number from 0 to below limit, or −1.
func copyIndices[E number](to []int64, from []E, limit E) int {
	for i, index := range from {
		to[i] = int64(index)
		if index < 0 || index >= limit || E(to[i]) != index {
			return i
		}
	}
	return -1
}

// WholeInFloat32 is the first whole number that float32 cannot tell from the next.
const WholeInFloat32 = 1 << 24

func (b *Bounds) errorAt(position int, index float64, of Type) error {
	text := strconv.FormatFloat(index, 'f', -1, 64)
	switch {
	case b.Axis == NoAxis:
		return fmt.Errorf("%s is %s, but it must be a whole number from 0 to %d", b.Name, text, b.Shape[0]-1)
	case index != math.Trunc(index):
		return fmt.Errorf("%s: index %s, at position %d, is no whole number", b.Name, text, position)
	case of == Float32 && index >= WholeInFloat32:
		return fmt.Errorf("%s: index %s, at position %d, may have been rounded: float32 holds whole numbers below 2²⁴, so use integers", b.Name, text, position)
	}
	return fmt.Errorf("%s: index %s, at position %d, is out of range for axis %d of shape %v", b.Name, text, position, b.Axis, b.Shape)
}

// Gather adds the slices of x along an axis that the indices name, as NumPy's take does.
func (g *Graph) Gather(x, indices *Node, axis int) *Node {
	return g.Make(Node{Op: Gather, Args: []*Node{x, indices}, Axis: axis})
}

// Scatter is the gradient of Gather from a value of the given shape.
func (g *Graph) Scatter(x, indices *Node, axis int, shape Shape) *Node {
	return g.Make(Node{Op: Scatter, Args: []*Node{x, indices}, Axis: axis, Shape: shape})
}

// Overwrite adds x with other slices along an axis at the indices.
func (g *Graph) Overwrite(x, indices, slices *Node, axis int) *Node {
	return g.Make(Node{Op: Overwrite, Args: []*Node{x, indices, g.Convert(slices, x.Type)}, Axis: axis})
}

// gathered returns the shape of the slices that indices name in a value.
func gathered(whole Shape, indices *Node, axis int) (Shape, bool) {
	if axis < 0 || axis >= len(whole) || !indices.Type.IsInteger() {
		return nil, false
	}
	return slices.Concat(whole[:axis], indices.Shape, whole[axis+1:]), true
}

func gatherShape(n *Node) (Shape, bool) { return gathered(n.Args[0].Shape, n.Args[1], n.Axis) }

func scatterShape(n *Node) (Shape, bool) {
	part, ok := gathered(n.Shape, n.Args[1], n.Axis)
	return n.Shape, ok && part.Equal(n.Args[0].Shape)
}

func overwriteShape(n *Node) (Shape, bool) {
	part, ok := gatherShape(n)
	return n.Args[0].Shape, ok && part.Equal(n.Args[2].Shape)
}

// eachGathered visits the position of each element among the gathered slices, and in the whole value.
func eachGathered(whole Shape, axis int, indices []int64, visit func(inPart, inWhole int)) {
	length, width := whole[axis], whole[axis+1:].Size()
	for before := range whole[:axis].Size() {
		for k, index := range indices {
			if index < 0 || index >= int64(length) {
				continue
			}
			for i := range width {
				visit((before*len(indices)+k)*width+i, (before*length+int(index))*width+i)
			}
		}
	}
}

func evalGather(n *Node) Evaluator {
	return func(result Value, args []Value) error {
		eachGathered(n.Args[0].Shape, n.Axis, args[1].Ints, func(inPart, inWhole int) { result.set(inPart, args[0], inWhole) })
		return nil
	}
}

func evalScatter(n *Node) Evaluator {
	return func(result Value, args []Value) error {
		eachGathered(n.Shape, n.Axis, args[1].Ints, func(inPart, inWhole int) { result.add(inWhole, args[0], inPart) })
		return nil
	}
}

func evalOverwrite(n *Node) Evaluator {
	return func(result Value, args []Value) error {
		CopyData(result, args[0])
		eachGathered(n.Shape, n.Axis, args[1].Ints, func(inPart, inWhole int) { result.set(inWhole, args[2], inPart) })
		return nil
	}
}

func gatherGradient(g *Graph, n *Node, _ int, grad *Node) *Node {
	return g.Scatter(grad, n.Args[1], n.Axis, n.Args[0].Shape)
}

func scatterGradient(g *Graph, n *Node, _ int, grad *Node) *Node {
	return g.Gather(grad, n.Args[1], n.Axis)
}

func overwriteGradient(g *Graph, n *Node, i int, grad *Node) *Node {
	indices := n.Args[1]
	if i == 0 {
		return g.Overwrite(grad, indices, g.Const(0, n.Args[2].Shape...), n.Axis)
	}
	places := g.Reshape(g.Iota(Int64, indices.Shape.Size()), indices.Shape)
	wins := g.Map(Equal, g.LastOccurrence(indices, n.Shape[n.Axis]), places)
	return g.Gather(grad, g.Where(wins, indices, g.Const(-1)), n.Axis)
}

// LastOccurrence adds, for each index into an axis of the given length, the last place that has the same.
func (g *Graph) LastOccurrence(indices *Node, length int) *Node {
	return g.Make(Node{Op: LastOccurrence, Args: []*Node{indices}, Slot: length})
}

// evalLastOccurrence has a hash table of its own, since a map may allocate again after it is cleared.
func evalLastOccurrence(n *Node) Evaluator {
	places := make([]int32, 3*n.Shape.Size()) // each plus 1, and 0 where there is none
	return func(result Value, args []Value) error {
		clear(places)
		indices := args[0].Ints
		for i, index := range slices.Backward(indices) {
			if index < 0 || index >= int64(n.Slot) {
				result.Ints[i] = -1
				continue
			}
			at := int((uint64(index) * 0x9e3779b97f4a7c15 >> 32) * uint64(len(places)) >> 32)
			for places[at] != 0 && indices[places[at]-1] != index {
				at = (at + 1) % len(places)
			}
			if places[at] == 0 {
				places[at] = int32(i + 1)
			}
			result.Ints[i] = int64(places[at] - 1)
		}
		return nil
	}
}

// TakeAlong adds the elements of x that the indices name along an axis, as NumPy's take_along_axis does.
func (g *Graph) TakeAlong(x, indices *Node, axis int) *Node {
	return g.Make(Node{Op: TakeAlong, Args: []*Node{x, indices}, Axis: axis})
}

// ScatterAlong is the gradient of TakeAlong from a value whose axis has the given length.
func (g *Graph) ScatterAlong(x, indices *Node, axis, length int) *Node {
	return g.Make(Node{Op: ScatterAlong, Args: []*Node{x, indices}, Axis: axis, Shape: x.Shape.With(axis, length)})
}

func takeAlongShape(n *Node) (Shape, bool) {
	indices := n.Args[1]
	return indices.Shape, n.hasAxis() && indices.Type.IsInteger() && indices.Shape.equalsBut(n.Args[0].Shape, n.Axis)
}

func scatterAlongShape(n *Node) (Shape, bool) {
	indices := n.Args[1]
	return n.Shape, n.hasAxis() && indices.Type.IsInteger() && indices.Shape.Equal(n.Args[0].Shape) && n.Shape.equalsBut(indices.Shape, n.Axis)
}

func (l line) has(index int64) bool { return 0 <= index && index < int64(l.length) }

func evalTakeAlong(n *Node) Evaluator {
	return byLines(n, func(result Value, to line, args []Value, from line) {
		for k := range to.length {
			if index := args[1].Ints[to.at(k)]; from.has(index) {
				result.set(to.at(k), args[0], from.at(int(index)))
			}
		}
	})
}

func evalScatterAlong(n *Node) Evaluator {
	return byLines(n, func(result Value, to line, args []Value, from line) {
		for k := range from.length {
			if index := args[1].Ints[from.at(k)]; to.has(index) {
				result.add(to.at(int(index)), args[0], from.at(k))
			}
		}
	})
}

func takeAlongGradient(g *Graph, n *Node, _ int, grad *Node) *Node {
	return g.ScatterAlong(grad, n.Args[1], n.Axis, n.Depth())
}

func scatterAlongGradient(g *Graph, n *Node, _ int, grad *Node) *Node {
	return g.TakeAlong(grad, n.Args[1], n.Axis)
}
