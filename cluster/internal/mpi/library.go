package mpi

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"
)

// ErrLeftOut is the error of a build that cannot load a library.
var ErrLeftOut = errors.New("this build has no MPI, which needs Linux and no nompi tag")

// library is an MPI that has been started.
type library struct {
	abi
	mutex     sync.Mutex // MPI takes one call at a time
	functions map[string]uintptr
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
	l := &library{abi: abiOf(symbol), functions: map[string]uintptr{}}
	for _, name := range functionNames {
		if l.functions[name] = symbol("MPI_" + name); l.functions[name] == 0 {
			return nil, fmt.Errorf("the library has no function MPI_%s, so it is no MPI of version 3 or later", name)
		}
	}
	var level int32
	if code := invoke(l.functions["Init_thread"], 0, 0, threadSerialized, uintptr(unsafe.Pointer(&level))); code != 0 {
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
		return errors.New("this rank has left the job")
	}
	code := invoke(l.functions[name], arguments...)
	if name == "Finalize" {
		l.functions = nil
	}
	if code == 0 || l.functions == nil {
		return nil
	}
	text, length := make([]byte, 1024), int32(0)
	invoke(l.functions["Error_string"], uintptr(code), uintptr(unsafe.Pointer(&text[0])), uintptr(unsafe.Pointer(&length)))
	return fmt.Errorf("MPI_%s failed: %s", name, text[:length])
}

// Name is that of the library's family.
func (l *library) Name() string { return l.name }

// Finalize ends MPI. Every rank must call it.
func (l *library) Finalize() error { return l.call("Finalize") }
