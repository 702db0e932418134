package data

import (
	"cmp"
	"math"
	"regexp"
	"slices"
)

// A small table may well be sorted by a real feature that never repeats. So numbers that rise in
// uneven steps are taken for a counter only in a file of minRunRows, of which a fold may show a part.
const (
	minRunRows     = 50
	minRunRowsSeen = 10

	firstYear, lastYear = 1700, 2200
)

var idName = regexp.MustCompile(`(?i:(^|\PL)id$|^id[_ .-])|\p{Ll}I[Dd]$|[编序編]号$`)

var serialName = regexp.MustCompile(`(?i)[_ .-](no|nr|number)\.?$|phone`)

var postalName = regexp.MustCompile(`(?i)(^|\PL)(zip|zipcode|postcode|postal)($|\PL)|邮编|邮政编码`)

// LooksLikeGroups reports whether the column is a category whose name says ID, as a customer's is.
func (c InputColumn) LooksLikeGroups() bool {
	return c.LeftOut == "" && c.Kind == Text && idName.MatchString(c.Name)
}

// holdsCodes reports whether a column's numbers name things that recur, such as shops or districts.
func holdsCodes(column *Column) bool {
	if column.kind != Number || column.reading.Lenient || !idName.MatchString(column.name) && !postalName.MatchString(column.name) {
		return false
	}
	values, err := column.floats(0)
	seen, repeats := map[float64]bool{}, false
	for _, v := range values {
		if v < 0 || v > math.Trunc(v) {
			return false
		}
		if !math.IsNaN(v) && !repeats {
			repeats, seen[v] = seen[v], true
		}
	}
	return err == nil && repeats
}

// numberedRow is a whole number with the row that it had before any Subset.
type numberedRow struct {
	row   int
	value float64
}

// identifiesRows returns the reason to take a column of numbers for an ID, or "" if there is none.
func identifiesRows(column *Column, values []float64) string {
	var cells []numberedRow
	for row, v := range values {
		switch {
		case math.IsNaN(v):
		case v < 0 || v != math.Trunc(v):
			return ""
		default:
			cells = append(cells, numberedRow{column.originalRow(row), v})
		}
	}
	slices.SortFunc(cells, func(a, b numberedRow) int { return cmp.Compare(a.row, b.row) })
	switch cells = slices.Compact(cells); {
	case len(cells) < minRowsToJudge:
		return ""
	case (idName.MatchString(column.name) || serialName.MatchString(column.name)) && neverRepeats(cells):
		return reasonID
	case countsRows(cells):
		return reasonCounter
	}
	return ""
}

func neverRepeats(cells []numberedRow) bool {
	seen := map[float64]bool{}
	for _, cell := range cells {
		if seen[cell.value] {
			return false
		}
		seen[cell.value] = true
	}
	return true
}

// countsRows reports whether the numbers only rise or only fall with the rows, and are not years.
func countsRows(cells []numberedRow) bool {
	first, last := cells[0], cells[len(cells)-1]
	if min(first.value, last.value) >= firstYear && max(first.value, last.value) <= lastYear {
		return false
	}
	direction, consecutive := math.Copysign(1, last.value-first.value), true
	for i, cell := range cells[1:] {
		step := direction * (cell.value - cells[i].value)
		if step <= 0 {
			return false
		}
		consecutive = consecutive && step == float64(cell.row-cells[i].row)
	}
	return consecutive || last.row+1 >= minRunRows && len(cells) >= minRunRowsSeen
}
