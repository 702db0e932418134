package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
)

type forecastFlags struct {
	input  inputFlags
	steps  int
	asJSON bool
}

func forecastCommand() *cobra.Command {
	var f forecastFlags
	cmd := &cobra.Command{
		Use:   "forecast MODEL DATA",
		Short: "Print the values that follow the end of a series, as CSV",
		Example: `  xigua train sales.csv --model lstm -o sales.safetensors
  xigua forecast sales.safetensors sales.csv --steps 12`,
		Args: takes(2),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0], args[1]) },
	}
	cmd.Flags().IntVar(&f.steps, "steps", 1, "forecast `N` steps beyond the latest row")
	f.input.addTo(cmd)
	addJSONFlag(cmd, &f.asJSON)
	return cmd
}

func (f *forecastFlags) run(cmd *cobra.Command, modelPath, path string) error {
	model, err := models.Load(modelPath)
	if err != nil {
		return err
	}
	history, err := f.input.read(cmd, path)
	if err != nil {
		return err
	}
	values, err := model.Forecast(cmd.Context(), history, f.steps)
	if err != nil {
		return inFile(path, err)
	}
	if f.asJSON {
		return printJSON(cmd, map[string]any{"target": model.Target.Name, "predictions": values})
	}
	var text strings.Builder
	for i, value := range values {
		fmt.Fprintf(&text, "%s,%d\n", strconv.FormatFloat(value, 'g', -1, 64), i+1)
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), "prediction,step\n", text.String())
	return err
}

func (f *learnerFlags) forecasts() bool {
	return slices.ContainsFunc(f.kinds(), func(kind string) bool { return models.Kind(kind).Forecasts() })
}

// split is that of the goal, except that a series may be the only column that is left.
func (f *learnerFlags) split(table *data.Table) (*data.Table, *data.Column, error) {
	kept, err := table.Drop(f.goal.drop...)
	if err != nil || !f.forecasts() || len(kept.Names()) > 1 {
		return f.goal.split(table)
	}
	for _, name := range f.goal.targets {
		if target, err := table.Column(name); err != nil || target != kept.Columns()[0] {
			return nil, nil, fmt.Errorf("--target is %q, but the only column is %q", name, kept.Names()[0])
		}
	}
	return kept, kept.Columns()[0], nil
}
