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
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/xigua-nn/xigua/data"
)

const (
	julianDay1970 = 2440588
	daysPerMonth  = 30  // in an interval, as SQL databases count them
	maxScale      = 100 // of a decimal; the widest in use has 76 digits
)

// valueSpeller appends a value to cell, as a CSV file would have it.
type valueSpeller func(cell []byte, v parquet.Value) []byte

// parquetSpeller returns nil for strings and other bytes.
func parquetSpeller(t parquet.Type, declared format.SchemaElement, a annotation) (valueSpeller, error) {
	logical := declared.LogicalType // the library's type forgets Float16, but translates the older annotations
	if translated := t.LogicalType(); translated != nil {
		logical = *translated
	}
	switch l := logical.Value.(type) {
	case *format.DecimalType:
		return func(cell []byte, v parquet.Value) []byte { return appendDecimal(cell, v, int(l.Scale)) }, nil
	case *format.DateType:
		return spellTime(data.AppendDate, func(v parquet.Value) time.Time { return sinceEpoch(whole(v)*secondsPerDay, time.Second) }), nil
	case *format.TimestampType:
		return spellTimestamp(counted(unitOf(l.Unit)), l.IsAdjustedToUTC && !a.isLocalTime, a)
	case *format.TimeType:
		if a.durationUnit != 0 { // as fastparquet stores a duration
			return spellTime(appendDuration, counted(unitOf(l.Unit))), nil
		}
		return spellTime(appendClock, counted(unitOf(l.Unit))), nil
	case *format.Float16Type:
		spell := spellFloat(binary.LittleEndian)
		return func(cell []byte, v parquet.Value) []byte { return spell(cell, v.ByteArray()) }, nil
	case *format.IntType:
		if !l.IsSigned {
			return appendUnsigned, nil
		}
	}
	switch kind := t.Kind(); {
	case kind == parquet.Int96:
		return spellTimestamp(julianTime, false, a)
	case kind == parquet.Int64 && a.durationUnit != 0:
		return spellTime(appendDuration, counted(a.durationUnit)), nil
	case declared.ConvertedType.Valid && declared.ConvertedType.V == deprecated.Interval:
		return spellTime(appendDuration, intervalTime), nil
	case kind == parquet.ByteArray || kind == parquet.FixedLenByteArray:
		return nil, nil
	}
	return appendPhysical, nil
}

func spellTime(appendTime func([]byte, time.Time) []byte, read func(parquet.Value) time.Time) valueSpeller {
	return func(cell []byte, v parquet.Value) []byte { return appendTime(cell, read(v)) }
}

func spellTimestamp(read func(parquet.Value) time.Time, isInstant bool, a annotation) (valueSpeller, error) {
	if !isInstant && a.zone == "" {
		return spellTime(data.AppendDate, read), nil
	}
	zone, err := a.location()
	return func(cell []byte, v parquet.Value) []byte { return appendZoned(cell, read(v).In(zone)) }, err
}

func counted(unit time.Duration) func(parquet.Value) time.Time {
	return func(v parquet.Value) time.Time { return sinceEpoch(whole(v), unit) }
}

func unitOf(unit format.TimeUnit) time.Duration {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return time.Millisecond
	case *format.MicroSeconds:
		return time.Microsecond
	}
	return time.Nanosecond
}

// julianTime reads nanoseconds of the day, then the Julian day.
func julianTime(v parquet.Value) time.Time {
	parts := v.Int96()
	return time.Unix((int64(parts[2])-julianDay1970)*secondsPerDay, int64(parts[1])<<32|int64(parts[0])).UTC()
}

// intervalTime reads months, days and milliseconds.
func intervalTime(v parquet.Value) time.Time {
	field := func(i int) int64 { return int64(binary.LittleEndian.Uint32(v.ByteArray()[4*i:])) }
	days := field(0)*daysPerMonth + field(1)
	return time.Unix(days*secondsPerDay, field(2)*int64(time.Millisecond)).UTC()
}

func appendPhysical(cell []byte, v parquet.Value) []byte {
	switch v.Kind() {
	case parquet.Boolean:
		return appendBool(cell, v.Boolean())
	case parquet.Float:
		return appendFloat(cell, float64(v.Float()), 32)
	case parquet.Double:
		return appendFloat(cell, v.Double(), 64)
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
