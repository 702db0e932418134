package compile

import (
	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/kernel"
)

// Costs are rough counts of CPU cycles.
const (
	// leastShare is the least work that repays handing it to another thread.
	leastShare = 6_000
	// stealable is the least work that is worth cutting in two, so that a thread that is done
	// early can take the other half.
	stealable = 60_000
	// longestCall keeps calls into assembly short, since the garbage collector waits for them.
	longestCall = 1_500_000
)

// schedule turns the stages into steps. Small stages run back to back in one program, and a large
// one is cut into parts that threads share. No sum is ever cut, so the results are the same for
// any number of threads.
func schedule[T Float](stages []*stage, mem *memory[T], t target) []*step {
	var steps []*step
	var serial *writer[T]
	serialCost := 0
	for _, s := range stages {
		cost := s.cost(t)
		threads := min(t.threads, cost/leastShare)
		switch {
		case s.runsInGo():
			serial, steps = nil, append(steps, newStep(1, plainLoop(s.head, mem)))
		case threads > 1 || cost > longestCall:
			var parts []func()
			for _, r := range s.cut(t, cost, max(1, threads)) {
				w := newWriter(mem, t)
				w.write(s, r)
				parts = append(parts, w.program.Run)
			}
			serial, steps = nil, append(steps, newStep(threads, parts...))
		default:
			if serial == nil || serialCost+cost > longestCall {
				serial, serialCost = newWriter(mem, t), 0
				steps = append(steps, newStep(1, serial.program.Run))
			}
			serial.write(s, s.whole(t))
			serialCost += cost
		}
	}
	return steps
}

func (s *stage) runsInGo() bool { return !s.onTiles() && s.head.Op != ir.Transpose }

func (s *stage) cost(t target) int {
	halfCycles := 0 // for each vector of the result
	for _, n := range s.nodes {
		switch n.Op {
		case ir.MatMul:
			halfCycles += n.Depth()
			if s.shape.Rows() < kernel.MaxRows/2 { // loads are the limit then
				halfCycles += 2 * n.Depth()
			}
		case ir.Sum, ir.Greatest:
			halfCycles += 2*n.Depth()/t.lanes + 8
		case ir.Div, ir.Sqrt, ir.Transpose:
			halfCycles += 8
		case ir.Exp, ir.Expm1, ir.Log, ir.Log1p, ir.Tanh, ir.Sigmoid:
			halfCycles += 30
		default:
			halfCycles += 2
		}
	}
	return s.shape.Rows() * ceilDiv(s.shape.Cols(), t.lanes) * halfCycles / 2
}

// region is a range of a stage's rows and panels.
type region struct{ rows, panels interval }

type interval struct{ from, to int }

func (i interval) length() int { return i.to - i.from }

// share returns the k'th of n nearly equal pieces, which start at multiples of unit.
func (i interval) share(k, n, unit int) interval {
	units := ceilDiv(i.length(), unit)
	return interval{i.from + units*k/n*unit, min(i.to, i.from+units*(k+1)/n*unit)}
}

func (s *stage) whole(t target) region {
	panels := ceilDiv(s.shape.Cols(), t.panel)
	if s.onTiles() && s.isFolded(t) {
		return region{interval{0, panels}, interval{0, 1}}
	}
	return region{interval{0, s.shape.Rows()}, interval{0, panels}}
}

// cut divides a stage by panels where it can. A thread then meets the same columns of a weight
// going forward and in the update, and finds them in its own cache.
func (s *stage) cut(t target, cost, threads int) []region {
	whole := s.whole(t)
	parts := threads * max(ceilDiv(cost, threads*longestCall), min(4, cost/threads/stealable))
	unit := kernel.MaxRows
	if !s.onTiles() {
		unit = t.panel
	}
	down := 1
	if s.head != nil && s.head.Op == ir.MatMul && !s.isFolded(t) {
		// The rows of the first operand that a part reads for each panel should stay in the cache.
		down = ceilDiv(whole.rows.length()*s.head.Depth()*t.size, level2Bytes/2)
	}
	across := min(whole.panels.length(), roundUp(ceilDiv(parts, down), threads))
	if across%threads != 0 { // too few panels to share out evenly
		across = 1
	}
	down = min(max(down, ceilDiv(parts, across)), ceilDiv(whole.rows.length(), unit))
	var regions []region
	for j := range across {
		for i := range down {
			regions = append(regions, region{whole.rows.share(i, down, unit), whole.panels.share(j, across, 1)})
		}
	}
	return regions
}
