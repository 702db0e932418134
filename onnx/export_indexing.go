package onnx

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
)

// In the IR an index that is out of range reads zeros and writes nothing. ONNX has no such rule, so where
// that can happen the axis gets a spare place at its end, to which those indices point.

// mayStray reports whether an index could lie outside an axis.
func (e *exporter) mayStray(indices *ir.Node, length int) bool {
	if !e.varies(indices) {
		values := e.evaluate(indices).Ints
		return slices.Min(values) < 0 || slices.Max(values) >= int64(length)
	}
	switch indices.Op {
	case ir.Reshape, ir.Broadcast:
		return e.mayStray(indices.Args[0], length)
	case ir.Index:
		return false
	}
	return true
}

// inRange marks indices that lie within an axis.
func (e *exporter) inRange(indices *ir.Node, length int) *ir.Node {
	return e.Index(indices, ir.Bounds{Shape: ir.Shape{length}})
}

func (e *exporter) whole(x int) *ir.Node { return e.Convert(e.Const(float64(x)), ir.Int64) }

// unlessStray returns x where the index lies within an axis, and otherwise a number.
func (e *exporter) unlessStray(indices *ir.Node, length int, x *ir.Node, otherwise int) *ir.Node {
	x = e.Where(e.Map(ir.Less, indices, e.whole(length)), x, e.whole(otherwise))
	return e.Where(e.Map(ir.Less, indices, e.whole(0)), e.whole(otherwise), x)
}

// toSparePlace points the indices that stray to the place after an axis.
func (e *exporter) toSparePlace(indices *ir.Node, length int) *ir.Node {
	bare := e.unstretched(indices)
	return e.Broadcast(e.inRange(e.unlessStray(bare, length, bare, length), length+1), indices.Shape)
}

// readOperands returns the arguments of a Gather or a TakeAlong, such that no index strays.
func (e *exporter) readOperands(n *ir.Node) (x, indices *ir.Node) {
	x, indices = n.Args[0], n.Args[1]
	length := x.Shape[n.Axis]
	if !e.mayStray(indices, length) {
		return x, indices
	}
	return e.Pad(x, ir.SpansOf(x.Shape), x.Shape.With(n.Axis, length+1), 0), e.toSparePlace(indices, length)
}

// around merges the axes before an axis, and those after it.
func around(shape ir.Shape, axis int) ir.Shape {
	return ir.Shape{shape[:axis].Size(), shape[axis], shape[axis+1:].Size()}
}

// forEachElement repeats the indices of slices along an axis for each of their elements, with the axes of around.
func (e *exporter) forEachElement(indices *ir.Node, shape ir.Shape, axis int) *ir.Node {
	count := indices.Shape.Size()
	return e.Broadcast(e.Reshape(indices, ir.Shape{1, count, 1}), around(shape, axis).With(1, count))
}

func (e *exporter) gather(n *ir.Node) batchValue {
	x, indices := e.readOperands(n)
	kind, dropped := e.computedAs(n.Type), leadingOnes(x.Shape, n.Axis)
	from, axis, places := x.Shape[dropped:], n.Axis-dropped, trimmed(indices.Shape)
	to := slices.Concat(from[:axis], places, from[axis+1:])
	switch {
	case !e.varies(indices):
		axis++
	case e.varies(x):
		return e.value(e.TakeAlong(e.Reshape(x, around(from, axis)), e.forEachElement(indices, from, axis), 1))
	case axis > 0: // the batch takes the place of the axis, which must therefore be the first
		merged := around(from, axis)
		picked := e.Gather(e.Permute(e.Reshape(x, merged), 1, 0, 2), e.Reshape(indices, ir.Shape{places.Size()}), 0)
		return e.value(e.Permute(picked, 1, 0, 2))
	}
	return batchValue{e.opWith("Gather", opSettings{"axis": axis}, e.operand(x, from, kind), e.operand(indices, places, asInt64)), to, kind}
}

func (e *exporter) takeAlong(n *ir.Node) batchValue {
	x, indices := e.readOperands(n)
	_, to, axis := trimmedAlong(n)
	kind, from := e.computedAs(n.Type), to.With(axis-1, x.Shape[n.Axis])
	return batchValue{e.opWith("GatherElements", opSettings{"axis": axis}, e.batch(x, from, kind), e.batch(indices, to, asInt64)), to, kind}
}

func (e *exporter) scatterAlong(n *ir.Node) batchValue {
	x, indices, length := n.Args[0], n.Args[1], n.Shape[n.Axis]
	if e.mayStray(indices, length) {
		return e.value(e.Slice(e.ScatterAlong(x, e.toSparePlace(indices, length), n.Axis, length+1), ir.SpansOf(n.Shape)))
	}
	from, to, axis := trimmedAlong(n)
	kind := e.computedAs(n.Type)
	zeros := e.batch(e.ConstLike(n, 0, to), to, kind)
	settings := opSettings{"axis": axis, "reduction": "add"}
	return batchValue{e.opWith("ScatterElements", settings, zeros, e.batch(indices, from, asInt64), e.batch(x, from, kind)), to, kind}
}

func scatterByElements(e *exporter, n *ir.Node) *ir.Node {
	indices, length := n.Args[1], n.Shape[n.Axis]
	x := e.Reshape(n.Args[0], around(n.Shape, n.Axis).With(1, indices.Shape.Size()))
	if e.varies(indices) {
		return e.ScatterAlong(x, e.forEachElement(indices, n.Shape, n.Axis), 1, length)
	}
	// With known indices each place can gather its terms, which is quicker, and which Import reads.
	terms, most := make([][]int64, length), 1
	for term, index := range e.evaluate(indices).Ints {
		if 0 <= index && index < int64(length) {
			terms[index] = append(terms[index], int64(term))
			most = max(most, len(terms[index]))
		}
	}
	table := slices.Repeat([]int64{-1}, length*most)
	for place := range terms {
		copy(table[place*most:], terms[place])
	}
	return e.Reduce(ir.Sum, e.Gather(x, e.Literal(ir.Value{Ints: table}, length, most), 1), 2)
}

// overwriteByGather finds the source of each place, since ONNX does not say which of equal indices wins.
func overwriteByGather(e *exporter, n *ir.Node) *ir.Node {
	count, merged := n.Args[1].Shape.Size(), around(n.Shape, n.Axis)
	indices, length := e.Reshape(n.Args[1], ir.Shape{count}), merged[1]
	both := e.Concat(1, e.Reshape(n.Args[0], merged), e.Reshape(n.Args[2], merged.With(1, count)))

	turns := e.Iota(ir.Int64, count)
	winners := e.Where(e.Map(ir.Equal, e.LastOccurrence(indices, length), turns), indices, e.whole(-1))
	overwritten := e.Scatter(e.Map(ir.Add, turns, e.whole(length)), winners, 0, ir.Shape{length}) // 0 elsewhere
	sources := e.Map(ir.Max, overwritten, e.Iota(ir.Int64, length))
	return e.Gather(both, e.inRange(sources, length+count), 1)
}

func lastOccurrenceByPairs(e *exporter, n *ir.Node) *ir.Node {
	count := n.Shape.Size()
	column := e.Reshape(n.Args[0], ir.Shape{count, 1})
	same := e.Map(ir.Equal, column, e.Reshape(column, ir.Shape{1, count}))
	last := e.Reduce(ir.ReduceMax, e.Where(same, e.Iota(ir.Int64, count), e.whole(-1)), 1)
	return e.unlessStray(column, n.Slot, last, -1)
}
