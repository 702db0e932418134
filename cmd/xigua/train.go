package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/report"
	"github.com/xigua-nn/xigua/train"
)

// fitFlags is what train and cv share.
type fitFlags struct {
	input       inputFlags
	settings    learnerFlags
	output      string
	asJSON      bool
	checkpoints checkpointFlags
}

type trainFlags struct {
	fitFlags
	report string
}

func trainCommand() *cobra.Command {
	var f trainFlags
	cmd := &cobra.Command{
		Use:   "train DATA",
		Short: "Train a model on a table or on images, and save it",
		Example: `  xigua train sales.csv --target churn
  xigua train sales.csv --target churn --time date -o churn.safetensors --report churn.html
  xigua train images.gz --labels labels.gz --hidden 256,128 --epochs 12 -o m.safetensors`,
		Args:        takes(1),
		Annotations: map[string]string{sharesWork: "yes"},
		RunE:        func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	addReportFlag(cmd, &f.report)
	f.addTo(cmd, "`MODEL` file to write (default: a new file here, named after DATA)")
	return cmd
}

func (f *fitFlags) addTo(cmd *cobra.Command, outputUsage string) {
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVarP(&f.output, "output", "o", "", outputUsage)
	f.settings.addTo(cmd)
	f.checkpoints.addTo(cmd)
	f.input.addTo(cmd)
	addJSONFlag(cmd, &f.asJSON)
}

func (f *trainFlags) run(cmd *cobra.Command, path string) error {
	if !cmd.Flags().Changed("output") {
		f.output = newModelPath(path)
	}
	page := reportFile(f.report, path, f.input.options.Labels, f.output)
	chosen, err := f.settings.last()
	if err := cmp.Or(err, f.checkOutput(cmd, path, f.output), page.check(cmd)); err != nil { // before a long read
		return err
	}
	if f.settings.checkpoint, err = f.checkpoints.open(cmd, path, f.input.options.Labels, f.output); err != nil {
		return err
	}
	inputs, target, err := f.read(cmd, path, f.settings.sharesRows(chosen))
	if err != nil {
		return err
	}
	results, err := f.fitAndSave(cmd, path, chosen, inputs, target)
	if err != nil {
		return adviseOnResuming(err, f.settings.checkpoint)
	}
	if !writesFiles(cmd) {
		return nil
	}
	model := results.fitted
	noteTask(cmd, model.Target, model.TargetNames())
	if err := cmp.Or(f.settings.checkpoint.Remove(), noteClasses(cmd, model.Target, target)); err != nil {
		return err
	}
	noteUnlabelled(cmd, results.Unlabelled)
	noteRemedy(cmd, chosen, model)
	if err := results.print(cmd, f.asJSON); err != nil || f.report == "" {
		return err
	}
	return page.saveAndNote(cmd, func(w io.Writer) error { return report.Training(cmd.Context(), w, model, inputs, target) })
}

func (f *fitFlags) fitAndSave(cmd *cobra.Command, path string, c choice, inputs *data.Table, target *data.Column) (*trainResults, error) {
	progress := newProgress(cmd.ErrOrStderr())
	learner := f.settings.learner(c, func(p train.Progress) {
		progress.update(p.Step, p.Steps, func() string { return describeProgress(p) })
	})
	notef(cmd, "learning %q from %d rows on %s", target.Name(), target.Len(), describeMachine(cmd))
	var model *models.Model
	err := interruptibly(cmd, func(ctx context.Context) (err error) {
		model, err = learner.Fit(ctx, inputs, target)
		progress.finish()
		if err = cmp.Or(err, ctx.Err()); err != nil || !writesFiles(cmd) {
			return inFile(path, err)
		}
		return f.saveModel(cmd, path, model)
	})
	if err != nil {
		return nil, err
	}
	noteColumns(cmd, model.Inputs)
	for _, warning := range warningsOf(model.Summary) {
		notef(cmd, "warning: %s", warning)
	}
	return newTrainResults(model, f.output)
}

// interruptibly lets Ctrl-C cancel work, where otherwise it would end the process. So a save that
// has begun is seen through.
func interruptibly(cmd *cobra.Command, work func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	err := work(ctx)
	if err != nil && ctx.Err() != nil || errors.Is(err, context.Canceled) { // the signal may have come to another rank
		return errInterrupted
	}
	return err
}

const largeCells = 5_000_000

func (f *fitFlags) read(cmd *cobra.Command, path string, sharesRows bool) (*data.Table, *data.Column, error) {
	if worldOf(cmd).Size() > 1 && path == stdinPath {
		return nil, nil, errStdinOnRanks
	}
	if worldOf(cmd).Size() > 1 && sharesRows {
		f.input.onlyColumns = f.settings.goal.roles()
	}
	table, err := f.input.readLabelled(cmd, path)
	if err != nil {
		return nil, nil, err
	}
	// A large table is most of the heap and quick to scan, so collecting often costs little.
	if table.Len()*len(table.Names()) > largeCells && os.Getenv("GOGC") == "" {
		debug.SetGCPercent(10)
	}
	inputs, target, err := f.settings.split(table)
	return inputs, target, inFile(path, err)
}
