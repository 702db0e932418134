package screen

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
)

const (
	// byChance is how many equal rows may be expected beside a row before its copies prove nothing.
	byChance = 0.02
	// minOriginals is the fewest different rows of a table with copies. Fewer are kinds of thing, which recur.
	minOriginals = 30
	// maxJitter is the most by which the ranks of near copies differ, as a root mean square.
	maxJitter = 0.08
	probes    = 256
)

// Copies numbers the rows from 0, in order of first appearance, so that copies and near copies share a number.
func Copies(features []Feature) Factor {
	rows := len(features[0].Codes)
	sets := newDisjointSets(rows)
	distinct := joinEqualRows(features, sets)
	if radius := jitterOf(features, distinct); radius > 0 {
		joinNearRows(features, distinct, radius, sets)
	}
	copies := NewFactor(rows, sets.find)
	if copies.Levels < minOriginals {
		return NewFactor(rows, func(row int) int { return row })
	}
	return copies
}

// joinEqualRows joins the rows whose values are too rare to be equal by chance. It returns one of each different row.
func joinEqualRows(features []Feature, sets disjointSets) (distinct []int) {
	hashes, expected := make([]uint64, len(sets)), slices.Repeat([]float64{float64(len(sets))}, len(sets))
	for _, f := range features {
		counts := f.Counts()
		for row, code := range f.Codes {
			hashes[row] = mix(hashes[row], uint64(code))
			expected[row] = max(expected[row]*float64(counts[code])/float64(len(sets)), negligible)
		}
	}
	first := make(map[uint64]int, len(sets))
	for row, hash := range hashes {
		original, seen := first[hash]
		switch {
		case !seen:
			first[hash] = row
			distinct = append(distinct, row)
		case expected[row] < byChance:
			sets.join(row, original)
		}
	}
	return distinct
}

func mix(hash, value uint64) uint64 { return bits.RotateLeft64(hash^value, 31)*0x9e3779b97f4a7c15 + 1 }

// squaredDistance is that between the ranks of two rows, or any number above limit if it is beyond that.
func squaredDistance(features []Feature, a, b int, limit float64) (sum float64) {
	for i := 0; i < len(features) && sum <= limit; i++ {
		switch f := &features[i]; {
		case f.Codes[a] == f.Codes[b]:
		case f.Ranks == nil || math.IsNaN(f.Ranks[a]+f.Ranks[b]):
			sum++
		default:
			sum += (f.Ranks[a] - f.Ranks[b]) * (f.Ranks[a] - f.Ranks[b])
		}
	}
	return sum
}

// jitterOf returns the distance within which rows are near copies, or 0 if there are none. Among
// independent rows, the pairs up to twice a distance are at least twice those up to that distance.
// Copies show as many close pairs with a gap after them.
func jitterOf(features []Feature, rows []int) float64 {
	widest := maxJitter * math.Sqrt(float64(len(features)))
	reach, count := 4*widest*widest, min(probes, len(rows))
	var distances []float64
	for i := range count {
		probe := rows[i*len(rows)/count]
		for _, row := range rows {
			if d := squaredDistance(features, probe, row, reach); d <= reach && row != probe {
				distances = append(distances, d)
			}
		}
		if len(distances) > count*len(rows)/minOriginals { // the rows lie so densely that only a closer gap could show
			slices.Sort(distances)
			distances = distances[:len(distances)/2]
			reach = distances[len(distances)-1]
		}
	}
	slices.Sort(distances)
	within := func(radius float64) int {
		pairs, _ := slices.BinarySearch(distances, radius*radius)
		return pairs
	}
	for radius := math.Sqrt(reach) / 2; within(radius) >= max(count/10, 20); radius /= 1.25 {
		if pairs := within(radius); 4*(within(2*radius)-pairs) < pairs {
			return min(1.5*radius, widest)
		}
	}
	return 0
}

// joinNearRows compares only rows that fall into one cell of a grid, for several shifted grids.
func joinNearRows(features []Feature, rows []int, radius float64, sets disjointSets) {
	const grids, maxAxes, compared = 16, 12, 8
	random := rand.New(rand.NewPCG(0, 0))
	axes := min(len(features), maxAxes)
	cellsPerAxis := max(math.Pow(float64(len(rows)), 1/float64(axes)), 2)
	for range grids {
		cells := make([]uint64, len(rows))
		for _, axis := range random.Perm(len(features))[:axes] {
			f, shift := features[axis], random.Float64()
			for i, row := range rows {
				place := uint64(f.Codes[row])
				if f.Ranks != nil && !math.IsNaN(f.Ranks[row]) {
					place = uint64(f.Ranks[row]*cellsPerAxis + shift)
				}
				cells[i] = mix(cells[i], place)
			}
		}
		latest, before := make(map[uint64]int, len(rows)), make([]int, len(rows)) // a list for each cell, from 1
		for i, cell := range cells {
			before[i], latest[cell] = latest[cell], i+1
			for other, left := before[i], compared; other > 0 && left > 0; other, left = before[other-1], left-1 {
				if squaredDistance(features, rows[i], rows[other-1], radius*radius) <= radius*radius {
					sets.join(rows[i], rows[other-1])
				}
			}
		}
	}
}

// disjointSets holds each element's parent.
type disjointSets []int

func newDisjointSets(count int) disjointSets {
	sets := make(disjointSets, count)
	for i := range sets {
		sets[i] = i
	}
	return sets
}

func (s disjointSets) find(i int) int {
	for s[i] != i {
		s[i] = s[s[i]]
		i = s[i]
	}
	return i
}

func (s disjointSets) join(a, b int) { s[s.find(a)] = s.find(b) }
