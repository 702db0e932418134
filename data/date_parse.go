package data

import (
	"math"
	"strings"
	"time"
)

const secondsPerDay = 24 * 60 * 60

// writtenDate is a cell as days since 1970 in each order, or NaN in an order that makes no date.
// The two differ only for forms such as 01/02/2024.
type writtenDate struct {
	dayFirst, monthFirst float64
	// doubtful marks 20240105, 10.11.12, 2011-12 and 4711-03, which alone are more likely a number,
	// a version, a season and a code.
	doubtful bool
	offset   int32 // from UTC in seconds, or noOffset
}

func (d writtenDate) proves() DateOrder {
	switch {
	case math.IsNaN(d.monthFirst):
		return DayFirst
	case math.IsNaN(d.dayFirst):
		return MonthFirst
	}
	return ""
}

func (d writtenDate) in(order DateOrder) float64 {
	if order == MonthFirst {
		return d.monthFirst
	}
	return d.dayFirst
}

// parseDate reads a date with any time of day and zone after it, or a [Timestamp].
func parseDate(cell string) (writtenDate, bool) {
	s := dateScanner{strings.TrimSpace(cell)}
	if number, _, ok := parsePlain(s.rest, '.'); ok {
		d, stamp := parseTimestamp(number)
		return d, stamp != ""
	}
	s.name(weekdays)
	s.skip(", ")
	d, ok := s.date()
	if !ok || math.IsNaN(d.dayFirst) && math.IsNaN(d.monthFirst) {
		return writtenDate{}, false
	}
	seconds, ok := s.clock()
	d.offset = s.zone()
	if !ok || s.rest != "" {
		return writtenDate{}, false
	}
	d.dayFirst += seconds / secondsPerDay
	d.monthFirst += seconds / secondsPerDay
	return d, true
}

func (s *dateScanner) date() (writtenDate, bool) {
	if month := s.name(months); month > 0 { // Jan 5, 2024 or Jan 2024
		s.skip(" -/.")
		day := s.day()
		if len(day) == 4 {
			return certain(day, month, 1), true
		}
		s.skip(", -/")
		return certain(s.digits(), month, number(day)), len(day) <= 2
	}
	first := s.day()
	switch {
	case len(first) == 8:
		return certain(first[:4], number(first[4:6]), number(first[6:])), true
	case len(first) == 4:
		return s.afterYear(first)
	case len(first) == 1 || len(first) == 2:
		return s.beforeYear(first)
	}
	return writtenDate{}, false
}

// afterYear reads the rest of 2024-01-05, 2024-01, 2024/1/5, 2024-Jan-05, 2024Q1 or 2024年1月5日.
func (s *dateScanner) afterYear(year string) (writtenDate, bool) {
	if s.take("年") {
		month, day := s.digits(), "1"
		ok := s.take("月")
		if written := s.digits(); written != "" {
			day, ok = written, ok && (s.take("日") || s.take("号"))
		}
		return certain(year, number(month), number(day)), ok
	}
	if quarter, ok := strings.CutPrefix(strings.TrimLeft(s.rest, "- "), "Q"); ok {
		s.rest = ""
		return certain(year, 3*number(quarter)-2, 1), true
	}
	separator := s.oneOf("-/.")
	if month := s.name(months); month > 0 {
		return certain(year, month, number(s.after(separator))), separator != ""
	}
	month := s.digits()
	if s.rest == "" {
		d := certain(year, number(month), 1)
		d.doubtful = year < "1700" || year > "2200" || number(month) == (number(year)+1)%100
		return d, separator != "." && len(month) == 2
	}
	day := s.after(separator)
	d := certain(year, number(month), number(day))
	d.doubtful = separator == "." && len(month)+len(day) < 4
	return d, separator != "" && len(month) <= 2 && len(day) <= 2
}

// beforeYear reads the rest of 5 Jan 2024, 05-Jan-24, 5.1.2024 or 1/5/24.
func (s *dateScanner) beforeYear(first string) (writtenDate, bool) {
	separator := s.oneOf("-/.")
	s.skip(" ")
	if month := s.name(months); month > 0 {
		s.skip(", -/.")
		return certain(s.digits(), month, number(first)), true
	}
	second := s.digits()
	year := s.after(separator)
	d := certain(year, number(second), number(first))
	if separator != "." { // dots are used only with the day first
		d.monthFirst = daysSince1970(year, number(first), number(second))
	}
	if len(year) == 2 && separator != "/" {
		d.doubtful = first[0] != '0' && !strings.HasPrefix(second, "0")
		return d, separator != "" && len(first) == 2 && len(second) == 2
	}
	return d, separator != "" && len(second) <= 2
}

// clock reads what follows a date: nothing, or a time such as T13:30:00.5 or 1:30 PM.
func (s *dateScanner) clock() (seconds float64, ok bool) {
	if s.rest == "" {
		return 0, true
	}
	s.skip("T,: \u00a0")
	hours := s.digits()
	hour, minute, second := number(hours), 0, 0
	hasMinutes := s.take(":")
	if len(hours) == len("133000") {
		hour, minute, second, hasMinutes = number(hours[:2]), number(hours[2:4]), number(hours[4:]), true
	} else if hasMinutes {
		minute = number(s.digits())
		if s.take(":") {
			second = number(s.digits())
			if s.oneOf(".,") != "" {
				seconds, _, _ = parsePlain("0."+s.digits(), '.')
			}
		}
	}
	s.skip(" \u00a0\u202f")
	if half := s.halfOfDay(); half > 0 && hour >= 0 && hour <= 12 {
		hour = hour%12 + 12*(half-1)
	} else if half > 0 || !hasMinutes {
		return 0, false
	}
	ok = min(hour, minute, second) >= 0 && minute < 60 && second <= 60 && (hour < 24 || hour == 24 && minute+second == 0)
	return seconds + float64(hour*3600+minute*60+second), ok
}

// zone reads Z, UTC, +01:00, GMT+1 or -0500 EST. A name such as EST alone stands for several offsets, so it gives none.
func (s *dateScanner) zone() (offset int32) {
	const capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ "
	offset = noOffset
	if name := strings.TrimSpace(s.rest); name == "Z" || name == "UTC" || name == "GMT" {
		offset = 0
	}
	s.skip(capitals)
	sign := s.oneOf("+-")
	if sign == "" {
		return offset
	}
	hours := s.digits()
	minutes := s.after(":")
	if len(hours) > 2 {
		hours, minutes = hours[:len(hours)-2], hours[len(hours)-2:]
	}
	s.after(":")
	s.skip(capitals)
	offset = int32(max(number(hours), 0)*3600 + max(number(minutes), 0)*60)
	if sign == "-" {
		return -offset
	}
	return offset
}

func certain(year string, month, day int) writtenDate {
	days := daysSince1970(year, month, day)
	return writtenDate{dayFirst: days, monthFirst: days, offset: noOffset}
}

// daysSince1970 returns NaN for a day that does not exist.
func daysSince1970(writtenYear string, month, day int) float64 {
	year := number(writtenYear)
	switch {
	case len(writtenYear) == 2:
		year = 1969 + (year+31)%100 // 69 is 1969 and 68 is 2068, as in POSIX
	case len(writtenYear) != 4:
		return math.NaN()
	}
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if month < 1 || month > 12 || day < 1 || day > 31 || day > 28 && t.Day() != day {
		return math.NaN()
	}
	return float64(t.Unix() / secondsPerDay)
}
