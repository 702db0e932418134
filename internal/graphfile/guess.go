package graphfile

import (
	"math"
	"slices"
)

// guesser finds a formula for a number from its values in some traces.
type guesser struct {
	count     int     // of the traces
	tolerance float64 // of a float, relative to it: the rounding of the network's precision

	known    []*quantity // every number so far that varies
	factors  []*quantity // those of them that are no products
	formulas []Formula   // those that are used
}

// quantity is a number that varies.
type quantity struct {
	values  []float64 // by trace
	formula Formula
	number  int // of the formula, once it is used
}

const (
	mostFactors    = 4  // in a product, such as batch × steps × steps
	recentFactors  = 16 // are tried, beside the first few
	largestDivisor = 4  // of a quotient that is rounded, since the traces have four lengths in a row
)

func (g *guesser) valuesOf(at func(trace int) float64) []float64 {
	values := make([]float64, g.count)
	for i := range values {
		values[i] = at(i)
	}
	return values
}

func isFixed(values []float64) bool {
	return !slices.ContainsFunc(values, func(x float64) bool { return !isSameFloat(x, values[0]) })
}

func areWhole(values []float64) bool {
	return !slices.ContainsFunc(values, func(x float64) bool { return x != math.Trunc(x) })
}

func (g *guesser) find(values []float64) *quantity {
	for _, q := range g.known {
		if slices.Equal(q.values, values) {
			return q
		}
	}
	return nil
}

// offer lets later formulas use a length.
func (g *guesser) offer(formula Formula, at func(trace int) float64) {
	values := g.valuesOf(at)
	if isFixed(values) || g.find(values) != nil {
		return
	}
	if len(g.factors) == 0 && formula.Symbol == "" { // no symbol varies
		failf("it gives the lengths %v at one size", values)
	}
	q := &quantity{values: values, formula: formula}
	g.known = append(g.known, q)
	g.factors = append(g.factors, q)
}

func (g *guesser) use(q *quantity) int {
	if q.number == 0 {
		g.formulas = append(g.formulas, q.formula)
		q.number = len(g.formulas)
	}
	return q.number
}

// number returns a constant or a formula that gives the values exactly.
func (g *guesser) number(at func(trace int) float64) Number {
	return g.guess(g.valuesOf(at), g.multiple, g.difference, g.quotient)
}

// scalar is number for what may be a float that was rounded, such as 1 ÷ steps.
func (g *guesser) scalar(at func(trace int) float64) Number {
	values := g.valuesOf(at)
	if areWhole(values) {
		return g.number(at)
	}
	if len(g.factors) == 0 && g.isNear(values, func(int) float64 { return values[0] }) {
		return Number{value: values[0]}
	}
	return g.guess(values, g.multiple, g.power)
}

// A form returns a formula for the values, or nil.
type form func(values []float64) *Formula

func (g *guesser) guess(values []float64, forms ...form) Number {
	if isFixed(values) {
		return Number{value: values[0]}
	}
	if q := g.find(values); q != nil {
		return Number{formula: g.use(q)}
	}
	for _, form := range forms {
		if formula := form(values); formula != nil {
			q := &quantity{values: values, formula: *formula}
			g.known = append(g.known, q)
			if areWhole(values) && (len(formula.Sum) > 1 || formula.Over != 0) {
				g.factors = append(g.factors, q)
			}
			return Number{formula: g.use(q)}
		}
	}
	failf("it computes with a number that is no simple formula of the sizes: it takes the values %v", values)
	return Number{}
}

func (g *guesser) isNear(values []float64, at func(trace int) float64) bool {
	for i, x := range values {
		if !(math.Abs(at(i)-x) <= g.tolerance*math.Abs(x)) {
			return false
		}
	}
	return true
}

func isExactly(values []float64, at func(trace int) float64) bool {
	for i, x := range values {
		if at(i) != x {
			return false
		}
	}
	return true
}

// candidates returns the symbols, and the lengths that were made last.
func (g *guesser) candidates() []*quantity {
	if len(g.factors) <= mostSymbols+recentFactors {
		return g.factors
	}
	return slices.Concat(g.factors[:mostSymbols], g.factors[len(g.factors)-recentFactors:])
}

// product is some quantities, and the values of their product.
type product struct {
	factors []*quantity
	values  []float64
}

