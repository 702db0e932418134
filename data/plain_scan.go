package data

import (
	"encoding/binary"
	"errors"
	"math"
	"strconv"
	"strings"
)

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
		start, p.style = 1, plus
	}
	digits, end := scanDigits(cell, start, 0)
	whole, decimals := end-start, 0
	if end < len(cell) && cell[end] == byte(markOf(decimal == ',')) {
		digits, end = scanEights(cell, end+1, digits)
		digits, end = scanDigits(cell, end, digits)
		decimals = end - (start + whole + 1)
		keepSpelling = decimals == 0
	}
	if whole+decimals == 0 {
		return p, false, false
	}
	if whole == 0 {
		p.style |= noZero
	}
	keepSpelling = keepSpelling || whole > 1 && cell[start] == '0'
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
		return scanLong(cell, whole+decimals > exactDigits && decimals > max(0, exponent))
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

// scanEights is scanDigits for as long as eight digits follow, which it reads as one word.
func scanEights(cell string, start int, n uint64) (digits uint64, end int) {
	const each = 0x0101010101010101 // times a byte, repeats it
	for end = start; end+8 <= len(cell); end += 8 {
		word := binary.LittleEndian.Uint64([]byte(cell[end:end+8])) ^ '0'*each
		if (word|(word+6*each))&(0xf0*each) != 0 { // a byte is above 9
			break
		}
		pairs := (word*10 + word>>8) & 0x00ff00ff00ff00ff
		fours := (pairs*100 + pairs>>16) & 0x0000ffff0000ffff
		n = n*1e8 + (fours*1e4+fours>>32)&0xffffffff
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

// scanLong reads a well-formed number that has too many digits for a plain.
func scanLong(cell string, isLongFraction bool) (p plain, keepSpelling, ok bool) {
	value, _ := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64) // out of range gives infinity
	if isLongFraction && !math.IsInf(value, 0) {
		return scanPlain(strconv.FormatFloat(value, 'g', -1, 64), '.')
	}
	return plain{math.Float64bits(value), floatBits}, true, true
}
