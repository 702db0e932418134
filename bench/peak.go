package bench

import (
	"runtime"
	"slices"
	"sync"
	"time"
	"unsafe"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/kernel"
)

// Peak measures how many multiply-adds all the cores do in a microsecond on the active tier,
// when nothing waits for memory.
func Peak[T graph.Float]() float64 {
	const depth = 1 << 16
	tier := kernel.Active
	width := tier.Vectors * kernel.Lanes[T](tier)
	// With a Step of 0 every term reads the same few lines, which stay in the level-1 cache.
	ones := kernel.Operand[T]{Data: alignedOnes[T](max(width, kernel.MaxRows)), Pitch: 1}
	program := kernel.NewProgram[T](tier)
	body := []kernel.Instruction[T]{{Op: kernel.Gemm, A: ones, B: ones, Depth: depth}}
	program.Sweep(kernel.Span{Size: tier.Vectors, Count: 1}, kernel.Pass[T]{Body: body, Span: kernel.Span{Size: kernel.MaxRows, Count: 1}})
	cores := runtime.GOMAXPROCS(0)
	micros, _ := bestWindow(func(calls int) (time.Duration, int, error) { // which cannot fail
		start := time.Now()
		var group sync.WaitGroup
		for range cores {
			group.Go(func() {
				for range calls {
					program.Run() // it stores nothing, so the cores can share it
				}
			})
		}
		group.Wait()
		return time.Since(start), calls * cores, nil
	})
	return float64(depth*kernel.MaxRows*width) / micros
}

// alignedOnes starts on a cache line, so that no vector is split over two.
func alignedOnes[T graph.Float](count int) []T {
	const lineBytes = 64
	ones := slices.Repeat([]T{1}, count+lineBytes)
	return ones[-uintptr(unsafe.Pointer(&ones[0]))%lineBytes/unsafe.Sizeof(ones[0]):]
}
