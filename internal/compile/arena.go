package compile

import "slices"

// arena hands out offsets, first fit.
type arena struct {
	size int
	gaps []gap // in order, and never adjacent
}

type gap struct{ from, to int }

func (a *arena) take(size int) int {
	for i, g := range a.gaps {
		if g.to-g.from >= size || g.to == a.size {
			a.gaps[i].from += size
			if a.gaps[i].from >= g.to {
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
