package screen

import (
	"math"
	"slices"
)

// term is what an additive model can make of one feature: a mean in each level and, for numbers, a slope.
type term struct {
	Factor
	offsets []float64 // of each value from its level's mean; nil for no slopes
}

const (
	maxPieces      = 8
	valuesPerPiece = 8
)

// smoothTerm is a line in each of a few bins, or the means of categories.
func smoothTerm(f Feature) term {
	if f.Ranks == nil {
		return term{Factor: f.Factor}
	}
	t := term{Factor: f.Bins(min(max(f.Levels/valuesPerPiece, 1), maxPieces))}
	offsets := slices.Clone(f.Values)
	for row, v := range offsets {
		if math.IsNaN(v) {
			offsets[row] = 0
		}
	}
	t.subtract(offsets, nil)
	t.offsets = offsets
	return t
}

// subtract takes the term's least-squares fit away from a response. It returns the fit's parameters,
// which it adds to those of earlier calls.
func (t term) subtract(response []float64, fitted []line) []line {
	type sums struct{ rows, y, xy, xx float64 }
	levels := make([]sums, t.Levels)
	for row, y := range response {
		s := &levels[t.Codes[row]]
		s.rows++
		s.y += y
		if t.offsets != nil {
			s.xy += t.offsets[row] * y
			s.xx += t.offsets[row] * t.offsets[row]
		}
	}
	lines := make([]line, t.Levels)
	for level, s := range levels {
		lines[level].mean = s.y / max(s.rows, 1)
		if s.xx > 0 {
			lines[level].slope = s.xy / s.xx
		}
	}
	t.add(response, lines, -1)
	for level, earlier := range fitted {
		lines[level].mean += earlier.mean
		lines[level].slope += earlier.slope
	}
	return lines
}

type line struct{ mean, slope float64 }

func (t term) add(response []float64, lines []line, sign float64) {
	for row, code := range t.Codes {
		fit := lines[code].mean
		if t.offsets != nil {
			fit += lines[code].slope * t.offsets[row]
		}
		response[row] += sign * fit
	}
}

// Additive predicts the responses as a sum of one smooth function of each feature. What it leaves
// unexplained shows what else a feature has to tell.
type Additive struct {
	features  []Feature
	terms     []term
	fits      [][][]line // by feature, then by response; nil for a feature that tells nothing
	residuals [][]float64
	variation float64     // the responses' sum of squares
	partners  [][]float64 // the score of each feature, if they are few
}

const (
	maxPartners      = 24 // features among which interactions are looked for
	maxFingerprinted = 8  // features that stand for the rest in a fingerprint
)

// NewAdditive fits the model by backfitting. The responses have mean 0.
func NewAdditive(features []Feature, responses [][]float64) *Additive {
	a := &Additive{features: features, fits: make([][][]line, len(features)), residuals: clones(responses), variation: sumOfSquares(responses)}
	for _, f := range features {
		a.terms = append(a.terms, smoothTerm(f))
		if len(features) <= maxPartners {
			a.partners = append(a.partners, f.Score())
		}
	}
	a.backfit()
	a.backfit()
	return a
}

func (a *Additive) backfit() {
	const worthFitting = 2 // in a wide table, terms that only fit noise would leave no residuals
	for i, t := range a.terms {
		if a.fits[i] == nil {
			if a.features[i].effect(a.residuals).Z < worthFitting {
				continue
			}
			a.fits[i] = make([][]line, len(a.residuals))
		}
		for k, residual := range a.residuals {
			a.fits[i][k] = t.subtract(residual, a.fits[i][k])
		}
	}
}

func (f Feature) effect(responses [][]float64) Effect {
	return EffectOf(f.Bins(maxPieces), responses...)
}

// Partial returns what the features other than i leave unexplained.
func (a *Additive) Partial(i int) [][]float64 {
	partial := clones(a.residuals)
	for k, fit := range a.fits[i] {
		a.terms[i].add(partial[k], fit, 1)
	}
	return partial
}

// AsCategories refits the model with a mean for each value of feature i.
func (a *Additive) AsCategories(i int) {
	a.residuals = a.Partial(i)
	a.terms[i], a.fits[i] = term{Factor: a.features[i].Factor}, make([][]line, len(a.residuals))
	a.backfit()
}

// Effect is what a factor made from feature i tells beyond the other features, alone or together with one of them.
func (a *Additive) Effect(i int, f Factor) Effect {
	return a.strongest(i, func(responses [][]float64) Effect { return EffectOf(f, responses...) })
}

// Roughness is what the single values of feature i tell beyond their neighbours.
func (a *Additive) Roughness(i int) Effect {
	effect := a.strongest(i, func(responses [][]float64) Effect { return roughness(a.features[i].Factor, responses) })
	// With no noise at all, even the tip of a smooth peak would stand out.
	const leastNoise = 0.02
	unexplained := sumOfSquares(a.residuals)
	effect.Share *= unexplained / (unexplained + leastNoise*a.variation + negligible)
	return effect
}

// Nested is [NestedEffect] for factors made from feature i.
func (a *Additive) Nested(i int, fine, coarse Factor) Effect {
	return a.strongest(i, func(responses [][]float64) Effect { return NestedEffect(fine, coarse, responses...) })
}

