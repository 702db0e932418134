package compile

import (
	"math"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/kernel"
)

// The kernels find the rows of a view, and those that a Move adds up, through tables of offsets.

// sumsRows reports whether n is a Move that runs on tiles. Its Slot is then the most terms in a row.
func sumsRows(n *ir.Node) bool { return n.Op == ir.Move && n.Slot > 0 }

func readsView(n *ir.Node) bool { return n.Op == ir.ViewMul || n.Op == ir.ChannelMul }

func usesOffsets(n *ir.Node) bool { return readsView(n) || sumsRows(n) }

// depthOf is the number of terms that a head combines for each element.
func depthOf(n *ir.Node) int {
	if n.Op == ir.Move {
		return n.Slot
	}
	return n.Depth()
}

// movesRows reports whether each row of a Move is zeros, or made of runs that lie within rows of its arguments.
func movesRows(n *ir.Node) bool {
	cols := n.Shape.Cols()
	cutsRows := func(b ir.Block) bool {
		last := len(b.To.Dims) - 1
		switch {
		case last < 0 || b.To.Dims[last] != cols || b.To.Start%cols != 0 || n.Args[b.Arg].Shape.Cols() < cols:
			return true
		case cols > 1 && (b.To.Strides[last] != 1 || b.From.Strides[last] != 1):
			return true
		}
		return slices.ContainsFunc(b.To.Strides[:last], func(stride int) bool { return stride%cols != 0 }) || !ir.StaysInRows(n.Args[b.Arg].Shape.Cols(), b.From)
	}
	return math.Float64bits(n.Value) == 0 && !slices.ContainsFunc(n.Blocks().List, cutsRows)
}

// fillsAll reports whether a Move that does not add has a source for every element.
func fillsAll(n *ir.Node) bool {
	size := 0
	for _, b := range n.Blocks().List {
		size += b.To.Len()
	}
	return size == n.Shape.Size()
}

// termsPerRow returns the most runs that a Move of rows adds to one.
func termsPerRow(n *ir.Node) int {
	if !n.Blocks().Adds {
		return 1
	}
	counts := make([]int32, n.Shape.Rows())
	for _, b := range n.Blocks().List {
		starts, line := lines(rowNumbers(n), rowStarts(b.To))
		for _, start := range starts {
			for _, shift := range line {
				counts[start+shift]++
			}
		}
	}
	return int(slices.Max(counts))
}

// rowNumbers is the layout in which the offset of a row of n is its number.
func rowNumbers(n *ir.Node) *layout { return &layout{cols: n.Shape.Cols(), pitch: 1} }

// rowStarts is a walk without its last axis.
func rowStarts(w ir.Walk) ir.Walk {
	w.Dims = w.Dims[:len(w.Dims)-1]
	return w
}

// lines splits the offsets of a walk into a short list for its last axes, and one for where that starts each time.
func lines(l *layout, w ir.Walk) (starts, line []int) {
	split := len(w.Dims)
	for split > 0 && w.Dims[split:].Size() < w.Dims[:split].Size() {
		split--
	}
	outer, inner := ir.Walk{Start: w.Start, Dims: w.Dims[:split], Strides: w.Strides}, ir.Walk{Dims: w.Dims[split:], Strides: w.Strides[split:]}
	return offsetsIn(l, 0, outer), offsetsIn(l, 0, inner)
}

// offsetsIn lists, from base, the offset of each sum of one position of each walk, in a matrix that lies by
// rows. The walks must stay in its rows.
func offsetsIn(l *layout, base int, walks ...ir.Walk) []int {
	count := 1
	for _, w := range walks {
		base, count = base+l.offset(w.Start), count*w.Len()
	}
	offsets := make([]int, count)
	offsets[0] = base
	done := 1
	for _, w := range slices.Backward(walks) {
		for axis, length := range slices.Backward(w.Dims) {
			stride := w.Strides[axis]
			rowStep, skipsRows := stride/l.cols*l.pitch, stride%l.cols == 0
			for i := 1; i < length; i++ {
				shift, next := i*rowStep, offsets[i*done:][:done]
				if !skipsRows {
					shift = l.offset(i * stride)
				}
				for k := range next {
					next[k] = offsets[k] + shift
				}
			}
			done *= length
		}
	}
	return offsets
}