// products yields those of the candidates, the shortest first.
func (g *guesser) products(yield func(product) bool) {
	candidates := g.candidates()
	level := []product{{values: slices.Repeat([]float64{1}, g.count)}}
	for range mostFactors {
		var next []product
		for _, p := range level {
			from := 0
			if len(p.factors) > 0 {
				from = slices.Index(candidates, p.factors[len(p.factors)-1])
			}
			for _, q := range candidates[from:] {
				longer := product{append(slices.Clone(p.factors), q), g.valuesOf(func(i int) float64 { return p.values[i] * q.values[i] })}
				if !yield(longer) {
					return
				}
				next = append(next, longer)
			}
		}
		level = next
	}
}

// sum returns times·p + plus.
func (g *guesser) sum(times float64, p product, plus float64) []Term {
	terms := []Term{{Times: times, Of: each(p.factors, g.use)}}
	if plus != 0 {
		terms = append(terms, Term{Times: plus})
	}
	return terms
}

// multiple is the form (a·product + b) ÷ d, with whole a, b and d, and nothing to round.
func (g *guesser) multiple(values []float64) *Formula {
	for p := range g.products {
		other := slices.IndexFunc(p.values, func(x float64) bool { return x != p.values[0] })
		if other < 0 {
			continue
		}
		times, over := reduced(values[other]-values[0], p.values[other]-p.values[0])
		plus := values[0]*over - times*p.values[0]
		fits := isExactly(values, func(i int) float64 { return (times*p.values[i] + plus) / over })
		isEvidence := plus == 0 || len(slices.Compact(slices.Sorted(slices.Values(p.values)))) > 2 // two points fit any line
		switch {
		case !fits || !isEvidence:
		case over == 1:
			return &Formula{Sum: g.sum(times, p, plus)}
		case areWhole(values):
			return &Formula{Sum: g.sum(times, p, plus), Over: over}
		}
	}
	return nil
}

// reduced returns a fraction in its lowest terms, if they are whole, with a positive denominator.
func reduced(numerator, denominator float64) (float64, float64) {
	if !areWhole([]float64{numerator}) || math.IsInf(numerator, 0) {
		return numerator / denominator, 1
	}
	divisor, rest := math.Abs(numerator), math.Abs(denominator)
	for rest > 0 {
		divisor, rest = rest, math.Mod(divisor, rest)
	}
	divisor = math.Copysign(divisor, denominator)
	return numerator / divisor, denominator / divisor
}

// difference is the form x ± y + b.
func (g *guesser) difference(values []float64) *Formula {
	for _, x := range g.known {
		for _, y := range g.known {
			for _, sign := range []float64{1, -1} {
				plus := values[0] - x.values[0] - sign*y.values[0]
				if isExactly(values, func(i int) float64 { return x.values[i] + sign*y.values[i] + plus }) {
					return &Formula{Sum: append(g.sum(1, product{factors: []*quantity{x}}, plus), Term{sign, []int{g.use(y)}})}
				}
			}
		}
	}
	return nil
}

// quotient is the form ⌊(x + b) ÷ d⌋, which is the length of a slice with a step.
func (g *guesser) quotient(values []float64) *Formula {
	for _, x := range g.candidates() {
		for over := 2.0; over <= largestDivisor; over++ {
			for rest := range int(over) {
				plus := values[0]*over + float64(rest) - x.values[0]
				if isExactly(values, func(i int) float64 { return math.Floor((x.values[i] + plus) / over) }) {
					return &Formula{Sum: g.sum(1, product{factors: []*quantity{x}}, plus), Over: over}
				}
			}
		}
	}
	return nil
}

// power is the form c·(product + b)ᵖ, such as the factor of a mean or of a sample's variance.
func (g *guesser) power(values []float64) *Formula {
	for p := range g.products {
		for _, power := range []float64{-1, 1, -0.5, 0.5} {
			for _, plus := range []float64{0, -1, 1} {
				at := func(i int) float64 { return math.Pow(p.values[i]+plus, power) }
				scale := g.rounded(values[0] / at(0))
				if g.isNear(values, func(i int) float64 { return scale * at(i) }) {
					return &Formula{Sum: g.sum(1, p, plus), Power: power, Scale: scale}
				}
			}
		}
	}
	return nil
}

// rounded undoes the rounding of a whole number, or of one over a whole number.
func (g *guesser) rounded(x float64) float64 {
	for _, exact := range []float64{math.Round(x), 1 / math.Round(1/x)} {
		if math.Abs(exact-x) <= g.tolerance/2*math.Abs(x) {
			return exact
		}
	}
	return x
}
