package data

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// chooseClasses makes a class of each text, but for spellings of one word that no input tells apart.
func (c *targetChoice) chooseClasses() error {
	tally := c.target.tally(allRows(c.target.rows))
	if c.Task == Auto && len(tally) > maxAutoClasses && nearlyAllDistinct(tally) {
		return fmt.Errorf("target %q has %d different texts in %d rows, as names and IDs do: choose another target, or set the task to %s",
			c.target.name, len(tally), cellsIn(tally), Classify)
	}
	words := spellingsOf(tally)
	c.merge(tally, words)
	for _, marker := range c.markersThatAreClasses(tally) {
		tally[marker] = 1
	}
	c.encoder.Classes = inClassOrder(tally, c.target.decimal)
	return nil
}

// chooseNumberedClasses gives the classes their Values, unless two have one value, as 1.1 and 1.10 or 2⁵³ and 2⁵³ + 1 do.
func (c *targetChoice) chooseNumberedClasses(values []float64, known []int) error {
	cells, err := c.target.asText()
	if err != nil {
		return err
	}
	tally, valueOf := cells.tally(known), map[string]float64{}
	for _, row := range known {
		valueOf[cells.levels[cells.codes[row]]] = values[row]
	}
	spelledAs := map[float64][]string{}
	isExact := true
	for _, text := range slices.SortedFunc(maps.Keys(tally), commonestFirst(tally)) {
		spelledAs[valueOf[text]] = append(spelledAs[valueOf[text]], text)
		isExact = isExact && (math.Abs(valueOf[text]) < exactInteger || c.target.numbers != nil)
	}
	e := c.encoder
	if isExact {
		c.merge(tally, slices.Collect(maps.Values(spelledAs)))
	}
	e.Classes = slices.SortedFunc(maps.Keys(tally), func(a, b string) int {
		return cmp.Or(cmp.Compare(valueOf[a], valueOf[b]), cmp.Compare(a, b))
	})
	for i := 0; isExact && len(tally) == len(spelledAs) && i < len(e.Classes); i++ {
		e.Values = append(e.Values, valueOf[e.Classes[i]])
	}
	return nil
}

// merge takes from the tally each spelling of a word whose rows are like those of a commoner spelling.
func (c *targetChoice) merge(tally map[string]int, words [][]string) {
	isBool := mostlyBools(tally) // whose spelling may change with the source of the rows, but never its meaning
	for _, spellings := range words {
		kept := []string{spellings[0]}
		for _, text := range spellings[1:] {
			i := slices.IndexFunc(kept, func(class string) bool { return isBool || !c.tellApart(c.spelled(text), c.spelled(class)) })
			if i < 0 {
				kept = append(kept, text)
				continue
			}
			if c.encoder.Merged == nil {
				c.encoder.Merged = map[string]string{}
			}
			c.encoder.Merged[text] = kept[i]
			tally[kept[i]] += tally[text]
			delete(tally, text)
		}
	}
}

// markersThatAreClasses finds words such as NA whose rows are unlike those of every class. Rows that only lack
// their label are a mix of the classes, or like one of them. Beside yes and no, such a word is never a class.
func (c *targetChoice) markersThatAreClasses(tally map[string]int) (classes []string) {
	others := slices.SortedFunc(maps.Keys(tally), commonestFirst(tally))
	isWord := func(class string) bool {
		_, isBool := truthOf(class)
		return !isBool
	}
	if c.target.kind != Text || !slices.ContainsFunc(others, isWord) {
		return nil
	}
	markers := map[string]bool{}
	for _, row := range c.target.markers.rows {
		markers[c.target.Written(int(row))] = true
	}
	labelled := c.where(func(row int) bool { return !c.target.isMissing(row) })
	// Where the inputs tell nothing, NA among EU and APAC goes by its looks.
	isCode := func(class string) bool {
		return len(class) > 1 && class == strings.ToUpper(class) && class != strings.ToLower(class)
	}
	goesByLooks := len(markers) > 0 && len(others) > 1 && !slices.ContainsFunc(others, func(class string) bool { return !isCode(class) }) &&
		slices.ContainsFunc(others, func(class string) bool { return len(class) == len("NA") }) && !c.tellApart(c.spelled(others[0]), c.spelled(others[1]))
	for marker := range markers {
		isLike := func(class string) bool {
			return tally[class] >= minRowsToTest/2 && !c.tellApart(c.spelled(marker), c.spelled(class))
		}
		if marker == "NA" && goesByLooks || c.tellApart(c.spelled(marker), labelled) && !slices.ContainsFunc(others[:min(len(others), maxAutoClasses)], isLike) {
			classes = append(classes, marker)
		}
	}
	return classes
}

// inClassOrder puts numbers first, in numeric order. Words follow in code point order.
func inClassOrder(tally map[string]int, decimal rune) []string {
	rank := make(map[string]float64, len(tally))
	for class := range tally {
		value, _, isNumber := parsePlain(class, decimal)
		if !isNumber {
			value = math.Inf(1)
		}
		rank[class] = value
	}
	return slices.SortedFunc(maps.Keys(tally), func(a, b string) int {
		return cmp.Or(cmp.Compare(rank[a], rank[b]), cmp.Compare(a, b))
	})
}

// mostlyBools reports whether nine in ten rows say yes or no.
func mostlyBools(tally map[string]int) bool {
	bools := maps.Clone(tally)
	maps.DeleteFunc(bools, func(text string, _ int) bool {
		_, ok := truthOf(text)
		return !ok
	})
	return areBools(slices.Collect(maps.Keys(bools))) && 10*cellsIn(bools) >= 9*cellsIn(tally)
}
