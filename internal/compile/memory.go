package compile

import (
	"fmt"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/kernel"
)

// maxArenaBytes refuses a plan that could only end in the process being killed.
const maxArenaBytes int64 = 256 << 30

// memory says where the values of a plan are.
type memory[T Float] struct {
	of      []*Matrix[T]                   // by node ID; nil for a constant and for a value that never leaves the tile
	sources map[*ir.Node]*kernel.Source[T] // of the inputs
	offsets map[*ir.Node]*kernel.Offsets

	arena  []T
	starts map[*Matrix[T]]int // in the arena
	zeros  int                // where a row of zeros starts in it
}

// layOut puts every value that outlives its stage into one arena. A place is used again once the
// last stage that reads it has run; outputs keep theirs.
func layOut[T Float](g *ir.Graph, phases []phase, variables map[int]*Matrix[T], t target) (*memory[T], error) {
	mem := &memory[T]{of: make([]*Matrix[T], len(g.Nodes)), sources: map[*ir.Node]*kernel.Source[T]{}, offsets: map[*ir.Node]*kernel.Offsets{}}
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
	for _, n := range g.Nodes {
		if n.Op == ir.Input {
			mem.sources[n] = kernel.NewSource[T](n.Shape.Rows(), n.Shape.Cols())
		}
		if n.Op == ir.SumRows {
			widest = max(widest, roundUp(n.Shape.Cols(), t.panel))
		}
		if n.Op == ir.Variable || n.Op == ir.Assign {
			mem.of[n.ID] = variables[n.Slot]
			if m := variables[n.Slot]; m == nil || m.layout != t.layoutOf(n.Shape, true) {
				return nil, fmt.Errorf("no variable of the right shape for %v", n)
			}
		}
	}
	expiring := map[*stage][]*Matrix[T]{}
	for _, moment := range moments {
		for _, s := range moment {
			for _, n := range s.nodes {
				if reader, ok := lastRead[n]; ok && reader != s {
					expiring[reader] = append(expiring[reader], reserve(n))
				}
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
	if bytes := int64(space.size) * int64(t.size); bytes > maxArenaBytes {
		return nil, fmt.Errorf("one run would need %d GiB of memory; the limit is %d GiB", bytes>>30, maxArenaBytes>>30)
	}
	mem.arena, mem.starts, mem.zeros = kernel.Aligned[T](space.size+widest), offsets, space.size
	for m, offset := range offsets {
		m.data = mem.arena[offset : offset+m.size]
	}
	return mem, nil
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

// arena hands out offsets, first fit.
type arena struct {
	size int
	gaps []gap // in order, and never adjacent
}

type gap struct{ from, to int }

func (a *arena) take(size int) int {
	for i, g := range a.gaps {
		if g.to-g.from >= size || g.to == a.size {
			if a.gaps[i].from += size; a.gaps[i].from >= g.to {
				a.gaps = slices.Delete(a.gaps, i, i+1)
			}
			a.size = max(a.size, g.from+size)
			return g.from
		}
	}
	a.size += size
	return a.size - size
}

func (a *arena) release(offset, size int) {
	freed := gap{offset, offset + size}
	first, _ := slices.BinarySearchFunc(a.gaps, offset, func(g gap, offset int) int { return g.from - offset })
	end := first
	if end < len(a.gaps) && a.gaps[end].from == freed.to {
		freed.to = a.gaps[end].to
		end++
	}
	if first > 0 && a.gaps[first-1].to == freed.from {
		first--
		freed.from = a.gaps[first].from
	}
	a.gaps = slices.Replace(a.gaps, first, end, freed)
}
