package ir

import (
	"hash/maphash"
	"iter"
	"math"
	"slices"
	"unsafe"
)

// Table is a fixed list of row-major positions, for Take and Put. A position of −1 stands for none.
type Table struct {
	At              []int32
	hash            uint64
	lowest, highest []int32 // position in each block
}

const tableBlock = 4096

var tableSeed = maphash.MakeSeed()

// NewTable returns a table that keeps at, which must not be empty or change afterwards.
func NewTable(at []int32) *Table {
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(at))), 4*len(at))
	t := &Table{At: at, hash: maphash.Bytes(tableSeed, bytes)}
	for block := range slices.Chunk(at, tableBlock) {
		lowest, highest := uint32(math.MaxInt32), int32(-1)
		for _, position := range block {
			lowest, highest = min(lowest, uint32(position)), max(highest, position)
		}
		t.lowest, t.highest = append(t.lowest, int32(lowest)), append(t.highest, highest)
	}
	return t
}

// Equal reports whether both tables have the same positions.
func (t *Table) Equal(other *Table) bool { return slices.Equal(t.At, other.At) }

// Between yields the index and the position of each entry with from ≤ position < to, in order.
func (t *Table) Between(from, to int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for block, highest := range t.highest {
			if int(highest) < from || int(t.lowest[block]) >= to {
				continue
			}
			for i := block * tableBlock; i < min((block+1)*tableBlock, len(t.At)); i++ {
				if position := int(t.At[i]); from <= position && position < to && !yield(i, position) {
					return
				}
			}
		}
	}
}

// Walk returns the positions that a row-major walk over dims meets, from start and by strides.
func Walk(start int, dims Shape, strides []int) []int32 {
	at := append(make([]int32, 0, dims.Size()), int32(start))
	for axis := len(dims) - 1; axis >= 0; axis-- {
		inner := len(at)
		for i := 1; i < dims[axis]; i++ {
			for _, position := range at[:inner] {
				at = append(at, position+int32(i*strides[axis]))
			}
		}
	}
	return at
}

// Function is what a Call computes: anything that the other ops cannot express.
type Function struct {
	Name string

	// Run fills result, which holds zeros, from the arguments; all are row-major. It must not change or
	// keep them, and within one run of a graph it must give the same result each time.
	Run func(result []float64, args [][]float64) error

	// Gradient returns the gradient for the i'th argument of call, given that for its result.
	// If it is nil or returns nil, the result is flat in that argument.
	Gradient func(g *Graph, call *Node, i int, grad *Node) *Node

	// NoiseKey is set by [Noise].
	NoiseKey func() (key uint64, first int)
}
