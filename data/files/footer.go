package files

import (
	"slices"
	"strings"
	"unicode"
)

const (
	maxFooterLines = 1000

	// noteMarks set off a note, as in "Source: census" or "* provisional".
	noteMarks = ":：#*©†※="
)

// profile is what the first rows show of each column. A note under the table is a record that does not fit it.
type profile struct {
	columns   []columnProfile
	lastValue int // the last column of values, or -1
}

type columnProfile struct {
	hasValues bool // numbers or dates
	texts     map[string]bool
	longest   int
	marks     string // those of noteMarks that its texts have
	hasSpaces bool
}

func newProfile(rows []record, width int) profile {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r record) bool { return len(r.cells) < width || r.extent() > width || r.filled() < 2 })
	lacksValues := func(r record) bool { return !slices.ContainsFunc(r.cells, isOneValue) }
	if withValues := slices.DeleteFunc(slices.Clone(rows), lacksValues); 2*len(withValues) > len(rows) {
		rows = withValues // a note may have as many commas as a row
	}
	p := profile{make([]columnProfile, width), -1}
	for i := range p.columns {
		c, values, texts := &p.columns[i], 0, []string{}
		for _, r := range rows {
			if cell := strings.TrimSpace(r.cells[i]); isText(cell) {
				texts = append(texts, cell)
			} else if classify(cell) != missingCell {
				values++
			}
		}
		if values > len(texts) {
			c.hasValues, p.lastValue = true, i
			continue
		}
		c.texts = map[string]bool{}
		for _, text := range texts {
			c.learn(text)
		}
	}
	return p
}

func (c *columnProfile) learn(text string) {
	c.texts[text] = true
	c.longest = max(c.longest, len(text))
	c.hasSpaces = c.hasSpaces || strings.Contains(text, " ")
	for _, mark := range noteMarks {
		if strings.ContainsRune(text, mark) && !strings.ContainsRune(c.marks, mark) {
			c.marks += string(mark)
		}
	}
}

// isText is false for a number or a date that was cut short, such as 2024-0.
func isText(cell string) bool {
	return isWord(cell) && !isOneValue(cell) && (strings.ContainsFunc(cell, unicode.IsLetter) || !strings.ContainsFunc(cell, unicode.IsDigit))
}

// isNote reports whether a record that is not blank is text about the table. It takes less to go on with
// a note than to start one. With everyRow, it takes more if the record could be a row with missing values.
func (p *profile) isNote(r record, followsNote, everyRow bool) bool {
	width := len(p.columns)
	isFull := len(r.cells) == width && !isBlank(r.cells[width-1])
	if isFull && p.lastValue >= 0 && startsWithDigit(r.cells[p.lastValue]) {
		return false
	}
	if isFull && p.lastValue < 0 {
		return false
	}
	start := slices.IndexFunc(r.cells, func(cell string) bool { return !isBlank(cell) })
	fitsWidth := len(r.cells) >= width && r.extent() <= width
	if followsNote && !fitsWidth {
		return r.filled() == 1 || p.countFitting(r) <= 1
	}
	text, c := strings.TrimSpace(r.cells[start]), &p.columns[min(start, width-1)]
	if c.texts[text] || !isText(text) {
		return false
	}
	isMarked := strings.ContainsFunc(text, func(r rune) bool { return strings.ContainsRune(noteMarks, r) && !strings.ContainsRune(c.marks, r) })
	isPhrase := strings.Contains(text, " ") && !c.hasSpaces
	switch fitting := p.countFitting(r); {
	case fitting > 0: // as in "Exported,2024-01-05"
		return fitting == 1 && !fitsWidth && (c.hasValues || isMarked)
	case followsNote || isMarked || !fitsWidth && !strings.ContainsFunc(text, unicode.IsLetter): // the last is a rule, such as -----
		return true
	case c.hasValues:
		return isPhrase || !fitsWidth || !everyRow && r.filled() == 1
	case fitsWidth && everyRow:
		return false
	}
	return len(text) > c.longest && (strings.Contains(text, " ") || len(text) > 2*c.longest) || isPhrase
}

func startsWithDigit(cell string) bool {
	cell = strings.TrimPrefix(cell, "-")
	return cell != "" && cell[0] >= '0' && cell[0] <= '9'
}

// countFitting counts the cells that hold what their column does: a value, or one of its texts.
func (p *profile) countFitting(r record) (count int) {
	for i, cell := range r.cells[:min(len(r.cells), len(p.columns))] {
		cell = strings.TrimSpace(cell)
		if c := &p.columns[i]; c.hasValues && isOneValue(cell) || c.texts[cell] {
			count++
		}
	}
	return count
}
