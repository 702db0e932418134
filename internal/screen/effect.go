package screen

import (
	"math"
	"slices"
)

// Effect is how much something tells of the responses.
type Effect struct {
	Share float64 // of their variance that it would explain in new rows
	Z     float64 // how many standard deviations that lies above chance
}

// Significant reports whether chance would give such an effect, in any of so many tests, less than once
// in a thousand tables.
func (e Effect) Significant(tests int) bool {
	return e.Z > math.Sqrt(2*math.Log(1000*float64(max(tests, 1))))
}

// EffectOf measures how well each row's responses are predicted by the other rows of its level. The
// responses have mean 0. A row never predicts itself, so a level of one row counts for nothing.
func EffectOf(f Factor, responses ...[]float64) Effect {
	type moments struct{ sum, squares, fourths float64 }
	counts, levels := f.Counts(), make([]moments, f.Levels)
	var explained, total, excess, expected, variance float64
	for _, response := range responses {
		clear(levels)
		for row, v := range response {
			m := &levels[f.Codes[row]]
			m.sum += v
			m.squares += v * v
			m.fourths += v * v * v * v
		}
		for level, m := range levels {
			total += m.squares
			n := float64(counts[level])
			if n < 2 {
				continue
			}
			products := m.sum*m.sum - m.squares // of all pairs of different rows
			explained += products / (n - 1)
			excess += products / n
			expected += m.squares / n
			variance += 2 * (m.squares*m.squares - m.fourths) / (n * n)
		}
	}
	if !(variance > negligible) {
		return Effect{}
	}
	return Effect{explained / total, chiSquaredZ(1+excess/expected, 2*expected*expected/variance)}
}

// negligible is what rounding leaves of a variance that is 0.
const negligible = 1e-20

// chiSquaredZ turns a χ² statistic, divided by its degrees of freedom, into a normal deviate (Wilson and Hilferty).
func chiSquaredZ(ratio, freedom float64) float64 {
	variance := 2 / (9 * freedom)
	return (math.Cbrt(ratio) - 1 + variance) / math.Sqrt(variance)
}

// NestedEffect is the effect of fine within coarse, such as that of the spellings of each word.
func NestedEffect(fine, coarse Factor, responses ...[]float64) Effect {
	first, isDivided := make(map[int32]int32), make([]bool, coarse.Levels)
	for row, code := range coarse.Codes {
		if _, seen := first[code]; !seen {
			first[code] = fine.Codes[row]
		}
		isDivided[code] = isDivided[code] || first[code] != fine.Codes[row]
	}
	within := clones(responses)
	for _, response := range within {
		term{Factor: coarse}.subtract(response, nil)
		for row, code := range coarse.Codes {
			if !isDivided[code] {
				response[row] = 0
			}
		}
	}
	return EffectOf(fine, within...)
}

// Within returns numbers less the mean of their level.
func Within(f Factor, numbers []float64) []float64 {
	numbers = slices.Clone(numbers)
	term{Factor: f}.subtract(numbers, nil)
	return numbers
}

// Coarse returns the bins of those features that have several rows in a bin.
func Coarse(features []Feature) (factors []Factor) {
	for _, f := range features {
		if bins := f.Bins(min(max(len(f.Codes)/20, 2), 12)); 4*bins.Levels <= len(f.Codes) {
			factors = append(factors, bins)
		}
	}
	return factors
}

// TellApart reports whether any factor tells the rows a from the rows b: beyond chance by a G-test, and well enough
// to take away a tenth of the doubt about a row's side.
func TellApart(factors []Factor, a, b []int) bool {
	rows := float64(len(a) + len(b))
	doubt := 2 * (float64(len(a))*math.Log(rows/float64(len(a))) + float64(len(b))*math.Log(rows/float64(len(b))))
	for _, bins := range factors {
		counts := make([][2]float64, bins.Levels)
		for side, own := range [][]int{a, b} {
			for _, row := range own {
				counts[bins.Codes[row]][side]++
			}
		}
		g, freedom := 0.0, -1.0
		for _, count := range counts {
			both := count[0] + count[1]
			freedom += min(both, 1)
			for side, own := range [][]int{a, b} {
				if count[side] > 0 {
					g += 2 * count[side] * math.Log(count[side]*rows/(both*float64(len(own))))
				}
			}
		}
		// G runs high where the levels have few rows (Williams' correction).
		g /= 1 + (freedom+2)/(6*float64(max(min(len(a), len(b)), 1)))*min(1, freedom/12)
		if freedom > 0 && g-freedom > doubt/10 && (Effect{Z: chiSquaredZ(g/freedom, freedom)}).Significant(len(factors)) {
			return true
		}
	}
	return false
}

// Unordered reports whether the features show the levels of a numbered target to be unlike each other in a
// way that their numbers do not follow: as the digits 3 and 8 are alike, and 4 does not lie between 3 and 5.
func Unordered(features []Feature, target Feature) bool {
	order, counts := target.Score(), target.Counts()
	var along, across, freedom float64
	for _, f := range features {
		if f.Ranks == nil {
			if picksLevels(f.Factor, target) {
				return true
			}
			continue
		}
		score := f.Score()
		variance := dot(score, score) / float64(len(score))
		if variance == 0 {
			continue
		}
		sums, between := make([]float64, target.Levels), 0.0
		for row, v := range score {
			sums[target.Codes[row]] += v
		}
		for level, sum := range sums {
			between += sum * sum / float64(counts[level]) / variance
		}
		linear := math.Pow(dot(score, order), 2) / dot(order, order) / variance
		along += linear - 1
		across += between - linear
		freedom += float64(target.Levels - 2)
	}
	return freedom > 0 && across-freedom > along/2 && Effect{Z: chiSquaredZ(across/freedom, freedom)}.Significant(1)
}

// picksLevels reports whether categories tell a target's single levels about as well as its size. Of a count
// they would tell the size far better.
func picksLevels(f Factor, target Feature) bool {
	var indicators [][]float64
	for level := range target.Levels {
		indicators = append(indicators, Indicator(target.Factor, level))
	}
	levels := EffectOf(f, indicators...)
	return levels.Significant(1) && levels.Share > max(0.1, 0.6*EffectOf(f, target.Score()).Share)
}

// Scattered reports whether the levels of a numbered target differ far more from their neighbours in the
// features than a curve through them would.
func Scattered(features []Feature, target Feature) bool {
	var scores [][]float64
	for _, f := range features {
		if f.Ranks != nil && len(scores) < maxPartners {
			scores = append(scores, f.Score())
		}
	}
	if scores == nil {
		return false
	}
	explained := EffectOf(target.Factor, scores...).Share * sumOfSquares(scores)
	rough := roughness(target.Factor, scores)
	return rough.Significant(1) && rough.Share*sumOfSquares(scores) > explained/4
}

// roughness is what single values tell beyond their neighbours. A trend, a curve and a step have none, since
// the median of three adjacent values follows them. It leaves in the responses what those medians do not explain.
func roughness(values Factor, responses [][]float64) Effect {
	for _, response := range responses {
		means := term{Factor: values}.subtract(slices.Clone(response), nil)
		for row, code := range values.Codes {
			below, own, above := means[max(code-1, 0)].mean, means[code].mean, means[min(int(code)+1, len(means)-1)].mean
			response[row] -= max(min(below, above), min(max(below, above), own))
		}
	}
	return EffectOf(values, responses...)
}

// Persistence is the correlation of each number with the next. The numbers have mean 0.
func Persistence(numbers []float64) float64 {
	return dot(numbers[1:], numbers) / max(dot(numbers, numbers), negligible)
}
