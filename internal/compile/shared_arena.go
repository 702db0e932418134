package compile

import (
	"github.com/xigua-nn/xigua/internal/kernel"
)

// SharedArena is scratch memory for plans that never run at the same time, such as those for several batch
// sizes. Together they then need little more than the largest. The zero value is ready to use.
type SharedArena[T Float] struct{ memory []T }

// leastSharedBytes keeps small plans apart, since one that shares must copy its outputs out.
const leastSharedBytes = 256 << 10

// take returns so many numbers, and whether other plans may write to them. The arena may be nil.
func (a *SharedArena[T]) take(size int, t target) (memory []T, isShared bool) {
	if a == nil || size*t.size < leastSharedBytes {
		return kernel.Aligned[T](size), false
	}
	if len(a.memory) < size { // earlier plans keep what they have, so it grows in few steps
		a.memory = kernel.Aligned[T](max(size, len(a.memory)*3/2))
	}
	return a.memory[:size], true
}
