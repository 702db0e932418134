package graphfile

import (
	"math/bits"
	"slices"
)

// grow widens the ranges as far as the graph holds: first each alone, and then at the corners.
func (d *draft) grow(box []Range) {
	near := slices.Clone(d.ranges)
	for symbol := range d.ranges {
		r := &d.ranges[symbol]
		if r.Min == r.Max {
			continue
		}
		holds := func(steps int) bool { return d.admit(with(d.start, symbol, steps*r.Step)) }
		limit := box[symbol].Max / r.Step
		for limit > r.Max && d.measure(with(d.start, symbol, limit*r.Step)).isTooLarge {
			limit /= 2 // which spares a search for the very length at which a value gets too large
		}
		r.Max = r.Step * highest(r.Max/r.Step, limit, r.Step, holds)
		r.Min = r.Step * lowest(r.Min/r.Step, (box[symbol].Min+r.Step-1)/r.Step, holds)
	}
	for !d.holdsAtTop(near) {
		for symbol, r := range d.ranges {
			d.ranges[symbol].Max = halved(r.Max, near[symbol])
		}
	}
	d.checkBottom(near)
}

// highest climbs the rungs from good up to a limit, all counted in steps, and returns the last that holds.
func highest(good, limit, step int, holds func(steps int) bool) int {
	for _, rung := range rungs {
		next := min(limit, rung/step|1)
		if next <= good {
			continue
		}
		if !holds(next) {
			return lastBefore(good, next, holds)
		}
		good = next
	}
	return good
}

// lastBefore bisects. A limit is mostly a round number, such as that of a table of positions, so it tries those first.
func lastBefore(good, bad int, holds func(int) bool) int {
	for bad-good > 1 {
		low := bits.Len(uint(good^(bad-1))) - 1
		middle := (bad - 1) >> low << low
		switch {
		case !holds(middle):
			bad = middle
		case middle+1 == bad || !holds(middle+1):
			return middle
		default:
			good = middle + 1
		}
	}
	return good
}

// lowest goes down from good to a limit. Short lengths are where special cases lie, so it tries the last few in turn.
func lowest(good, limit int, holds func(steps int) bool) int {
	for good > limit {
		next := max(limit, good/2)
		if next > 3 && holds(next) {
			good = next
			continue
		}
		if !holds(good - 1) {
			break
		}
		good--
	}
	return good
}

func halved(length int, near Range) int { return max(near.Max, length/2/near.Step*near.Step) }

// holdsAtTop checks the largest size that can be declared with all the symbols long at once.
func (d *draft) holdsAtTop(near []Range) bool {
	lengths := each(d.ranges, func(r Range) int { return r.Max })
	for !contain(near, lengths) {
		if !d.measure(lengths).isTooLarge && d.isAffordable(lengths) {
			if _, err := d.declare(lengths); err == nil {
				return d.admit(lengths)
			}
		}
		for symbol, length := range lengths {
			lengths[symbol] = halved(length, near[symbol])
		}
	}
	return true
}

// checkBottom checks each set of symbols at their shortest, and gives up the shortest lengths until all hold.
func (d *draft) checkBottom(near []Range) {
	for set := 1; set < 1<<len(d.ranges); set++ {
		lengths, last := slices.Clone(d.start), -1
		for symbol, r := range d.ranges {
			if set>>symbol&1 == 1 && r.Min < near[symbol].Min {
				lengths[symbol], last = r.Min, symbol
			}
		}
		if last >= 0 && !d.admit(lengths) {
			d.ranges[last].Min += d.ranges[last].Step
			set = 0
		}
	}
}
