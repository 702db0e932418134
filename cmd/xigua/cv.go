package main

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/spf13/cobra"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
)

type cvFlags struct {
	fitFlags
	folds, score string
	random       int
	invert       bool
}

func cvCommand() *cobra.Command {
	var f cvFlags
	cmd := &cobra.Command{
		Use:   "cv DATA",
		Short: "Score settings by cross-validation, and rank them",
		Long: `Score settings by k-fold cross-validation, and rank them.
Repeat any flag from --model to --search to compare its values. Every combination is a candidate.`,
		Example: `  xigua cv iris.csv --folds 10 --hidden 4 --hidden 16,16 --lr 0.01 --lr 0.1
  xigua cv iris.csv --model bp --lambda 1 --lambda 0.9999 -o best.safetensors`,
		Args:        takes(1),
		Annotations: map[string]string{sharesWork: "yes"},
		RunE:        func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.folds, "folds", "5", "the number `K` of folds, or all to leave one row out at a time")
	flags.StringVar(&f.score, "score", "", "rank classifiers by `accuracy|auc|log_loss` (default accuracy)")
	flags.BoolVar(&f.invert, "invert", false, "train on one fold and test on the others")
	flags.IntVar(&f.random, "random", 0, "try only `N` of the combinations, chosen at random")
	f.addTo(cmd, "refit the best candidate on every row, and write it to this `MODEL` file")
	return cmd
}

func (f *cvFlags) run(cmd *cobra.Command, path string) error {
	cv := models.CrossValidation{Invert: f.invert, Seed: f.settings.seed, Score: f.score}
	if !parseCountOrAll(&cv.Folds, f.folds, models.LeaveOneOut) {
		return fmt.Errorf("--folds is %q, but it must be a whole number from 2 up, or all", f.folds)
	}
	choices, err := f.candidates(cmd)
	if err == nil && cmd.Flags().Changed("output") {
		err = f.checkOutput(cmd, path, f.output)
	}
	if err != nil {
		return err
	}
	inputs, target, err := f.read(cmd, path, false)
	if err != nil {
		return err
	}
	if cv.Checkpoint, err = f.checkpoints.openTrials(cmd, path); err != nil {
		return err
	}
	comparison, err := f.compare(cmd, path, inputs, target, cv, choices)
	if errors.Is(err, errInterrupted) && cv.Checkpoint != nil {
		return fmt.Errorf("%w; the same command goes on from the fits that had finished", err)
	}
	if err != nil {
		return err
	}
	noteTask(cmd, comparison.Target, append([]string{target.Name()}, f.settings.goal.AlsoPredict...))
	if err := noteClasses(cmd, comparison.Target, target); err != nil {
		return err
	}
	noteUnlabelled(cmd, comparison.Unlabelled)
	results, best := newCVResults(comparison, choices, f.invert), comparison.Ranking[0]
	if best.Diverged != nil {
		return fmt.Errorf("every candidate diverged; the first, in %w", best.Diverged)
	}
	winner := choices[best.Candidate]
	if winner.hasPenalty() && results.noBetterThanConstant(best.Mean) {
		notePenalty(cmd, winner)
	}
	var refitErr error // the ranking is worth printing even so
	if f.output != "" {
		results.Refit, refitErr = f.fitAndSave(cmd, path, winner.onEveryRow(best), inputs, target)
		results.RefitEpochs = best.Epochs
	} else if comparison.Inputs != nil {
		noteColumns(cmd, comparison.Inputs)
	}
	if err := results.print(cmd, f.asJSON); err != nil {
		return err
	}
	if refitErr != nil {
		return refitErr
	}
	return cv.Checkpoint.Remove()
}

func (f *cvFlags) candidates(cmd *cobra.Command) ([]choice, error) {
	axes, err := f.settings.axes()
	switch {
	case err != nil:
		return nil, err
	case len(f.settings.goal.thresholds) > 1 || len(f.settings.goal.classWeights) > 1:
		return nil, errors.New("--threshold and --class-weight cannot be compared, so give each once: train and eval show what other thresholds would give")
	case f.settings.forecasts():
		return nil, errors.New("a forecaster cannot be cross-validated: train each candidate, and compare their scores on the last fifth of the series")
	case !cmd.Flags().Changed("random"):
		f.random = math.MaxInt
	case f.random < 1:
		return nil, fmt.Errorf("--random is %d, but it must be %s", f.random, wantCount)
	}
	return models.RandomGrid(f.random, f.settings.seed, choice{}, axes...)
}

func (f *cvFlags) compare(cmd *cobra.Command, path string, inputs *data.Table, target *data.Column, cv models.CrossValidation, choices []choice) (c *models.Comparison, err error) {
	var learners []models.Learner
	for _, choice := range choices {
		learners = append(learners, f.settings.learner(choice, nil))
	}
	progress := newProgress(cmd.ErrOrStderr())
	defer progress.finish()
	cv.OnProgress = func(done, fits int) {
		progress.update(done, fits, func() string { return fmt.Sprintf("%d of %d fits", done, fits) })
	}
	notef(cmd, "cross-validating for %q on %s", target.Name(), describeMachine(cmd))
	err = interruptibly(cmd, func(ctx context.Context) error {
		c, err = models.Compare(ctx, inputs, target, cv, learners...)
		return inFile(path, err)
	})
	return c, err
}
