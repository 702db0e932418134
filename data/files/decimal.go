package files

import (
	"strings"

	"github.com/xigua-nn/xigua/data"
)

// findDecimal returns the mark of a whole file. A column may still prove another when a model is fitted to it.
func findDecimal(records []record, separator rune) (rune, data.Evidence) {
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
	}
	return 0, data.Guessed
}
