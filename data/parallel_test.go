package data

import (
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPanicInParallelWorkReachesTheCaller(t *testing.T) {
	const workers = 3
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(workers))
	var started sync.WaitGroup
	started.Add(workers)
	assert.PanicsWithValue(t, "mine", func() {
		_ = inParallel(workers, workers*leastSharedCells, func(int) error {
			started.Done()
			started.Wait() // so each goroutine has one index
			panic("mine")
		})
	})
}
