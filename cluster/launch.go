package cluster

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/xigua-nn/xigua/cluster/internal/mpi"
)

// libraryVariable names the library to load, or is "off" for processes that are meant to work apart.
const libraryVariable = "XIGUA_MPI"

var (
	openMPIFiles = []string{"libmpi.so.40"}
	mpichFiles   = []string{"libmpich.so.12", "libmpi.so.12"}
)

// launcher is how one kind of launcher shows in the environment.
type launcher struct {
	variable  string
	givesRank bool     // and not the size, which only its MPI can then tell
	libraries []string // its own first
}

var (
	openMPIFirst = slices.Concat(openMPIFiles, mpichFiles)
	mpichFirst   = slices.Concat(mpichFiles, openMPIFiles)
)

// launchers has the MPIs' own first, since they may run within a step of Slurm's.
var launchers = []launcher{
	{variable: "OMPI_COMM_WORLD_SIZE", libraries: openMPIFirst},
	{variable: "PMI_SIZE", libraries: mpichFirst},
	{variable: "PMI_ID", givesRank: true, libraries: mpichFirst},   // mpiexec -pmi-port
	{variable: pmixRank, givesRank: true, libraries: openMPIFirst}, // prterun
	{variable: slurmSize, libraries: openMPIFirst},
	{variable: "PMI_RANK", givesRank: true, libraries: mpichFirst},
}

const pmixRank, slurmSize = "PMIX_RANK", "SLURM_STEP_NUM_TASKS"

// launch is what the environment says about the job.
type launch struct {
	launcher
	number int // the value of the variable
}

// findLaunch reports false for a process that is known to be alone.
func findLaunch() (launch, bool) {
	chosen := os.Getenv(libraryVariable)
	if chosen == "off" {
		return launch{}, false
	}
	isSlurms := strings.HasPrefix(os.Getenv("PMIX_NAMESPACE"), "slurm") && os.Getenv(slurmSize) != ""
	for _, l := range launchers {
		number, err := strconv.Atoi(os.Getenv(l.variable))
		if err != nil || l.variable == pmixRank && isSlurms { // Slurm also gives the size
			continue
		}
		if chosen != "" {
			l.libraries = []string{chosen}
		}
		return launch{l, number}, l.givesRank || number > 1
	}
	return launch{}, false
}

// check catches a library that does not understand the launcher. It would make each process
// rank 0 of 1, and all of them would do the whole job and write the same files.
func (l launch) check(comm *mpi.Comm) error {
	switch {
	case comm == nil:
		return nil
	case l.givesRank && comm.Size() > max(l.number, 1): // a true job of one rank looks the same, so it is refused too
		return nil
	case !l.givesRank && comm.Size() == l.number:
		return nil
	}
	return fmt.Errorf("%s connects only %d of them", comm.Name(), comm.Size())
}

func (l launch) explain(cause error) error {
	remedy := fmt.Sprintf("Install the launcher's own MPI, or name its library in %s; srun needs --mpi=pmix or --mpi=pmi2", libraryVariable)
	if errors.Is(cause, mpi.ErrLeftOut) {
		remedy = "Use a build that has it"
	}
	launched := fmt.Sprintf("%d processes were launched", l.number)
	if l.givesRank {
		launched = fmt.Sprintf("this is rank %d of the processes that were launched", l.number)
	}
	return fmt.Errorf("%s (%s), but %w. %s. If they are meant to work apart, set %s=off", launched, l.variable, cause, remedy, libraryVariable)
}
