package main

import "math"

// precision is a floating-point format.
type precision struct {
	name      string
	size      int    // in bytes
	suffix    string // of floating-point mnemonics
	intSuffix string // of integer mnemonics with lanes of this size
	mantissa  int    // stored bits
	bias      int
	expTerms  int // of the series for exp and for log that reach full precision
	logTerms  int
}

var (
	float32s = precision{"f32", 4, "S", "D", 23, 127, 6, 5}
	float64s = precision{"f64", 8, "D", "Q", 52, 1023, 11, 10}
)

func (p precision) pattern(x float64) uint64 {
	if p.size == 4 {
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(x)
}

// ln2 splits ln 2 into a part short enough that its product with an exponent is exact, and the rest.
func (p precision) ln2() (high, low float64) {
	if p.size == 4 {
		return 0x1.62e4p-1, math.Ln2 - 0x1.62e4p-1
	}
	return 0x1.62e42feep-1, math.Ln2 - 0x1.62e42feep-1
}

// splitsSeries reports whether the series for exp is so long that its even and odd terms are better
// summed side by side.
func (p precision) splitsSeries() bool { return p.expTerms > 8 }
