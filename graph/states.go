package graph

import (
	"cmp"
	"slices"

	"gorgonia.org/gorgonia"
)

// States returns the states that were declared so far, in order, and the value that [Builder.Update] has given
// each for the next run, or nil.
func (b *Builder) States() (states, next gorgonia.Nodes) {
	for state := range b.states {
		states = append(states, state)
	}
	slices.SortFunc(states, func(x, y *gorgonia.Node) int { return cmp.Compare(x.ID(), y.ID()) })
	next = make(gorgonia.Nodes, len(states))
	for _, u := range b.updates {
		if i := slices.Index(states, u.variable); i >= 0 {
			next[i] = u.next
		}
	}
	return states, next
}
