package data

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Results of nameIndex.find other than a position.
const (
	notFound  = -1
	ambiguous = -2
)

// nameIndex finds columns, categories and classes: by exact name first, then by
// a unique match that ignores case and outer spaces.
type nameIndex struct{ exact, loose map[string]int }

func newNameIndex(names []string) nameIndex {
	index := nameIndex{make(map[string]int, len(names)), make(map[string]int, len(names))}
	for i, name := range names {
		index.exact[name] = i
		key := looseName(name)
		if _, taken := index.loose[key]; taken {
			i = ambiguous
		}
		index.loose[key] = i
	}
	return index
}

func (x nameIndex) find(name string) int {
	if i, ok := x.exact[name]; ok {
		return i
	}
	if i, ok := x.loose[looseName(name)]; ok {
		return i
	}
	return notFound
}

func (x nameIndex) findExactly(name string) int {
	if i, ok := x.exact[name]; ok {
		return i
	}
	return notFound
}

// looseName also takes 7.0 for 7, as pandas writes a code in a column that has gaps.
func looseName(name string) string {
	name = strings.ToLower(strings.TrimSpace(norm.NFKC.String(name)))
	if whole, ok := strings.CutSuffix(name, ".0"); ok && whole != "" && strings.Trim(whole, "0123456789") == "" {
		return whole
	}
	return withoutNoise(name)
}

// withoutNoise rounds a fraction of over 15 digits to 11, so that 0.30000000000000004 is the category 0.3.
// Models of format version 1 know such categories only in that form.
func withoutNoise(name string) string {
	if len(name) <= exactDigits || countDigits(strings.TrimPrefix(name, "-")) <= exactDigits {
		return name
	}
	for _, mark := range ".," {
		if value, _, ok := parsePlain(name, mark); ok && strings.ContainsRune(name, mark) {
			return formatNumber(rounded(value), mark)
		}
	}
	return name
}

// rounded keeps 11 digits of a number, and all of its whole part.
func rounded(value float64) float64 {
	if math.Abs(value) >= 1e10 {
		return math.Round(value)
	}
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'e', 10, 64), 64)
	return value
}

// DefaultName returns the name of a column that was given none: x1 for index 0.
func DefaultName(index int) string { return "x" + strconv.Itoa(index+1) }

func isDefaultName(name string) bool {
	n, err := strconv.Atoi(strings.TrimPrefix(name, "x"))
	return err == nil && name == DefaultName(n-1)
}

// checkNames refuses names that repeat or that JSON would alter.
func checkNames(what string, names []string) error {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		switch {
		case name == "":
			return fmt.Errorf("a %s has no name", what)
		case !utf8.ValidString(name):
			return fmt.Errorf("%s %q is not UTF-8", what, name)
		case seen[name]:
			return fmt.Errorf("%s %q appears twice", what, name)
		}
		seen[name] = true
	}
	return nil
}

// listNames quotes the first few names, for a message.
func listNames(names []string) string {
	const shown = 20
	var quoted []string
	for _, name := range names[:min(shown, len(names))] {
		quoted = append(quoted, fmt.Sprintf("%.80q", name))
	}
	if len(names) > shown {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-shown))
	}
	return strings.Join(quoted, ", ")
}
