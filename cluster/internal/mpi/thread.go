package mpi

import "runtime"

// mainThread is the thread that starts MPI. The standard wants the same one to end it, while a
// goroutine may move from thread to thread.
type mainThread chan func()

func newMainThread() mainThread {
	calls := make(mainThread)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread() // or the thread would exit, into destructors that MPI has unloaded
		for call := range calls {
			call()
		}
	}()
	return calls
}

// invoke calls a function of the library on the thread.
//
//go:uintptrescapes
func (t mainThread) invoke(function uintptr, arguments ...uintptr) int32 {
	code := make(chan int32)
	t <- func() { code <- invoke(function, arguments...) }
	return <-code
}
