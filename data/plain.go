package data

import (
	"math"
	"math/bits"
	"strconv"
	"strings"
)

const (
	exactDigits = 15 // survive a trip through float64
	maxDigits   = 19 // fit a uint64
	maxDecimals = 31
	maxExponent = 511
)

// A plain number is held as it was written: 1.50 is the digits 150 with two decimals. That takes
// fewer bits than a float64, and gives both the value and the text back.
type plain struct {
	digits uint64
	style  uint32
}

// The bits of a style. The usual ones are lowest, so that styles pack well.
const (
	negative      = 1
	decimalsShift = 1
	absent        = 1 << 6 // a missing value
	noZero        = 1 << 7 // before the decimal mark, as in .5
	plus          = 1 << 8
	floatBits     = 1 << 9 // the digits are the bits of a float64
	hasExponent   = 1 << 10
	capitalE      = 1 << 11
	exponentShift = 12 // holds the exponent plus maxExponent
)

func (p plain) decimals() int { return int(p.style >> decimalsShift & maxDecimals) }

func (p plain) exponent() int {
	if p.style&hasExponent == 0 {
		return 0
	}
	return int(p.style>>exponentShift) - maxExponent
}

// powersOfFive are those that a uint64 holds.
var powersOfFive = func() (powers [28]uint64) {
	powers[0] = 1
	for i := range powers[1:] {
		powers[i+1] = 5 * powers[i]
	}
	return powers
}()

// quotient returns the float64 nearest to digits / 10ⁿ, in a tenth of the time of strconv on their text.
func quotient(digits uint64, n int) float64 {
	up, down := bits.LeadingZeros64(digits), bits.LeadingZeros64(powersOfFive[n])
	top := digits << up
	q, remainder := bits.Div64(top>>2, top<<62, powersOfFive[n]<<down)
	q |= min(remainder, 1) // so that it is rounded as the exact quotient would be
	exponent := down - up - n - 62
	return float64(int64(q)) * math.Float64frombits(uint64(1023+exponent)<<52)
}

// exactPowers are the powers of ten that a float64 holds exactly.
var exactPowers = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22}

// value returns the nearest float64.
func (p plain) value() float64 {
	var value float64
	switch power := p.exponent() - p.decimals(); {
	case p.style&absent != 0:
		return math.NaN()
	case p.style&floatBits != 0:
		return math.Float64frombits(p.digits)
	case p.digits < 1<<53 && power <= 0 && -power < len(exactPowers):
		value = float64(int64(p.digits)) / exactPowers[-power] // both are exact, so this rounds correctly
	case p.digits < 1<<53 && power > 0 && power < len(exactPowers):
		value = float64(int64(p.digits)) * exactPowers[power]
	case power == 0:
		value = float64(p.digits)
	case p.digits > 0 && power < 0 && -power < len(powersOfFive):
		value = quotient(p.digits, -power)
	default:
		value, _ = strconv.ParseFloat(p.text('.'), 64) // out of range gives infinity
		return value
	}
	return math.Float64frombits(math.Float64bits(value) | uint64(p.style&negative)<<63)
}

// text spells the number as it was written, unless scanPlain said to keep the spelling.
func (p plain) text(decimal rune) string {
	if p.style&(absent|floatBits) != 0 {
		return formatNumber(p.value(), decimal)
	}
	text := strconv.FormatUint(p.digits, 10)
	if decimals := p.decimals(); decimals > 0 {
		text = strings.Repeat("0", max(0, decimals+1-len(text))) + text
		text = text[:len(text)-decimals] + string(markOf(decimal == ',')) + text[len(text)-decimals:]
	}
	if p.style&noZero != 0 {
		text = strings.TrimPrefix(text, "0")
	}
	if p.style&negative != 0 {
		text = "-" + text
	} else if p.style&plus != 0 {
		text = "+" + text
	}
	if p.style&hasExponent == 0 {
		return text
	}
	letter, sign, exponent := "e", "+", p.exponent()
	if p.style&capitalE != 0 {
		letter = "E"
	}
	if exponent < 0 {
		sign, exponent = "-", -exponent
	}
	if exponent < 10 {
		sign += "0"
	}
	return text + letter + sign + strconv.Itoa(exponent)
}
