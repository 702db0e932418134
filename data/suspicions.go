package data

import (
	"fmt"
	"regexp"
	"slices"
)

var stopgap = regexp.MustCompile(`^(-99+|9999+)$`)

// Warnings points out the columns whose cells are likely to mean something else than they were taken for.
func (e *InputEncoder) Warnings() (warnings []string) {
	for _, c := range e.Columns {
		low, high := formatNumber(c.Min, '.'), formatNumber(c.Max, '.')
		switch {
		case c.LeftOut != "":
		case c.Kind == Number && c.Min < 0 && stopgap.MatchString(low) && c.Max != -c.Min:
			warnings = append(warnings, fmt.Sprintf("column %q has the number %s. If that stands for no value, list it in the Missing option", c.Name, low))
		case c.Kind == Number && c.Max > 0 && stopgap.MatchString(high) && c.Center < c.Max/4:
			warnings = append(warnings, fmt.Sprintf("column %q has the number %s. If that stands for no value, list it in the Missing option", c.Name, high))
		case len(c.Levels) > 2 && !slices.ContainsFunc(c.Levels, func(level string) bool { return !isBoolWord(level) }):
			warnings = append(warnings, fmt.Sprintf("column %q spells yes and no in several ways, which count as different categories: %s", c.Name, listNames(c.Levels)))
		}
	}
	return warnings
}
