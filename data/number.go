package data

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

var (
	errNotANumber  = errors.New("is not a number: correct it, leave the cell empty, or list it in the Missing option. If the column holds codes, list it in the Text option")
	errDecimalMark = errors.New("may have a decimal comma or a thousands mark: set the Decimal option to say which")
	errOtherMark   = errors.New("does not use the same decimal mark as the other numbers")
)

// isMissingText reports whether a cell means "no value" in any column.
func isMissingText(cell string) bool {
	switch cell {
	case "", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "null", "NULL", `\N`, "NaT", "0001-01-01T00:00:00Z", // the last is Go's zero time
		"#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!":
		return true
	}
	return false
}

// isMissingNumber adds the markers that among texts may be real categories.
func isMissingNumber(cell string) bool {
	if isMissingText(cell) {
		return true
	}
	if cell = strings.TrimSpace(cell); len(cell) > len("missing") {
		return false
	}
	switch looseName(cell) {
	case "", "na", "n/a", "n.a.", "#n/a", "nan", "-nan", "null", "(null)", "none", "nil", "missing", "unknown", "undefined", "not available", "未知", "-", "--", "–", "—", ".":
		return true
	}
	return false
}

// ParseNumber reads a cell as people write numbers: 1e3, 1,234.5, −2, (2), $5
// or 12% (which is 0.12). decimal is the decimal mark, '.' or ','. A marker of
// a missing value gives NaN and true.
func ParseNumber(cell string, decimal rune) (value float64, ok bool) {
	cell = strings.TrimSpace(cell)
	if value, _, ok = parsePlain(cell, decimal); ok {
		return value, true
	}
	if isMissingNumber(cell) {
		return math.NaN(), true
	}
	return parseFormatted(cell, decimal)
}

// DecimalMark returns the decimal mark, '.' or ',', that the cells prove: 1,5
// proves a comma, while 1,234 proves nothing. It returns 0 if they prove
// neither or both.
func DecimalMark(cells []string) rune {
	var found rune
	for _, cell := range cells {
		i := strings.LastIndexAny(cell, ".,")
		if i < 0 || rune(cell[i]) == found {
			continue
		}
		mark := rune(cell[i])
		if parses(cell, mark) && !parses(cell, otherMark(mark)) {
			if found != 0 {
				return 0
			}
			found = mark
		}
	}
	return found
}

func parses(cell string, decimal rune) bool {
	_, ok := ParseNumber(cell, decimal)
	return ok
}

func otherMark(decimal rune) rune {
	if decimal == ',' {
		return '.'
	}
	return ','
}

// readNumber is ParseNumber with reasons. It does not guess at a comma when the
// decimal mark is unknown.
func readNumber(cell string, decimal rune) (float64, error) {
	value, ok := ParseNumber(cell, decimal)
	switch {
	case ok && decimal == 0 && strings.Contains(cell, ",") && parses(cell, ','):
		return 0, errDecimalMark
	case ok:
		return value, nil
	case parses(cell, otherMark(decimal)):
		return 0, errOtherMark
	}
	return 0, errNotANumber
}

var (
	typography = strings.NewReplacer("−", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "’", "'")
	thousands  = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(?:[., ']\d{2,3})*[., ']\d{3}$`)
)

func parseFormatted(cell string, decimal rune) (float64, bool) {
	if !strings.ContainsFunc(cell, unicode.IsDigit) {
		value, err := strconv.ParseFloat(cell, 64) // the spellings of infinity
		return value, err == nil
	}
	if strings.ContainsFunc(cell, isWordLetter) {
		return 0, false
	}
	if utf8.RuneCountInString(cell) < len(cell) { // not ASCII
		cell = typography.Replace(width.Fold.String(cell))
	}
	if strings.HasPrefix(cell, "(") && strings.HasSuffix(cell, ")") {
		cell = "-" + cell[1:len(cell)-1]
	} else if number, isNegative := strings.CutSuffix(cell, "-"); isNegative {
		cell = "-" + number
	}
	cell = withoutCurrency(cell)
	exponent := ""
	if number, isPercent := strings.CutSuffix(cell, "%"); isPercent {
		cell, exponent = strings.TrimSpace(number), "e-2"
	}
	group := otherMark(decimal)
	whole, _, _ := strings.Cut(cell, string(otherMark(group)))
	if thousands.MatchString(whole) {
		cell = strings.Join(strings.FieldsFunc(whole, func(r rune) bool {
			return r == group || r == ' ' || r == '\''
		}), "") + cell[len(whole):]
	}
	value, _, ok := parsePlain(cell+exponent, decimal)
	return value, ok
}

// isWordLetter spares most texts the slow search for a number in them.
func isWordLetter(r rune) bool {
	return r < utf8.RuneSelf && unicode.IsLetter(r) && r != 'e' && r != 'E'
}

// withoutCurrency drops a symbol, and a space beside it, from either end of a signed number.
func withoutCurrency(cell string) string {
	sign := ""
	if strings.HasPrefix(cell, "-") || strings.HasPrefix(cell, "+") {
		sign, cell = cell[:1], cell[1:]
	}
	if r, size := utf8.DecodeRuneInString(cell); unicode.Is(unicode.Sc, r) {
		cell = strings.TrimPrefix(cell[size:], " ")
	}
	if r, size := utf8.DecodeLastRuneInString(cell); unicode.Is(unicode.Sc, r) {
		cell = strings.TrimSuffix(cell[:len(cell)-size], " ")
	}
	return sign + cell
}

func formatNumber(value float64, decimal rune) string {
	if math.IsNaN(value) {
		return ""
	}
	format := byte('f')
	if math.Abs(value) >= 1e21 {
		format = 'g'
	}
	text := strconv.FormatFloat(value, format, -1, 64)
	if decimal == ',' {
		return strings.Replace(text, ".", ",", 1)
	}
	return text
}
