package files

import "strings"

// record is a line of cells, or several lines if a quoted cell spans them.
type record struct {
	line  int
	cells []string
}

func isBlank(cell string) bool { return strings.TrimSpace(cell) == "" }

// extent is the number of cells up to the last one that is not blank.
func (r record) extent() int {
	n := len(r.cells)
	for n > 0 && isBlank(r.cells[n-1]) {
		n--
	}
	return n
}

// isDashes reports whether the record holds only dashes, as a rule under a header does.
func (r record) isDashes() bool {
	return strings.Trim(strings.Join(r.cells, ""), "- ") == ""
}

func (r record) filled() int {
	n := 0
	for _, cell := range r.cells {
		if !isBlank(cell) {
			n++
		}
	}
	return n
}

// clone returns a record that borrows no text.
func (r record) clone() record {
	cells := make([]string, len(r.cells))
	for i, cell := range r.cells {
		cells[i] = strings.Clone(cell)
	}
	return record{r.line, cells}
}
