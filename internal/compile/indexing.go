package compile

import "github.com/xigua-nn/xigua/internal/ir"

// This Go code reads and writes matrices where they lie. The reference evaluator would copy all of an
// embedding table to take a few rows.

// indexingCode returns the Go code for a Call that stands for such an op, or nil.
func indexingCode[T Float](n *ir.Node) func(*Plan[T], *ir.Node, interval) func() {
	if n.Op != ir.Call || n.Function().Of == nil || n.Type.IsInteger() {
		return nil
	}
	switch op := n.Function().Of; {
	case op.Op == ir.Gather:
		return (*Plan[T]).gather
	case op.Op == ir.Scatter:
		return (*Plan[T]).scatter
	case op.Op == ir.TakeAlong && op.Axis == len(op.Shape)-1:
		return (*Plan[T]).takeAlongRows
	}
	return nil
}

func isIndexing(n *ir.Node) bool { return indexingCode[float32](n) != nil }

func isWithin(index int64, length int) bool { return uint64(index) < uint64(length) }

func (p *Plan[T]) gather(n *ir.Node, rows interval) func() {
	to, from, indices := p.mem.of[n.ID], p.mem.of[n.Args[0].ID], p.mem.of[n.Args[1].ID]
	whole, axis := n.Function().Of.Args[0].Shape, n.Function().Of.Axis
	length, width, count := whole[axis], whole[axis+1:].Size(), indices.Size()
	if axis == 0 && width == to.cols && width == from.cols {
		table := &table[T]{Matrix: from}
		return func() { table.readRows(to, rows, indices.ints) }
	}
	return func() {
		for at, end := rows.from*to.cols, rows.to*to.cols; at < end; {
			slice, within := at/width, at%width
			index, run := indices.ints[slice%count], min(width-within, end-at)
			if isWithin(index, length) {
				moveRun(to, to.cursorAt(at), from, from.cursorAt((slice/count*length+int(index))*width+within), run, false)
			} else {
				for i := range run {
					to.data[to.offset(at+i)] = 0
				}
			}
			at += run
		}
	}
}

// scatter adds rows to rows, in the order of the source whatever the threads.
func (p *Plan[T]) scatter(n *ir.Node, rows interval) func() {
	to, from, indices := p.mem.of[n.ID], p.mem.of[n.Args[0].ID], p.mem.of[n.Args[1].ID]
	carried := newCarry[T](rows, to.cols, indices.Size())
	return func() {
		clear(to.data[rows.from*to.pitch : rows.to*to.pitch])
		for i, index := range indices.ints {
			if isWithin(index-int64(rows.from), rows.length()) {
				moveRun(to, cursor{row: int(index)}, from, from.cursorAt(i*to.cols), to.cols, true)
				if carried != nil {
					carried.count(int(index), to.row(int(index)))
				}
			}
		}
		if carried != nil {
			carried.giveBack(to)
		}
	}
}

func (p *Plan[T]) takeAlongRows(n *ir.Node, rows interval) func() {
	to, from, indices := p.mem.of[n.ID], p.mem.of[n.Args[0].ID], p.mem.of[n.Args[1].ID]
	length := n.Function().Of.Depth()
	return func() {
		for row := rows.from; row < rows.to; row++ {
			results := to.row(row)
			for i, index := range indices.ints[row*to.cols:][:to.cols] {
				results[i] = 0
				if isWithin(index, length) {
					results[i] = from.data[from.offset(row*length+int(index))]
				}
			}
		}
	}
}

// assignRows writes the slices that start in some rows of the variable, so the last of equals wins whatever the threads.
func (p *Plan[T]) assignRows(n *ir.Node, rows interval) func() {
	to, indices, from := p.mem.of[n.ID], p.mem.of[n.Args[0].ID], p.mem.of[n.Args[1].ID]
	b := n.Attr.(*ir.Bounds)
	length, width := b.Shape[b.Axis], b.Shape[b.Axis+1:].Size()
	if b.Axis == 0 && width == to.cols && width == from.cols {
		table := &table[T]{Matrix: to}
		return func() { table.writeRows(rows, from, indices.ints) }
	}
	return func() {
		for before := range b.Shape[:b.Axis].Size() {
			for i, index := range indices.ints {
				at := to.cursorAt((before*length + int(index)) * width)
				if isWithin(index, length) && rows.from <= at.row && at.row < rows.to {
					moveRun(to, at, from, from.cursorAt((before*len(indices.ints)+i)*width), width, false)
				}
			}
		}
	}
}
