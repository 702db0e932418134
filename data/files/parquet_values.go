package files

import (
	"encoding/binary"
	"encoding/hex"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/xigua-nn/xigua/data"
)

const (
	secondsPerDay = 24 * 60 * 60
	julianDay1970 = 2440588
	clockLayout   = time.TimeOnly + ".999999999"
	maxScale      = 100 // of a decimal; the widest in use has 76 digits
)

// parquetSpeller returns a function that appends a value as a CSV file would have it, or nil for
// strings and other bytes.
func parquetSpeller(kind parquet.Kind, logical format.LogicalType) func(cell []byte, v parquet.Value) []byte {
	switch l := logical.Value.(type) {
	case *format.DecimalType:
		return func(cell []byte, v parquet.Value) []byte { return appendDecimal(cell, v, int(l.Scale)) }
	case *format.DateType:
		return func(cell []byte, v parquet.Value) []byte {
			return data.AppendDate(cell, time.Unix(whole(v)*secondsPerDay, 0).UTC())
		}
	case *format.TimestampType:
		return func(cell []byte, v parquet.Value) []byte { return data.AppendDate(cell, instant(v, l.Unit)) }
	case *format.TimeType:
		return func(cell []byte, v parquet.Value) []byte { return instant(v, l.Unit).AppendFormat(cell, clockLayout) }
	case *format.Float16Type:
		spell := spellFloat(binary.LittleEndian)
		return func(cell []byte, v parquet.Value) []byte { return spell(cell, v.ByteArray()) }
	case *format.IntType:
		if !l.IsSigned {
			return appendUnsigned
		}
	}
	if kind == parquet.ByteArray || kind == parquet.FixedLenByteArray {
		return nil
	}
	return appendPhysical
}

func appendPhysical(cell []byte, v parquet.Value) []byte {
	switch v.Kind() {
	case parquet.Boolean:
		return appendBool(cell, v.Boolean())
	case parquet.Float:
		return appendFloat(cell, float64(v.Float()), 32)
	case parquet.Double:
		return appendFloat(cell, v.Double(), 64)
	case parquet.Int96: // nanoseconds of the day, then the Julian day
		parts := v.Int96()
		return data.AppendDate(cell, time.Unix((int64(parts[2])-julianDay1970)*secondsPerDay, int64(parts[1])<<32|int64(parts[0])).UTC())
	default:
		return strconv.AppendInt(cell, whole(v), 10)
	}
}

func appendUnsigned(cell []byte, v parquet.Value) []byte {
	if v.Kind() == parquet.Int32 {
		return strconv.AppendUint(cell, uint64(v.Uint32()), 10)
	}
	return strconv.AppendUint(cell, v.Uint64(), 10)
}

// spellBytes gives text as it is, and other bytes, such as a UUID, in hexadecimal.
func spellBytes(cell []byte, v parquet.Value) []byte {
	if utf8.Valid(v.ByteArray()) {
		return append(cell, v.ByteArray()...)
	}
	return hex.AppendEncode(append(cell, "0x"...), v.ByteArray())
}

func whole(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func instant(v parquet.Value, unit format.TimeUnit) time.Time {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return time.UnixMilli(whole(v)).UTC()
	case *format.MicroSeconds:
		return time.UnixMicro(whole(v)).UTC()
	}
	return time.Unix(0, whole(v)).UTC()
}

func appendDecimal(cell []byte, v parquet.Value, scale int) []byte {
	n := new(big.Int)
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		n.SetInt64(whole(v))
	} else if stored := v.ByteArray(); n.SetBytes(stored).Bit(max(0, 8*len(stored)-1)) == 1 { // two's complement
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(stored))))
	}
	if scale <= 0 || scale > maxScale {
		if cell = n.Append(cell, 10); scale != 0 {
			cell = strconv.AppendInt(append(cell, 'e'), -int64(scale), 10)
		}
		return cell
	}
	if n.Sign() < 0 {
		cell = append(cell, '-')
	}
	digits := n.Abs(n).String()
	digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
	return append(cell, digits[:len(digits)-scale]+"."+digits[len(digits)-scale:]...)
}
