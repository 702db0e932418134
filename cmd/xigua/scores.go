package main

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/xigua-nn/xigua/models"
)

// formatHeldOut gives the held-out scores, each under the question that it answers if there are several.
func formatHeldOut(s *models.Summary) string {
	text := formatScores("held-out ", *s.HeldOut) + s.Caveat() + "\n"
	if len(s.Others) == 0 {
		return text
	}
	text = fmt.Sprintf("For %s:\n%s", s.Question, text)
	for _, other := range s.Others {
		text += fmt.Sprintf("For %s:\n%s", other.Question, formatScoreLines("held-out ", other.HeldOut))
	}
	return text
}

// formatScores gives a line for each score, which starts with prefix, and then the table of classes.
func formatScores(prefix string, m models.Metrics) string {
	return formatScoreLines(prefix, m) + formatClasses(m) + formatTradeoff(m.Tradeoff)
}

func formatScoreLines(prefix string, m models.Metrics) string {
	var text strings.Builder
	for _, line := range m.Lines() {
		if line.Target != "" {
			line.Label += fmt.Sprintf(" of %q", line.Target)
		}
		if line.LastValue != "" {
			line.LastValue = "repeating the last value: " + line.LastValue + ", "
		}
		fmt.Fprintf(&text, "%s%s: %s (%sconstant guess: %s)\n", prefix, line.Label, line.Value, line.LastValue, line.Constant)
	}
	return text.String()
}

func formatTradeoff(t *models.Tradeoff) string {
	if t == nil {
		return ""
	}
	text := fmt.Sprintf("with --positive %.80q and\n", t.Class)
	line := func(label string, values []float64, format func(float64) string) {
		text += fmt.Sprintf("%13s", label)
		for _, value := range values {
			text += fmt.Sprintf("%6s", format(value))
		}
		text += "\n"
	}
	percent := func(share float64) string { return models.FormatShare(share, 0) }
	line("--threshold", t.Thresholds, func(threshold float64) string { return fmt.Sprint(threshold) })
	line("precision", t.Precision, percent)
	line("recall", t.Recall, percent)
	return text
}

// formatClasses puts the names last, since the width of Chinese text would upset the columns.
func formatClasses(m models.Metrics) string {
	switch {
	case m.Classes == nil:
		return ""
	case len(m.Classes) > maxClassesShown:
		return "--json gives the precision and recall of each class\n"
	}
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprint(w, "class\trows\tprecision\trecall\tpredicted as ")
	for i := range m.Classes {
		fmt.Fprint(w, "#", i+1, "\t")
	}
	for i, class := range m.Classes {
		fmt.Fprintf(w, "\n#%d\t%d\t%s\t%s\t", i+1, class.Rows, models.FormatShare(class.Precision, 2), models.FormatShare(class.Recall, 2))
		for guess := 0; i < len(m.Confusion) && guess < len(m.Confusion[i]); guess++ {
			fmt.Fprint(w, m.Confusion[i][guess], "\t")
		}
		fmt.Fprintf(w, "  %.80q", class.Class)
	}
	_ = w.Flush() // a Builder takes every write
	return text.String() + "\n"
}

func formatDecision(d *models.Decision) string {
	if d == nil {
		return ""
	}
	return fmt.Sprintf("decision: %q from a probability of %v up\n", d.Positive, d.Threshold)
}
