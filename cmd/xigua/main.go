// Command xigua trains neural networks on tables and images, and predicts with them.
// docs/command.md is its reference.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"github.com/xigua-nn/xigua/cluster"
)

const (
	exitFailure     = 1
	exitInterrupted = 130 // as shells report Ctrl-C
)

var errInterrupted = errors.New("interrupted: no model was saved")

func main() {
	os.Exit(run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// run carries out a command line and returns its exit status.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "xigua",
		Short:         "Train neural networks on tables and images, and predict with them",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	predict := predictCommand()
	if !isTerminal(stdout) { // its rows are data, which another program must get as they are
		predict.SetOut(stdout)
	}
	stdout, stderr = &escapingWriter{out: stdout}, &escapingWriter{out: stderr}
	root.AddCommand(trainCommand(), predict, forecastCommand(), evalCommand(), inspectCommand(), exportCommand(), cvCommand(), traceCommand(), gradcheckCommand(), gatesCommand(), plotCommand(), versionCommand())
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := execute(ctx, root, args)
	if err == nil || errors.Is(err, cluster.ErrReported) { // a launcher that saw this rank fail would cut rank 0 short
		return 0
	}
	fmt.Fprintln(stderr, "xigua:", optionsAsFlags.Replace(err.Error()))
	if errors.Is(err, errInterrupted) {
		return exitInterrupted
	}
	return exitFailure
}

// takes checks the number of a command's arguments, and names them if it is wrong.
func takes(count int) cobra.PositionalArgs { return takesBetween(count, count) }

// takesBetween is [takes] for a command with optional arguments.
func takesBetween(fewest, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < fewest || len(args) > most {
			return fmt.Errorf("expected \"%s %s\", but the arguments are %q", cmd.Parent().CommandPath(), cmd.Use, args)
		}
		return nil
	}
}

func notef(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintf(cmd.ErrOrStderr(), format+"\n", args...)
}

func addJSONFlag(cmd *cobra.Command, asJSON *bool) {
	cmd.Flags().BoolVar(asJSON, "json", false, "print the results as JSON")
}

func printJSON(cmd *cobra.Command, results any) error {
	return json.NewEncoder(cmd.OutOrStdout()).Encode(results)
}

func printResults(cmd *cobra.Command, results fmt.Stringer, asJSON bool) error {
	if asJSON {
		return printJSON(cmd, results)
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), results)
	return err
}
