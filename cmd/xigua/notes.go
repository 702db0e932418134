package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/train"
)

func noteTask(cmd *cobra.Command, target *data.TargetEncoder, names []string) {
	switch {
	case len(names) > 1:
		notef(cmd, "task: regress on %s", firstFew(quoted(names)))
	case target.Task == data.Regress && target.Unit() != "":
		notef(cmd, "task: regress, since %q is taken for a quantity in %q", target.Name, target.Unit())
	case target.Task == data.Regress:
		notef(cmd, "task: regress, since %q is taken for a quantity", target.Name)
	case len(target.Values) > 2:
		notef(cmd, "task: classify into %d classes (--task regress would take %q for a quantity)", len(target.Classes), target.Name)
	default:
		notef(cmd, "task: classify into %d classes", len(target.Classes))
	}
}

// maxColumnsShown is the most columns that get a line each, apart from those that are left out.
const maxColumnsShown = 40

func noteColumns(cmd *cobra.Command, inputs *data.InputEncoder) {
	var numbers []string
	for _, column := range inputs.Columns {
		if column.Kind == data.Number && column.LeftOut == "" && column.Levels == nil && len(inputs.Columns) > maxColumnsShown {
			numbers = append(numbers, column.Name)
		} else {
			notef(cmd, "column %v", column)
		}
	}
	if slices.ContainsFunc(inputs.Columns, func(c data.InputColumn) bool { return c.LeftOut != "" && c.Kind != data.Date }) {
		notef(cmd, "--use brings back a column that was left out")
	}
	if numbers != nil {
		notef(cmd, "columns of numbers: %s", firstFew(quoted(numbers)))
	}
}

// warningsOf lists what may make a model's scores mislead.
func warningsOf(s *models.Summary) (warnings []string) {
	for _, name := range s.Giveaways {
		warnings = append(warnings, fmt.Sprintf("column %q gives the target away almost exactly. If it will not be known when you predict, leave it out with --drop", name))
	}
	for _, warning := range s.Warnings {
		warnings = append(warnings, optionsAsFlags.Replace(warning))
	}
	return warnings
}

func quoted(texts []string) (list []string) {
	for _, text := range texts {
		list = append(list, fmt.Sprintf("%.80q", text))
	}
	return list
}

func noteUnlabelled(cmd *cobra.Command, rows int) {
	if rows > 0 {
		notef(cmd, "rows left out because they have no target: %d", rows)
	}
}

const maxClassesShown = 20

// noteClasses lists the classes with their counts, and points out those that may be typos.
func noteClasses(cmd *cobra.Command, encoder *data.TargetEncoder, target *data.Column) error {
	if encoder.Task != data.Classify {
		return nil
	}
	for _, spelling := range slices.Sorted(maps.Keys(encoder.Merged)) {
		notef(cmd, "merged %.80q into the class %.80q, since no input tells them apart", spelling, encoder.Merged[spelling])
	}
	target = encoder.Reread(target)
	target, err := target.Subset(target.Present())
	if err != nil {
		return err
	}
	classes, err := encoder.Indices(target)
	if err != nil {
		return err
	}
	counts := make([]int, len(encoder.Classes))
	for _, class := range classes {
		counts[class]++
	}
	var all, rare []string
	fewest := min(max(2, len(classes)/1000), slices.Max(counts)/25)
	for class, count := range counts {
		text := fmt.Sprintf("%.80q (%d)", encoder.Classes[class], count)
		if all = append(all, text); count <= fewest {
			rare = append(rare, text)
		}
	}
	notef(cmd, "classes: %s", firstFew(all))
	if rare != nil {
		notef(cmd, "warning: so rare among %d rows that it may be a typo: %s", len(classes), firstFew(rare))
	}
	return nil
}

func firstFew(texts []string) string {
	if more := len(texts) - maxClassesShown; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(texts[:maxClassesShown], ", "), more)
	}
	return strings.Join(texts, ", ")
}

func noteUnfamiliar(cmd *cobra.Command, columns []data.Unfamiliar) {
	for _, column := range columns {
		notef(cmd, "warning: %v", column)
	}
}

// tinyTable is the most rows that a network can be expected to get all right.
const tinyTable = 20

// noteRemedy says what to try after a fit that went badly.
func noteRemedy(cmd *cobra.Command, c choice, m *models.Model) {
	switch t := m.Training; {
	case c.hasPenalty() && (t.Trained.Accuracy <= t.Trained.Constant.Accuracy || t.Trained.R2 < 0.01):
		notePenalty(cmd, c)
	case slices.Contains(withHidden, m.Architecture.Kind) && t.History.Reason == train.EpochLimit && t.Trained.Rows <= tinyTable && t.Trained.Accuracy < 1:
		notef(cmd, "some training rows are still wrong at the epoch limit: try more --epochs, --search restarts, or more --hidden units")
	}
}

func notePenalty(cmd *cobra.Command, c choice) {
	notef(cmd, "the penalty of λ = %v may have flattened the network: try a --lambda closer to 1", c.lambda)
}
