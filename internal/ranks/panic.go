package ranks

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
)

// panicRelay carries a panic from a worker's goroutine, where it would end the process, to the
// caller's, where it can be recovered. Work runs the callbacks of users.
type panicRelay struct {
	once     sync.Once
	happened bool
	value    any // nil for runtime.Goexit
}

// guard turns a panic of work into an error, which stops the other workers and ranks.
func (r *panicRelay) guard(work Work) Work {
	return func(ctx context.Context, seat, job int) (err error) {
		returned := false
		defer func() {
			if !returned {
				value := recover()
				r.once.Do(func() { r.happened, r.value = true, withStack(value) })
				err = fmt.Errorf("panic: %v", value)
			}
		}()
		err = work(ctx, seat, job)
		returned = true
		return err
	}
}

// resume goes on with the first panic, if there was one. Call it once the workers have ended.
func (r *panicRelay) resume() {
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
