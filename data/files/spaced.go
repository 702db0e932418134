package files

import (
	"slices"
	"strings"

	"github.com/xigua-nn/xigua/data"
)

// Spaces also stand inside cells, so they are the separator only on more evidence than the others need.
// A table of words alone needs this many columns and rows.
const minSpacedWords, minSpacedRows = 4, 5

// isSpaced reports whether splitting at spaces and tabs reads the sample better than the best
// other separator does.
func isSpaced(spaced, other reading) bool {
	if spaced.err != nil && len(spaced.records) < len(other.records) || len(spaced.records) == 0 || len(other.records) == 0 {
		return false
	}
	records := spaced.records[titleLength(spaced.records):]
	length, alike := usualLength(records)
	isRegular := alike == len(records)
	if length == 1 || len(records[0].cells) == 1 {
		return false
	}
	others := slices.DeleteFunc(slices.Clone(other.records), func(r record) bool { return r.line < records[0].line })
	if _, otherAlike := usualLength(others); 2*otherAlike > len(others) {
		// Tabs may align columns, and the commas in 1,5 2,5 are decimal marks.
		if !isRegular || other.separator != '\t' && countCells(records, isCutBy(other.separator)) > 0 {
			return false
		}
		return countCells(records, isWord) < countCells(others, isWord) || other.separator == '\t' && otherAlike < len(others)
	}
	if 2*countCells(others, isOneValue) >= len(others) { // 1 234, or 5 Jan 2024
		return false
	}
	numbers := countCells(records, isNumber)
	if isRegular {
		return numbers >= max(1, len(records)/2) || length >= minSpacedWords && len(records) >= minSpacedRows
	}
	// A table of numbers with a faulty row is to be reported, and not taken for text.
	return 2*alike >= len(records) && numbers > countCells(records, isWord) && numbers > len(records)
}

func isWord(cell string) bool   { return classify(cell) == wordCell }
func isNumber(cell string) bool { return classify(cell) == numberCell }

func isOneValue(cell string) bool { return isNumber(cell) || data.IsDate(cell) }

func isCutBy(separator rune) func(string) bool {
	return func(cell string) bool { return strings.ContainsRune(cell, separator) && !isNumber(cell) }
}

func countCells(records []record, counts func(cell string) bool) (n int) {
	for _, r := range records {
		for _, cell := range r.cells {
			if counts(cell) {
				n++
			}
		}
	}
	return n
}

// uncommentHeader drops the # that NumPy and gnuplot put before the names.
func uncommentHeader(records []record) {
	length, _ := usualLength(records[min(1, len(records)):])
	for i := 0; i < len(records) && records[i].cells[0] == "#"; i++ {
		if len(records[i].cells) == length+1 {
			records[i].cells = records[i].cells[1:]
		}
	}
}
