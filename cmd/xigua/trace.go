package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/xigua-nn/xigua/book"
)

func traceCommand() *cobra.Command {
	var template, thresholds, next, asJSON bool
	cmd := &cobra.Command{
		Use:   "trace [FILE]",
		Short: "Show every number of one backpropagation step, by formula and by the graph",
		Long: `Show every number of one backpropagation step, by the book's formulas and by the graph.
With no FILE it takes Han and Kamber's worked example. --template prints that as a FILE to edit.
Each layer has "weights", with a row for each of its inputs, and either "biases", which are
added (Han and Kamber), or "thresholds", which are subtracted (Zhou).`,
		Example: "  xigua trace --template > homework.json\n  xigua trace homework.json",
		Args:    takesBetween(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !template {
				return trace(cmd, args, thresholds, next, asJSON)
			}
			if len(args) > 0 {
				return fmt.Errorf("--template takes no FILE: save it with \"xigua trace --template > %s\"", args[0])
			}
			return printResults(cmd, workedExample(thresholds), false)
		},
	}
	cmd.Flags().BoolVar(&template, "template", false, "print the worked example as a FILE")
	cmd.Flags().BoolVar(&thresholds, "thresholds", false, "use Zhou's form, with thresholds in place of any biases")
	cmd.Flags().BoolVar(&next, "next", false, "print a FILE with the new weights instead, for the next step or sample")
	addJSONFlag(cmd, &asJSON)
	return cmd
}

func workedExample(thresholds bool) book.Exercise {
	if thresholds {
		return book.WorkedExample().WithThresholds()
	}
	return book.WorkedExample()
}

func trace(cmd *cobra.Command, args []string, thresholds, next, asJSON bool) error {
	step, err := traceOf(cmd, args, thresholds)
	if err != nil {
		return err
	}
	if next {
		return printResults(cmd, step.Next, false)
	}
	if err := printResults(cmd, step, asJSON); err != nil || step.OK() {
		return err
	}
	return errors.New("the formulas and the graph disagree")
}

func traceOf(cmd *cobra.Command, args []string, thresholds bool) (*book.Step, error) {
	if len(args) == 0 {
		return book.Trace(workedExample(thresholds))
	}
	return readWith(cmd, args[0], func(r io.Reader) (*book.Step, error) {
		exercise, err := book.ReadExercise(r)
		if err != nil {
			return nil, err
		}
		if thresholds {
			exercise = exercise.WithThresholds()
		}
		return book.Trace(exercise)
	})
}
