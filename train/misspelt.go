package train

import (
	"cmp"
	"maps"
	"slices"

	"github.com/xigua-nn/xigua/graph"
)

// Parameters come into being under any name, so a misspelt one would give wrong numbers and no error.

func (s *Session[T]) noteGiven(names ...string) {
	for _, name := range names {
		s.isGiven[name] = true
	}
}

// paramsIn returns the names of a declaration's parameters and buffers.
func paramsIn(b *graph.Builder) []string { return sortedNames(append(b.Params(), b.Buffers()...)) }

// checkGiven fails a function that would predict with random weights, in a session that has been trained or loaded.
// A step that has yet to run may train any.
func (s *Session[T]) checkGiven(b *graph.Builder) {
	s = cmp.Or(s.averageOf, s)
	if !s.haveStepsDeclared() || len(s.steps) == 0 && !s.isLoaded {
		return
	}
	for _, name := range paramsIn(b) {
		if !s.isGiven[name] {
			b.Failf("the function needs %q, which no step has and nothing has set: use a name among %q, or make its step first",
				name, slices.Sorted(maps.Keys(s.isGiven)))
			return
		}
	}
}

// checkEarlyCopies fails if a copy that came before the parameters has turned out to name none.
func (s *Session[T]) checkEarlyCopies() error {
	if !s.isComplete() {
		return nil
	}
	for _, prefixes := range s.earlyCopies {
		if err := s.checkPrefixes(prefixes[0], prefixes[1]); err != nil {
			return err
		}
	}
	return nil
}