// offsetsOf returns a node's tables, which are made once.
func (mem *memory[T]) offsetsOf(n *ir.Node) kernel.Offsets {
	if _, done := mem.offsets[n]; done {
		return mem.offsets[n]
	}
	if n.Op == ir.Move {
		mem.offsets[n] = kernel.NewOffsets(mem.rowOffsets(n), nil, n.Slot)
	} else {
		v, l := n.View(), &mem.of[n.Args[0].ID].layout
		mem.offsets[n] = kernel.NewOffsets(offsetsIn(l, 0, v.Groups, v.Rows), offsetsIn(l, 0, v.Terms), 1)
	}
	return mem.offsets[n]
}

// rowOffsets counts from the start of the arena, which holds all the arguments and a row of zeros.
func (mem *memory[T]) rowOffsets(n *ir.Node) []int {
	blocks, perRow := n.Blocks(), n.Slot
	if only := blocks.List[0]; len(blocks.List) == 1 && only.To.Len() == n.Shape.Size() && slices.Equal(only.To.Strides, only.To.Dims.Strides()) {
		m := mem.of[n.Args[only.Arg].ID]
		return offsetsIn(&m.layout, mem.starts[m], rowStarts(only.From))
	}
	offsets, counts := slices.Repeat([]int{mem.zeros}, n.Shape.Rows()*perRow), make([]int32, n.Shape.Rows())
	for _, b := range blocks.List {
		m := mem.of[n.Args[b.Arg].ID]
		firstRows, rows := lines(rowNumbers(n), rowStarts(b.To))
		firstSources, sources := lines(&m.layout, rowStarts(b.From))
		for i, firstRow := range firstRows {
			firstSource := mem.starts[m] + firstSources[i]
			for k, shift := range rows {
				row := firstRow + shift
				offsets[row*perRow+int(counts[row])] = firstSource + sources[k]
				counts[row]++
			}
		}
	}
	return offsets
}

// offsetInstruction returns the instruction for some terms of a head that uses offsets.
func (e *emitter[T]) offsetInstruction(from, depth int) kernel.Instruction[T] {
	in := kernel.Instruction[T]{Op: kernel.SumAt, Depth: depth, Offsets: e.mem.offsetsOf(e.head).From(from)}
	if e.head.Op == ir.Move {
		in.A = kernel.Operand[T]{Data: e.mem.arena, Across: e.panel}
		return in
	}
	a, b := e.mem.of[e.head.Args[0].ID], e.mem.of[e.head.Args[1].ID]
	in.Op, in.A, in.B = kernel.GemmAt, kernel.Operand[T]{Data: a.data}, kernel.Operand[T]{Data: b.data[from*b.pitch:], Across: b.across, Step: b.pitch}
	if e.head.Op == ir.ChannelMul {
		in.Op, in.A.Across = kernel.MulAt, e.panel
	}
	return in
}

// inGroups cuts some rows of a stage where a view moves on to its next matrix, and calls write
// with each piece and the body for it.
func (w *writer[T]) inGroups(s *stage, rows interval, body []kernel.Instruction[T], write func(interval, []kernel.Instruction[T])) {
	if s.head == nil || !readsView(s.head) {
		write(rows, body)
		return
	}
	height, b := s.head.View().Rows.Len(), w.mem.of[s.head.Args[1].ID]
	own := slices.Clone(body)
	for group := rows.from / height; group*height < rows.to; group++ {
		for i, in := range body {
			if in.Op == kernel.GemmAt || in.Op == kernel.MulAt {
				own[i].B.Data = in.B.Data[group*s.head.Depth()*b.pitch:]
			}
		}
		write(interval{max(rows.from, group*height), min(rows.to, (group+1)*height)}, own)
	}
}