// strongest measures an effect on the partial residuals and, if there is none, on their products with
// another feature. So it also finds a shop that changes only the slope of the price.
func (a *Additive) strongest(i int, measure func(responses [][]float64) Effect) Effect {
	best := measure(a.Partial(i))
	if best.Significant(a.Tests()) {
		return best
	}
	if partner := a.likeliestPartner(i); partner != nil {
		if effect := measure(products(a.Partial(i), partner)); effect.Z > best.Z {
			return effect
		}
	}
	return best
}

// likeliestPartner returns the score of the feature whose slope differs most among the values of feature i.
func (a *Additive) likeliestPartner(i int) (likeliest []float64) {
	values, partial := a.features[i].Factor, a.Partial(i)
	counts, sums, most := values.Counts(), make([]float64, values.Levels+maxPieces), 0.0
	if values.Levels == len(values.Codes) { // no value recurs, so go by bins
		values = a.features[i].Bins(maxPieces)
		counts = values.Counts()
	}
	for j, partner := range a.partners {
		var between, total float64
		for _, response := range partial {
			clear(sums)
			for row, v := range response {
				product := v * partner[row]
				sums[values.Codes[row]] += product
				total += product * product
			}
			for level, count := range counts {
				between += sums[level] * sums[level] / float64(max(count, 1))
			}
		}
		if j != i && between > most*total {
			likeliest, most = partner, between/total
		}
	}
	return likeliest
}

func products(responses [][]float64, factor []float64) [][]float64 {
	all := clones(responses)
	for _, product := range all {
		for row := range product {
			product[row] *= factor[row]
		}
		centred(product)
	}
	return all
}

// Tests is about how many tests the model's methods make of a table.
func (a *Additive) Tests() int { return len(a.features) * (1 + len(a.partners)) }

// Residuals returns what the model leaves unexplained. Do not change it.
func (a *Additive) Residuals() [][]float64 { return a.residuals }

// FollowsAnother reports whether feature i rises or falls with another, as measurements do and random IDs do not.
func (a *Additive) FollowsAnother(i int) bool {
	score := [][]float64{a.features[i].Score()}
	for j, other := range a.features {
		if j != i && Trend(other, score).Share > 0.25 {
			return true
		}
	}
	return false
}

// IsIdle reports whether feature i shows no effect. In a small table a fair sign of a large one is enough.
func (a *Additive) IsIdle(i int) bool {
	const maxFeatures = 128 // among more, the search for an interaction would take too long
	if len(a.features) > maxFeatures {
		return false
	}
	f, partial := a.features[i], a.Partial(i)
	shows := func(e Effect) bool { return e.Significant(1) || e.Z > 2.5 && e.Share > 0.04 }
	if shows(Trend(f, partial)) || shows(f.effect(partial)) {
		return false
	}
	bins := f.Bins(maxPieces / 2)
	for j, other := range a.features {
		if j != i && EffectOf(bins, products(partial, other.Score())...).Significant(len(a.features)) {
			return false
		}
	}
	return true
}

// Fingerprint is what the values of feature i tell of the other numbers beyond a smooth function, as a speaker's
// number does of the pitch.
func (a *Additive) Fingerprint(i int) Effect {
	var scores [][]float64
	for j, f := range a.features {
		if j != i && f.Ranks != nil && len(scores) < maxFingerprinted {
			scores = append(scores, f.Score())
		}
	}
	if f := a.features[i]; f.Ranks != nil {
		smooth := smoothTerm(f)
		for _, score := range scores {
			smooth.subtract(score, nil)
		}
	}
	return EffectOf(a.features[i].Factor, scores...)
}

// Trend is the effect of a straight line in a feature's ranks.
func Trend(f Feature, responses [][]float64) Effect {
	score := f.Score()
	explained := 0.0
	for _, response := range responses {
		explained += math.Pow(dot(response, score), 2) / dot(score, score)
	}
	share := explained / max(sumOfSquares(responses), negligible)
	return Effect{share, math.Sqrt(share * float64(len(score)))}
}

// NeighboursAlike reports whether adjacent values of feature i have similar effects, as those of a
// quantity do. The effects of codes are in no order.
func (a *Additive) NeighboursAlike(i int) bool {
	f := a.features[i]
	counts := f.Counts()
	var products, squares float64
	for _, partial := range a.Partial(i) {
		scores := make([]float64, f.Levels)
		for row, v := range partial {
			scores[f.Codes[row]] += v / math.Sqrt(float64(counts[f.Codes[row]]))
		}
		products += dot(scores[1:], scores)
		squares += dot(scores, scores)
	}
	return products > squares*min(0.4, 3/math.Sqrt(float64(f.Levels)))
}

func clones(responses [][]float64) [][]float64 {
	copies := make([][]float64, len(responses))
	for k, response := range responses {
		copies[k] = slices.Clone(response)
	}
	return copies
}

func sumOfSquares(responses [][]float64) (sum float64) {
	for _, response := range responses {
		sum += dot(response, response)
	}
	return sum
}
