package screen

import (
	"math"
	"math/bits"
	"slices"
)

const (
	// byChance is how many equal rows may be expected beside a row before its copies prove nothing.
	byChance = 0.02
	// minOriginals is the fewest different rows of a table with copies. Fewer are kinds of thing, which recur.
	minOriginals = 30
)

// Likeness is how alike rows must be to count as copies. Each includes those before it.
type Likeness int

// The likenesses.
const (
	Equal     Likeness = iota
	Near               // in every column
	AllButOne          // or equal but for one column, such as the time of a second import
)

// Copies numbers the rows from 0 for each likeness, in order of first appearance, so that copies share a number.
func Copies(features []Feature) (copies [AllButOne + 1]Factor) {
	keys := newRowKeys(features)
	sets := newDisjointSets(len(keys.hashes))
	distinct := keys.joinEqual(sets)
	copies[Equal] = sets.factor()
	points := newPoints(features, distinct)
	if radius := points.jitter(); radius > 0 {
		points.joinNear(radius, func(a, b int) { sets.join(distinct[a], distinct[b]) })
	}
	copies[Near] = sets.factor()
	keys.joinAllButOne(distinct, sets)
	copies[AllButOne] = sets.factor()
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

// factor gives each set a level, or each element if the sets are too few to be originals.
func (s disjointSets) factor() Factor {
	f, codes := Factor{Codes: make([]int32, len(s))}, make([]int32, len(s)) // by root, from 1
	for i := range s {
		root := s.find(i)
		if codes[root] == 0 {
			f.Levels++
			codes[root] = int32(f.Levels)
		}
		f.Codes[i] = codes[root] - 1
	}
	if f.Levels < min(minOriginals, len(s)) {
		return newDisjointSets(len(s)).factor()
	}
	return f
}
