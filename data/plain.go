package data

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

const (
	exactDigits   = 15 // survive a trip through float64
	roundedDigits = 11 // are kept of a longer fraction; a network's float32 holds 7
	maxDigits     = 19 // fit a uint64
	maxDecimals   = 31
	maxExponent   = 511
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
	binary        = 1 << 7 // the digits are the bits of a float64
	hasExponent   = 1 << 8
	capitalE      = 1 << 9
	exponentShift = 10 // holds the exponent plus maxExponent
)

func (p plain) decimals() int { return int(p.style >> decimalsShift & maxDecimals) }

func (p plain) exponent() int {
	if p.style&hasExponent == 0 {
		return 0
	}
	return int(p.style>>exponentShift) - maxExponent
}

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19}

// exactPowers are the powers of ten that a float64 holds exactly.
var exactPowers = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22}

// value returns the nearest float64.
func (p plain) value() float64 {
	var value float64
	switch power := p.exponent() - p.decimals(); {
	case p.style&absent != 0:
		return math.NaN()
	case p.style&binary != 0:
		return math.Float64frombits(p.digits)
	case p.digits < 1<<53 && power <= 0 && -power < len(exactPowers):
		value = float64(int64(p.digits)) / exactPowers[-power] // both are exact, so this rounds correctly
	case p.digits < 1<<53 && power > 0 && power < len(exactPowers):
		value = float64(int64(p.digits)) * exactPowers[power]
	case power == 0:
		value = float64(p.digits)
	default:
		value, _ = strconv.ParseFloat(p.text('.'), 64) // out of range gives infinity
		return value
	}
	return math.Float64frombits(math.Float64bits(value) | uint64(p.style&negative)<<63)
}

// text spells the number as printf would.
func (p plain) text(decimal rune) string {
	if p.style&(absent|binary) != 0 {
		return formatNumber(p.value(), decimal)
	}
	text := strconv.FormatUint(p.digits, 10)
	if decimals := p.decimals(); decimals > 0 {
		text = strings.Repeat("0", max(0, decimals+1-len(text))) + text
		text = text[:len(text)-decimals] + string(markOf(decimal == ',')) + text[len(text)-decimals:]
	}
	if p.style&negative != 0 {
		text = "-" + text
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

// parsePlain is scanPlain for a caller that wants the value.
func parsePlain(cell string, decimal rune) (value float64, keepSpelling, ok bool) {
	p, keepSpelling, ok := scanPlain(cell, decimal)
	return p.value(), keepSpelling, ok
}

// scanPlain reads a sign, digits, a decimal mark and an exponent. Nearly every cell of a large file
// passes through it. keepSpelling says that the cell could be a code, and that text would spell it
// otherwise, as with 007.
func scanPlain(cell string, decimal rune) (p plain, keepSpelling, ok bool) {
	if cell == "" {
		return p, false, false
	}
	start := 0
	if cell[0] == '-' { // in this form, it needs no branch that the CPU would have to guess
		start = 1
	}
	p.style = uint32(start) * negative
	if cell[0] == '+' {
		start, keepSpelling = 1, true
	}
	digits, end := scanDigits(cell, start, 0)
	whole, decimals := end-start, 0
	if end < len(cell) && cell[end] == byte(markOf(decimal == ',')) {
		digits, end = scanDigits(cell, end+1, digits)
		decimals = end - (start + whole + 1)
		keepSpelling = keepSpelling || decimals == 0
	}
	if whole+decimals == 0 {
		return p, false, false
	}
	keepSpelling = keepSpelling || whole == 0 || whole > 1 && cell[start] == '0'
	exponent := 0
	if end < len(cell) {
		var err error
		if cell[end] != 'e' && cell[end] != 'E' {
			return p, false, false
		}
		if exponent, err = strconv.Atoi(cell[end+1:]); err != nil && !errors.Is(err, strconv.ErrRange) {
			return p, false, false
		}
		p.style |= hasExponent | uint32(exponent+maxExponent)<<exponentShift
		if cell[end] == 'E' {
			p.style |= capitalE
		}
		keepSpelling = keepSpelling || !isUsualExponent(cell[end+1:])
	}
	if decimals > maxDecimals || exponent < -maxExponent || exponent > maxExponent ||
		whole+decimals > maxDigits && countDigits(cell[start:end]) > maxDigits {
		return scanLong(cell, decimals > 0 && decimals > exponent)
	}
	if digits >= powersOfTen[exactDigits] && decimals > 0 {
		digits, decimals = shorten(digits, decimals, exponent)
		keepSpelling = false
	}
	p.digits, p.style = digits, p.style|uint32(decimals)<<decimalsShift
	return p, keepSpelling, true
}

// scanDigits appends the digits from cell[start] on to n.
func scanDigits(cell string, start int, n uint64) (digits uint64, end int) {
	for end = start; end < len(cell) && cell[end]-'0' <= 9; end++ {
		n = n*10 + uint64(cell[end]-'0')
	}
	return n, end
}

func countDigits(number string) int {
	number = strings.TrimLeft(number, "0.,")
	return len(number) - strings.Count(number, ".") - strings.Count(number, ",")
}

// isUsualExponent reports whether text has a sign and two digits, or three if it needs them.
func isUsualExponent(text string) bool {
	return text[0] < '0' && (len(text) == 3 && text != "-00" || len(text) == 4 && text[1] != '0')
}

// shorten rounds a number of over exactDigits to roundedDigits, but never in its whole part.
func shorten(digits uint64, decimals, exponent int) (uint64, int) {
	digits, decimals = withoutZeros(digits, decimals)
	length := exactDigits
	for length < maxDigits && digits >= powersOfTen[length] {
		length++
	}
	excess := min(length-roundedDigits, decimals, decimals-exponent)
	if length == exactDigits || excess <= 0 {
		return digits, decimals
	}
	unit := powersOfTen[excess]
	return withoutZeros((digits+unit/2)/unit, decimals-excess)
}

func withoutZeros(digits uint64, decimals int) (uint64, int) {
	for decimals > 0 && digits%10 == 0 {
		digits, decimals = digits/10, decimals-1
	}
	return digits, decimals
}

// scanLong reads a well-formed number that has too many digits for a plain.
func scanLong(cell string, isFraction bool) (p plain, keepSpelling, ok bool) {
	value, _ := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64) // out of range gives infinity
	if isFraction && !math.IsInf(value, 0) {
		return scanPlain(strconv.FormatFloat(value, 'g', -1, 64), '.')
	}
	return plain{math.Float64bits(value), binary}, true, true
}
