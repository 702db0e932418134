package main

import (
	"fmt"
	"math"
	"slices"
)

// function replaces x with f(x), using so many scratch registers.
type function struct {
	name    string
	scratch int
	apply   func(v *vector, x string, scratch []string)
}

func functions(p precision) []function {
	exps := 2
	if p.splitsSeries() {
		exps = 4
	}
	return []function{
		{"Exp", exps, exp},
		{"Expm1", exps, expm1},
		{"Sigmoid", exps, sigmoid},
		{"Tanh", exps, tanh},
		{"Log", 3, logarithm},
		{"Log1p", 4, log1p},
	}
}

func describeFunctions(f *file, size tile) {
	for _, fn := range functions(f.precision) {
		f.register(fn.name, size, fn.define(f, size.count()))
	}
}

// define returns code that applies fn to the first count registers. It interleaves the last few,
// so that their long chains of dependent instructions overlap, and jumps to the code for the rest.
func (fn function) define(f *file, count int) string {
	together := f.spares() / fn.scratch
	rest := (count - 1) / together * together
	var chains [][]string
	for i := range count - rest {
		scratch := make([]string, fn.scratch)
		for j := range scratch {
			scratch[j] = f.spare(i*fn.scratch + j)
		}
		chains = append(chains, f.record(func(v *vector) { fn.apply(v, f.reg(rest+i), scratch) }))
	}
	var lines []string
	for step := range chains[0] {
		for _, chain := range chains {
			lines = append(lines, chain[step])
		}
	}
	end := "NEXT"
	if rest > 0 {
		end = "JMP " + fn.define(f, rest)
	}
	return f.define(fmt.Sprint(fn.name, count), append(lines, end))
}

// splitExponent writes x as n·ln 2 + r with |r| ≤ ln 2 / 2. It leaves r in x, 2ⁿ⁻¹ in half and
// (eʳ − 1)/r in series. Half of 2ⁿ is finite for the largest n and zero for the smallest.
func splitExponent(v *vector, x string, scratch []string, highest float64) (half, series string) {
	p, half, series := v.precision, scratch[0], scratch[1]
	// Adding shifter rounds to a whole number, and leaves the exponent of 2ⁿ⁻¹ in the lowest bits.
	shifter := math.Ldexp(1.5, p.mantissa) + float64(p.bias-1)
	high, low := p.ln2()
	v.move(half, v.number(float64(1-p.bias)*math.Ln2))
	v.atLeast(x, half, x)
	v.move(half, v.number(highest))
	v.atMost(x, half, x)
	v.move(half, v.number(shifter))
	v.addProduct(half, x, v.number(math.Log2E))
	v.sub(series, half, v.number(shifter))
	v.subProduct(x, series, v.number(high))
	v.subProduct(x, series, v.number(low))
	v.shiftLeft(half, half, p.mantissa)
	sums, power := []string{series}, x
	if p.splitsSeries() {
		sums, power = append(sums, scratch[2]), scratch[3]
		v.mul(power, x, x)
	}
	for k, c := range slices.Backward(expSeries(p.expTerms)) {
		if sum := sums[k%len(sums)]; k >= p.expTerms-len(sums) {
			v.move(sum, v.number(c))
		} else {
			v.mulAdd(sum, power, v.number(c))
		}
	}
	if p.splitsSeries() {
		v.addProduct(series, sums[1], x)
	}
	return half, series
}

// expSeries returns so many coefficients for (eʳ − 1)/r on |r| ≤ ln 2 / 2. It starts from a longer
// Taylor series, and removes the highest power by subtracting a Chebyshev polynomial, which spreads
// the error evenly.
func expSeries(terms int) []float64 {
	const radius = math.Ln2 / 2
	series := make([]float64, terms+4)
	for k := range series {
		series[k] = 1 / math.Gamma(float64(k+2))
	}
	for n := len(series) - 1; n >= terms; n-- {
		for k, c := n, series[n]; k >= 0; k -= 2 {
			series[k] -= c
			c *= -radius * radius * float64(k*(k-1)) / float64(n*n-(k-2)*(k-2))
		}
	}
	series[0] = 1 // so that the result is exact near 0
	return series[:terms]
}

