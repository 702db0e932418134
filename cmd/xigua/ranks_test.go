package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/internal/modelfile"
	"github.com/xigua-nn/xigua/models"
)

// job is a launcher with a number of ranks.
type job struct {
	*testing.T
	launcher, program string
	ranks             int
	prefix            string // of the program in each rank
}

func build(t *testing.T, tags string) string {
	program := filepath.Join(t.TempDir(), "xigua")
	output, err := exec.CommandContext(t.Context(), "go", "build", "-tags", tags, "-o", program, ".").CombinedOutput()
	require.NoError(t, err, "%s", output)
	return program
}

// .ci/mpi sets XIGUA_LAUNCHERS, with a semicolon between two.
func onEveryJob(t *testing.T, tags string, test func(job)) {
	if os.Getenv("XIGUA_LAUNCHERS") == "" {
		t.Skip("XIGUA_LAUNCHERS is not set")
	}
	program := build(t, tags)
	for launcher := range strings.SplitSeq(os.Getenv("XIGUA_LAUNCHERS"), ";") {
		for _, ranks := range []int{2, 3} {
			t.Run(fmt.Sprint(strings.Fields(launcher)[0], ranks), func(t *testing.T) {
				workspace(t)
				test(job{t, launcher, program, ranks, ""})
			})
		}
	}
}

// start launches a command line, in which $RANK is the rank. The job fails the test if it hangs.
func (j job) start(line string) (wait func() result) {
	ctx, cancel := context.WithTimeout(j.Context(), 5*time.Minute)
	script := `RANK=${OMPI_COMM_WORLD_RANK:-$PMI_RANK}; echo $$ >pid$RANK; exec ` + j.prefix + `"$0" ` + line
	words := append(strings.Fields(j.launcher), "-np", strconv.Itoa(j.ranks), "sh", "-c", script, j.program)
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	var stdout, stderr strings.Builder
	command.Stdout, command.Stderr = &stdout, &stderr
	require.NoError(j, command.Start())
	return func() result {
		defer cancel()
		_ = command.Wait()
		require.NoError(j, ctx.Err(), "the job hangs")
		return result{command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
	}
}

func (j job) succeed(line string) result {
	r := j.start(line)()
	require.Zero(j, r.status, r.stderr)
	return r
}

func (j job) fail(line, cause string) result {
	r := j.start(line)()
	require.NotZero(j, r.status)
	require.Contains(j, r.stderr, cause)
	require.NoFileExists(j, "m")
	return r
}

// killOnceSaved kills the last rank as soon as there is a checkpoint, and returns its content.
func (j job) killOnceSaved(line string) *modelfile.File {
	wait := j.start(line)
	var paths []string
	for deadline := time.Now().Add(2 * time.Minute); paths == nil && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		paths, _ = filepath.Glob("*.checkpoint")
	}
	pid, err := strconv.Atoi(strings.TrimSpace(read(j.T, fmt.Sprint("pid", j.ranks-1))))
	require.NoError(j, err)
	process, err := os.FindProcess(pid)
	require.NoError(j, err)
	require.NoError(j, process.Kill())
	require.NotZero(j, wait().status)
	require.NoFileExists(j, "m")
	checkpoint, err := modelfile.Load(paths[0], modelfile.Read)
	require.NoError(j, err)
	return checkpoint
}

func requireCloseModels(t *testing.T, want, got string) {
	var weights [2][]float64
	for i, path := range []string{want, got} {
		m, err := models.Load(path)
		require.NoError(t, err)
		params, err := m.Params()
		require.NoError(t, err)
		weights[i] = params.Values("output.weight")
	}
	require.NotEmpty(t, weights[0])
	require.InDeltaSlice(t, weights[0], weights[1], 1e-3)
}

