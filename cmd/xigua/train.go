package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/train"
)

type trainFlags struct {
	input          inputFlags
	settings       learnerFlags
	output, target string
	drop           []string
	asJSON         bool
}

func trainCommand() *cobra.Command {
	var f trainFlags
	cmd := &cobra.Command{
		Use:   "train DATA -o MODEL",
		Short: "Train a model on a table or on images, and save it",
		Example: `  xigua train sales.csv --target churn -o churn.safetensors
  xigua train images.gz --labels labels.gz --hidden 256,128 --epochs 12 -o m.safetensors`,
		Args: takes(1),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	f.addTo(cmd, "`MODEL` file to write")
	return cmd
}

func (f *trainFlags) addTo(cmd *cobra.Command, outputUsage string) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.output, "output", "o", "", outputUsage)
	flags.StringVar(&f.target, "target", "", "`COLUMN` to predict: a name, or a number from 1 (default: the last)")
	flags.StringSliceVar(&f.drop, "drop", nil, "`COLUMNS` to leave out")
	f.settings.addTo(cmd)
	f.input.addTo(cmd)
	addJSONFlag(cmd, &f.asJSON)
}

func (f *trainFlags) run(cmd *cobra.Command, path string) error {
	chosen, err := f.settings.last()
	if err := cmp.Or(err, f.checkOutput(cmd, path)); err != nil { // before a long read
		return err
	}
	inputs, target, err := f.read(cmd, path)
	if err != nil {
		return err
	}
	results, err := f.fitAndSave(cmd, path, chosen, inputs, target)
	if err != nil {
		return err
	}
	noteTask(cmd, results.fitted.Target)
	if err := noteClasses(cmd, results.fitted.Target, target); err != nil {
		return err
	}
	noteUnlabelled(cmd, results.Unlabelled)
	noteRemedy(cmd, chosen, results.fitted)
	return results.print(cmd, f.asJSON)
}

func (f *trainFlags) fitAndSave(cmd *cobra.Command, path string, c choice, inputs *data.Table, target *data.Column) (*trainResults, error) {
	progress := newProgress(cmd.ErrOrStderr())
	learner := f.settings.learner(c, func(p train.Progress) {
		progress.update(p.Step, p.Steps, func() string { return describeProgress(p) })
	})
	notef(cmd, "learning %q from %d rows on the %s kernels", target.Name(), target.Len(), graph.Tier())
	var model *models.Model
	err := interruptibly(cmd, func(ctx context.Context) (err error) {
		model, err = learner.Fit(ctx, inputs, target)
		progress.finish()
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return inFile(path, err)
		}
		return model.Save(f.output)
	})
	if err != nil {
		return nil, err
	}
	noteLeftOut(cmd, model.Inputs)
	return newTrainResults(model, f.output)
}

// interruptibly lets Ctrl-C cancel work, where otherwise it would end the process. So a save that
// has begun is seen through.
func interruptibly(cmd *cobra.Command, work func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	err := work(ctx)
	if err != nil && ctx.Err() != nil {
		return errInterrupted
	}
	return err
}

func (f *trainFlags) checkOutput(cmd *cobra.Command, path string) error {
	if f.output == "" || f.output == stdinPath {
		return errors.New("name the file to save the model in with -o MODEL")
	}
	if file, redirected := cmd.InOrStdin().(*os.File); redirected && path == stdinPath {
		path = file.Name()
	}
	return models.CheckWritable(f.output, path, f.input.options.Labels)
}

func (f *trainFlags) read(cmd *cobra.Command, path string) (*data.Table, *data.Column, error) {
	table, err := f.input.readLabelled(cmd, path)
	if err != nil {
		return nil, nil, err
	}
	_, target, err := table.SplitTarget(f.target)
	if err != nil {
		return nil, nil, inFile(path, err)
	}
	// Numbers count the file's columns, so they are looked up before any column is taken away.
	for i, nameOrNumber := range f.settings.use {
		column, err := table.Column(nameOrNumber)
		if err != nil {
			return nil, nil, inFile(path, err)
		}
		f.settings.use[i] = column.Name()
	}
	inputs, err := table.Drop(append(f.drop, target.Name())...)
	return inputs, target, inFile(path, err)
}
