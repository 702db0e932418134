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

// newBitList stores the low bits of each value's distance from base.
func newBitList[T uint32 | uint64](values []T, base T, width uint) bitList {
	if width == 0 {
		return bitList{}
	}
	words := make([]uint64, uint(len(values))*width/64+2) // a spare word saves a branch in get
	mask := uint64(1)<<width - 1
	var word uint64
	var used, full uint // bits in word, and words before it
	for _, v := range values {
		low := uint64(v-base) & mask
		word |= low << (used % 64)
		if used += width; used >= 64 {
			words[full], used = word, used-64
			word, full = low>>(width-used), full+1
		}
	}
	words[full] = word
	return bitList{words, width}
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
	p := packed{smallest: uint64(smallest), low: newBitList(values, smallest, width)}
	if large > 0 {
		p.large = make([]uint16, 0, large)
		high := make([]T, 0, chunkRows)
		for i, v := range values {
			if rest := (v - smallest) >> width; rest != 0 {
				p.large, high = append(p.large, uint16(i)), append(high, rest)
			}
		}
		p.high = newBitList(high, 0, widest-width)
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

func (p *packed) get(i int) uint64 {
	value := p.smallest + p.low.get(i)
	if position, isLarge := slices.BinarySearch(p.large, uint16(i)); isLarge {
		value += p.high.get(position) << p.low.width
	}
	return value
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
