package files

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xigua-nn/xigua/data"
)

const (
	sampleRecords = 300
	maxTitleLines = 50
)

// layout is what the start of a file or a sheet shows about the whole.
type layout struct {
	first     record // the header or the first row; anything above it is a title
	hasHeader bool
	width     int
	profile   profile

	skipsRepeats bool // of the header
	hasRowNames  bool
	dropped      int // leading columns that are left out
}

// findLayout is given the first records that are not blank. It also returns those below the title.
func findLayout(sample []record, options Options) (l layout, records []record, err error) {
	if len(sample) == 0 {
		return l, nil, errors.New("the file is empty")
	}
	records = sample
	if options.Header != HeaderNo {
		records = records[titleLength(records):]
	}
	if len(records) < len(sample) {
		options.note("took the text above line %d for a title", records[0].line)
	}
	l.first, l.width = records[0], tableWidth(records)
	l.hasHeader = options.Header == HeaderYes
	if options.Header == "" || options.Header == HeaderAuto {
		if l.hasHeader, err = startsWithHeader(withMissing(withoutRepeats(records), options.Missing)); err != nil {
			return l, nil, err
		}
		if !l.hasHeader {
			options.note("found no header, so the columns are called x1 to x%d", l.width)
		}
	}
	rows := records
	if l.hasHeader {
		rows = withoutRepeats(records)[1:]
		l.skipsRepeats = options.Header != HeaderYes || len(rows) > 0 && namesNumbers(withoutRepeats(records))
	}
	l.profile = newProfile(rows, l.width)
	return l, records, nil
}

// withoutRepeats drops the copies of the first record, unless they are most of the records.
func withoutRepeats(records []record) []record {
	others := slices.DeleteFunc(slices.Clone(records[1:]), func(r record) bool { return slices.Equal(r.cells, records[0].cells) })
	if 2*len(others) <= len(records) {
		return records
	}
	return slices.Insert(others, 0, records[0])
}

// usualLength returns the commonest number of cells above one, and how many
// records have it.
func usualLength(records []record) (length, count int) {
	length = 1
	counts := map[int]int{}
	for _, r := range records {
		if n := len(r.cells); n > 1 {
			counts[n]++
			if counts[n] > count || counts[n] == count && n > length {
				length, count = n, counts[n]
			}
		}
	}
	return length, count
}

// usualExtent is usualLength without the empty cells that trailing separators make.
func usualExtent(records []record) int {
	length, _ := usualLength(records)
	extent := 1
	for _, r := range records {
		if len(r.cells) == length {
			extent = max(extent, r.extent())
		}
	}
	return extent
}

func tableWidth(records []record) int {
	first := records[0]
	return max(first.extent(), min(len(first.cells), usualExtent(records)))
}

// titleLength counts the records above the header. It returns 0 unless a header
// does follow them, so that a short first row is reported and not dropped.
func titleLength(records []record) int {
	length, _ := usualLength(records)
	extent := usualExtent(records)
	plainTitle := true
	for i, r := range records[:min(maxTitleLines, len(records))] {
		fits := len(r.cells) >= extent && r.extent() <= length
		if fits && (2*r.filled() > extent || namesNumbers(records[i:])) && !isTitleOf(r, records[i+1:]) {
			headsNumbers := r.filled() >= extent-1 && namesNumbers(records[i:])
			headsTexts := plainTitle && r.filled() == extent && r.allWords() && i+1 < len(records)
			if headsNumbers || headsTexts {
				return i
			}
			if below := records[i+1:]; i == 0 && !r.allWords() && len(below) > 2 && namesNumbers(below) && weigh(below).wordOverNumbers > 1 {
				return 1 // totals above the header
			}
			break
		}
		plainTitle = plainTitle && r.extent() == 1 && r.allWords()
	}
	return 0
}

// isTitleOf reports whether r, though wide enough to be a header, is sparser
// than a header just below it. Spreadsheets pad a title with separators.
func isTitleOf(r record, below []record) bool {
	for i, next := range below[:min(maxTitleLines, len(below))] {
		if next.filled() > r.filled() && 2*next.filled() > len(r.cells) {
			return namesNumbers(below[i:])
		}
		if !next.allWords() && 2*next.filled() > len(r.cells) {
			break
		}
	}
	return false
}

// names returns the columns' names, with default ones where the header has none.
func (l layout) names() ([]string, error) {
	names := make([]string, l.width-l.dropped)
	position := make(map[string]int, l.width)
	for i, cell := range l.first.cells[l.dropped:l.width] {
		if name := strings.TrimSpace(cell); l.hasHeader && name != "" {
			if earlier, taken := position[name]; taken {
				return nil, fmt.Errorf("line %d: columns %d and %d are both called %q", l.first.line, earlier+1, i+1, name)
			}
			names[i], position[name] = name, i
		}
	}
	for i := range names {
		for name := data.DefaultName(i); names[i] == ""; name += "_" {
			if _, taken := position[name]; !taken {
				names[i] = name
			}
		}
	}
	return names, nil
}
