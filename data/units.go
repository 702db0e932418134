package data

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/currency"
	"golang.org/x/text/unicode/norm"
)

// measure is a cell that is split into a number and its unit.
type measure struct {
	number string  // as written; "" if the cell has several parts, as 2h 50m and 13:41 do
	total  float64 // of those parts
	unit   string  // "" for none
	// isFormatted says that the unit is no more than a currency's symbol or %, which any number may have.
	isFormatted bool
	isClock     bool // it is a time of day
}

// maxMeasureLength spares sentences the search for a number in them.
const maxMeasureLength = 48

// parseMeasure reads 75.2 kg, R$ 2,042.40, 395万, 2h 50m and 1:41 PM, as well as plain numbers.
func parseMeasure(cell string) (measure, bool) {
	cell = strings.TrimSpace(cell)
	if len(cell) > maxMeasureLength {
		return measure{number: cell, isFormatted: true}, isAnyNumber(cell)
	}
	for _, noCents := range []string{",-", ".-", ",–", ".–"} {
		if amount, ok := strings.CutSuffix(cell, noCents); ok {
			m, ok := parseMeasure(amount)
			m.unit, m.isFormatted = cmp.Or(m.unit, noCents), false
			return m, ok && amount != ""
		}
	}
	if share, ok := strings.CutPrefix(cell, "%"); ok && isAnyNumber(share+"%") { // as in Turkish
		return measure{number: share + "%", unit: "% first"}, true
	}
	if isAnyNumber(cell) {
		return measure{number: cell, unit: symbolOf(cell), isFormatted: true}, true
	}
	cell = typography.Replace(norm.NFKC.String(cell))
	if m, ok := parseClock(cell); ok {
		return m, true
	}
	if duration, ok := strings.CutPrefix(cell, "PT"); ok { // ISO 8601
		return parseParts(strings.ToLower(duration), false)
	}
	if feet, inches, ok := strings.Cut(cell, "'"); ok && strings.HasSuffix(inches, `"`) { // no mark between thousands
		cell = feet + "ft" + inches
	}
	first := strings.IndexFunc(cell, isDigit)
	if first < 0 {
		return measure{}, false
	}
	if first > 0 && cell[first-1] == '.' && (first == 1 || !isLetterAt(cell, first-2)) {
		first--
	}
	sign, prefix := "", cell[:first]
	if strings.Contains(prefix, "-") {
		sign = "-"
	}
	prefix = strings.Trim(prefix, "+- ")
	number, rest := cutNumber(cell[first:])
	if prefix == "" && strings.ContainsFunc(rest, isDigit) {
		if m, ok := parseParts(cell[first:], sign != ""); ok {
			return m, true
		}
	}
	unit := unitName(rest)
	if !isAnyNumber(sign+number) || prefix != "" && !isCurrency(prefix) || unit != "" && !isUnit(unit) {
		return measure{}, false
	}
	return measure{number: sign + number, unit: strings.TrimSpace(strings.TrimSuffix(prefix, ".") + " " + unit)}, true
}

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

func isLetterAt(text string, i int) bool {
	return text[i] >= utf8.RuneSelf || unicode.IsLetter(rune(text[i]))
}

func isCurrencySymbol(r rune) bool { return unicode.Is(unicode.Sc, r) }

// symbolOf returns the currency's symbol or the % of a number.
func symbolOf(number string) string {
	for _, r := range number {
		if r == '%' || r == '％' || isCurrencySymbol(r) {
			return norm.NFKC.String(string(r))
		}
	}
	return ""
}

// cutNumber splits text after its first digits and the marks between them.
func cutNumber(text string) (number, rest string) {
	end := 0
	for i := 0; i < len(text) && strings.IndexByte("0123456789.,' ", text[i]) >= 0; i++ {
		if isDigit(rune(text[i])) {
			end = i + 1
		}
	}
	return text[:end], text[end:]
}

// isCurrency tells R$ and USD, which stand before an amount, from the letters of a code such as C85.
func isCurrency(prefix string) bool {
	if _, err := currency.ParseISO(prefix); err == nil && prefix == strings.ToUpper(prefix) {
		return true
	}
	hasSymbol := strings.ContainsFunc(prefix, isCurrencySymbol) && utf8.RuneCountInString(prefix) <= 4
	return hasSymbol || slices.Contains([]string{"Rs", "Rp", "kr", "RM", "RMB", "Fr", "Ksh", "zł", "Kč"}, strings.TrimSuffix(prefix, "."))
}

// isUnit allows km/h, m2 and L/100km, but not the rest of a code such as 12-B or 3F7A.
func isUnit(unit string) bool {
	first, _ := utf8.DecodeRuneInString(unit)
	if !unicode.IsLetter(first) && !isCurrencySymbol(first) && !strings.ContainsRune(`°%‰/'"′`, first) {
		return false
	}
	above, _, _ := strings.Cut(unit, "/")
	return !strings.ContainsFunc(strings.TrimRight(above, "23"), isDigit) && strings.Count(unit, " ") <= 2
}

// unitName gives one name to Days and day, but keeps M and m apart.
func unitName(written string) string {
	name := strings.TrimRight(strings.TrimSpace(written), ".")
	lower := strings.ToLower(name)
	if isMega := len(name) <= 3 && strings.HasPrefix(name, "M") && len(familiesOf(lower)) == 0; isMega { // MW is not mW
		name = "M" + lower[1:]
	} else if utf8.RuneCountInString(name) > 1 {
		name = lower
	}
	if singular, ok := strings.CutSuffix(name, "s"); ok && len(singular) > 1 && len(familiesOf(singular)) > 0 {
		return singular
	}
	return name
}

// parseParts reads a sum of parts in falling units of one family, such as 2h 50m and 5'11".
func parseParts(text string, negative bool) (measure, bool) {
	var numbers []float64
	var units []string
	for text != "" {
		number, rest := cutNumber(text)
		end := strings.IndexFunc(rest, isDigit)
		if end < 0 {
			end = len(rest)
		}
		value, _, ok := parsePlain(strings.Replace(number, ",", ".", 1), '.')
		if !ok || rest == "" { // as in m2
			return measure{}, false
		}
		numbers, units, text = append(numbers, value), append(units, unitName(strings.Trim(rest[:end], ", "))), rest[end:]
	}
	for _, family := range familiesOf(units...) {
		m := measure{unit: family.base}
		for i, number := range numbers {
			m.total += number * family.sizes[units[i]]
		}
		if negative {
			m.total = -m.total
		}
		if slices.IsSortedFunc(units, func(a, b string) int { return int(family.sizes[b] - family.sizes[a]) }) {
			return m, true
		}
	}
	return measure{}, false
}
