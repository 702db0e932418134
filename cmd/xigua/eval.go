package main

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/xigua-nn/xigua/report"
)

type evalFlags struct {
	input          inputFlags
	decision       thresholdFlags
	target, report string
	asJSON         bool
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
	addReportFlag(cmd, &f.report)
	f.decision.addTo(cmd)
	f.input.addTo(cmd)
	addJSONFlag(cmd, &f.asJSON)
	return cmd
}

func (f *evalFlags) run(cmd *cobra.Command, modelPath, path string) error {
	page := reportFile(f.report, modelPath, path, f.input.options.Labels)
	model, err := f.decision.load(modelPath)
	if err := cmp.Or(err, page.check(cmd)); err != nil {
		return err
	}
	f.input.options.Expect = model.Inputs.Names()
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
	if model.Architecture.Kind.Forecasts() && len(table.Names()) == 1 { // a series needs no other column
		inputs = table
		target, err = table.Column(f.target)
	}
	if err != nil {
		return inFile(path, err)
	}
	metrics, err := model.Evaluate(cmd.Context(), inputs, target)
	if err != nil {
		return inFile(path, err)
	}
	unfamiliar, err := model.Unfamiliar(inputs)
	if err != nil {
		return inFile(path, err)
	}
	noteUnfamiliar(cmd, unfamiliar)
	noteUnlabelled(cmd, metrics.Unlabelled)
	if f.report != "" {
		if err := page.saveAndNote(cmd, func(w io.Writer) error { return report.Evaluation(cmd.Context(), w, model, inputs, target) }); err != nil {
			return err
		}
	}
	if f.asJSON {
		return printJSON(cmd, metrics)
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "rows: %d\n%s%s", metrics.Rows, formatDecision(model.Decision), formatScores("", metrics))
	return err
}
