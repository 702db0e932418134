package files

import (
	"encoding/csv"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/xigua-nn/xigua/data"
)

// Spaces also stand inside cells, so they are the separator only on more evidence than the others
// need. Words alone, with single spaces, need this many columns and rows.
const minSpacedWords, minSpacedRows = 4, 5

// wideGap matches a line with spaces that align its cells.
var wideGap = regexp.MustCompile(`(?m)^.*\S( [ \t]|\t)[ \t]*\S.*$`)

// isSpaced reports whether splitting at spaces and tabs reads the sample better than the best
// other separator does.
func isSpaced(sample []byte, spaced, other reading) bool {
	if spaced.err != nil && len(spaced.records) < len(other.records) || len(spaced.records) == 0 {
		return false
	}
	if length, _ := usualLength(spaced.records); length == 1 {
		return false
	}
	records := spaced.records[titleLength(spaced.records):]
	if len(records[0].cells) == 1 {
		return false
	}
	if _, isMisquoted := errors.AsType[*csv.ParseError](other.err); isMisquoted && spaced.err == nil && !spaced.bareQuotes {
		return true // as in "a" "b", whose quotes close at spaces alone
	}
	others := slices.DeleteFunc(slices.Clone(other.records), func(r record) bool { return r.line < records[0].line })
	length, alike := usualLength(records)
	isRegular := alike == len(records)
	if lone := slices.DeleteFunc(slices.Clone(others), func(r record) bool { return len(r.cells) > 1 }); 2*len(lone) < len(others) {
		return isRegular && beatsSeparator(records, others, other.separator)
	}
	numbers := countCells(records, isNumber)
	switch {
	case holdsOneValue(others):
		return false
	case !isRegular: // numbers with a faulty row are to be reported, and not taken for text
		return 2*alike >= len(records) && numbers > countCells(records, isWord) && numbers > len(records)
	}
	return numbers > len(records) || namesNumbers(records) || length >= minSpacedWords && len(records) >= minSpacedRows ||
		2*len(wideGap.FindAllIndex(sample, len(records))) >= len(records)
}

// beatsSeparator reports whether a separator that most lines have is none: tabs may only align
// columns, and the commas in 1,5 2,5 are decimal marks.
func beatsSeparator(spaced, others []record, separator rune) bool {
	if separator != '\t' && countCells(spaced, isCutBy(separator)) > 0 {
		return false
	}
	fewestCells, widest := maxColumns, 0
	for _, r := range others {
		fewestCells, widest = min(fewestCells, len(r.cells)), max(widest, r.extent())
	}
	return countCells(spaced, isWord) < countCells(others, isWord) || separator == '\t' && widest > fewestCells
}

// holdsOneValue reports whether the lines are values with spaces in them, such as 1 234 or 5 Jan 2024.
func holdsOneValue(lines []record) bool {
	isSeveralNumbers := func(cell string) bool {
		return isWord(cell) && !slices.ContainsFunc(strings.Fields(cell), isWord)
	}
	return 2*countCells(lines, isOneValue) >= len(lines) && countCells(lines, isSeveralNumbers) == 0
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
