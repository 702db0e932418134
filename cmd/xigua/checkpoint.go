package main

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/xigua-nn/xigua/internal/modelfile"
	"github.com/xigua-nn/xigua/train"
)

type checkpointFlags struct {
	resume bool
	period time.Duration
}

func (f *checkpointFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.resume, "resume", false, "continue from the checkpoint of the same command, if there is one")
	cmd.Flags().DurationVar(&f.period, "checkpoint-every", train.CheckpointPeriod, "`TIME` between checkpoints, such as 10m")
}

func checkpointPath(model string) string { return model + ".checkpoint" }

func (f *checkpointFlags) open(cmd *cobra.Command, path string) (*train.Checkpoint, error) {
	switch {
	case f.period <= 0:
		return nil, fmt.Errorf("--checkpoint-every is %v, but it must be above 0", f.period)
	case !writesFiles(cmd): // rank 0 passes on what it finds
	case !f.resume && exists(path):
		notef(cmd, "starting afresh, which replaces %s: --resume would have continued from it", path)
	case f.resume:
		checkpoint, err := train.OpenCheckpoint(path, f.period)
		if err == nil {
			notef(cmd, "resuming from %s", path)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return checkpoint, err
		}
		notef(cmd, "there is no checkpoint %s, so training starts from the beginning", path)
	}
	return train.NewCheckpoint(path, f.period), nil
}

// openTrials returns the checkpoint in which cv keeps its finished fits, or nil if it is not to. Since those
// are known by their data and settings, a rerun takes them up unasked.
func (f checkpointFlags) openTrials(cmd *cobra.Command, dataPath string) (*train.Checkpoint, error) {
	name := crc32.NewIEEE()
	fmt.Fprintln(name, dataPath, version())
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains([]string{"resume", "checkpoint-every", "json", "output"}, flag.Name) {
			fmt.Fprintln(name, flag.Name, flag.Value)
		}
	})
	path := checkpointPath(fmt.Sprintf("%s-cv-%08x", stemOf(dataPath), name.Sum32()))
	if !f.resume && !cmd.Flags().Changed("checkpoint-every") && !exists(path) && worldOf(cmd).Size() == 1 {
		return nil, nil
	}
	if writesFiles(cmd) {
		if err := modelfile.CheckWritable(path); err != nil {
			return nil, fmt.Errorf("the finished fits are kept in the current folder: %w", err)
		}
	}
	f.resume = exists(path)
	return f.open(cmd, path)
}

func adviseOnResuming(err error, path string) error {
	switch {
	case errors.Is(err, errInterrupted) && exists(path):
		return fmt.Errorf("%w; the same command with --resume continues from %s", err, path)
	case errors.Is(err, train.ErrOtherFit):
		return fmt.Errorf("%w: repeat the command that made it, or leave out --resume to start afresh", err)
	}
	return err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
