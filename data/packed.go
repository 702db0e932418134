package data

import (
	"math/bits"
	"slices"
)

// bitList is a list of integers that take width bits each.
type bitList struct {
	words []uint64
	width uint
}

func newBitList(length int, width uint) bitList {
	if width == 0 {
		return bitList{}
	}
	return bitList{make([]uint64, uint(length)*width/64+2), width} // a spare word saves a branch in set and get
}

// set stores the low bits of value in a place that was not yet set.
func (l bitList) set(i int, value uint64) {
	if l.width > 0 {
		at := uint(i) * l.width
		value &= 1<<l.width - 1
		l.words[at/64] |= value << (at % 64)
		l.words[at/64+1] |= value >> 1 >> (63 - at%64)
	}
}

func (l bitList) get(i int) uint64 {
	if l.width == 0 {
		return 0
	}
	at := uint(i) * l.width
	return (l.words[at/64]>>(at%64) | l.words[at/64+1]<<1<<(63-at%64)) & (1<<l.width - 1)
}

// packed is a short list of integers, held as their distances from the smallest. A few large ones
// do not widen the rest: their high bits are kept apart.
type packed struct {
	smallest uint64
	low      bitList
	large    []uint16 // the positions that have high bits, ascending
	high     bitList
}

func pack[T uint32 | uint64](values []T) packed {
	smallest := slices.Min(values)
	var withWidth [65]int
	for _, v := range values {
		withWidth[bits.Len64(uint64(v-smallest))]++
	}
	width, widest, large := cheapestWidth(&withWidth, len(values))
	p := packed{uint64(smallest), newBitList(len(values), width), make([]uint16, 0, large), newBitList(large, widest-width)}
	for i, v := range values {
		distance := uint64(v - smallest)
		p.low.set(i, distance)
		if high := distance >> width; high != 0 {
			p.high.set(len(p.large), high)
			p.large = append(p.large, uint16(i))
		}
	}
	return p
}

// cheapestWidth chooses the number of low bits, given how many values need each width. It also
// returns the greatest width, and the number of values that need high bits.
func cheapestWidth(withWidth *[65]int, length int) (width, widest uint, large int) {
	top := 64
	for withWidth[top] == 0 {
		top--
	}
	best, bestCost, wider := top, top*length, 0
	for w := top - 1; w >= 0; w-- {
		wider += withWidth[w+1]
		if cost := w*length + wider*(16+top-w); cost < bestCost {
			best, bestCost, large = w, cost, wider
		}
	}
	return uint(best), uint(top), large
}

// unpack fills into with the integers from position start on.
func (p *packed) unpack(into []uint64, start int) {
	for i := range into {
		into[i] = p.smallest + p.low.get(start+i)
	}
	next, _ := slices.BinarySearch(p.large, uint16(start))
	for ; next < len(p.large) && int(p.large[next]) < start+len(into); next++ {
		into[int(p.large[next])-start] += p.high.get(next) << p.low.width
	}
}
