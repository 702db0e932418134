package data

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// eachColumn calls work for every index below count, on all cores.
func eachColumn(count int, work func(i int)) {
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range min(count, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := int(taken.Add(1)); i <= count; i = int(taken.Add(1)) {
				work(i - 1)
			}
		})
	}
	workers.Wait()
}
