package main

import (
	"fmt"
	"maps"
	"strings"

	"github.com/spf13/cobra"
	"github.com/xigua-nn/xigua/models"
)

type evalFlags struct {
	input  inputFlags
	target string
	asJSON bool
}

func evalCommand() *cobra.Command {
	var f evalFlags
	cmd := &cobra.Command{
		Use:   "eval MODEL DATA",
		Short: "Score a model on labelled data",
		Args:  takes(2),
		RunE:  func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0], args[1]) },
	}
	cmd.Flags().StringVar(&f.target, "target", "", "`COLUMN` with the true values (default: the one named as in training)")
	f.input.addTo(cmd)
	addJSONFlag(cmd, &f.asJSON)
	return cmd
}

func (f *evalFlags) run(cmd *cobra.Command, modelPath, path string) error {
	model, err := models.Load(modelPath)
	if err != nil {
		return err
	}
	table, err := f.input.readLabelled(cmd, path)
	if err != nil {
		return err
	}
	if f.target == "" && f.input.options.Labels == "" {
		if _, err := table.Named(model.Target.Name); err != nil {
			return inFile(path, fmt.Errorf("the target is missing, unless --target names another column: %w", err))
		}
		f.target = model.Target.Name
	}
	inputs, target, err := table.SplitTarget(f.target)
	if err != nil {
		return inFile(path, err)
	}
	metrics, err := model.Evaluate(cmd.Context(), inputs, target)
	if err != nil {
		return inFile(path, err)
	}
	if err := noteUnfamiliar(cmd, model, inputs); err != nil {
		return inFile(path, err)
	}
	noteUnlabelled(cmd, metrics.Unlabelled)
	if f.asJSON {
		return printJSON(cmd, metrics)
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "rows: %d\n%s", metrics.Rows, formatScores("", metrics))
	return err
}

var scoreStyles = map[string]struct {
	label, format string
	factor        float64
}{
	"accuracy": {"accuracy", "%.2f%%", 100},
	"log_loss": {"log loss", "%.4f", 1},
	"rmse":     {"RMSE", "%.6g", 1},
	"mae":      {"MAE", "%.6g", 1},
	"r2":       {"R²", "%.4f", 1},
}

// formatScores gives a line for each score, which starts with prefix.
func formatScores(prefix string, m models.Metrics) string {
	var text strings.Builder
	constant := maps.Collect(m.Constant.All())
	for name, value := range m.All() {
		style := scoreStyles[name]
		fmt.Fprintf(&text, "%s%s: "+style.format+" (constant guess: "+style.format+")\n",
			prefix, style.label, value*style.factor, constant[name]*style.factor)
	}
	return text.String()
}
