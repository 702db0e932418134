package data

import (
	"regexp"
	"strings"
)

// spokenClock matches 14h52, 14:52 Uhr and 14時52分.
var spokenClock = regexp.MustCompile(`^(\D*\d\d?) ?[h時时点시:.] ?(\d\d)( ?Uhr| ?h|分|분)?$`)

// parseClock reads a time of day, such as 13:41 or 1:41 PM, or a duration, such as 27:05:00 or pandas'
// 2 days 03:00:00.
func parseClock(cell string) (measure, bool) {
	if parts := spokenClock.FindStringSubmatch(cell); parts != nil && (parts[3] == " Uhr" || !strings.Contains(cell, ".")) {
		cell = parts[1] + ":" + parts[2]
	}
	s, sign, days := dateScanner{cell}, 1.0, 0.0
	if s.take("-") {
		sign = -1
	}
	count, clock, hasDays := strings.Cut(s.rest, " day")
	if hasDays {
		whole, _, ok := parsePlain(count, '.')
		if !ok {
			return measure{}, false
		}
		days, sign, s.rest = sign*whole, 1, strings.TrimLeft(clock, "s, +") // -1 days +23:00:00 is an hour ago
	}
	half := s.halfOfDay()
	parts, fraction := s.clockParts()
	s.skip(" ")
	half = max(half, s.halfOfDay())
	if s.rest != "" || len(parts) == 0 || len(parts) == 1 && half == 0 || half > 0 && parts[0] > 12 {
		return measure{}, false
	}
	if len(parts) == 2 && fraction >= 0 { // 1:02.5 is minutes and seconds
		parts = append([]int{0}, parts...)
	}
	if half > 0 {
		parts[0] = parts[0]%12 + 12*(half-1)
	}
	m := measure{unit: seconds}
	if len(parts) < 3 && !hasDays {
		m.unit = twoFields
	}
	parts = append(parts, 0, 0)
	total := sign * (float64(parts[0]*3600+parts[1]*60+parts[2]) + max(fraction, 0))
	m.total, m.isClock = (days*secondsPerDay+total)/conversion(m.unit, seconds), !hasDays && sign > 0 && total <= secondsPerDay
	return m, true
}

// clockParts takes up to three numbers with colons between them. The fraction after them is −1 if there is none.
func (s *dateScanner) clockParts() (parts []int, fraction float64) {
	first := number(s.digits())
	if first < 0 {
		return nil, -1
	}
	parts = []int{first}
	for len(parts) < 3 && s.take(":") {
		digits := s.digits()
		if len(digits) != 2 || number(digits) >= 60 {
			return nil, -1
		}
		parts = append(parts, number(digits))
	}
	if len(parts) == 1 || s.oneOf(".,") == "" {
		return parts, -1
	}
	fraction, _, _ = parsePlain("0."+s.digits(), '.')
	return parts, fraction
}

// halfOfDay takes AM, which gives 1, or PM, which gives 2. Otherwise it gives 0.
func (s *dateScanner) halfOfDay() int {
	for i, names := range [][]string{{"a.m.", "上午", "午前", "오전"}, {"p.m.", "下午", "午後", "오후"}} {
		for _, name := range names {
			if s.take(name) {
				s.skip(" ")
				return i + 1
			}
		}
	}
	return s.name(halves)
}
