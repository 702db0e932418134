package files

import (
	"cmp"
	"math"
	"slices"
)

const (
	// maxBetweenRuns is how many rows may stand between two runs, as totals of a higher level do.
	maxBetweenRuns = maxSubtotalLevels - 1
	// maxOpenRuns bounds the work for a row. Several are open because a row may match a sum by chance.
	maxOpenRuns = 12
)

// chain is a series of runs of rows, each with its subtotal, that reaches from the top of a column to a row.
type chain struct {
	earlier  *chain
	subtotal int // the row of the last run's
	end      int // the row after that run
	runs     int // that have several rows
	// logChance is the logarithm of the chance that real rows would add up so well.
	logChance float64
}

func (c *chain) subtotals() (rows []int) {
	for ; c.earlier != nil; c = c.earlier {
		rows = append(rows, c.subtotal)
	}
	slices.Reverse(rows)
	return rows
}

// subtotals returns the rows that each equal the sum of the run of rows above them, or below them,
// if such runs fill a column from top to bottom.
func (g *grid) subtotals() []int {
	found := slices.DeleteFunc(g.lastChains(), func(c *chain) bool { return c.runs < 2 || c.end < g.len()-maxBetweenRuns })
	for i, c := range found {
		if c.logChance >= math.Log(maxChance) {
			break
		}
		rows := c.subtotals()
		agrees := func(other *chain) bool { return slices.Equal(other.subtotals(), rows) }
		// One amount may be made to balance others, as a payment does some charges.
		if slices.ContainsFunc(found[i+1:], agrees) || g.isMarked(rows[0]) && g.isMarked(rows[len(rows)-1]) {
			return rows
		}
	}
	return nil
}

// startsWithSubtotals is given a table's first rows, and asks for less evidence.
func (g *grid) startsWithSubtotals() bool {
	const suspectChance = 0.01
	return slices.ContainsFunc(g.lastChains(), func(c *chain) bool { return c.logChance < math.Log(suspectChance) })
}

// isMarked reports whether a row has a label of totals or a blank cell.
func (g *grid) isMarked(row int) bool {
	_, isLabelled := g.labelAt(row)
	return isLabelled || slices.ContainsFunc(g.columns, func(c gridColumn) bool { return g.text(c, row) == "" })
}

// lastChains returns those that reach furthest down in each column of numbers, the least likely first.
func (g *grid) lastChains() (chains []*chain) {
	for _, c := range g.numbers() {
		if search := newRunSearch(g, c.values); search != nil {
			chains = slices.Concat(chains, search.chains(false), search.chains(true))
		}
	}
	slices.SortStableFunc(chains, func(a, b *chain) int { return cmp.Compare(a.logChance, b.logChance) })
	return chains
}

// runSearch looks for subtotals in one column.
type runSearch struct {
	grid     *grid
	values   []float64
	sample   []float64
	step     float64 // the least distance between two values
	rounding float64 // of each
}

// newRunSearch returns nil for a column of so few values that any run adds up to one of them.
func newRunSearch(g *grid, values []float64) *runSearch {
	s := &runSearch{grid: g, values: values, sample: sampleOf(values), step: math.Inf(1)}
	slices.Sort(s.sample)
	levels := slices.Compact(slices.Clone(s.sample))
	if len(levels) <= maxDesignLevels {
		return nil
	}
	for i := range levels[1:] {
		s.step = min(s.step, levels[i+1]-levels[i])
	}
	const probedValues = 20
	if decimals := decimalsOf(levels[:min(len(levels), probedValues)]...); decimals > 0 {
		s.rounding = 0.5 * math.Pow10(-decimals)
	}
	return s
}

// openRun is a run that may yet add up.
type openRun struct {
	earlier *chain
	start   int
	sum     float64 // with the subtotal
}

// chains returns the last few that it finds. isAbove puts each subtotal before its run.
func (s *runSearch) chains(isAbove bool) (found []*chain) {
	var open []openRun
	openAfter := func(c *chain) {
		for start := c.end + maxBetweenRuns; start >= c.end; start-- {
			open = append(open, openRun{earlier: c, start: start})
		}
		open = open[max(0, len(open)-maxOpenRuns):]
	}
	openAfter(new(chain))
	for row, value := range s.values {
		var best *chain
		for i := range open {
			run := &open[i]
			if row >= run.start && !math.IsNaN(value) {
				run.sum += value
			}
			if c := s.closed(run, row, isAbove); c != nil && (best == nil || c.logChance < best.logChance) {
				best = c
			}
		}
		if best != nil {
			found = append(found[max(0, len(found)-maxBetweenRuns):], best)
			openAfter(best)
		}
	}
	return found
}

// closed returns the chain that ends with the run at the given row, or nil if the run does not add up.
func (s *runSearch) closed(run *openRun, last int, isAbove bool) *chain {
	subtotal, summed := last, last-run.start
	if summed <= 0 {
		return nil
	}
	if isAbove {
		subtotal = run.start
	}
	value := s.values[subtotal]
	tolerance := s.rounding*math.Sqrt(float64(summed+1)) + sumError*math.Abs(value)
	if value == 0 || !(math.Abs(run.sum-2*value) <= tolerance) {
		return nil
	}
	const (
		freedom      = 10 // a run has several places at which to start and to end
		doubt        = 2  // counts against a row between runs, and against a run of one row, which any copy of a row makes
		worthOfLabel = 30
	)
	c := &chain{earlier: run.earlier, subtotal: subtotal, end: last + 1, runs: run.earlier.runs}
	chance := float64(doubt)
	if summed >= minSummedRows {
		from, _ := slices.BinarySearch(s.sample, value-tolerance)
		to, _ := slices.BinarySearch(s.sample, value+tolerance)
		recurrence := float64(to-from-1) / float64(len(s.sample))
		chance = freedom * max(max(s.step, 2*tolerance)/math.Abs(value), recurrence)
		c.runs++
		if _, isLabelled := s.grid.labelAt(subtotal); isLabelled {
			chance /= worthOfLabel
		}
	}
	c.logChance = run.earlier.logChance + math.Log(chance) + float64(run.start-run.earlier.end)*math.Log(doubt)
	return c
}
