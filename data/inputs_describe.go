package data

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

func (c InputColumn) String() string { return fmt.Sprintf("%q: %s", c.Name, c.Encoding()) }

// Encoding says in words what is made of the column.
func (c InputColumn) Encoding() string {
	switch {
	case c.LeftOut != "":
		return fmt.Sprintf("left out (%s)", c.LeftOut)
	case c.Kind == Image:
		return fmt.Sprintf("images of shape %v", c.Shape)
	case c.Kind == Text:
		return c.describeCategories()
	}
	parts := []string{c.describeRange()}
	for _, period := range c.Periods {
		if name := cycleNames[period]; name != "" {
			parts = append(parts, "with its "+name)
		}
	}
	if c.Log != nil {
		parts = append(parts, "with its logarithm")
	}
	if c.Sentinel != nil {
		parts = append(parts, "and whether it is "+formatNumber(*c.Sentinel, '.')+" or missing")
	} else if c.Flag {
		parts = append(parts, "and whether it is missing")
	}
	if !c.MixedUnits && len(c.Levels) > 0 {
		parts = append(parts, fmt.Sprintf("and also a category with %d values", max(c.Categories, len(c.Levels))))
	}
	return strings.Join(parts, ", ")
}

var cycleNames = map[float64]string{year: "season", week: "weekday", day: "time of day"}

const levelsShown = 6

func (c InputColumn) describeCategories() string {
	words := slices.DeleteFunc(slices.Clone(c.Levels), isAnyNumber)
	switch {
	case c.Effects != nil:
		return fmt.Sprintf("category with %d values, each encoded by the mean target of its rows; the %d commonest also get an input", c.Categories, len(c.Levels))
	case c.Categories > 0:
		return fmt.Sprintf("category with %d values, of which the %d commonest get an input", c.Categories, len(c.Levels))
	case len(words) > 0 && 2*len(words) < len(c.Levels):
		return fmt.Sprintf("category with %d values, since beside numbers it has %s", len(c.Levels), listNames(words))
	case len(c.Levels) > levelsShown:
		return fmt.Sprintf("category with %d values: %s, ...", len(c.Levels), listNames(c.Levels[:levelsShown]))
	}
	return "category: " + listNames(c.Levels)
}

func (c InputColumn) describeRange() string {
	switch {
	case c.Scale == 0:
		return fmt.Sprintf("%s, constant in training", c.Kind)
	case c.MixedUnits:
		return "number, with its unit: " + listNames(c.Levels)
	case c.isTimeOfDay():
		return fmt.Sprintf("time of day from %s to %s", c.format(c.Min), c.format(c.Max))
	}
	text := fmt.Sprintf("%s from %s to %s", c.Kind, c.format(c.Min), c.format(c.Max))
	if c.readsWords() {
		text += fmt.Sprintf(" in %q", c.Units[0].Name)
	}
	return text
}

func (c InputColumn) isTimeOfDay() bool { return c.Kind == Number && len(c.Periods) > 0 }

// format gives a number to 7 digits, or to as many more as tell the ends of the column's range apart.
func (c InputColumn) format(value float64) string {
	switch {
	case c.Kind == Date:
		return dateOf(value).Format(time.DateOnly)
	case c.isTimeOfDay():
		return dateOf(value / c.Periods[0]).Format("15:04")
	}
	return FormatNumber(value, 1000*(c.Max-c.Min), 7)
}

// FormatNumber writes a number as people do, as 1610713.7 and not 1.6107137124490319e+06. It keeps the
// whole part, and so many digits of the number or, if that is smaller and not 0, of spread.
func FormatNumber(value, spread float64, digits int) string {
	size := max(value, -value)
	if size > 0 && size < 1e-6 || !(size < 1e21) {
		return strconv.FormatFloat(value, 'g', digits, 64)
	}
	if spread > 0 {
		size = min(size, spread)
	}
	decimals := 0
	for limit := exactPowers[min(max(digits-1, 0), len(exactPowers)-1)]; size > 0 && size < limit; size *= 10 {
		decimals++
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'f', decimals, 64), 64)
	return formatNumber(rounded, '.')
}

// Parts names each input that a column of numbers, dates or text gives. That of the scaled number is "".
func (c InputColumn) Parts() (names []string) {
	if c.Kind == Number || c.Kind == Date {
		names = []string{""}
	}
	for _, period := range c.Periods {
		cycle := FormatNumber(period, 0, 7)
		names = append(names, "sine of period "+cycle, "cosine of period "+cycle)
	}
	if c.Log != nil {
		names = append(names, "scaled logarithm")
	}
	if c.Flag {
		names = append(names, "missing")
	}
	names = append(names, c.Levels...)
	for i := range c.Effects.width() {
		names = append(names, fmt.Sprint("effect ", i+1))
	}
	return names
}
