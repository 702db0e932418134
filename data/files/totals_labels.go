package files

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/xigua-nn/xigua/data"
)

// label is how a text speaks of totals.
type label int

const (
	noLabel       label = iota
	phraseLabel         // Total sales and North total, but also Total Recall
	summaryLabel        // Average and All, but not in a phrase
	totalLabel          // Total
	subtotalLabel       // which, unlike those, names no category
)

const maxLabelBytes = 60

// labelWords need not be complete: a row whose numbers add up is found under any label.
var labelWords = func() map[string]label {
	words := map[string]label{}
	for kind, list := range map[label]string{
		summaryLabel: "all overall average avg mean 平均 平均值 mittelwert durchschnitt moyenne promedio среднее 평균",
		totalLabel: "total totals sum grandtotal overalltotal totalgeneral totalgénéral totalgeral totale totaal totalt totaux totales " +
			"somme suma summa summe gesamt gesamtsumme gesamtergebnis insgesamt razem ogółem celkem yhteensä összesen toplam " +
			"итого всего итог общийитог разом σύνολο المجموع الإجمالي 合计 总计 总和 合計 總計 総計 합계 총계",
		subtotalLabel: "subtotal subtotals soustotal subtotale subtotaal zwischensumme 小计 小計 소계",
	} {
		for word := range strings.FieldsSeq(list) {
			words[word] = kind
		}
	}
	return words
}()

func labelOf(cell string) label {
	if len(cell) > maxLabelBytes {
		return noLabel
	}
	cell, _, _ = strings.Cut(cell, " (") // as in Total (all shops)
	words := strings.FieldsFunc(strings.ToLower(cell), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if whole := labelWords[strings.Join(words, "")]; whole != noLabel || len(words) == 0 {
		return whole
	}
	if max(labelWords[words[0]], labelWords[words[len(words)-1]]) >= totalLabel {
		return phraseLabel
	}
	return noLabel
}

// labelOf reads each category's name once.
func (g *grid) labelOf(text string) label {
	const maxRemembered = 10_000
	found, isKnown := g.labels[text]
	if !isKnown {
		found = labelOf(text)
		if len(g.labels) < maxRemembered {
			g.labels[text] = found
		}
	}
	return found
}

// labelledRow has a label of totals in one of its first two texts, as "Total,," and "North,Total," do.
type labelledRow struct {
	row    int
	column string
	text   string
	label  label
}

func (g *grid) labelAt(row int) (found labelledRow, ok bool) {
	texts := 0
	for _, c := range g.columns {
		if !c.hasWords || c.values != nil && !math.IsNaN(c.values[row]) {
			continue
		}
		text := g.text(c, row)
		if text == "" || c.Kind() == data.Date && startsWithDigit(text) {
			continue
		}
		// After another text, Average is more likely a rating.
		if label := g.labelOf(text); label >= totalLabel || label != noLabel && texts == 0 {
			return labelledRow{row, c.Name(), text, label}, true
		}
		texts++
		if texts == 2 {
			break
		}
	}
	return found, false
}

func (g *grid) labelledRows() (labelled []labelledRow) {
	for row := range g.len() {
		if found, ok := g.labelAt(row); ok {
			labelled = append(labelled, found)
		}
	}
	return labelled
}

// labelledTotals returns the rows that their labels give away, though their numbers may not add up: rows may
// have been filtered out, or cells suppressed. A label that recurs is a category, as is any in a column of asText.
func (g *grid) labelledTotals(asText []string) (totals []int) {
	labelled, uses := g.labelledRows(), map[string]int{}
	for _, l := range labelled {
		uses[l.text]++
	}
	if last := len(labelled) - 1; last > 0 && labelled[0].row == 0 && labelled[last].row == g.len()-1 && labelled[0].text == labelled[last].text {
		uses[labelled[0].text]-- // one total, above and below
	}
	labelled = slices.DeleteFunc(labelled, func(l labelledRow) bool {
		return uses[l.text] > 1 && l.label != subtotalLabel || slices.Contains(asText, l.column)
	})
	areSubtotals := g.closeRuns(labelled)
	others := g.without(rowsOf(labelled)).largestIn(0, g.len()-len(labelled))
	for _, l := range labelled {
		signs := 0
		for _, isSign := range []bool{l.label != phraseLabel, slices.Contains(g.edges(), l.row), g.dwarfs(l.row, others)} {
			if isSign {
				signs++
			}
		}
		if areSubtotals || uses[l.text] == 1 && signs >= 2 {
			totals = append(totals, l.row)
		}
	}
	return totals
}

func rowsOf(labelled []labelledRow) []int {
	rows := make([]int, len(labelled))
	for i, l := range labelled {
		rows[i] = l.row
	}
	return rows
}

// closeRuns reports whether the labelled rows go on to the table's end, and most of them dwarf the rows since the last.
func (g *grid) closeRuns(labelled []labelledRow) bool {
	from, runs, dwarfed := 0, 0, 0
	for _, l := range labelled {
		if l.row-from >= minSummedRows {
			runs++
			if g.dwarfs(l.row, g.largestIn(from, l.row)) {
				dwarfed++
			}
		}
		from = l.row + 1
	}
	reachesEnd := from == g.len() || runs > 1 && from >= g.len()-maxBetweenRuns
	return reachesEnd && 3*dwarfed > 2*runs
}

// largestIn returns the largest magnitude of each column of numbers, in the rows [from, to).
func (g *grid) largestIn(from, to int) (sizes []float64) {
	for _, c := range g.numbers() {
		sizes = append(sizes, largestOf(c.values[from:to]))
	}
	return sizes
}

// dwarfs reports whether a row has a number well above the largest of its column.
func (g *grid) dwarfs(row int, largest []float64) bool {
	const margin = 1.25
	for i, c := range g.numbers() {
		if largest[i] > 0 && math.Abs(c.values[row]) > margin*largest[i] {
			return true
		}
	}
	return false
}

// noteKeptLabels makes sure that no row called Total is trained on in silence.
func (g *grid) noteKeptLabels(options Options) {
	kept := slices.DeleteFunc(g.labelledRows(), func(l labelledRow) bool { return l.label < totalLabel })
	if len(kept) > 0 && !options.EveryRow {
		options.note("took %q in column %q for a category, as its rows are not the sums of others: %d, the first is row %d",
			kept[0].text, kept[0].column, len(kept), g.rows[kept[0].row]+1)
	}
}
