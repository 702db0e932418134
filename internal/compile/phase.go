package compile

import (
	"math"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
)

// phase is a run of stages through which each thread can go without waiting for another.
type phase struct {
	stages  []*stage
	threads int
	chains  int // into which the stages that are split by rows are cut; a multiple of threads
}

// divide groups the stages into phases. A loop is a phase of its own, whose body has further ones.
func divide(stages []*stage, t target) (phases []phase) {
	for len(stages) > 0 {
		end := slices.IndexFunc(stages, (*stage).isLoop)
		switch end {
		case 0:
			phases, stages = append(phases, phase{stages[:1:1], 1, 1}), stages[1:]
			continue
		case -1:
			end = len(stages)
		}
		phases, stages = append(phases, divideStraight(stages[:end:end], t)...), stages[end:]
	}
	return phases
}

// dependency says that a stage must follow another: in a later phase, or else on the same thread.
type dependency struct {
	later *stage
	waits bool
}

// divideStraight puts each stage into the earliest phase that its arguments allow.
func divideStraight(stages []*stage, t target) []phase {
	if totalCost(stages, t) < leastPlan {
		return []phase{{stages, 1, 1}}
	}
	home, number, followers := map[*ir.Node]*stage{}, map[*stage]int{}, map[*stage][]dependency{}
	readers := map[int][]*stage{} // of each variable, by slot
	count := 0
	for _, s := range stages {
		s.split = s.splitFor(t)
		after := func(earlier *stage, onSameThread bool) {
			if earlier == nil || earlier == s {
				return
			}
			d := dependency{s, earlier.split != s.split || !onSameThread && s.split != whole}
			followers[earlier] = append(followers[earlier], d)
			number[s] = max(number[s], number[earlier]+d.gap())
		}
		if s.head != nil && s.head.Op == ir.Export { // its memory may be an input's, read in the first phase
			number[s] = min(1, count)
		}
		for _, n := range s.nodes {
			home[n] = s
			for i, arg := range n.Args {
				after(home[arg], s.readsOwnShare(n, i))
				if arg.Op == ir.Variable {
					readers[arg.Slot] = append(readers[arg.Slot], s)
				}
			}
			if n.Op == ir.Assign || n.Op == ir.AssignRows {
				for _, reader := range readers[n.Slot] {
					after(reader, false)
				}
			}
		}
		count = max(count, number[s]+1)
	}

	phases := make([]phase, count)
	for _, s := range stages {
		at := max(number[s], s.phaseOfItsUse(followers[s], number))
		phases[at].stages = append(phases[at].stages, s)
	}
	return mergeSerial(slices.DeleteFunc(phases, func(p phase) bool { return p.stages == nil }), t)
}

func (d dependency) gap() int {
	if d.waits {
		return 1
	}
	return 0
}

// phaseOfItsUse returns the phase to which a stage is better put off, or 0. One that writes much more than it
// reads, as the logits of many classes do, should run just before its rows are used, while they are in the cache.
func (s *stage) phaseOfItsUse(followers []dependency, number map[*stage]int) int {
	if s.split != byRows || s.head == nil || !readsRows(s.head) || 2*s.head.Args[0].Shape.Size() > s.shape.Size() || followers == nil {
		return 0
	}
	first := slices.MinFunc(followers, func(a, b dependency) int { return number[a.later] - a.gap() - number[b.later] + b.gap() })
	latest := number[first.later] - first.gap()
	if slices.ContainsFunc(followers, func(d dependency) bool { return !d.waits && number[d.later] == latest }) {
		return latest
	}
	return 0
}

// readsOwnShare reports whether a thread needs only that part of n's i'th argument which it would
// compute itself if the argument were split like s.
func (s *stage) readsOwnShare(n *ir.Node, i int) bool {
	arg := n.Args[i]
	switch s.split {
	case byRows:
		return arg.Shape.Rows() == s.shape.Rows() && (n != s.head || i == 0 && (walksPanels(n) || readsItsRow(n) || n.Op == ir.MatMul && !n.TransA))
	case byPanels:
		return arg.Shape.Cols() == s.shape.Cols() && (n != s.head || n.Op == ir.MatMul && i == 1 && !n.TransB || n.Op == ir.ReduceMax && n.Axis == 0)
	}
	return false
}

// readsItsRow reports whether each row of a node that runs in Go needs just that row of its first argument.
func readsItsRow(n *ir.Node) bool {
	if isIndexing(n) {
		return n.Function().Of.Op == ir.TakeAlong && n.Shape.Rows() == n.Function().Of.Shape.Rows()
	}
	return n.Op == ir.Export && n.Attr == nil
}

// mergeSerial gives each phase as many threads as its work repays, and joins those with one.
func mergeSerial(phases []phase, t target) (merged []phase) {
	for _, p := range phases {
		shared := slices.DeleteFunc(slices.Clone(p.stages), func(s *stage) bool { return s.split == whole })
		p.threads = max(1, min(t.threads, totalCost(shared, t)/leastShare))
		p.chains = roundUp(chainsFor(p.stages, t), p.threads)
		if last := len(merged) - 1; last >= 0 && merged[last].chains == 1 && p.chains == 1 {
			merged[last].stages = append(merged[last].stages, p.stages...)
		} else {
			merged = append(merged, p)
		}
	}
	return merged
}

// chainsFor returns how many ranges of rows make each small enough to stay in the cache from one
// stage to the next, and short enough for one call.
func chainsFor(stages []*stage, t target) int {
	wanted, most, least := 1, math.MaxInt, 1
	for _, s := range stages {
		if s.split == byRows {
			wanted = max(wanted, min(ceilDiv(s.shape.Size()*t.size, level2Bytes/8), s.shape.Rows()/s.fewestRows(t)))
			least = max(least, ceilDiv(s.cost(t), longestCall))
			if s.hasLargeWeights(t) {
				most = min(most, s.shape.Rows()/s.fewestRows(t))
			}
		}
	}
	return max(least, min(wanted, most))
}
