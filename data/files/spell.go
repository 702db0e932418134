package files

import (
	"encoding/binary"
	"math"
	"strconv"
	"unicode/utf8"
)

// speller appends a binary value to cell, as a CSV file would have it.
type speller func(cell, value []byte) []byte

func unsigned(order binary.ByteOrder, value []byte) uint64 {
	switch len(value) {
	case 1:
		return uint64(value[0])
	case 2:
		return uint64(order.Uint16(value))
	case 4:
		return uint64(order.Uint32(value))
	}
	return order.Uint64(value)
}

func spellUnsigned(order binary.ByteOrder) speller {
	return func(cell, value []byte) []byte { return strconv.AppendUint(cell, unsigned(order, value), 10) }
}

func spellSigned(order binary.ByteOrder) speller {
	return func(cell, value []byte) []byte {
		unused := 64 - 8*len(value)
		return strconv.AppendInt(cell, int64(unsigned(order, value))<<unused>>unused, 10)
	}
}

func spellFloat(order binary.ByteOrder) speller {
	return func(cell, value []byte) []byte {
		switch bits := unsigned(order, value); len(value) {
		case 2:
			return appendFloat(cell, halfToFloat(uint16(bits)), 64)
		case 4:
			return appendFloat(cell, float64(math.Float32frombits(uint32(bits))), 32)
		default:
			return appendFloat(cell, math.Float64frombits(bits), 64)
		}
	}
}

// spellUTF32 reads NumPy's strings, which are padded with zeros.
func spellUTF32(order binary.ByteOrder) speller {
	return func(cell, value []byte) []byte {
		for ; len(value) > 0 && order.Uint32(value) != 0; value = value[4:] {
			cell = utf8.AppendRune(cell, rune(order.Uint32(value)))
		}
		return cell
	}
}

func appendBool(cell []byte, value bool) []byte {
	if value {
		return append(cell, "True"...)
	}
	return append(cell, "False"...)
}

// appendFloat writes the fewest digits that give the value back, with an exponent where Python has one.
func appendFloat(cell []byte, value float64, bits int) []byte {
	if size := math.Abs(value); size != 0 && (size < 1e-4 || size >= 1e16) {
		return strconv.AppendFloat(cell, value, 'e', -1, bits)
	}
	return strconv.AppendFloat(cell, value, 'f', -1, bits)
}

// halfToFloat reads an IEEE 754 number of 16 bits.
func halfToFloat(bits uint16) float64 {
	sign := 1 - 2*float64(bits>>15)
	switch exponent, fraction := int(bits>>10&31), float64(bits&1023); {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return sign * math.Inf(1)
	}
	return math.NaN()
}