// overflowing is an argument at which exp is infinite.
func overflowing(v *vector) float64 { return (float64(v.precision.bias) + 1.25) * math.Ln2 }

func exp(v *vector, x string, scratch []string) { v.mul(x, x, twoFactors(v, x, scratch)) }

// twoFactors leaves in x, and in the register that it returns, two factors of eˣ.
func twoFactors(v *vector, x string, scratch []string) string {
	half, series := splitExponent(v, x, scratch, overflowing(v))
	v.add(x, x, x)
	v.mulAdd(x, series, v.number(2))
	return half
}

func expm1(v *vector, x string, scratch []string) { expm1Below(v, x, scratch, overflowing(v)) }

func expm1Below(v *vector, x string, scratch []string, highest float64) {
	half, series := splitExponent(v, x, scratch, highest)
	v.mul(x, x, series)
	v.sub(series, half, v.number(0.5))
	v.mulAdd(x, half, series)
	v.add(x, x, x)
}

func sigmoid(v *vector, x string, scratch []string) {
	v.negate(x, x)
	one := scratch[1]
	factor := twoFactors(v, x, scratch)
	v.move(one, v.number(1))
	v.mulAdd(x, factor, one)
	v.div(x, one, x)
}

// tanh x = t/(t + 2) with t = e²ˣ − 1, which does not cancel near 0.
func tanh(v *vector, x string, scratch []string) {
	const saturated = 80
	v.add(x, x, x)
	expm1Below(v, x, scratch, saturated)
	v.add(scratch[0], x, v.number(2))
	v.div(x, x, scratch[0])
}

// logarithm writes x as 2ᵉ·m with m in [√½, √2), and sums ln m = 2 atanh((m − 1)/(m + 1)).
func logarithm(v *vector, x string, scratch []string) {
	p, e, square, series := v.precision, scratch[0], scratch[1], scratch[2]
	zero, inf, whole := v.number(0), math.Inf(1), math.Ldexp(1, p.mantissa)
	// The special results start out in e, where they swamp whatever is added to them.
	v.where(e, x, equal, zero, v.number(-inf))
	v.where(square, x, equal, v.number(inf), v.number(inf))
	v.add(e, e, square)
	v.where(square, x, notGreaterEq, zero, v.number(math.NaN()))
	v.add(e, e, square)
	v.scaleSubnormal(x, e, square, series)

	v.addInt(x, x, v.bits(p.pattern(1)-p.pattern(math.Sqrt2/2)))
	v.shiftRight(square, x, p.mantissa)
	v.or(square, square, v.number(whole))
	v.sub(square, square, v.number(whole+float64(p.bias)))
	v.add(e, e, square)
	v.and(x, x, v.bits(1<<p.mantissa-1))
	v.addInt(x, x, v.number(math.Sqrt2/2))

	v.add(square, x, v.number(1))
	v.sub(x, x, v.number(1))
	v.div(x, x, square)
	v.mul(square, x, x)
	v.move(series, v.number(2/float64(2*p.logTerms-1)))
	for k := p.logTerms - 1; k >= 1; k-- {
		v.mulAdd(series, square, v.number(2/float64(2*k-1)))
	}
	high, low := p.ln2()
	v.mul(x, x, series)
	v.addProduct(x, e, v.number(low))
	v.addProduct(x, e, v.number(high))
}

// log1p takes ln u for u = 1 + x, and adds back what rounding u lost, divided by u.
func log1p(v *vector, x string, scratch []string) {
	lost, u := scratch[3], scratch[0]
	v.add(u, x, v.number(1))
	v.sub(lost, u, v.number(1))
	v.sub(x, x, lost)
	v.div(x, x, u)
	v.where(lost, x, equal, x, x) // it is NaN when u is 0 or infinite
	v.move(x, u)
	logarithm(v, x, scratch)
	v.add(x, x, lost)
}
