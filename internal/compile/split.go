package compile

import (
	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/kernel"
)

// region is a range of a stage's rows and panels.
type region struct{ rows, panels interval }

type interval struct{ from, to int }

func (i interval) length() int { return i.to - i.from }

// share returns the k'th of n nearly equal pieces, which start at multiples of unit.
func (i interval) share(k, n, unit int) interval {
	units := ceilDiv(i.length(), unit)
	return interval{min(i.to, i.from+units*k/n*unit), min(i.to, i.from+units*(k+1)/n*unit)}
}

// split is how a stage is divided among threads.
type split int

const (
	whole    split = iota // the first thread does it all
	byRows                // each chain does one range of rows
	byPanels              // each thread does one range of panels
	inBlocks              // there are several blocks for each thread
)

// leastRows is the fewest rows that keep the multipliers busy.
const leastRows = 4

func (s *stage) splitFor(t target) split {
	rows, panels := s.shape.Rows(), ceilDiv(s.shape.Cols(), t.panel)
	isLarge := s.cost(t) >= 2*stealable*t.threads || s.cost(t) > longestCall
	switch {
	case s.runsInGo() && !sharesRows(s.head):
		return whole
	case isAttention(s.head), isDeep(s.head), s.assignsRows(), isLarge && !s.streamsRows(t):
		return inBlocks
	case isLarge, !s.onTiles() && !s.isTranspose() && rows > 1:
		return byRows
	case s.runsInGo(), s.isInput(), s.isTranspose() && panels == 1:
		return whole
	case panels > 1 && (rows < 2*leastRows || s.isTranspose() || s.prefersPanels(t)):
		return byPanels
	case rows >= 2*leastRows:
		return byRows
	}
	return whole
}

// weightBytes is the size of the second operand, if the stage is a product.
func (s *stage) weightBytes(t target) int {
	if s.head == nil || !isProduct(s.head.Op) {
		return 0
	}
	return s.head.Depth() * s.shape.Cols() * t.size
}

// hasLargeWeights reports whether the weights take so much of the cache that each pass over them counts.
func (s *stage) hasLargeWeights(t target) bool {
	return s.weightBytes(t) > level2Bytes/4
}

// streamsRows reports whether the stage loses nothing by being done a few rows at a time.
func (s *stage) streamsRows(t target) bool {
	if s.isTranspose() || s.transposesWeights() || s.head != nil && s.head.TransA {
		return false
	}
	return s.weightBytes(t) <= 2*level2Bytes && s.shape.Rows() >= 4*s.fewestRows(t)*t.threads/3
}

// fewestRows is how many rows repay one pass over the stage's weights.
func (s *stage) fewestRows(t target) int {
	if s.hasLargeWeights(t) {
		return 7 * kernel.MaxRows
	}
	return 2 * kernel.MaxRows
}

// prefersPanels reports whether a product is mostly weights, and they can be shared out evenly.
// A thread then meets the same columns going forward and in the update, in its own cache.
// Otherwise rows are better: a thread can take them through many stages without waiting.
func (s *stage) prefersPanels(t target) bool {
	if s.head == nil || s.head.Op != ir.MatMul {
		return false
	}
	rows, cols, depth := s.shape.Rows(), s.shape.Cols(), s.head.Depth()
	panels := ceilDiv(cols, t.panel)
	largest := max(panels/t.threads*t.panel, cols-(panels-ceilDiv(panels, t.threads))*t.panel)
	isEven := 4*largest*t.threads <= 5*cols
	return isEven && (s.head.TransA || depth*cols >= rows*(depth+cols))
}

// cut returns the regions of the stage, in order.
func (s *stage) cut(t target, p phase) (regions []region) {
	rows, panels := interval{0, s.shape.Rows()}, interval{0, ceilDiv(s.shape.Cols(), t.panel)}
	down, across, unit := 1, 1, 1
	switch {
	case isAttention(s.head): // its regions count heads, not rows
		rows.to = headsOf(s.head)
		down = min(rows.to, 8*p.threads)
	case s.split == whole:
	case s.split == byRows:
		down = min(p.chains, max(2, rows.to/leastRows))
	case s.split == byPanels:
		across = min(p.threads, panels.to)
	case s.split == inBlocks:
		down, across, unit = s.blocks(t, p.threads)
	}
	for j := range across {
		for i := range down {
			regions = append(regions, region{rows.share(i, down, unit), panels.share(j, across, 1)})
		}
	}
	return regions
}

// blocks says into how many ranges of rows, in multiples of unit, and of panels to cut a large stage.
func (s *stage) blocks(t target, threads int) (down, across, unit int) {
	rows, panels, cost := s.shape.Rows(), ceilDiv(s.shape.Cols(), t.panel), s.cost(t)
	parts := threads * max(ceilDiv(cost, threads*longestCall), min(8, cost/threads/stealable))
	down, unit = 1, kernel.MaxRows
	switch {
	case isDeep(s.head):
		return s.deepBlocks(t, threads)
	case s.assignsRows(): // each part reads all the indices
		return min(rows, threads), 1, 1
	case s.runsInGo(), s.isInput():
		return min(rows, parts), 1, 1
	case s.isTranspose():
		unit = t.panel
	case s.head != nil && s.head.Op == ir.MatMul:
		// The rows of the first operand that a part reads for each panel should stay in the cache.
		down = ceilDiv(rows*s.head.Depth()*t.size, level2Bytes/2)
	}
	across = min(panels, roundUp(ceilDiv(parts, down), threads))
	if across%threads != 0 && rows >= threads*unit { // too few panels to share out evenly
		across = 1
	}
	return min(max(down, ceilDiv(parts, across)), ceilDiv(rows, unit)), across, unit
}
