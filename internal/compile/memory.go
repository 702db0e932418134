package compile

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/internal/backend"
	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/kernel"
)

// maxArenaBytes refuses a plan that could only end in the process being killed.
const maxArenaBytes int64 = 256 << 30

// memory says where the values of a plan are.
type memory[T Float] struct {
	of      []*Matrix[T]                   // by node ID; nil for a constant and for a value that never leaves the tile
	sources map[*ir.Node]*kernel.Source[T] // of the inputs
	offsets map[*ir.Node]kernel.Offsets

	arena    []T
	starts   map[*Matrix[T]]int // in the arena
	zeros    int                // where a row of zeros starts in it
	isShared bool
}

// layOut puts every value that outlives its stage into one arena. A place is used again once the
// last stage that reads it has run; outputs keep theirs.
func layOut[T Float](g *ir.Graph, phases []phase, variables map[int]*Matrix[T], shared *SharedArena[T], t target) (*memory[T], error) {
	mem := &memory[T]{of: make([]*Matrix[T], len(g.Nodes)), sources: map[*ir.Node]*kernel.Source[T]{}, offsets: map[*ir.Node]kernel.Offsets{}}
	moments := momentsOf(phases)
	inPanels, lastRead := lieInPanels(g), lastReads(g, slices.Concat(moments...))
	var space arena
	largest, widest := 0, 0
	offsets := map[*Matrix[T]]int{}
	// The place of a tall matrix, such as the pixels of a batch, goes only to another of its size. Each thread then
	// writes the part that it had before, and need not take those lines out of another core's cache.
	tallPlaces := map[int][]int{}
	isTall := func(m *Matrix[T]) bool { return t.threads > 1 && m.rows >= tallest && m.size*t.size < 32*level2Bytes }
	reserve := func(n *ir.Node) *Matrix[T] {
		m := &Matrix[T]{layout: t.layoutOf(n.Shape, inPanels[n.ID])}
		largest = max(largest, m.size)
		mem.of[n.ID] = m
		if free := tallPlaces[m.size]; isTall(m) && len(free) > 0 {
			offsets[m], tallPlaces[m.size] = free[len(free)-1], free[:len(free)-1]
		} else {
			offsets[m] = space.take(m.size)
		}
		return m
	}
	if err := checkBytes(bytesOutsideArena(g)); err != nil {
		return nil, err
	}
	for _, n := range g.Nodes {
		switch {
		case n.Op == ir.Variable || n.Op == ir.Assign || n.Op == ir.AssignRows:
			mem.of[n.ID] = variables[n.Slot]
		case n.Op == ir.Export:
			mem.of[n.ID] = &Matrix[T]{layout: layout{rows: n.Shape.Rows(), cols: n.Shape.Cols(), pitch: n.Shape.Cols()}}
		case n.Op == ir.Literal:
			mem.of[n.ID] = literal[T](n, t)
		case n.Type.IsInteger(): // they are few, so they keep their own memory
			mem.of[n.ID] = newMatrix[T](t.layoutOf(n.Shape, false), n.Type)
		case n.Op == ir.Input:
			mem.sources[n] = kernel.NewSource[T](n.Shape.Rows(), n.Shape.Cols())
		case sumsRows(n):
			widest = max(widest, roundUp(n.Shape.Cols(), t.panel))
		}
	}

	users := g.Users()
	expiring := map[*stage][]*Matrix[T]{}
	for _, moment := range moments {
		for _, s := range moment {
			for _, n := range s.nodes {
				reader, isRead := lastRead[n]
				if !isRead || reader == s || mem.of[n.ID] != nil {
					continue
				}
				isFree := func(m *Matrix[T]) bool {
					return slices.Contains(expiring[s], m) && m.layout == t.layoutOf(n.Shape, inPanels[n.ID])
				}
				if m := cmp.Or(mem.sequenceUnder(n, isFree), mem.operandUnder(n, s, moment, users, isFree)); m != nil {
					mem.of[n.ID], expiring[s] = m, slices.DeleteFunc(expiring[s], func(other *Matrix[T]) bool { return other == m })
				} else {
					reserve(n)
				}
				expiring[reader] = append(expiring[reader], mem.of[n.ID])
			}
		}
		for _, s := range moment {
			for _, m := range expiring[s] {
				if isTall(m) {
					tallPlaces[m.size] = append(tallPlaces[m.size], offsets[m])
				} else {
					space.release(offsets[m], m.size)
				}
			}
		}
	}
	if int64(largest) > math.MaxInt32 {
		return nil, fmt.Errorf("a value would take %d numbers with its padding; the limit is %d", largest, math.MaxInt32)
	}
	if err := checkBytes(int64(space.size)*int64(t.size) + bytesOutsideArena(g)); err != nil {
		return nil, err
	}
	mem.starts, mem.zeros = offsets, space.size
	mem.arena, mem.isShared = shared.take(space.size+widest, t)
	for m, offset := range offsets {
		m.data = mem.arena[offset : offset+m.size]
	}
	return mem, nil
}

func checkBytes(bytes int64) error {
	if bytes > maxArenaBytes {
		return fmt.Errorf("one run would need %d GiB of memory; the limit is %d GiB", bytes>>30, maxArenaBytes>>30)
	}
	return nil
}

// bytesOutsideArena counts the integers, and the copies in float64 that calls work on.
func bytesOutsideArena(g *ir.Graph) (bytes int64) {
	for _, n := range g.Nodes {
		var copied []*ir.Node
		if n.Op == ir.Call && !sharesRows(n) {
			copied = n.Args
		}
		if n.Type.IsInteger() || copied != nil {
			bytes += 8 * int64(n.Shape.Size())
		}
		for _, arg := range copied {
			bytes += 8 * int64(arg.Shape.Size())
		}
	}
	return bytes
}

func literal[T Float](n *ir.Node, t target) *Matrix[T] {
	m, values := newMatrix[T](t.layoutOf(n.Shape, true), n.Type), ir.NewData[T](n.Type, n.Shape.Size())
	ir.CopyData(values, n.Attr.(*ir.Elements).Value)
	backend.Write(m, values)
	return m
}

// momentsOf lists the stages in order, with those together that may run at the same time.
func momentsOf(phases []phase) (moments [][]*stage) {
	for _, p := range phases {
		if p.chains > 1 {
			moments = append(moments, p.stages)
		} else {
			moments = slices.AppendSeq(moments, slices.Chunk(p.stages, 1))
		}
	}
	return moments
}

// lastReads gives the last stage that reads each value, and nil for an output.
func lastReads(g *ir.Graph, stages []*stage) map[*ir.Node]*stage {
	last := map[*ir.Node]*stage{}
	for _, s := range stages {
		for _, n := range s.nodes {
			for _, arg := range n.Args {
				last[arg] = s
			}
		}
	}
	for _, n := range g.Outputs {
		last[n] = nil
	}
	return last
}
