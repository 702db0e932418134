package main

import (
	"bufio"
	"cmp"
	"slices"

	"github.com/spf13/cobra"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
)

type predictFlags struct {
	input         inputFlags
	decision      thresholdFlags
	keep          []string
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
	cmd.Flags().StringSliceVar(&f.keep, "keep", nil, "`COLUMNS` to copy to the output, such as IDs")
	f.decision.addTo(cmd)
	f.input.addTo(cmd)
	addJSONFlag(cmd, &f.asJSON)
	return cmd
}

// run answers a block of rows at a time, so memory does not grow with the file.
func (f *predictFlags) run(cmd *cobra.Command, modelPath, path string) error {
	model, err := f.decision.load(modelPath)
	if err != nil {
		return err
	}
	if err := model.CheckProbabilities(); f.proba && err != nil {
		return inFile(modelPath, err)
	}
	out := bufio.NewWriterSize(cmd.OutOrStdout(), 64<<10)
	var writer answerWriter = newCSVAnswers(out, model)
	if f.asJSON {
		writer = &jsonAnswers{out: out, model: model}
	}
	var unfamiliar []data.Unfamiliar
	f.input.options.EveryRow, f.input.options.Keep = true, f.keep
	f.input.options.Expect = model.Inputs.Names()
	blocks := f.input.blocks(cmd, path)
	if model.Architecture.Kind.Forecasts() { // the rows that come before one in time may be anywhere in the file
		blocks = func(yield func(*data.Table, error) bool) { yield(f.input.read(cmd, path)) }
	}
	for block, err := range blocks {
		if err != nil {
			return err
		}
		a, err := f.answer(cmd, model, block)
		if err != nil {
			return inFile(path, err)
		}
		if err := cmp.Or(writer.write(a), out.Flush()); err != nil {
			return err
		}
		unfamiliar = addUnfamiliar(unfamiliar, a.unfamiliar)
	}
	noteUnfamiliar(cmd, unfamiliar)
	return cmp.Or(writer.finish(), out.Flush())
}

// answers is the output for a block of rows.
type answers struct {
	models.Predictions
	rows       int
	kept       []*data.Column
	unfamiliar []data.Unfamiliar
}

func (f *predictFlags) answer(cmd *cobra.Command, model *models.Model, block *data.Table) (a answers, err error) {
	a.rows, a.kept = block.Len(), make([]*data.Column, len(f.keep))
	for i, name := range f.keep {
		if a.kept[i], err = block.Column(name); err != nil {
			return a, err
		}
	}
	predict := model.Predict
	if f.proba {
		predict = model.PredictWithProbabilities
	}
	if a.Predictions, err = predict(cmd.Context(), block); err == nil {
		a.unfamiliar, err = model.Unfamiliar(block)
	}
	return a, err
}

func addUnfamiliar(sofar, more []data.Unfamiliar) []data.Unfamiliar {
	for _, u := range more {
		if i := slices.IndexFunc(sofar, func(old data.Unfamiliar) bool { return old.Column.Name == u.Column.Name && old.Doubt == u.Doubt }); i >= 0 {
			sofar[i].Count += u.Count
		} else {
			sofar = append(sofar, u)
		}
	}
	return sofar
}
