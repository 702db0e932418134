package models

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/xigua-nn/xigua/data"
)

// FormatScore returns what people call the score with this name in JSON, and how they write a value.
func FormatScore(name string, value float64) (label, text string) {
	switch name {
	case "accuracy":
		return name, fmt.Sprintf("%.2f%%", 100*value)
	case "rmse", "mae":
		return strings.ToUpper(name), data.FormatNumber(value, 0, 6)
	}
	return map[string]string{"log_loss": "log loss", "auc": "AUC", "r2": "R²"}[name], fmt.Sprintf("%.4f", value)
}

// FormatShare writes a share in percent, and a dash for the share of no rows.
func FormatShare(share float64, decimals int) string {
	if math.IsNaN(share) {
		return "-"
	}
	return fmt.Sprintf("%.*f%%", decimals, 100*share)
}

// ScoreLine is a score and that of a constant guess, written for people.
type ScoreLine struct {
	Label, Value, Constant string
	Target                 string // set if it is one of several
	LastValue              string // set for a forecaster
}

// Lines lists the scores that apply.
func (m Metrics) Lines() (lines []ScoreLine) {
	for _, t := range append(slices.Clone(m.Targets), TargetScores{"", m.Scores, m.Constant}) {
		constant := maps.Collect(t.Constant.All())
		for name, value := range t.Scores.All() {
			line := ScoreLine{Target: t.Target}
			line.Label, line.Value = FormatScore(name, value)
			_, line.Constant = FormatScore(name, constant[name])
			if m.LastValue != nil {
				_, line.LastValue = FormatScore(name, maps.Collect(m.LastValue.All())[name])
			}
			lines = append(lines, line)
		}
	}
	if last := len(lines) - 1; m.Targets != nil && !math.IsNaN(m.R2) {
		lines[last].Label = "mean " + lines[last].Label
	}
	return lines
}
