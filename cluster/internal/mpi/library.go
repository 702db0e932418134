package mpi

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"unsafe"
)

// ErrLeftOut is the error of a build that cannot load a library.
var ErrLeftOut = errors.New("this build has no MPI, which needs Linux and no nompi tag")

// ErrStarted is the error of a second [Start].
var ErrStarted = errors.New("a process can join its job only once")

var hasStarted atomic.Bool

var errLeft = errors.New("this rank has left the job")

// library is an MPI that has been started.
type library struct {
	abi
	mutex     sync.Mutex         // MPI takes one call at a time
	functions map[string]uintptr // nil once MPI has ended
	main      mainThread
}

var functionNames = []string{
	"Init_thread", "Finalize", "Error_string", "Comm_set_errhandler", "Comm_rank", "Comm_size", "Comm_dup", "Comm_split_type",
	"Allreduce", "Bcast", "Send", "Recv", "Iprobe", "Get_count", "Ibarrier", "Test",
}

// Start loads the first of the files that exists, and returns the communicator of all ranks.
// A process can do so once.
func Start(files []string) (*Comm, error) {
	symbol, err := load(files)
	if err != nil {
		return nil, err
	}
	if hasStarted.Swap(true) {
		return nil, ErrStarted
	}
	return start(symbol)
}

func start(symbol func(name string) uintptr) (*Comm, error) {
	l := &library{abi: abiOf(symbol), functions: map[string]uintptr{}}
	for _, name := range functionNames {
		if l.functions[name] = symbol("MPI_" + name); l.functions[name] == 0 {
			return nil, fmt.Errorf("the library has no function MPI_%s, so it is no MPI of version 3 or later", name)
		}
	}
	l.main = newMainThread()
	var level int32
	if code := l.main.invoke(l.functions["Init_thread"], 0, 0, threadSerialized, uintptr(unsafe.Pointer(&level))); code != 0 {
		return nil, fmt.Errorf("%s did not start: error %d", l.name, code)
	}
	if level < threadSerialized {
		return nil, fmt.Errorf("this %s was built for programs of one thread", l.name)
	}
	if err := l.call("Comm_set_errhandler", l.world, l.errorsReturn); err != nil { // or any error would abort
		return nil, err
	}
	return l.comm(l.world)
}

// call takes pointers only as conversions in its own list of arguments, which keeps them in place.
//
//go:uintptrescapes
func (l *library) call(name string, arguments ...uintptr) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.functions == nil {
		return errLeft
	}
	code := invoke(l.functions[name], arguments...)
	if code == 0 {
		return nil
	}
	text, length := make([]byte, 1024), int32(0)
	invoke(l.functions["Error_string"], uintptr(code), uintptr(unsafe.Pointer(&text[0])), uintptr(unsafe.Pointer(&length)))
	return fmt.Errorf("MPI_%s failed: %s", name, text[:length])
}

// Name is that of the library's family.
func (l *library) Name() string { return l.name }

// Finalize ends MPI. Every rank must call it.
func (l *library) Finalize() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.functions == nil {
		return errLeft
	}
	l.main.invoke(l.functions["Finalize"]) // the work is done, whatever it says
	l.functions = nil
	close(l.main)
	return nil
}