func TestMPIGivesTheResultsOfOneProcess(t *testing.T) {
	onEveryJob(t, "", func(j job) {
		const network = "train digits.csv --hidden 16 --activation tanh --batch 101 --epochs 3 --report r.html -o "
		alone, together := succeed(j.T, network+"one", ""), j.succeed(network+"m")
		require.Equal(j, strings.Count(alone.stdout, "\n"), strings.Count(together.stdout, "\n"), "only one rank prints")
		require.Equal(j, strings.Count(alone.stderr, "\n"), strings.Count(together.stderr, "\n"), together.stderr)
		requireCloseModels(j.T, "one", "m")
		for _, line := range []string{"train iris.csv -o m", "train iris.csv --hidden 4 --search restarts -o m", "cv iris.csv --epochs 3 --json -o m"} {
			stdout, model := succeed(j.T, line, "").stdout, read(j.T, "m")
			require.NoError(j, os.Remove("m"))
			require.Equal(j, stdout, j.succeed(line).stdout)
			require.Equal(j, model, read(j.T, "m"))
		}
		left, _ := filepath.Glob("*.checkpoint")
		require.Empty(j, left)
	})
}

func TestMPIEndsOnBadInput(t *testing.T) {
	onEveryJob(t, "", func(j job) {
		r := j.fail("train iris.csv --hidden many -o m", `--hidden is "many"`)
		require.Equal(j, 1, strings.Count(r.stderr, "xigua:"))
		j.fail("train - -o m", "only rank 0 gets the standard input")

		iris := read(j.T, "iris.csv")
		write(j.T, "copy0.csv", iris)
		write(j.T, "copy2.csv", iris)
		j.fail("cv copy$RANK.csv", "rank 1: open copy1.csv")
		write(j.T, "copy1.csv", strings.Replace(iris, "5.1,", "five,", 1))
		j.fail("train copy$RANK.csv --hidden 4 -o m", "rank 1 and rank 0 differ in their tables")
		j.fail("train copy1.csv --hidden 4 -o m", `copy1.csv: row 1, column "sepal_length": "five"`)
		write(j.T, "copy1.csv", strings.Replace(iris, "5.1,", "5.2,", 1))
		j.fail("train copy$RANK.csv -o m", "rank 1 and rank 0 differ in their tables")
	})
}

func TestMPIResumesAfterALostRank(t *testing.T) {
	onEveryJob(t, "", func(j job) {
		const network = "train digits.csv --hidden 512,512 --activation tanh --optimizer sgd --batch 600 --epochs 40 --checkpoint-every 1ms -o "
		j.killOnceSaved(network + "m")
		j.ranks = 2
		require.Contains(j, j.succeed(network+"m --resume").stderr, "resuming from m.checkpoint")
		succeed(j.T, network+"one", "")
		requireCloseModels(j.T, "one", "m")
		require.NoError(j, os.Remove("m"))

		const comparison = "cv digits.csv --hidden 64 --hidden 128 --folds 6"
		require.Contains(j, fmt.Sprint(j.killOnceSaved(comparison).Metadata), "/fold1")
		rerun := j.succeed(comparison)
		require.Contains(j, rerun.stderr, "resuming from digits-cv-")
		require.Equal(j, succeed(j.T, comparison, "").stdout, rerun.stdout)
	})
}

func TestMPIOfTheOtherFamilyIsRefused(t *testing.T) {
	onEveryJob(t, "", func(j job) {
		if j.Setenv("XIGUA_MPI", "libmpi.so.40"); strings.Contains(j.launcher, "openmpi") {
			j.Setenv("XIGUA_MPI", "libmpich.so.12")
		}
		j.fail("train iris.csv -o m", "connects only 1 of them")
	})
}

func TestMPIJoinsRanksThatAreNotToldTheSize(t *testing.T) {
	onEveryJob(t, "", func(j job) {
		if strings.Contains(j.launcher, "openmpi") {
			j.prefix = "env -u OMPI_COMM_WORLD_SIZE " // as under prterun
		} else {
			j.launcher += " -pmi-port"
		}
		r := j.succeed("train iris.csv --hidden 4 --epochs 2")
		require.Contains(j, r.stderr, fmt.Sprint(j.ranks, " ranks"))
		require.Equal(j, 1, strings.Count(r.stdout, "saved "))
	})
}

func TestMPIIsRefusedByABuildWithoutIt(t *testing.T) {
	onEveryJob(t, "nompi", func(j job) { j.fail("train iris.csv -o m", "this build has no MPI") })
}
