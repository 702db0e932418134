package cluster

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/xigua-nn/xigua/cluster/internal/mpi"
)

// libraryVariable names the library to load, or is "off" for processes that are meant to work apart.
const libraryVariable = "XIGUA_MPI"

var (
	openMPIFiles = []string{"libmpi.so.40"}
	mpichFiles   = []string{"libmpich.so.12", "libmpi.so.12"}
)

// launch is what the environment says about the job.
type launch struct {
	variable  string // that gives the size
	size      int
	libraries []string // the launcher's own first
}

// launches has the MPIs' own launchers first, since they may run within a step of Slurm's.
var launches = []launch{
	{variable: "OMPI_COMM_WORLD_SIZE", libraries: slices.Concat(openMPIFiles, mpichFiles)},
	{variable: "PMI_SIZE", libraries: slices.Concat(mpichFiles, openMPIFiles)},
	{variable: "SLURM_STEP_NUM_TASKS", libraries: slices.Concat(openMPIFiles, mpichFiles)},
}

func findLaunch() launch {
	chosen := os.Getenv(libraryVariable)
	for _, l := range launches {
		if l.size, _ = strconv.Atoi(os.Getenv(l.variable)); l.size > 0 && chosen != "off" {
			if chosen != "" {
				l.libraries = []string{chosen}
			}
			return l
		}
	}
	return launch{size: 1}
}

// check catches a library that does not understand the launcher. It would make each process
// rank 0 of 1, and all of them would do the whole job and write the same files.
func (l launch) check(comm *mpi.Comm) error {
	if comm != nil && comm.Size() != l.size {
		return fmt.Errorf("%s connects only %d of them", comm.Name(), comm.Size())
	}
	return nil
}

func (l launch) explain(cause error) error {
	remedy := fmt.Sprintf("Install the launcher's own MPI, or name its library in %s; srun needs --mpi=pmix or --mpi=pmi2", libraryVariable)
	if errors.Is(cause, mpi.ErrLeftOut) {
		remedy = "Use a build that has it"
	}
	return fmt.Errorf("%d processes were launched (%s), but %w. %s. If they are meant to work apart, set %s=off", l.size, l.variable, cause, remedy, libraryVariable)
}
