// Package screen has quick statistical tests of what a sample of rows says about its columns. They take
// milliseconds, so they can settle how to read a table before any network is trained.
package screen

import (
	"cmp"
	"math"
	"slices"
)

// Factor divides rows into levels, which are numbered from 0.
type Factor struct {
	Codes  []int32
	Levels int
}

// NewFactor gives each different key a level.
func NewFactor[K comparable](rows int, key func(row int) K) Factor {
	codes, levels := make([]int32, rows), map[K]int32{}
	for row := range codes {
		k := key(row)
		code, seen := levels[k]
		if !seen {
			code = int32(len(levels))
			levels[k] = code
		}
		codes[row] = code
	}
	return Factor{codes, len(levels)}
}

// Counts returns the number of rows in each level.
func (f Factor) Counts() []int {
	counts := make([]int, f.Levels)
	for _, code := range f.Codes {
		counts[code]++
	}
	return counts
}

// Feature is an input column. Its Factor has a level for each different value.
type Feature struct {
	Factor
	// Values and Ranks are nil for categories. NaN marks a missing value in both.
	Values []float64
	Ranks  []float64 // the share of the values below each; ties count half
}

// Categories returns the feature of a column whose values have no order.
func Categories(f Factor) Feature { return Feature{Factor: f} }

// Numbers returns the feature of a column of numbers. Its levels ascend, and the missing values are the last.
func Numbers(values []float64) Feature {
	type cell struct {
		value float64
		row   int
	}
	sorted := make([]cell, 0, len(values))
	for row, v := range values {
		if !math.IsNaN(v) {
			sorted = append(sorted, cell{v, row})
		}
	}
	slices.SortFunc(sorted, func(a, b cell) int { return cmp.Compare(a.value, b.value) })
	f := Feature{Factor{Codes: make([]int32, len(values))}, values, make([]float64, len(values))}
	for from, to := 0, 0; from < len(sorted); from = to {
		for to < len(sorted) && sorted[to].value == sorted[from].value {
			to++
		}
		for _, c := range sorted[from:to] {
			f.Codes[c.row], f.Ranks[c.row] = int32(f.Levels), float64(from+to)/2/float64(len(sorted))
		}
		f.Levels++
	}
	for row, v := range values {
		if math.IsNaN(v) {
			f.Codes[row], f.Ranks[row] = int32(f.Levels), v
		}
	}
	if len(sorted) < len(values) {
		f.Levels++
	}
	return f
}

// Bins returns about so many levels of equal size for numbers, and the levels of categories.
func (f Feature) Bins(count int) Factor {
	if f.Ranks == nil || f.Levels <= count {
		return f.Factor
	}
	bins := Factor{make([]int32, len(f.Ranks)), count + 1}
	for row, rank := range f.Ranks {
		bins.Codes[row] = int32(count)
		if !math.IsNaN(rank) {
			bins.Codes[row] = int32(rank * float64(count))
		}
	}
	return bins
}

// Score returns a number for each row, with mean 0: its rank, or whether it has the commonest category.
func (f Feature) Score() []float64 {
	score := make([]float64, len(f.Codes))
	if f.Ranks != nil {
		for row, rank := range f.Ranks {
			if !math.IsNaN(rank) {
				score[row] = rank - 0.5
			}
		}
		return score
	}
	counts := f.Counts()
	return Indicator(f.Factor, slices.Index(counts, slices.Max(counts)))
}

// Indicator returns 1 for the rows of one level and 0 for the others, less the mean of that.
func Indicator(f Factor, level int) []float64 {
	indicator := make([]float64, len(f.Codes))
	for row, code := range f.Codes {
		if int(code) == level {
			indicator[row] = 1
		}
	}
	return centred(indicator)
}

// Tempered returns numbers with mean 0, which follow the usual values in a straight line and far ones by their
// logarithm. So a few large values cannot decide a test.
func Tempered(values []float64) []float64 {
	sorted := slices.Sorted(slices.Values(values))
	median, distances := sorted[len(sorted)/2], sorted[:0]
	for _, v := range values {
		if v != median {
			distances = append(distances, math.Abs(v-median))
		}
	}
	slices.Sort(distances)
	tempered := make([]float64, len(values))
	for i := 0; i < len(values) && len(distances) > 0; i++ {
		tempered[i] = math.Asinh((values[i] - median) / (3 * distances[len(distances)/2]))
	}
	return centred(tempered)
}

func centred(values []float64) []float64 {
	mean := 0.0
	for _, v := range values {
		mean += v / float64(len(values))
	}
	for i := range values {
		values[i] -= mean
	}
	return values
}

func dot(a, b []float64) (sum float64) {
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}
