package data

import "strings"

var (
	months   = strings.Fields("january february march april may june july august september october november december")
	weekdays = strings.Fields("monday tuesday wednesday thursday friday saturday sunday")
	halves   = []string{"am", "pm"}
	ordinals = []string{"st", "nd", "rd", "th"}
)

// dateScanner takes the parts of a date from the front of a cell. A method that finds nothing takes nothing.
type dateScanner struct{ rest string }

func (s *dateScanner) take(prefix string) (ok bool) {
	s.rest, ok = strings.CutPrefix(s.rest, prefix)
	return ok
}

// skip takes any of the characters, which are not digits.
func (s *dateScanner) skip(characters string) {
	if s.rest != "" && s.rest[0]-'0' > 9 {
		s.rest = strings.TrimLeft(s.rest, characters)
	}
}

func (s *dateScanner) cut(length int) (part string) {
	part, s.rest = s.rest[:length], s.rest[length:]
	return part
}

func (s *dateScanner) oneOf(characters string) string {
	if s.rest == "" || strings.IndexByte(characters, s.rest[0]) < 0 {
		return ""
	}
	return s.cut(1)
}

func (s *dateScanner) digits() string {
	_, end := scanDigits(s.rest, 0, 0)
	return s.cut(end)
}

// day is digits, for 5th as well as 5.
func (s *dateScanner) day() string {
	day := s.digits()
	s.name(ordinals)
	return day
}

// after takes a separator and the digits after it.
func (s *dateScanner) after(separator string) string {
	if !s.take(separator) {
		return ""
	}
	return s.digits()
}

// name takes one of names, in any case, or three or more of its first letters. It returns the
// name's position from 1, or 0.
func (s *dateScanner) name(names []string) int {
	n := 0
	for n < len(s.rest) && (s.rest[n]|' ')-'a' < 26 {
		n++
	}
	if n == 0 {
		return 0
	}
	for i, name := range names {
		if n >= min(3, len(name)) && n <= len(name) && strings.EqualFold(s.rest[:n], name[:n]) {
			s.cut(n)
			return i + 1
		}
	}
	return 0
}

// number returns the value of one to four digits, or -1.
func number(digits string) int {
	if digits == "" || len(digits) > 4 {
		return -1
	}
	n, _ := scanDigits(digits, 0, 0)
	return int(n)
}
