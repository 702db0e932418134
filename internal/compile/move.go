package compile

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
)

// stretch is numbers that lie side by side in both the source and the result of a Take.
type stretch struct {
	to, from, length int32
	source           int32 // which argument, or −1 for the fill value
}

// take copies by stretches if they are long, and otherwise number by number.
func (p *Plan[T]) take(n *ir.Node, rows interval) func() {
	const longEnough = 8
	to, fill := p.mem.of[n.ID], T(n.Value)
	at := n.Table.At[rows.from*to.cols : rows.to*to.cols]
	if len(n.Args) == 1 && longEnough*breaks(at) > len(at) {
		return p.takeEach(n, at, rows)
	}
	var sources [][]T
	ends := []int32{0}
	for i, arg := range n.Args {
		sources, ends = append(sources, p.mem.of[arg.ID].data), append(ends, ends[i]+int32(arg.Shape.Size()))
	}
	var stretches []stretch
	for i, position := range at {
		next := stretch{to: to.offset(rows.from*to.cols + i), length: 1, source: -1}
		if position >= 0 {
			after, _ := slices.BinarySearch(ends, position+1)
			next.source, next.from = int32(after-1), p.mem.of[n.Args[after-1].ID].offset(int(position-ends[after-1]))
		}
		if last := len(stretches) - 1; last >= 0 && stretches[last].continuesAs(next) {
			stretches[last].length++
		} else {
			stretches = append(stretches, next)
		}
	}
	return func() {
		for _, s := range stretches {
			if result := to.data[s.to:][:s.length]; s.source >= 0 {
				copy(result, sources[s.source][s.from:])
			} else {
				for i := range result {
					result[i] = fill
				}
			}
		}
	}
}

func (s stretch) continuesAs(next stretch) bool {
	return s.source == next.source && s.to+s.length == next.to && (s.source < 0 || s.from+s.length == next.from)
}

// breaks counts the positions that do not carry on from the one before.
func breaks(at []int32) (count int) {
	for i := 1; i < len(at); i++ {
		if at[i] != at[i-1]+1 && (at[i] >= 0 || at[i-1] >= 0) {
			count++
		}
	}
	return count
}

func (p *Plan[T]) takeEach(n *ir.Node, at []int32, rows interval) func() {
	to, from, fill := p.mem.of[n.ID], p.mem.of[n.Args[0].ID], T(n.Value)
	offsets := slices.Clone(at)
	for i, position := range at {
		if position >= 0 {
			offsets[i] = from.offset(int(position))
		}
	}
	return func() {
		rest, source := offsets, from.data
		for row := rows.from; row < rows.to; row++ {
			result := to.row(row)
			for i, offset := range rest[:len(result)] {
				if uint(offset) < uint(len(source)) {
					result[i] = source[offset]
				} else {
					result[i] = fill
				}
			}
			rest = rest[len(result):]
		}
	}
}

// put adds each number to its place, in the order of the source whatever the rows.
func (p *Plan[T]) put(n *ir.Node, rows interval) func() {
	to, from := p.mem.of[n.ID], p.mem.of[n.Args[0].ID]
	moves := make([][2]int32, 0, len(n.Table.At)/to.rows*rows.length())
	for i, position := range n.Table.Between(rows.from*to.cols, rows.to*to.cols) {
		moves = append(moves, [2]int32{to.offset(position), from.offset(i)})
	}
	moves, crowded := splitCrowded(moves)
	return func() {
		result, source := to.data, from.data
		clear(result[rows.from*to.pitch : rows.to*to.pitch])
		for _, move := range moves {
			result[move[0]] += source[move[1]]
		}
		for place, terms := range crowded {
			sum := 0.0
			for _, term := range terms {
				sum += float64(source[term])
			}
			result[place] = T(sum)
		}
	}
}

// splitCrowded takes out the moves to places that get more than longestSum terms, too many to add up in
// float32. It lists the sources of each such place.
func splitCrowded(moves [][2]int32) (others [][2]int32, crowded map[int32][]int32) {
	if len(moves) <= longestSum {
		return moves, nil
	}
	first, last := moves[0][0], moves[0][0]
	for _, move := range moves {
		first, last = min(first, move[0]), max(last, move[0])
	}
	counts := make([]int32, last-first+1)
	for _, move := range moves {
		counts[move[0]-first]++
	}
	others, crowded = moves[:0], map[int32][]int32{}
	for _, move := range moves {
		if counts[move[0]-first] > longestSum {
			crowded[move[0]] = append(crowded[move[0]], move[1])
		} else {
			others = append(others, move)
		}
	}
	return others, crowded
}

func (p *Plan[T]) pickRows(n *ir.Node, rows interval) func() {
	to, from, numbers := p.mem.of[n.ID], p.mem.of[n.Args[0].ID], p.mem.of[n.Args[1].ID]
	return func() {
		for i, number := range numbers.row(0)[rows.from:rows.to] {
			if result := to.row(rows.from + i); number >= 0 && float64(number) < float64(from.rows) {
				from.readRow(int(number), result)
			} else {
				clear(result)
			}
		}
	}
}

func (p *Plan[T]) addRows(n *ir.Node, rows interval) func() {
	to, from, numbers := p.mem.of[n.ID], p.mem.of[n.Args[0].ID], p.mem.of[n.Args[1].ID]
	terms, carried := make([]T, to.cols), newCarry[T](rows, to.cols, numbers.cols)
	return func() {
		clear(to.data[rows.from*to.pitch : rows.to*to.pitch])
		for i, number := range numbers.row(0) {
			if float64(number) >= float64(rows.from) && float64(number) < float64(rows.to) {
				from.readRow(i, terms)
				sums := to.row(int(number))
				for c := range sums {
					sums[c] += terms[c]
				}
				if carried != nil {
					carried.count(int(number), sums)
				}
			}
		}
		if carried != nil {
			carried.giveBack(to)
		}
	}
}

func (p *Plan[T]) export(n *ir.Node, rows interval) func() {
	from := p.mem.of[n.Args[0].ID]
	return func() { from.readRows(rows, p.Exports[n.Slot]) }
}
