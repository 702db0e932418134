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

// Likeness is how alike rows must be to count as copies. Each includes those before it.
type Likeness int

// The likenesses.
const (
	Equal     Likeness = iota
	Near               // in every column
	AllButOne          // or equal but for one column, such as the time of a second import
)

// Copies numbers the rows from 0, in order of first appearance, so that copies share a number.
func Copies(features []Feature, likeness Likeness) Factor {
	keys := newRowKeys(features)
	sets := newDisjointSets(len(keys.hashes))
	distinct := keys.joinEqual(sets)
	if likeness >= Near {
		if radius := jitterOf(features, distinct); radius > 0 {
			joinNearRows(features, distinct, radius, sets)
		}
	}
	if likeness >= AllButOne {
		keys.joinAllButOne(distinct, sets)
	}
	copies := NewFactor(len(sets), sets.find)
	if copies.Levels < minOriginals {
		return NewFactor(len(sets), func(row int) int { return row })
	}
	return copies
}

// Nests reports whether the rows of each level of inner share a level of outer.
func Nests(inner, outer Factor) bool {
	return NewFactor(len(inner.Codes), func(row int) [2]int32 { return [2]int32{inner.Codes[row], outer.Codes[row]} }).Levels == inner.Levels
}

// rowKeys tells equal rows, and how likely they are by chance.
type rowKeys struct {
	features []Feature
	hashes   []uint64  // the sum of one hash for each cell, so that a column can be taken away again
	expected []float64 // how many equal rows independent columns would give
	rare     []int     // how many of the row's values few other rows have
}

func cellHash(column int, code int32) uint64 {
	return mix(mix(mix(1, uint64(column)), uint64(code)), 0)
}

func newRowKeys(features []Feature) rowKeys {
	rows := len(features[0].Codes)
	k := rowKeys{features, make([]uint64, rows), slices.Repeat([]float64{float64(rows)}, rows), make([]int, rows)}
	for column, f := range features {
		counts := f.Counts()
		for row, code := range f.Codes {
			share := float64(counts[code]) / float64(rows)
			k.hashes[row] += cellHash(column, code)
			k.expected[row] = max(k.expected[row]*share, negligible)
			if share < byChance {
				k.rare[row]++
			}
		}
	}
	return k
}

// joinEqual joins the equal rows that chance does not explain. It returns one of each different row.
func (k rowKeys) joinEqual(sets disjointSets) (distinct []int) {
	first := make(map[uint64]int, len(sets))
	for row, hash := range k.hashes {
		if _, seen := first[hash]; !seen {
			first[hash], distinct = row, append(distinct, row)
		}
	}
	limit := byChance
	if len(distinct) < len(sets) && k.exceedsChance(distinct) {
		limit = 1
	}
	for row, hash := range k.hashes {
		if k.expected[row] < limit {
			sets.join(row, first[hash])
		}
	}
	return distinct
}

// exceedsChance reports whether the table as a whole has several times the equal rows of chance. Columns that
// depend on each other make equal rows likelier, but then also rows that differ in just one column.
func (k rowKeys) exceedsChance(distinct []int) bool {
	const factor = 4
	equal, expected := float64(pairsOf(k.hashes)), 0.0
	for _, own := range k.expected {
		expected += own / 2
	}
	if equal < factor*expected+minOriginals || len(k.hashes) > 10*len(distinct) {
		return false
	}
	others := make([]uint64, len(k.hashes))
	for column, f := range k.features {
		for row, code := range f.Codes {
			others[row] = k.hashes[row] - cellHash(column, code)
		}
		match := 0.0 // the chance that two rows have one value
		for _, count := range f.Counts() {
			match += math.Pow(float64(count)/float64(len(others)), 2)
		}
		if equal < factor*(float64(pairsOf(others))-equal)*match/(1-match) {
			return false
		}
	}
	return true
}

func pairsOf(hashes []uint64) (pairs int) {
	counts := make(map[uint64]int, len(hashes))
	for _, hash := range hashes {
		pairs += counts[hash]
		counts[hash]++
	}
	return pairs
}

// joinAllButOne joins rows that differ in one column, if several of their equal values are rare.
func (k rowKeys) joinAllButOne(distinct []int, sets disjointSets) {
	const minRare, maxColumns = 4, 32
	rows := slices.DeleteFunc(slices.Clone(distinct), func(row int) bool { return k.rare[row] < minRare })
	first := make(map[uint64]int, len(rows))
	for column, f := range k.features[:min(len(k.features), maxColumns)] {
		clear(first)
		for _, row := range rows {
			hash := k.hashes[row] - cellHash(column, f.Codes[row])
			if other, seen := first[hash]; seen {
				sets.join(row, other)
			} else {
				first[hash] = row
			}
		}
	}
}

func mix(hash, value uint64) uint64 {
	high, low := bits.Mul64(hash^value^0xa0761d6478bd642f, 0x9e3779b97f4a7c15)
	return high ^ low
}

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
	if len(rows) < 2*minOriginals {
		return 0
	}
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
