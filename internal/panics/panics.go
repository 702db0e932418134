// Package panics carries a panic in a user's callback back to the user's goroutine.
package panics

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
)

// Relay carries a panic from a worker's goroutine, where it would end the process, to the
// caller's, where it can be recovered. The zero value is ready to use.
type Relay struct {
	once     sync.Once
	happened bool
	value    any // nil for runtime.Goexit
}

// Guard calls work, and turns its panic into an error with which to stop the other workers.
func (r *Relay) Guard(work func() error) (err error) {
	returned := false
	defer func() {
		if !returned {
			value := recover()
			r.once.Do(func() { r.happened, r.value = true, withStack(value) })
			err = fmt.Errorf("panic: %v", value)
		}
	}()
	err = work()
	returned = true
	return err
}

// Resume goes on with the first panic, if there was one. Call it once the workers have ended.
func (r *Relay) Resume() {
	switch {
	case r.value != nil:
		panic(r.value)
	case r.happened:
		runtime.Goexit()
	}
}

// withStack adds the worker's stack to an error such as a nil dereference, whose words do not say
// where it was. Any other value stays as it is, for the caller to recognise.
func withStack(value any) any {
	if err, ok := value.(runtime.Error); ok {
		return fmt.Errorf("%w\n\n%s", err, debug.Stack())
	}
	return value
}
