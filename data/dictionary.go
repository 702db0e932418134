package data

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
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

// counts returns the number of rows with each code.
func (d dictionary) counts() []int {
	counts := make([]int, len(d.levels))
	for _, code := range d.codes {
		counts[code]++
	}
	return counts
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

// categories is tally, with the spellings of one category counted as the commonest of them, unless exact.
func (d dictionary) categories(rows []int, exact bool) map[string]int {
	tally := d.tally(rows)
	if exact {
		return tally
	}
	for _, texts := range spellingsOf(tally) {
		for _, text := range texts[1:] {
			tally[texts[0]] += tally[text]
			delete(tally, text)
		}
	}
	return tally
}

// spellingsOf lists the texts that seem to be one word, such as Male and MALE, or yes and Y, the commonest first.
func spellingsOf(tally map[string]int) (words [][]string) {
	texts := slices.SortedFunc(maps.Keys(tally), commonestFirst(tally))
	wordOf, isBool := looseName, areBools(texts)
	if isBool {
		wordOf = func(text string) string {
			truth, _ := truthOf(text)
			return strconv.FormatBool(truth)
		}
	}
	positions, longest := map[string]int{}, 0
	for _, text := range texts {
		word := wordOf(text)
		if _, seen := positions[word]; !seen {
			positions[word], words = len(words), append(words, nil)
		}
		words[positions[word]] = append(words[positions[word]], text)
		longest = max(longest, utf8.RuneCountInString(text))
	}
	isAlphabet, isGenotypes := longest == 1 && len(words) > maxAutoClasses, longest == 2 && len(words) == 1
	if isAlphabet || isGenotypes { // a to z with A to Z, and AA, Aa, aa, differ by case on purpose
		return nil
	}
	return slices.DeleteFunc(words, func(texts []string) bool {
		return len(texts) == 1 || !isBool && slices.ContainsFunc(texts, caseHasMeaning)
	})
}

var innerCapital = regexp.MustCompile(`\p{Ll}\p{Lu}`)

// caseHasMeaning tells symbols such as mW and AaBb from words such as iPhone.
func caseHasMeaning(text string) bool {
	return utf8.RuneCountInString(text) <= 4 && innerCapital.MatchString(text)
}

func commonestFirst(tally map[string]int) func(a, b string) int {
	return func(a, b string) int { return cmp.Or(tally[b]-tally[a], cmp.Compare(a, b)) }
}

// positionsIn returns, for each code, the position of its text in an index, or notFound.
func (d dictionary) positionsIn(index nameIndex) []int {
	positions := make([]int, len(d.levels))
	for code, level := range d.levels {
		positions[code] = notFound
		if code != missingCode {
			positions[code] = max(notFound, index.find(level))
		}
	}
	return positions
}
