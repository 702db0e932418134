// Package tensorfile reads and writes the tensors of a safetensors file a chunk at a time. The library
// parses the header, but takes tensors only as a whole file in memory.
package tensorfile

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/nlpodyssey/safetensors"
)

// Entry is what a header says about one tensor.
type Entry struct {
	Name string
	safetensors.TensorInfo
}

// Entries lists the tensors in the order of their bytes. It checks that those follow each other
// without a gap, and fit the shapes.
func Entries(header safetensors.Metadata) ([]Entry, error) {
	var entries []Entry
	for name, info := range header.Tensors() {
		entries = append(entries, Entry{name, *info})
	}
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(slices.Compare(a.DataOffsets[:], b.DataOffsets[:]), cmp.Compare(a.Name, b.Name))
	})
	var end uint64
	for _, e := range entries {
		if e.DataOffsets[0] != end || e.DataOffsets[1] < end {
			return nil, fmt.Errorf("tensor %q does not start where the one before it ends", e.Name)
		}
		if !e.fitsShape() {
			return nil, fmt.Errorf("tensor %q of shape %v cannot have %d bytes", e.Name, e.Shape, e.Bytes())
		}
		end = e.DataOffsets[1]
	}
	return entries, nil
}

func (e Entry) fitsShape() bool {
	const exactUpTo = 1 << 53
	bytes := float64(e.DType.Size()) // a float cannot wrap around
	for _, length := range e.Shape {
		if length > math.MaxInt32 {
			return false
		}
		bytes *= float64(length)
	}
	return bytes == float64(e.Bytes()) && bytes < min(exactUpTo, math.MaxInt)
}

// Bytes is the size of the tensor in the file.
func (e Entry) Bytes() uint64 { return e.DataOffsets[1] - e.DataOffsets[0] }

// Size is the number of values.
func (e Entry) Size() int { return int(e.Bytes() / e.DType.Size()) }

// Dims is the shape, as ints.
func (e Entry) Dims() (dims []int) {
	for _, length := range e.Shape {
		dims = append(dims, int(length))
	}
	return dims
}
