package cluster_test

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/cluster"
)

func TestALaunchThatMPICannotConnectIsRefused(t *testing.T) {
	t.Setenv("PMI_SIZE", "2")
	t.Setenv("XIGUA_MPI", "off")
	world, err := cluster.Join()
	require.NoError(t, err)
	require.Equal(t, 1, world.Size())

	t.Setenv("XIGUA_MPI", "no-such-library")
	_, err = cluster.Join()
	require.ErrorContains(t, err, "2 processes were launched (PMI_SIZE), but ")
}

func TestALaunchThatGivesOnlyTheRankIsNotTakenForOneProcess(t *testing.T) {
	t.Setenv("XIGUA_MPI", "no-such-library")
	t.Setenv("SLURM_STEP_NUM_TASKS", "1") // the shell from which the launcher was run
	for _, variable := range []string{"PMIX_RANK", "PMI_ID"} {
		for _, rank := range []string{"0", "1"} {
			t.Run(variable+rank, func(t *testing.T) {
				t.Setenv(variable, rank)
				_, err := cluster.Join()
				require.ErrorContains(t, err, "this is rank "+rank+" of the processes that were launched ("+variable+"), but ")
			})
		}
	}
	t.Setenv("PMIX_RANK", "0")
	t.Setenv("PMIX_NAMESPACE", "slurm.pmix.17.0")
	world, err := cluster.Join()
	require.NoError(t, err, "srun has said that there is one task")
	require.Equal(t, 1, world.Size())
}

// .ci/mpi sets XIGUA_LAUNCHERS, with a semicolon between two.
func TestRanksShareTheCoresAndKeepTheirSignals(t *testing.T) {
	if os.Getenv("XIGUA_LAUNCHERS") == "" {
		t.Skip("XIGUA_LAUNCHERS is not set")
	}
	for launcher := range strings.SplitSeq(os.Getenv("XIGUA_LAUNCHERS"), ";") {
		words := append(strings.Fields(launcher), "-np", "2", "env", "AS_A_RANK=1", os.Args[0], "-test.run=^TestAsARank$")
		output, err := exec.CommandContext(t.Context(), words[0], words[1:]...).CombinedOutput()
		require.NoError(t, err, "%s", output)
		for rank := range 2 {
			require.Contains(t, string(output), fmt.Sprintf("rank %d has %d threads", rank, max(1, runtime.GOMAXPROCS(0)/2)))
		}
	}
}

func TestAsARank(t *testing.T) {
	if os.Getenv("AS_A_RANK") == "" {
		t.Skip("a launcher runs this")
	}
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	world, err := cluster.Join()
	require.NoError(t, err)
	require.Panics(t, func() { fmt.Print((*cluster.World)(nil).Rank()) })
	self, err := os.FindProcess(os.Getpid())
	require.NoError(t, err)
	require.NoError(t, self.Signal(syscall.SIGHUP))
	<-hangUps
	fmt.Printf("rank %d has %d threads\n", world.Rank(), runtime.GOMAXPROCS(0))
	require.NoError(t, world.Leave(nil))
}
