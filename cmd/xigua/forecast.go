package main

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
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
	predictions := make([]json.Number, len(values))
	for i, value := range values {
		predictions[i] = formatQuantity(model.Target, value)
	}
	if f.asJSON {
		return printJSON(cmd, map[string]any{"target": model.Target.Name, "predictions": predictions})
	}
	var text strings.Builder
	for i, value := range predictions {
		fmt.Fprintf(&text, "%s,%d\n", value, i+1)
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), "prediction,step\n", text.String())
	return err
}
