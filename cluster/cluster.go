// Package cluster shares fits among the processes that mpirun or srun has launched. It loads Open MPI or
// MPICH at run time, and only under a launcher. The build tag nompi leaves that out, for a static binary.
//
// Every rank runs the same program, and gives [World.Context] to the same fits in the same order. Every
// rank then gets the same results. docs/cluster.md says how each kind of fit is shared.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/xigua-nn/xigua/cluster/internal/mpi"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/ranks"
)

// World is this process's place in a job. Its zero value is a process that works alone.
type World struct {
	comm, exit *mpi.Comm
	advice     string
}

// Join connects this process to the others of its job. Without a launcher the world has one rank.
// It fails if a launcher has started several processes that MPI does not connect.
//
// It lowers GOMAXPROCS to this rank's share of the host's cores, unless the environment sets that.
// A process can join once, and must end with [World.Leave].
func Join() (*World, error) {
	l, isLaunched := findLaunch()
	if !isLaunched {
		return &World{}, nil
	}
	comm, err := mpi.Start(l.libraries)
	if errors.Is(err, mpi.ErrStarted) {
		return nil, err
	}
	if err = cmp.Or(err, l.check(comm)); err != nil {
		return nil, l.explain(err)
	}
	w := &World{comm: comm}
	if w.exit, err = comm.Duplicate(); err != nil {
		return nil, err
	}
	if w.advice, err = shareCores(comm); err != nil {
		return nil, err
	}
	// The tiers pad the weights differently, and round differently.
	if err := ranks.Over(comm).Agree("their CPUs", graph.Tier()); err != nil {
		return nil, fmt.Errorf("%w (rank %d has the %s kernels): GODEBUG=cpu.avx512f=off holds every rank to avx2", err, w.Rank(), graph.Tier())
	}
	return w, nil
}

// Rank counts from 0. By custom rank 0 alone prints and saves.
func (w *World) Rank() int {
	if w.comm == nil {
		return 0
	}
	return w.comm.Rank()
}

// Size is the number of ranks.
func (w *World) Size() int {
	if w.comm == nil {
		return 1
	}
	return w.comm.Size()
}

// Advice says how to launch the job so that it leaves no cores idle, or is empty.
func (w *World) Advice() string { return w.advice }

// Context returns a context under which the fits of packages train and models are shared among the
// ranks. It is for one fit at a time.
func (w *World) Context(ctx context.Context) context.Context {
	if w.comm == nil {
		return ctx
	}
	return ranks.With(ctx, w.comm)
}

// ErrReported is what [World.Leave] gives the other ranks when rank 0 has the job's error.
var ErrReported = errors.New("the job has failed, and rank 0 has the cause")

// patience is how long a rank that has failed waits for the others to leave too.
const patience = 3 * time.Second

// Leave ends this rank's part in the job, with the error that ended its work, if any. It returns the
// error to report. If any rank failed, rank 0 gets the cause and the others get [ErrReported].
//
// The others may instead be waiting for a rank that has failed. After a few seconds that rank gets
// its own error back, and must exit with a failure, on which the launcher ends the job.
func (w *World) Leave(own error) error {
	if w.comm == nil {
		return own
	}
	allHaveLeft, since := w.exit.Arrive(), time.Now()
	for {
		done, err := allHaveLeft()
		if done {
			return cmp.Or(w.firstFailure(own), w.comm.Finalize())
		}
		if err != nil || own != nil && time.Since(since) > patience {
			return onRank(w.Rank(), cmp.Or(own, err))
		}
		time.Sleep(ranks.PollPeriod)
	}
}

func (w *World) firstFailure(own error) error {
	var text []byte
	if own != nil {
		text = []byte(own.Error())
	}
	texts, err := ranks.Gather(ranks.Over(w.exit), text)
	switch first := slices.IndexFunc(texts, func(text []byte) bool { return text != nil }); {
	case err != nil:
		return cmp.Or(own, err)
	case first < 0:
		return nil
	case w.Rank() > 0:
		return ErrReported
	case first == 0:
		return own
	default:
		return onRank(first, ranks.Failure(texts[first]))
	}
}

func onRank(rank int, err error) error {
	if rank == 0 {
		return err
	}
	return fmt.Errorf("rank %d: %w", rank, err)
}
