package cluster

import (
	"fmt"
	"os"
	"runtime"

	"github.com/xigua-nn/xigua/cluster/internal/mpi"
	"golang.org/x/sys/unix"
)

const maxCores = 1024 // that a unix.CPUSet can name

// shareCores gives this rank an equal part of each core that it may run on with others.
func shareCores(comm *mpi.Comm) (advice string, err error) {
	host, err := comm.Host()
	if err != nil {
		return "", err
	}
	var own, parents unix.CPUSet
	// Without them the rank keeps the threads that it has.
	_, _ = unix.SchedGetaffinity(0, &own), unix.SchedGetaffinity(os.Getppid(), &parents)
	users := make([]float32, maxCores)
	for core := range users {
		if own.IsSet(core) {
			users[core] = 1
		}
	}
	if err := host.Sum32(users); err != nil || own.Count() == 0 {
		return "", err
	}
	share, used := 0.0, 0
	for core, count := range users {
		if own.IsSet(core) {
			share += 1 / float64(count)
		}
		used += min(int(count), 1)
	}
	if os.Getenv("GOMAXPROCS") != "" {
		return "", nil
	}
	// The quota of a container, which GOMAXPROCS follows, is shared in the same proportion.
	runtime.GOMAXPROCS(max(1, int(share/float64(own.Count())*float64(runtime.GOMAXPROCS(0))+1e-6)))
	if os.Getenv("OMPI_COMM_WORLD_SIZE") != "" && used < parents.Count() {
		advice = fmt.Sprintf("mpirun has bound the ranks to %d of this host's %d cores: --bind-to none lets them use all", used, parents.Count())
	}
	return advice, nil
}
