package data

import "strings"

// missingCode is the code of the empty text in every dictionary.
const missingCode = 0

// dictionary stores each distinct text once: row i holds levels[codes[i]].
type dictionary struct {
	codes  []int32
	levels []string
}

type dictionaryBuilder struct {
	dictionary
	codeOf map[string]int32
}

func (d *dictionaryBuilder) add(text string) {
	if d.codeOf == nil {
		d.codeOf, d.levels = map[string]int32{"": missingCode}, []string{""}
	}
	code, ok := d.codeOf[text]
	if !ok {
		text = strings.Clone(text) // or it would keep its whole line alive
		code = int32(len(d.levels))
		d.codeOf[text] = code
		d.levels = append(d.levels, text)
	}
	d.codes = append(d.codes, code)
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
