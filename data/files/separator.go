package files

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"slices"
)

// separators are in order of preference. The comma is last because in 1,5;2,5
// it is as regular as the semicolon.
var separators = []rune{'\t', ';', '|', ','}

// reading is the sample as one dialect splits it.
type reading struct {
	dialect
	records     []record // blank ones left out
	err         error    // the first
	hasRowNames bool     // for which the header has been given an empty cell
}

func readSample(sample []byte, d dialect) reading {
	result := reading{dialect: d}
	reader := newSplitter(bytes.NewReader(sample), d)
	var space []byte
	for len(result.records) < sampleRecords {
		r, err := reader.next(&space)
		if errors.Is(err, csv.ErrBareQuote) && !d.bareQuotes {
			return readSample(sample, dialect{d.separator, true})
		}
		if err != nil {
			if !errors.Is(err, io.EOF) {
				result.err = err
			}
			break
		}
		if r.extent() > 0 {
			result.records = append(result.records, record{r.line, slices.Clone(r.cells)})
		}
	}
	if d.separator == ' ' {
		uncommentHeader(result.records)
	}
	result.hasRowNames = hasRowNames(result.records, bytes.HasPrefix(sample, []byte(`"`)))
	if result.hasRowNames {
		result.records[0].cells = slices.Insert(result.records[0].cells, 0, "")
	}
	return result
}

// findSeparator picks the separator that splits the most records alike.
func findSeparator(sample []byte, given rune) reading {
	if given != 0 {
		return readSample(sample, dialect{separator: given})
	}
	var best reading
	bestScore := 0
	for _, separator := range separators {
		candidate := readSample(sample, dialect{separator: separator})
		if errors.Is(candidate.err, errWideRow) {
			return candidate
		}
		_, score := usualLength(candidate.records)
		if !candidate.bareQuotes {
			score *= 4 // the wrong separator leaves opening quotes in the middle of cells
		}
		if score > bestScore || bestScore == 0 {
			best, bestScore = candidate, score
		}
	}
	if spaced := readSample(sample, dialect{separator: ' '}); isSpaced(sample, spaced, best) {
		return spaced
	}
	return best
}
