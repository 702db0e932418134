package files

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/xigua-nn/xigua/data"
)

var (
	groupedByPoints = regexp.MustCompile(`^-?[1-9]\d{0,2}(\.\d{3})+$`)
	belowThousand   = regexp.MustCompile(`^-?[1-9]\d{0,2}$`)
)

func findDecimal(records []record, separator rune, options Options) (rune, data.Evidence) {
	var numbers []string
	for _, r := range records {
		for _, cell := range r.cells {
			if strings.ContainsAny(cell, ".,") && classify(cell) == numberCell {
				numbers = append(numbers, cell)
			}
		}
	}
	mark := data.DecimalMark(numbers)
	switch all := strings.Join(numbers, ""); {
	case separator == ',' && mark == ',':
		return 0, data.Guessed // unusual, so each column must prove it
	case mark != 0:
		return mark, data.Proved
	case separator == ',':
		return '.', data.Guessed
	case separator == ';' && strings.Contains(all, ",") && !strings.Contains(all, "."):
		return ',', data.Guessed
	case !strings.Contains(all, ","):
		return markOfPoints(records, separator, options)
	}
	return 0, data.Guessed
}

// markOfPoints decides whether 1.200 is 1200, in a file in which no single number shows the decimal mark.
func markOfPoints(records []record, separator rune, options Options) (rune, data.Evidence) {
	mark, example := rune(0), ""
	for column := range tableWidth(records) {
		grouped, hasWhole := groupedIn(records, column)
		// A program that writes 950 for 950.000 writes 1.2 for 1.200.
		isProof := func(cell string) bool {
			return hasWhole && strings.HasSuffix(cell, "0") || separator == ';' && strings.Count(cell, ".") > 1
		}
		switch {
		case slices.ContainsFunc(grouped, isProof):
			return ',', data.Proved
		case separator != ';' || len(grouped) == 0:
		case hasWhole:
			mark, example = ',', grouped[0]
		case example == "":
			example = grouped[0]
		}
	}
	if mark == ',' {
		options.note("took the point in %s for a thousands mark: if it is the decimal mark, say so with the Decimal option", example)
	} else if example != "" {
		options.note("took the point in %s for the decimal mark: if that is a comma, say so with the Decimal option", example)
	}
	return mark, data.Guessed
}

// groupedIn returns the cells of a column that are like 1.200, and whether it has one like 950. It returns
// none if another cell, such as 1200, shows that the column has no thousands marks.
func groupedIn(records []record, column int) (grouped []string, hasWhole bool) {
	for row, r := range records {
		if column >= len(r.cells) {
			continue
		}
		switch cell := bareNumber(r.cells[column]); {
		case groupedByPoints.MatchString(cell):
			grouped = append(grouped, cell)
		case belowThousand.MatchString(cell):
			hasWhole = true
		case row > 0 && cell != "0" && startsWithDigit(cell): // the first may be a name
			return nil, false
		}
	}
	return grouped, hasWhole
}

// bareNumber strips a cell of a unit or a currency's symbol.
func bareNumber(cell string) string {
	return strings.TrimFunc(withoutUnit(cell), func(r rune) bool { return r == ' ' || unicode.Is(unicode.Sc, r) })
}

// refusingLatePoints is for a file whose sample left the decimal mark open. If a column had only numbers
// such as 950 there, and goes on with 1.200, it is too late to choose the mark.
func refusingLatePoints(next func(*[]byte) (record, error), sample []record) func(*[]byte) (record, error) {
	var watched []int
	for column := range tableWidth(sample) {
		if grouped, hasWhole := groupedIn(sample, column); hasWhole && grouped == nil {
			watched = append(watched, column)
		}
	}
	lastSampled := sample[len(sample)-1].line
	return func(space *[]byte) (record, error) {
		r, err := next(space)
		if err != nil || r.line <= lastSampled {
			return r, err
		}
		for i, column := range slices.Backward(watched) {
			switch {
			case column >= len(r.cells) || !strings.ContainsAny(r.cells[column], ".,"):
			case groupedByPoints.MatchString(bareNumber(r.cells[column])):
				return r, fmt.Errorf("line %d: %.80q may have a decimal point or a thousands mark: say which with the Decimal option", r.line, r.cells[column])
			case data.DecimalMark([]string{bareNumber(r.cells[column])}) != 0:
				watched = slices.Delete(watched, i, i+1)
			}
		}
		return r, nil
	}
}
