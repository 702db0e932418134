package data

import (
	"math"
	"strconv"
)

// Timestamp says how a date is written as a number.
type Timestamp string

// The ways.
const (
	YearMonthDay Timestamp = "yyyymmdd"
	UnixSeconds  Timestamp = "s"
	UnixMilli    Timestamp = "ms"
	UnixMicro    Timestamp = "us"
	UnixNano     Timestamp = "ns"
)

var unixUnits = []Timestamp{UnixSeconds, UnixMilli, UnixMicro, UnixNano}

// PerSecond returns how many units of a Unix time make a second, and 0 for other timestamps.
func (t Timestamp) PerSecond() float64 {
	for i, unit := range unixUnits {
		if t == unit {
			return math.Pow10(3 * i)
		}
	}
	return 0
}

// A Unix time from 1973 to 2100 shows its unit by its size.
const earliestUnix, latestUnix = 1e8, 4.1e9

// parseTimestamp reads 20240105 or a Unix time. The Timestamp is "" if the number is neither.
func parseTimestamp(number float64) (writtenDate, Timestamp) {
	if whole := int(number); number >= 1e7 && number < 1e8 && float64(whole) == number {
		d := certain(strconv.Itoa(whole/1e4), whole/100%100, whole%100)
		d.doubtful = true
		if !math.IsNaN(d.dayFirst) {
			return d, YearMonthDay
		}
	}
	for _, unit := range unixUnits {
		if seconds := number / unit.PerSecond(); seconds >= earliestUnix && seconds < latestUnix {
			midnight := math.Floor(seconds / secondsPerDay)
			days := midnight + (seconds-midnight*secondsPerDay)/secondsPerDay
			return writtenDate{dayFirst: days, monthFirst: days, doubtful: true}, unit
		}
	}
	return writtenDate{}, ""
}

// timestampOf returns the one way in which all the numbers are dates, or "".
func timestampOf(numbers []float64) (common Timestamp) {
	for _, number := range numbers {
		if math.IsNaN(number) {
			continue
		}
		d, own := parseTimestamp(number)
		years := 1970 + d.dayFirst/year
		if own == "" || common != "" && own != common || years < firstYear || years > lastYear {
			return ""
		}
		common = own
	}
	return common
}
