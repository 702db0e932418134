package weights

import (
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/internal/compile"
	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Packed is a tensor in a buffer of the back end, which plans read in place. Its maker fills it. After
// that a model's never changes, so any number of sets, stores and goroutines may share it. A session trains its own in place.
//
// It is the gorgonia.Value of a parameter's node. Data gives a row-major copy.
type Packed struct {
	shape  ir.Shape
	isFlat bool // the buffer is one long row, which no plan can use: see [NewBounded]
	buffer
}

// New returns zeros.
func New(dtype tensor.Dtype, shape []int) *Packed {
	return &Packed{shape: slices.Clone(shape), buffer: newBuffer(dtype, shape)}
}

// NewBounded is [New] for a shape that a file claims. The back end pads short rows, a single column
// to as much as 16, so such a tensor stays flat until a network declares it.
func NewBounded(dtype tensor.Dtype, shape ir.Shape) *Packed {
	if CheckShape(shape) == nil && paddedSize(dtype, shape) <= 2*shape.Size() {
		return New(dtype, shape)
	}
	return &Packed{shape: slices.Clone(shape), isFlat: true, buffer: newBuffer(dtype, ir.Shape{max(1, shape.Size())})}
}

// Pack returns a packed copy of t.
func Pack(t *tensor.Dense) *Packed {
	p := New(t.Dtype(), t.Shape())
	p.writeDense(t)
	return p
}

// Buffer returns the buffer of a value that is packed in precision T, and nil for any other.
func Buffer[T translate.Float](v gorgonia.Value) *compile.Matrix[T] {
	p, isPacked := v.(*Packed)
	if !isPacked {
		return nil
	}
	typed, _ := p.buffer.(bufferOf[T])
	return typed.matrix
}

// In returns p in the given precision: p itself, or else a copy.
func (p *Packed) In(dtype tensor.Dtype) *Packed {
	if p.Dtype() == dtype {
		return p
	}
	return p.copyTo(NewBounded(dtype, p.shape))
}

// laidOut returns p in the layout that plans need: p itself, or else a copy.
func (p *Packed) laidOut() *Packed {
	if !p.isFlat {
		return p
	}
	return p.copyTo(New(p.Dtype(), p.shape))
}

func (p *Packed) copyTo(to *Packed) *Packed {
	for from, values := range p.Chunks {
		to.WriteAt(values, from)
	}
	return to
}

// CopyFrom overwrites p with a tensor of the same size, in either precision.
func (p *Packed) CopyFrom(other *Packed) { other.copyTo(p) }

// Chunks yields the values in row-major order, some at a time and in one reused slice, each chunk with its position.
func (p *Packed) Chunks(yield func(from int, values []float64) bool) {
	const chunkSize = 1 << 14
	chunk := make([]float64, min(chunkSize, p.Size()))
	for from := 0; from < p.Size(); from += chunkSize {
		values := chunk[:min(chunkSize, p.Size()-from)]
		p.ReadAt(values, from)
		if !yield(from, values) {
			return
		}
	}
}

// Dense returns a row-major copy.
func (p *Packed) Dense() *tensor.Dense {
	t := tensor.New(tensor.Of(p.Dtype()), tensor.WithShape(p.shape...))
	p.readDense(t)
	return t
}

// Shape returns the lengths of the axes.
func (p *Packed) Shape() tensor.Shape { return tensor.Shape(slices.Clone(p.shape)) }

// Size is the number of values.
func (p *Packed) Size() int { return p.shape.Size() }

// Data returns a row-major copy of the values.
func (p *Packed) Data() any { return p.Dense().Data() }

// Format prints the values as gorgonia's tensors do.
func (p *Packed) Format(state fmt.State, verb rune) { p.Dense().Format(state, verb) }

// Uintptr is 0, since there is no row-major memory to point to.
func (p *Packed) Uintptr() uintptr { return 0 }

// MemSize is 0 for the same reason.
func (p *Packed) MemSize() uintptr { return 0 }
