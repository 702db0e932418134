package data

import (
	"math"
	"slices"
	"strings"
)

// This file decides what an input column means. It goes by the cells and by the findings of a Survey, never by the header.

// Reasons for leaving a column out.
const (
	reasonEmpty    = "it has no values"
	reasonCounter  = "it counts the rows"
	reasonID       = "no value repeats, and it tells nothing of the target"
	reasonOrder    = "no value repeats, and it only follows the order of the classes in the file"
	reasonDistinct = "nearly all its values differ, as names and IDs do"
	reasonProse    = "it is free text"
)

const (
	// minRowsToJudge is the fewest rows in which counting up, or never repeating, is unlikely to be chance.
	minRowsToJudge = 5
	// minRowsToTest is the fewest in which the lack of an effect on the target says anything.
	minRowsToTest = 50
	// sentenceWords is how many words a text has that is no longer a name.
	sentenceWords = 6

	firstYear, lastYear = 1700, 2200
)

// finding is what the target shows about an input column. The zero value is no evidence.
type finding struct {
	isIdle          bool // it tells nothing of the target
	followsClasses  bool // it rises through a file that is sorted by class
	isFeature       bool // it explains the target, though it looks like a counter
	isRough         bool // its single values tell more than a smooth curve through them
	isUnordered     bool // and neighbouring values are not alike
	isUnixTime      bool
	spellingsDiffer bool // 1.1 and 1.10, or CO and Co, have different targets
}

// interpret settles a column's kind and units, and whether it is left out. It returns the values of numbers
// and dates, and whether numbers are to be categories too. A column that is to be used as it is gets only its units.
func (c *InputColumn) interpret(column *Column, found finding, asIs bool) (values []float64, alsoCategories bool, err error) {
	if c.Kind == Number || c.Kind == Text && !column.isText {
		c.fitUnits(column)
	}
	if c.Kind == Text {
		c.Exact = found.spellingsDiffer
		if !asIs {
			c.LeftOut = reasonToLeaveText(column.categories(allRows(column.rows), c.Exact))
		}
	}
	if c.Kind == Text || c.Kind == Image {
		return nil, false, nil
	}
	if values, err = c.trainingValues(column); err != nil || asIs || c.Kind == Date {
		return values, false, err
	}
	isDeclared := column.reading.Lenient // by the Number option
	isBare := len(c.Units) == 1 && c.Units[0].Name == "" && !isDeclared
	switch stamp := timestampOf(values); {
	case isBare && (stamp == YearMonthDay && !areFew(values) || stamp != "" && found.isUnixTime):
		c.Kind, c.Timestamp, c.Units, c.DecimalComma = Date, stamp, nil, false
		values, err = c.trainingValues(column)
		return values, false, err
	case isBare && column.storage.IsRowLabels && numberingOf(column, values).isUnique:
		c.LeftOut = reasonCounter
	case isBare && (found.spellingsDiffer || found.isUnordered):
		c.Kind, c.Units, c.DecimalComma, c.Exact = Text, nil, column.decimal == ',', found.spellingsDiffer
		return nil, false, nil
	case isBare && !column.isFeature:
		c.LeftOut = reasonToLeaveNumbers(numberingOf(column, values), found)
	}
	return values, found.isRough && !c.MixedUnits && !isDeclared, nil
}

// trainingValues reads numbers or dates, and takes note of how the dates are written.
func (c *InputColumn) trainingValues(column *Column) ([]float64, error) {
	switch {
	case c.Kind == Date:
		days, offsets, err := column.daysAsWritten("")
		c.Dates, c.Zone, c.LocalClock = column.dateOrder(), zoneOf(days, offsets), true
		return days, err
	case column.kind == Number && column.codes != nil && !c.readsWords() && !c.OwnMark: // a model guesses at a decimal mark that training must be sure of
		if _, err := column.floats(0); err != nil {
			return nil, err
		}
	}
	return c.Floats(column)
}

// areFew reports whether there are too few different values for their form to say anything.
func areFew(values []float64) bool { return countDistinct(values, minRowsToJudge) < minRowsToJudge }

// countDistinct stops counting at limit.
func countDistinct(values []float64, limit int) int {
	seen := map[float64]bool{}
	for i := 0; i < len(values) && len(seen) < limit; i++ {
		if !math.IsNaN(values[i]) {
			seen[values[i]] = true
		}
	}
	return len(seen)
}

func areWhole(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return v > math.Floor(v) })
}

func reasonToLeaveNumbers(n numbering, found finding) string {
	switch {
	case n.isCounter && !found.isFeature:
		return reasonCounter
	case n.isUnique && found.followsClasses:
		return reasonOrder
	case n.isUnique && found.isIdle:
		return reasonID
	}
	return ""
}

// numbering says in how far a column of numbers could be the rows' own numbers.
type numbering struct {
	isUnique  bool // they are whole, not negative and no years, and none repeats
	isCounter bool // and they leave too few gaps to be measurements
}

func numberingOf(column *Column, values []float64) (n numbering) {
	if !areWhole(values) {
		return n
	}
	rowOf := map[float64]int{}
	low, high, rows := math.Inf(1), math.Inf(-1), 0
	for i, v := range values {
		if math.IsNaN(v) {
			continue
		}
		row := column.originalRow(i) // a fold has only some of the rows that were counted
		if other, seen := rowOf[v]; v < 0 || seen && other != row {
			return n
		}
		rowOf[v] = row
		low, high, rows = min(low, v), max(high, v), max(rows, row+1)
	}
	if len(rowOf) < minRowsToJudge || low >= firstYear && high <= lastYear {
		return n
	}
	countsUp, countsDown := true, true
	for v, row := range rowOf {
		countsUp = countsUp && v-low == float64(row-rowOf[low])
		countsDown = countsDown && v-low == float64(rowOf[low]-row)
	}
	// So many measurements within so small a range would have some equal ones among them.
	count, span := float64(len(rowOf)), high-low+1
	expectedPairs := count * count / 2 / span
	isDense := span <= float64(rows) && expectedPairs >= 4 || span <= 2*float64(rows) && expectedPairs >= 10
	return numbering{isUnique: true, isCounter: countsUp || countsDown || isDense}
}

func reasonToLeaveText(tally map[string]int) string {
	switch {
	case isProse(tally):
		return reasonProse
	case nearlyAllDistinct(tally):
		return reasonDistinct
	}
	return ""
}

func cellsIn(tally map[string]int) (cells int) {
	for _, count := range tally {
		cells += count
	}
	return cells
}

func nearlyAllDistinct(tally map[string]int) bool {
	distinct, cells := len(tally), cellsIn(tally)
	return distinct == cells && distinct >= minRowsToJudge || distinct > maxAutoClasses && 3*distinct > 2*cells
}

// isProse reports whether the texts are mostly sentences that seldom repeat.
func isProse(tally map[string]int) bool {
	sentences := 0
	for text := range tally {
		if strings.Count(text, " ") >= sentenceWords-1 {
			sentences++
		}
	}
	return len(tally) > maxAutoClasses && 2*sentences > len(tally) && 4*len(tally) > cellsIn(tally)
}
