//go:build linux && (amd64 || arm64) && !nompi

package mpi

import (
	"fmt"
	"os"

	"github.com/ebitengine/purego"
)

// keepSignals stops the transports under MPI from replacing Go's signal handlers, after which a nil
// pointer or a hang-up would end the process. They read these when they are loaded.
var keepSignals = map[string]string{"UCX_ERROR_SIGNALS": "", "UCX_DEBUG_SIGNO": "0", "IPATH_NO_BACKTRACE": "1", "HFI_NO_BACKTRACE": "1"}

// load opens the first of the files that exists, and returns a function that finds its symbols.
func load(files []string) (symbol func(name string) uintptr, err error) {
	for name, value := range keepSignals {
		if err := os.Setenv(name, value); err != nil {
			return nil, err
		}
	}
	var first error
	for _, file := range files {
		library, err := purego.Dlopen(file, purego.RTLD_NOW|purego.RTLD_GLOBAL) // Open MPI's plugins need its symbols
		if err == nil {
			return func(name string) uintptr {
				address, _ := purego.Dlsym(library, name)
				return address
			}, nil
		}
		if first == nil {
			first = err
		}
	}
	return nil, fmt.Errorf("cannot load an MPI library: %w", first)
}

//go:uintptrescapes
func invoke(function uintptr, arguments ...uintptr) int32 {
	code, _, _ := purego.SyscallN(function, arguments...)
	return int32(code)
}
