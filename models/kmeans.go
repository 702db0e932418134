package models

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/xigua-nn/xigua/data"
)

const kMeansRounds = 10

// kMeans returns k centres for the rows of x, by Lloyd's algorithm from rows drawn at random.
// A centre that is nearest to no row stays where it is.
func kMeans(ctx context.Context, x data.Matrix[float64], k int, seed uint64) (data.Matrix[float64], error) {
	order, starts := rand.New(rand.NewPCG(seed, 0)).Perm(x.Rows), make([]int, k)
	for i := range starts {
		starts[i] = order[i%x.Rows]
	}
	centres, _ := gather(share{}, x, starts) // which fails only in a team
	for range kMeansRounds {
		sums, counts := data.NewMatrix[float64](k, x.Cols), make([]float64, k)
		for row := range x.Rows {
			if ctx.Err() != nil {
				return centres, context.Cause(ctx)
			}
			own := nearestRow(centres, x.Row(row))
			counts[own]++
			for i, value := range x.Row(row) {
				sums.Row(own)[i] += value
			}
		}
		for i, sum := range sums.Values {
			if count := counts[i/x.Cols]; count > 0 {
				centres.Values[i] = sum / count
			}
		}
	}
	return centres, nil
}

func nearestRow(m data.Matrix[float64], point []float64) (nearest int) {
	least := math.Inf(1)
	for row := range m.Rows {
		if distance := squaredDistance(m.Row(row), point); distance < least {
			nearest, least = row, distance
		}
	}
	return nearest
}

func squaredDistance(a, b []float64) (sum float64) {
	for i := range a {
		sum += (a[i] - b[i]) * (a[i] - b[i])
	}
	return sum
}
