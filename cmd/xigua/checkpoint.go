package main

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/xigua-nn/xigua/internal/modelfile"
	"github.com/xigua-nn/xigua/train"
)

const checkpointEnding = ".checkpoint"

type checkpointFlags struct {
	resume bool
	period time.Duration
}

func (f *checkpointFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.resume, "resume", false, "continue from the checkpoint of the same command, if there is one")
	cmd.Flags().DurationVar(&f.period, "checkpoint-every", train.CheckpointPeriod, "`TIME` between checkpoints, such as 10m")
}

func (f checkpointFlags) check() error {
	if f.period <= 0 {
		return fmt.Errorf("--checkpoint-every is %v, but it must be above 0", f.period)
	}
	return nil
}

// open returns the checkpoint of train. Without --resume that is a new file, beside any that earlier runs have left.
func (f checkpointFlags) open(cmd *cobra.Command, dataPath, labelsPath, model string) (*train.Checkpoint, error) {
	if err := f.check(); err != nil || !writesFiles(cmd) { // rank 0 passes on what it finds
		return train.NewCheckpointFor(model, "", f.period), err
	}
	settings := slices.Sorted(strings.Lines(settingsOf(cmd))) // their order does not matter
	job := fmt.Sprintf("%08x", crc32.ChecksumIEEE(fmt.Append(nil, settings, sampleOf(dataPath), sampleOf(labelsPath))))
	if f.resume {
		checkpoint, err := f.find(cmd, dataPath, model, job)
		if !errors.Is(err, fs.ErrNotExist) {
			return resuming(cmd, checkpoint, err)
		}
		notef(cmd, "there is no checkpoint of this command, so training starts from the beginning")
	} else if old := model + checkpointEnding; exists(old) {
		notef(cmd, "starting afresh, and leaving %s as it is: --resume continues an earlier run", old)
	}
	return warningOnFailure(cmd, train.NewCheckpointFor(model, job, f.period)), nil
}

// find returns the checkpoint that --resume continues from.
func (f checkpointFlags) find(cmd *cobra.Command, dataPath, model, job string) (*train.Checkpoint, error) {
	if cmd.Flags().Changed("output") {
		checkpoint, err := train.OpenCheckpointFor(model, job, f.period)
		if errors.Is(err, fs.ErrNotExist) { // the command may only be spelled differently: the fit will know
			return train.OpenCheckpointFor(model, "", f.period)
		}
		return checkpoint, err
	}
	// The default name of the model may have been another when the run began.
	defaultName := regexp.MustCompile(`^` + regexp.QuoteMeta(strings.ToValidUTF8(stemOf(dataPath), "\uFFFD")) + `(-\d+)?\` + modelEnding)
	entries, err := os.ReadDir(".")
	for _, entry := range entries {
		if model := defaultName.FindString(entry.Name()); model != "" && strings.HasSuffix(entry.Name(), checkpointEnding) {
			if checkpoint, err := train.OpenCheckpointFor(model, job, f.period); !errors.Is(err, fs.ErrNotExist) {
				return checkpoint, err
			}
		}
	}
	return nil, cmp.Or(err, fs.ErrNotExist)
}

// settingsOf lists the flags that bear on what is learnt.
func settingsOf(cmd *cobra.Command) string {
	var settings strings.Builder
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains([]string{"resume", "checkpoint-every", "json", "output", "report"}, flag.Name) {
			fmt.Fprintln(&settings, flag.Name, flag.Value)
		}
	})
	return settings.String()
}

// sampleOf tells files apart, wherever they have moved, at little cost. The fit itself checks every row.
func sampleOf(path string) string {
	const sampleBytes = 1 << 20
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() { // a pipe can be read only once
		return path
	}
	file, err := os.Open(path)
	if err != nil {
		return path
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, sampleBytes)) // reading the table will report any error
	return fmt.Sprint(info.Size(), string(start))
}

// openTrials returns the checkpoint in which cv keeps its finished fits, or nil if it is not to. Since those
// are known by their data and settings, a rerun takes them up unasked.
func (f checkpointFlags) openTrials(cmd *cobra.Command, dataPath string) (*train.Checkpoint, error) {
	job := crc32.ChecksumIEEE([]byte(fmt.Sprintln(dataPath, version()) + settingsOf(cmd)))
	path := fmt.Sprintf("%s-cv-%08x%s", stemOf(dataPath), job, checkpointEnding)
	switch err := f.check(); {
	case err != nil:
		return nil, err
	case exists(path) && writesFiles(cmd):
		checkpoint, err := train.OpenCheckpoint(path, f.period)
		return resuming(cmd, checkpoint, err)
	case f.resume || cmd.Flags().Changed("checkpoint-every") || worldOf(cmd).Size() > 1:
		if model := cmd.Flag("output").Value.String(); exists(model) && writesFiles(cmd) {
			createAsPrivateAs(model, path)
		}
		return warningOnFailure(cmd, train.NewCheckpoint(path, f.period)), nil
	}
	return nil, nil
}

// createAsPrivateAs starts a checkpoint with the model's owner and permissions, which later writes keep.
func createAsPrivateAs(model, path string) {
	empty := modelfile.File{Metadata: map[string]string{modelfile.CheckpointKey: ""}}
	if content, err := empty.Marshal(); err == nil {
		_ = modelfile.Output{Path: path, Like: model}.Create(content) // the next write reports a failure
	}
}

func resuming(cmd *cobra.Command, checkpoint *train.Checkpoint, err error) (*train.Checkpoint, error) {
	if err != nil {
		return nil, err
	}
	notef(cmd, "resuming from %s", checkpoint.Path())
	return warningOnFailure(cmd, checkpoint), nil
}

func warningOnFailure(cmd *cobra.Command, checkpoint *train.Checkpoint) *train.Checkpoint {
	checkpoint.OnError(func(err error) {
		notef(cmd, "warning: training goes on, but its checkpoint is not being saved: %v", err)
	})
	return checkpoint
}

func adviseOnResuming(err error, checkpoint *train.Checkpoint) error {
	switch {
	case errors.Is(err, errInterrupted) && checkpoint.Err() != nil:
		return fmt.Errorf("%w, nor its latest checkpoint: %w", err, checkpoint.Err())
	case errors.Is(err, errInterrupted) && checkpoint.Path() != "":
		return fmt.Errorf("%w; the same command with --resume continues from %s", err, checkpoint.Path())
	case errors.Is(err, train.ErrOtherFit):
		return fmt.Errorf("%w: repeat the command that made it; to start afresh, delete it or leave out --resume", err)
	}
	return err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
