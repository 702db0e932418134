package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/report"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

func plotCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plot",
		Short: "Draw decision regions, a network with its weights, or loss curves, as SVG",
		Args:  cobra.ArbitraryArgs,
		RunE: func(_ *cobra.Command, args []string) error {
			return fmt.Errorf("expected \"xigua plot regions|network|loss ...\", but the arguments are %q", args)
		},
	}
	cmd.PersistentFlags().StringP("output", "o", "", "`FILE`.svg to write, or - for standard output")
	cmd.AddCommand(regionsCommand(), networkCommand(), lossCommand())
	return cmd
}

func regionsCommand() *cobra.Command {
	var input inputFlags
	var target string
	cmd := &cobra.Command{
		Use:   "regions MODEL DATA -o FILE.svg",
		Short: "Draw what a model of two features predicts everywhere, with the rows of DATA",
		Args:  takes(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return saveSVG(cmd, append(args, input.options.Labels), func(w io.Writer) error {
				model, err := models.Load(args[0])
				if err != nil {
					return err
				}
				input.options.Expect = model.Inputs.Names()
				table, err := input.read(cmd, args[1])
				if err != nil {
					return err
				}
				truth, err := table.Named(model.Target.Name)
				if target != "" || input.options.Labels != "" {
					if _, truth, err = table.SplitTarget(target); err != nil {
						return inFile(args[1], err)
					}
				} else if err != nil {
					notef(cmd, "the points are grey, since there is no column %q; --target names another", model.Target.Name)
				}
				return report.Regions(cmd.Context(), w, model, table, truth)
			})
		},
	}
	cmd.Flags().StringVar(&target, "target", "", "`COLUMN` with the true values (default: the one named as in training)")
	input.addTo(cmd)
	return cmd
}

func networkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "network MODEL -o FILE.svg",
		Short: "Draw a model's units and weights",
		Args:  takes(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return saveSVG(cmd, args, func(w io.Writer) error {
				model, err := models.Load(args[0])
				if err != nil {
					return err
				}
				return report.Network(w, model)
			})
		},
	}
}

func lossCommand() *cobra.Command {
	var scale string
	cmd := &cobra.Command{
		Use:   "loss RESULT.json... -o FILE.svg",
		Short: "Draw the loss curves in the output of \"xigua train --json\"",
		Args:  takesBetween(1, math.MaxInt),
		RunE: func(cmd *cobra.Command, args []string) error {
			return saveSVG(cmd, args, func(w io.Writer) (err error) {
				runs := make([]report.Run, len(args))
				for i, name := range runNames(args) {
					if runs[i], err = readWith(cmd, args[i], readRun); err != nil {
						return err
					}
					runs[i].Name = name
				}
				return report.Loss(w, report.Scale(scale), runs...)
			})
		},
	}
	cmd.Flags().StringVar(&scale, "scale", string(report.Auto), "of the loss: `auto|linear|log`")
	return cmd
}

func readRun(r io.Reader) (run report.Run, err error) {
	decoder := json.NewDecoder(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	switch err := decoder.Decode(&run); {
	case errors.As(err, new(*json.SyntaxError)):
		return run, errors.New(`this is not the output of "xigua train --json": a model file holds no losses, so save them with "xigua train ... --json > run.json" and plot that`)
	case err != nil:
		return run, fmt.Errorf(`this is not the output of "xigua train --json": %w`, err)
	case len(run.History.Epochs) == 0:
		return run, errors.New(`this is not the output of "xigua train --json": it has no "history" with "epochs"`)
	case decoder.More():
		return run, errors.New("there is more after the first result: give each run a file of its own")
	}
	return run, nil
}

// runNames names runs after their files, with the folders only if those tell them apart.
func runNames(paths []string) (names []string) {
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(sourceName(path)), ".json")
		if slices.Contains(names, name) {
			return paths
		}
		names = append(names, name)
	}
	return names
}

func saveSVG(cmd *cobra.Command, inputs []string, draw func(io.Writer) error) error {
	path := cmd.Flag("output").Value.String()
	if path == stdinPath {
		return draw(cmd.OutOrStdout())
	}
	return outputFile{flag: "-o", path: path, endings: []string{".svg"}, inputs: inputs}.save(cmd, draw)
}
