package weights

import (
	"runtime/debug"
	"slices"
	"strings"
)

// This file has what a packed set needs in order to be trained in place.

// Under reports whether a parameter is the one that prefix names, or lies in that layer or network: "conv1"
// has "conv1.weight", but not "conv10.weight". rest is what follows the prefix.
func Under(name, prefix string) (rest string, isUnder bool) {
	rest, isUnder = strings.CutPrefix(name, strings.TrimSuffix(prefix, "."))
	return rest, isUnder && (rest == "" || rest[0] == '.')
}

// Overlay returns a set that has the parameters of s, now and later, except where it is given its own with Put.
func (s *Set) Overlay() *Set {
	overlay := NewSet(s.dtype, s.seed)
	overlay.isPacked, overlay.base = s.isPacked, s
	return overlay
}

// origin says that the parameters under one prefix start as those under another do.
type origin struct{ from, to string }

// StartAlike gives the parameters that are later declared under to the random numbers of those under from.
func (s *Set) StartAlike(from, to string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !slices.Contains(s.origins, origin{from, to}) {
		s.origins = append(s.origins, origin{from, to})
	}
}

func (s *Set) originOf(name string) string {
	for _, o := range slices.Backward(s.origins) {
		if rest, isUnder := Under(name, o.to); isUnder {
			name = o.from + rest
		}
	}
	return name
}

// largeScratch is the number of values from which scratch memory is worth a garbage collection.
const largeScratch = 1 << 20

// DropScratch frees the memory in which starting values were made. It is twice the size of the largest parameter,
// and the collector would leave it until the heap had doubled.
func (s *Set) DropScratch() {
	s.mutex.Lock()
	isLarge := cap(s.scratch) >= largeScratch
	s.scratch = nil
	s.mutex.Unlock()
	if isLarge {
		debug.FreeOSMemory()
	}
}
