package main

import (
	"encoding/csv"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
)

type predictFlags struct {
	input         inputFlags
	proba, asJSON bool
}

func predictCommand() *cobra.Command {
	var f predictFlags
	cmd := &cobra.Command{
		Use:   "predict MODEL DATA",
		Short: "Print a prediction for each row, as CSV",
		Args:  takes(2),
		RunE:  func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0], args[1]) },
	}
	cmd.Flags().BoolVar(&f.proba, "proba", false, "add a column with the probability of each class")
	f.input.addTo(cmd)
	addJSONFlag(cmd, &f.asJSON)
	return cmd
}

func (f *predictFlags) run(cmd *cobra.Command, modelPath, path string) error {
	model, err := models.Load(modelPath)
	if err != nil {
		return err
	}
	f.input.options.EveryRow = true
	table, err := f.input.read(cmd, path)
	if err != nil {
		return err
	}
	var r predictResults
	if r.Predictions, err = model.Predict(cmd.Context(), table); err != nil {
		return inFile(path, err)
	}
	if err := noteUnfamiliar(cmd, model, table); err != nil {
		return inFile(path, err)
	}
	if f.proba {
		if r.probabilities, err = model.Probabilities(cmd.Context(), table); err != nil {
			return inFile(modelPath, err)
		}
		r.columns = model.Target.Classes
	}
	if f.asJSON {
		return printJSON(cmd, r.fields())
	}
	return r.writeCSV(cmd.OutOrStdout())
}

// predictResults is what predict prints.
type predictResults struct {
	models.Predictions
	columns       []string // the classes of the probabilities, if those were asked for
	probabilities data.Matrix[float64]
}

func (r predictResults) fields() map[string]any {
	fields := map[string]any{"predictions": append([]string{}, r.Classes...)} // not null for no rows
	if r.Values != nil {
		fields["predictions"] = r.Values
	}
	if r.columns != nil {
		rows := make([][]float64, r.probabilities.Rows)
		for i := range rows {
			rows[i] = r.probabilities.Row(i)
		}
		fields["classes"], fields["probabilities"] = r.columns, rows
	}
	return fields
}

func (r predictResults) writeCSV(w io.Writer) error {
	out := csv.NewWriter(w)
	record := []string{"prediction"}
	for _, class := range r.columns {
		record = append(record, "p_"+class) // the prefix also keeps it from being a formula
	}
	if err := out.Write(record); err != nil {
		return err
	}
	for row := range len(r.Classes) + len(r.Values) {
		if r.Values != nil {
			record[0] = strconv.FormatFloat(r.Values[row], 'g', -1, 64)
		} else {
			record[0] = inert(r.Classes[row])
		}
		for i := range r.columns {
			record[i+1] = strconv.FormatFloat(r.probabilities.Row(row)[i], 'g', -1, 32)
		}
		if err := out.Write(record); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// inert puts an apostrophe before text that a spreadsheet would run as a formula.
// A number or a sign alone is no formula.
func inert(cell string) string {
	text := strings.TrimSpace(cell)
	if len(text) < 2 || !strings.ContainsAny(text[:1], "=+-@") {
		return cell
	}
	for _, mark := range ".," {
		if value, ok := data.ParseNumber(text, mark); ok && math.Abs(value) <= math.MaxFloat64 {
			return cell
		}
	}
	return "'" + cell
}
