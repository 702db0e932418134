package data

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/xigua-nn/xigua/internal/panics"
)

// leastSharedCells is about the least work that repays starting goroutines.
const leastSharedCells = 1 << 16

// inParallel calls work for every index below count, on all cores if the cells are many.
// It returns the error of the lowest index that has one. A panic in work goes on in the caller's goroutine.
func inParallel(count, cells int, work func(i int) error) error {
	errs := make([]error, count)
	var taken atomic.Int64
	var relay panics.Relay
	take := func() {
		_ = relay.Guard(func() error {
			for i := int(taken.Add(1)); i <= count; i = int(taken.Add(1)) {
				errs[i-1] = work(i - 1)
			}
			return nil
		})
	}
	var helpers sync.WaitGroup
	for range min(count, runtime.GOMAXPROCS(0), cells/leastSharedCells) - 1 {
		helpers.Go(take)
	}
	take()
	helpers.Wait()
	relay.Resume()
	return cmp.Or(errs...)
}
