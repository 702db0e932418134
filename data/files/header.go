package files

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/xigua-nn/xigua/data"
)

type cellType int

const (
	missingCell cellType = iota
	numberCell
	wordCell
)

func classify(cell string) cellType {
	value, ok := data.ParseNumber(cell, '.')
	if !ok {
		value, ok = data.ParseNumber(cell, ',')
	}
	switch {
	case !ok:
		return wordCell
	case math.IsNaN(value):
		return missingCell
	}
	return numberCell
}

func (r record) allWords() bool {
	return !slices.ContainsFunc(r.cells, func(cell string) bool { return classify(cell) == numberCell })
}

// evidence counts columns by how their first cell compares with those below.
type evidence struct {
	wordOverNumbers int // or over dates; speaks for a header
	newCategory     int // a word over others that repeat, while it does not
	number          int // or a date over dates; speaks against a header
	recurringWord   int // likewise
	words           int
}

func weigh(records []record) evidence {
	var e evidence
	for column, top := range records[0].cells {
		switch classify(top) {
		case numberCell:
			e.number++
		case wordCell:
			e.words++
			numbers, words, tally := surveyColumn(records, column)
			overDates := 2*countDates(tally) > words
			switch {
			case numbers > words, overDates && !data.IsDate(top):
				e.wordOverNumbers++
			case overDates:
				e.number++
			case tally[strings.TrimSpace(top)] > 0:
				e.recurringWord++
			case words >= 10 && words >= 5*len(tally):
				e.newCategory++
			}
		}
	}
	return e
}

// surveyColumn counts the cells below the first record.
func surveyColumn(records []record, column int) (numbers, words int, tally map[string]int) {
	tally = map[string]int{}
	for _, r := range records[1:] {
		if column >= len(r.cells) {
			continue
		}
		switch cell := strings.TrimSpace(r.cells[column]); classify(cell) {
		case numberCell:
			numbers++
		case wordCell:
			words++
			tally[cell]++
		}
	}
	return numbers, words, tally
}

func countDates(tally map[string]int) (dates int) {
	for cell, count := range tally {
		if data.IsDate(cell) {
			dates += count
		}
	}
	return dates
}

// withMissing returns a copy of the records in which the given words count as missing.
func withMissing(records []record, words []string) []record {
	records = slices.Clone(records)
	for i, r := range records {
		records[i].cells = slices.Clone(r.cells)
		for j, cell := range r.cells {
			if slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, strings.TrimSpace(cell)) }) {
				records[i].cells[j] = "NA"
			}
		}
	}
	return records
}

// namesNumbers reports whether the first record is surely a header.
func namesNumbers(records []record) bool {
	if !records[0].allWords() {
		return false
	}
	return weigh(records).wordOverNumbers > 0
}

func startsWithHeader(records []record) (bool, error) {
	first, e := records[0], weigh(records)
	switch {
	case e.words == 1 && first.extent() == 1 && tableWidth(records) > 1:
		return false, fmt.Errorf("line %d looks like a title with no header below it: delete it, or set the Header option", first.line)
	case e.number == 0:
		return e.wordOverNumbers > 0 || 2*e.recurringWord < e.words, nil
	case e.wordOverNumbers > e.number, e.wordOverNumbers > 0 && countsUp(first):
		return true, nil
	case e.wordOverNumbers == 0 && !countsUp(first) && (e.newCategory == 0 || e.recurringWord > 0):
		return false, nil
	}
	return false, fmt.Errorf("line %d could be a header or a row (%.80q): set the Header option to %s or %s",
		first.line, strings.Join(first.cells, " "), HeaderYes, HeaderNo)
}

// countsUp reports whether a record's numbers look like names: 0, 1, 2 as
// pandas writes them, or consecutive years.
func countsUp(r record) bool {
	var numbers []int
	for _, cell := range r.cells {
		if classify(cell) != numberCell {
			continue
		}
		n, err := strconv.Atoi(strings.TrimSpace(cell))
		if err != nil || len(numbers) > 0 && n != numbers[len(numbers)-1]+1 {
			return false
		}
		numbers = append(numbers, n)
	}
	return len(numbers) >= 3 && numbers[0] == 0 || len(numbers) >= 2 && numbers[0] >= 1900 && numbers[0] < 2100
}
