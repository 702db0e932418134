package models

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
)

// maxCandidates is the most that one comparison takes.
const maxCandidates = 10_000

// Axis is the alternatives for one setting of an S. Make one with [Vary].
type Axis[S any] []func(*S)

// Vary returns the axis that gives a setting each of the values in turn.
func Vary[S, V any](set func(*S, V), values ...V) Axis[S] {
	axis := make(Axis[S], len(values))
	for i, value := range values {
		axis[i] = func(s *S) { set(s, value) }
	}
	return axis
}

// Grid returns a copy of base for every combination of the axes' values, as candidates for [Compare].
// The last axis changes fastest.
func Grid[S any](base S, axes ...Axis[S]) ([]S, error) {
	return RandomGrid(math.MaxInt, 0, base, axes...)
}

// RandomGrid returns n different entries of the [Grid], chosen at random and in the grid's order, or
// all of them if there are no more than n.
func RandomGrid[S any](n int, seed uint64, base S, axes ...Axis[S]) ([]S, error) {
	size := 1
	for i, axis := range axes {
		if len(axis) == 0 || size > math.MaxInt/len(axis) {
			return nil, fmt.Errorf("cannot combine the %d values of setting %d with %d earlier combinations", len(axis), i+1, size)
		}
		size *= len(axis)
	}
	if n = min(n, size); n < 1 || n > maxCandidates {
		return nil, fmt.Errorf("there are %d candidates, but there must be from 1 to %d: a random choice can take fewer", n, maxCandidates)
	}
	random, chosen := rand.New(rand.NewPCG(seed, 0)), map[int]bool{}
	for len(chosen) < n {
		chosen[random.IntN(size)] = true
	}
	candidates := slices.Repeat([]S{base}, n)
	for i, index := range slices.Sorted(maps.Keys(chosen)) {
		stride := size
		for _, axis := range axes {
			stride /= len(axis)
			axis[index/stride%len(axis)](&candidates[i])
		}
	}
	return candidates, nil
}
