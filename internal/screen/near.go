package screen

import (
	"math"
	"math/rand/v2"
	"slices"
)

// maxJitter is the most by which the ranks of near copies differ, as a root mean square.
const maxJitter = 0.08

// points has a coordinate of each row for each feature: its rank, or a place of its own for each category.
type points [][]float32

func newPoints(features []Feature, rows []int) points {
	const maxAxes = 32
	p := make(points, min(len(features), maxAxes))
	for axis := range p {
		f := features[axis]
		p[axis] = make([]float32, len(rows))
		for i, row := range rows {
			p[axis][i] = -1 - float32(f.Codes[row])
			if f.Ranks != nil && !math.IsNaN(f.Ranks[row]) {
				p[axis][i] = float32(f.Ranks[row])
			}
		}
	}
	return p
}

func (p points) len() int { return len(p[0]) }

func (p points) squaredDistance(a, b int) (sum float32) {
	for _, axis := range p {
		sum += (axis[a] - axis[b]) * (axis[a] - axis[b])
	}
	return sum
}

// squaredDistances appends those from one point to the others, as far as they are within reach.
func (p points) squaredDistances(list []float32, from int, reach float32, room []float32) []float32 {
	const inFull = 4 // axes, after which few points are still in reach
	clear(room)
	for _, axis := range p[:min(len(p), inFull)] {
		own := axis[from]
		for i, v := range axis[:len(room)] {
			room[i] += (v - own) * (v - own)
		}
	}
	for i, sum := range room {
		if sum > reach || i == from {
			continue
		}
		sum += p[min(len(p), inFull):].squaredDistance(from, i)
		if sum <= reach {
			list = append(list, sum)
		}
	}
	return list
}

// jitter returns the distance within which points are near copies, or 0 if there are none. Among
// independent points, the pairs up to twice a distance are at least twice those up to that distance.
// Copies show as many close pairs with a gap after them.
func (p points) jitter() float32 {
	const maxPairs, minProbes, maxProbes = 1_000_000, 64, 256
	if p.len() < 2*minOriginals {
		return 0
	}
	widest := float32(maxJitter * math.Sqrt(float64(len(p))))
	reach, probes := 4*widest*widest, min(max(maxPairs/p.len(), minProbes), maxProbes, p.len())
	var distances []float32
	room := make([]float32, p.len())
	for i := range probes {
		distances = p.squaredDistances(distances, i*p.len()/probes, reach, room)
		if len(distances) > probes*min(p.len()/minOriginals, 100) { // the points lie so densely that only a closer gap could show
			slices.Sort(distances)
			distances = distances[:len(distances)/2]
			reach = distances[len(distances)-1]
		}
	}
	slices.Sort(distances)
	within := func(radius float32) int {
		pairs, _ := slices.BinarySearch(distances, radius*radius)
		return pairs
	}
	for radius := float32(math.Sqrt(float64(reach))) / 2; within(radius) >= max(probes/10, 16); radius /= 1.25 {
		if pairs := within(radius); 4*(within(2*radius)-pairs) < pairs {
			return min(1.5*radius, widest)
		}
	}
	return 0
}

// joinNear compares only points that fall into one cell of a grid, for several shifted grids.
func (p points) joinNear(radius float32, join func(a, b int)) {
	const grids, maxAxes, compared = 16, 12, 8
	random := rand.New(rand.NewPCG(0, 0))
	axes := min(len(p), maxAxes)
	cellsPerAxis := max(math.Pow(float64(p.len()), 1/float64(axes)), 2)
	for range grids {
		cells := make([]uint64, p.len())
		for _, axis := range random.Perm(len(p))[:axes] {
			shift := random.Float64()
			for i, v := range p[axis] {
				cells[i] = mix(cells[i], uint64(int64(math.Floor(float64(v)*cellsPerAxis+shift))))
			}
		}
		latest, before := make(map[uint64]int, len(cells)), make([]int, len(cells)) // a list for each cell, from 1
		for i, cell := range cells {
			before[i], latest[cell] = latest[cell], i+1
			for other, left := before[i], compared; other > 0 && left > 0; other, left = before[other-1], left-1 {
				if p.squaredDistance(i, other-1) <= radius*radius {
					join(i, other-1)
				}
			}
		}
	}
}
