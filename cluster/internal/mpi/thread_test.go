//go:build linux && (amd64 || arm64) && !nompi

package mpi

import (
	"runtime"
	"testing"

	"github.com/ebitengine/purego"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestMPIEndsOnTheThreadThatStartedIt(t *testing.T) {
	var started, ended int
	succeed := purego.NewCallback(func() uintptr { return 0 })
	library := map[string]uintptr{
		"MPI_Init_thread": purego.NewCallback(func(_, _, wanted uintptr, provided *int32) uintptr {
			started, *provided = unix.Gettid(), int32(wanted)
			return 0
		}),
		"MPI_Finalize": purego.NewCallback(func() uintptr {
			ended = unix.Gettid()
			return 0
		}),
	}
	for _, name := range functionNames[2:] {
		library["MPI_"+name] = succeed
	}
	runtime.LockOSThread() // so that the goroutine below is on another thread
	defer runtime.UnlockOSThread()
	comm, err := start(func(name string) uintptr { return library[name] })
	require.NoError(t, err)
	result := make(chan error)
	go func() { result <- comm.Finalize() }()
	require.NoError(t, <-result)
	require.NotZero(t, started)
	require.Equal(t, started, ended)
	require.ErrorIs(t, comm.Finalize(), errLeft)
}
