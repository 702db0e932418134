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

// divide groups the stages into phases, each stage in the earliest that its arguments allow.
func divide(stages []*stage, t target) []phase {
	if totalCost(stages, t) < leastPlan {
		return []phase{{stages, 1, 1}}
	}
	var phases []phase
	home, number := map[*ir.Node]*stage{}, map[*stage]int{}
	readers := map[int][]*stage{} // of each variable, by slot
	for _, s := range stages {
		s.split = s.splitFor(t)
		after := func(earlier *stage, onSameThread bool) {
			if earlier != nil && earlier != s {
				earliest := number[earlier]
				if wait := earlier.split != s.split || !onSameThread && s.split != whole; wait {
					earliest++
				}
				number[s] = max(number[s], earliest)
			}
		}
		if s.head != nil && s.head.Op == ir.Export { // its memory may be an input's, read in the first phase
			number[s] = min(1, len(phases))
		}
		for _, n := range s.nodes {
			home[n] = s
			for i, arg := range n.Args {
				after(home[arg], s.readsOwnShare(n, i))
				if arg.Op == ir.Variable {
					readers[arg.Slot] = append(readers[arg.Slot], s)
				}
			}
			if n.Op == ir.Assign {
				for _, reader := range readers[n.Slot] {
					after(reader, false)
				}
			}
		}
		if number[s] == len(phases) {
			phases = append(phases, phase{})
		}
		phases[number[s]].stages = append(phases[number[s]].stages, s)
	}
	return mergeSerial(phases, t)
}

// readsOwnShare reports whether a thread needs only that part of n's i'th argument which it would
// compute itself if the argument were split like s.
func (s *stage) readsOwnShare(n *ir.Node, i int) bool {
	arg := n.Args[i]
	switch s.split {
	case byRows:
		return arg.Shape.Rows() == s.shape.Rows() && (n != s.head || i == 0 && (walksPanels(n) || n.Op == ir.Export || n.Op == ir.MatMul && !n.TransA))
	case byPanels:
		return arg.Shape.Cols() == s.shape.Cols() && (n != s.head || n.Op == ir.MatMul && i == 1 && !n.TransB || n.Op == ir.Greatest && n.Axis == 0)
	}
	return false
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
