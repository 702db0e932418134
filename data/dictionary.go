package data

import (
	"cmp"
	"regexp"
	"slices"
	"unicode/utf8"
)

// missingCode is the code of the empty text in every dictionary.
const missingCode = 0

// dictionary stores each distinct text once: row i holds levels[codes[i]].
type dictionary struct {
	codes  []int32
	levels []string
}

// subset keeps no more texts than there are rows, so that work on a few rows of a large table is small.
func (d dictionary) subset(rows []int) dictionary {
	s := dictionary{pick(d.codes, rows), d.levels}
	if len(d.levels) <= len(rows) {
		return s
	}
	s.levels = []string{""}
	renumbered := map[int32]int32{missingCode: missingCode}
	for i, code := range s.codes {
		if _, seen := renumbered[code]; !seen {
			renumbered[code] = int32(len(s.levels))
			s.levels = append(s.levels, d.levels[code])
		}
		s.codes[i] = renumbered[code]
	}
	return s
}

// tally returns the texts that occur in rows, with their counts.
func (d dictionary) tally(rows []int) map[string]int {
	counts := make([]int, len(d.levels))
	for _, row := range rows {
		counts[d.codes[row]]++
	}
	tally := map[string]int{}
	for code, count := range counts {
		if code != missingCode && count > 0 {
			tally[d.levels[code]] = count
		}
	}
	return tally
}

// categories is tally, with Male, MALE and male counted as the commonest of them.
func (d dictionary) categories(rows []int) map[string]int {
	tally := d.tally(rows)
	spelledAs := map[string][]string{}
	longest := 0
	for text := range tally {
		spelledAs[looseName(text)] = append(spelledAs[looseName(text)], text)
		longest = max(longest, utf8.RuneCountInString(text))
	}
	isAlphabet, isGenotypes := longest == 1 && len(spelledAs) > maxAutoClasses, longest == 2 && len(spelledAs) == 1
	if isAlphabet || isGenotypes { // a to z with A to Z, and AA, Aa, aa, differ by case on purpose
		return tally
	}
	for _, texts := range spelledAs {
		if len(texts) == 1 || slices.ContainsFunc(texts, caseHasMeaning) {
			continue
		}
		slices.SortFunc(texts, commonestFirst(tally))
		for _, text := range texts[1:] {
			tally[texts[0]] += tally[text]
			delete(tally, text)
		}
	}
	return tally
}

var innerCapital = regexp.MustCompile(`\p{Ll}\p{Lu}`)

// caseHasMeaning tells symbols such as mW and AaBb from words such as iPhone.
func caseHasMeaning(text string) bool {
	return utf8.RuneCountInString(text) <= 4 && innerCapital.MatchString(text)
}

func commonestFirst(tally map[string]int) func(a, b string) int {
	return func(a, b string) int { return cmp.Or(tally[b]-tally[a], cmp.Compare(a, b)) }
}

// positionsIn returns, for each code, the position of its text in known, or
// notFound.
func (d dictionary) positionsIn(known []string) []int {
	index := newNameIndex(known)
	positions := make([]int, len(d.levels))
	for code, level := range d.levels {
		positions[code] = notFound
		if code != missingCode {
			positions[code] = max(notFound, index.find(level))
		}
	}
	return positions
}
