package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xigua-nn/xigua/data"
)

// featurePrefix and an index name a feature, as in XGBoost.
const featurePrefix = "f"

var (
	libsvmLine  = regexp.MustCompile(`^\s*([-+\d.eE,]+\s+)?(qid:\d+\s+)?\d+:[-+\d.eE]+(\s|$)`)
	libsvmLabel = regexp.MustCompile(`^\s*[-+\d.eE]+\s*$`)
	clockPair   = regexp.MustCompile(`^[0-2]?\d:[0-5]\d$`)
)

// isLibsvm reports whether the sample's lines are labels followed by pairs such as 3:0.5.
func isLibsvm(sample []byte, options Options) bool {
	var withPairs [][]string
	others := 0
	for line := range bytes.Lines(sample) {
		line, _, _ = bytes.Cut(line, []byte("#"))
		switch {
		case libsvmLine.Match(line):
			withPairs = append(withPairs, strings.Fields(string(line)))
		case len(bytes.TrimSpace(line)) == 0 || libsvmLabel.Match(line):
		case len(withPairs) == 0:
			return false
		default:
			others++
		}
		if len(withPairs)+others == sampleRecords {
			break
		}
	}
	if len(expectedFeatures(options)) > 0 { // labels alone, or pairs that look like times, are then examples too
		return len(withPairs) >= others && len(bytes.TrimSpace(sample)) > 0
	}
	return len(withPairs) > others && !areTimes(withPairs)
}

// areTimes reports whether the lines are a table with times of day, such as "7 13:41". Every line of such
// a table has as many of them, at differing hours.
func areTimes(lines [][]string) bool {
	differs := false
	for _, fields := range lines {
		if len(fields) != len(lines[0]) {
			return false
		}
		for i, field := range fields {
			hour, _, isPair := strings.Cut(field, ":")
			if isPair && !clockPair.MatchString(field) {
				return false
			}
			differs = differs || isPair && !strings.HasPrefix(lines[0][i], hour+":") || i > 0 && !isPair
		}
	}
	return differs
}

// libsvmReader reads one example after another.
type libsvmReader struct {
	lines    *lineReader
	hasQuery bool

	label    string // these borrow the latest line
	features []feature
}

type feature struct {
	index int
	value string
}

func (r *libsvmReader) next() error {
	for {
		line, err := r.lines.startRecord()
		if err != nil {
			return err
		}
		line, _, _ = bytes.Cut(line, []byte("#"))
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if err := r.parse(borrow(line)); err != nil {
			return fmt.Errorf("line %d: %w", r.lines.count, err)
		}
		return nil
	}
}

func (r *libsvmReader) parse(line string) error {
	r.label, r.features = "", r.features[:0]
	isFirst := true
	for field := range strings.FieldsSeq(line) {
		key, value, isPair := strings.Cut(field, ":")
		switch index, err := strconv.ParseUint(key, 10, 31); {
		case isFirst && !isPair && strings.Contains(field, ","):
			return fmt.Errorf("%.40q is several labels, but a row of libsvm can have only one", field)
		case isFirst && !isPair:
			r.label = field
		case key == "qid":
			r.hasQuery = true
		case err != nil || value == "":
			return fmt.Errorf("%.40q is no pair of an index and a value, such as 3:0.5", field)
		default:
			r.features = append(r.features, feature{int(index), value})
		}
		isFirst = false
	}
	return nil
}

// openLibsvm reads the examples twice, first to find their features. Only those that occur become columns.
func openLibsvm(text *rereadable, options Options) (*source, error) {
	survey := &libsvmReader{lines: newLineReader(text.start(), false)}
	lastRow, rows, err := survey.findFeatures()
	if err != nil {
		return nil, err
	}
	if survey.hasQuery {
		options.note("skipped qid, which groups the rows and is no feature")
	}
	expect(lastRow, options)
	var names []string
	columnOf := make(map[int]int, len(lastRow))
	for column, index := range slices.Sorted(maps.Keys(lastRow)) {
		names, columnOf[index] = append(names, featurePrefix+strconv.Itoa(index)), column
	}
	names = append(names, labelName)
	parsers, err := options.newParsers(names, '.', data.Stated)
	if err != nil {
		return nil, err
	}
	r := &libsvmReader{lines: newLineReader(text.start(), false)}
	cells, zeros := make([]string, len(names)), slices.Repeat([]string{"0"}, len(names))
	s := rowSource(parsers, options, func(space *[]byte) ([]string, error) {
		if err := r.next(); err != nil {
			return nil, err
		}
		copy(cells, zeros)
		for _, f := range r.features {
			cells[columnOf[f.index]] = keep(space, f.value)
		}
		cells[len(cells)-1] = keep(space, r.label)
		return cells, nil
	})
	s.rows = int64(rows)
	return s, nil
}

// findFeatures reads every example. It returns the last row in which each index occurs.
func (r *libsvmReader) findFeatures() (lastRow map[int]int, rows int, err error) {
	lastRow = map[int]int{}
	for {
		if err := r.next(); errors.Is(err, io.EOF) {
			return lastRow, rows, nil
		} else if err != nil {
			return nil, 0, err
		}
		rows++
		for _, f := range r.features {
			if lastRow[f.index] == rows {
				return nil, 0, fmt.Errorf("line %d has the index %d twice", r.lines.count, f.index)
			}
			lastRow[f.index] = rows
		}
		if len(lastRow) >= maxColumns {
			return nil, 0, errWideRow
		}
	}
}

func expectedFeatures(options Options) map[int]bool {
	expected := map[int]bool{}
	for _, name := range options.Expect {
		if index, err := strconv.Atoi(strings.TrimPrefix(name, featurePrefix)); err == nil && name == featurePrefix+strconv.Itoa(index) {
			expected[index] = true
		}
	}
	return expected
}

// expect adds the features of options.Expect to those that were found.
func expect(found map[int]int, options Options) {
	expected := expectedFeatures(options)
	for index := range expected {
		found[index] = 0
	}
	if extra := len(found) - len(expected); len(expected) > 0 && extra > 0 {
		indexes := slices.DeleteFunc(slices.Collect(maps.Keys(found)), func(index int) bool { return expected[index] })
		options.note("features that the model does not use are ignored: %d, such as index %d", extra, slices.Min(indexes))
	}
}
