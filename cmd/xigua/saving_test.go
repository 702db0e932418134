package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// onNote calls do when a note has the given words.
type onNote struct {
	words string
	do    func()
}

func (n onNote) Write(p []byte) (int, error) {
	if strings.Contains(string(p), n.words) {
		n.do()
	}
	return len(p), nil
}

func checkpoints() []string {
	paths, _ := filepath.Glob("*.checkpoint")
	return paths
}

const slowFit = " --hidden 32 --epochs 400 --validation 0 --checkpoint-every 1ns"

// interrupt runs a command until it has written a new checkpoint.
func interrupt(t *testing.T, line string) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	before := len(checkpoints())
	go func() {
		for ctx.Err() == nil && len(checkpoints()) == before {
			time.Sleep(100 * time.Microsecond)
		}
		cancel()
	}()
	status := run(ctx, strings.Fields(line), nil, io.Discard, io.Discard)
	cancel()
	require.Equal(t, exitInterrupted, status)
}

func twoTables(t *testing.T) {
	workspace(t)
	rows := strings.SplitAfter(read(t, "digits.csv"), "\n")
	for folder, count := range map[string]int{"a": 1500, "b": 1600} {
		require.NoError(t, os.Mkdir(folder, 0o700))
		write(t, folder+"/data.csv", strings.Join(rows[:count], ""))
	}
}

func TestOutputsReplaceOnlyTheirOwnKind(t *testing.T) {
	workspace(t)
	const fit = "train iris.csv --hidden 2 --epochs 1 "
	succeed(t, fit+"-o m", "")
	for _, line := range []string{
		fit + "-o notes.md", fit + "-o x.data", fit + "-o weights.safetensors", "cv iris.csv --hidden 2 --epochs 1 --folds 2 -o x.data",
		fit + "-o m --report r.html", "plot network m -o p.svg", "export m -o e.onnx", "gradcheck --dot g.dot",
	} {
		path := line[strings.LastIndex(line, " ")+1:]
		write(t, path, "1,2,setosa\n")
		require.Contains(t, xigua(t, line, "").stderr, "the file there is not ", line)
		require.Equal(t, "1,2,setosa\n", read(t, path))
		require.NoError(t, os.Remove(path))
		succeed(t, line, "")
		succeed(t, line, "")
	}
}

func TestTwoRunsAtOnceGiveTwoModels(t *testing.T) {
	twoTables(t)
	const flags = " --hidden 2 --epochs 1"
	var first strings.Builder
	meanwhile := onNote{"learning", func() { require.Contains(t, succeed(t, "train b/data.csv"+flags, "").stdout, "saved data.safetensors") }}
	require.Zero(t, run(t.Context(), strings.Fields("train a/data.csv"+flags), nil, &first, meanwhile))
	require.Contains(t, first.String(), "saved data-2.safetensors")
	for folder, model := range map[string]string{"a": "data-2.safetensors", "b": "data.safetensors"} {
		succeed(t, "train "+folder+"/data.csv -o alone"+flags, "")
		require.True(t, read(t, "alone") == read(t, model), folder)
	}
}

func TestEachRunResumesFromItsOwnCheckpoint(t *testing.T) {
	twoTables(t)
	interrupt(t, "train a/data.csv"+slowFit)
	interrupt(t, "train b/data.csv --resume"+slowFit)
	const resume = slowFit + " --checkpoint-every 1h --resume"
	require.Contains(t, succeed(t, "train ./a/data.csv"+resume, "").stderr, "resuming from data.safetensors.checkpoint")
	r := succeed(t, "train b/data.csv"+resume, "")
	require.Contains(t, r.stderr, "resuming from data.safetensors.2.checkpoint")
	require.Contains(t, r.stdout, "saved data-2.safetensors")
	require.Empty(t, checkpoints())
}

func TestARerunLeavesTheCheckpoint(t *testing.T) {
	workspace(t)
	interrupt(t, "train digits.csv -o m"+slowFit)
	saved := read(t, "m.checkpoint")
	require.Contains(t, succeed(t, "train digits.csv -o m --hidden 2 --epochs 2 --checkpoint-every 1ns", "").stderr, "leaving m.checkpoint as it is")
	require.Equal(t, []string{"m.checkpoint"}, checkpoints())
	require.True(t, saved == read(t, "m.checkpoint"))
	r := succeed(t, "train digits.csv -o m"+slowFit+" --checkpoint-every 1h --resume --seed 0", "")
	require.Contains(t, r.stderr, "resuming from m.checkpoint")
}

func TestTrainingGoesOnWithoutItsCheckpoint(t *testing.T) {
	workspace(t)
	longest := strings.Repeat("m", 250) // which leaves no room for an ending
	r := succeed(t, "train iris.csv --hidden 2 --epochs 5 --checkpoint-every 1ns -o "+longest, "")
	require.Equal(t, 1, strings.Count(r.stderr, "warning: training goes on, but its checkpoint is not being saved"))
	require.FileExists(t, longest)
}
