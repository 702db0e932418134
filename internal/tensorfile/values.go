package tensorfile

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/nlpodyssey/safetensors"
	"github.com/x448/float16"
)

// ChunkSize is a number of values that stays in the cache on its way to or from a file.
const ChunkSize = 1 << 15

// Chunks has the memory through which values pass. One serves all the tensors of a file, so that they
// leave no garbage.
type Chunks struct {
	values []float64
	bytes  []byte
}

func (c *Chunks) resize(count int, dtype safetensors.DType) {
	bytes := count * int(dtype.Size())
	c.values = slices.Grow(c.values[:0], count)[:count]
	c.bytes = slices.Grow(c.bytes[:0], bytes)[:bytes]
}

// Read reads a tensor from r, and gives visit each chunk of so many values with its position.
func (c *Chunks) Read(r io.Reader, e Entry, chunkSize int, visit func(values []float64, from int) error) error {
	for from := 0; from < e.Size(); from += chunkSize {
		c.resize(min(chunkSize, e.Size()-from), e.DType)
		if _, err := io.ReadFull(r, c.bytes); err != nil {
			return err
		}
		if err := decode(c.values, c.bytes, e.DType); err != nil {
			return err
		}
		if err := visit(c.values, from); err != nil {
			return err
		}
	}
	return nil
}

// Write writes a tensor of type F32 or F64 to w. It asks fill for the values from each position on.
func (c *Chunks) Write(w io.Writer, e Entry, fill func(values []float64, from int)) error {
	for from := 0; from < e.Size(); from += ChunkSize {
		c.resize(min(ChunkSize, e.Size()-from), e.DType)
		fill(c.values, from)
		encode(c.bytes, c.values, e.DType)
		if _, err := w.Write(c.bytes); err != nil {
			return err
		}
	}
	return nil
}

func decode(values []float64, bytes []byte, dtype safetensors.DType) error {
	order := binary.LittleEndian
	switch dtype {
	case safetensors.F64:
		for i := range values {
			values[i] = math.Float64frombits(order.Uint64(bytes[8*i:]))
		}
	case safetensors.F32:
		for i := range values {
			values[i] = float64(math.Float32frombits(order.Uint32(bytes[4*i:])))
		}
	case safetensors.BF16:
		for i := range values {
			values[i] = float64(math.Float32frombits(uint32(order.Uint16(bytes[2*i:])) << 16))
		}
	case safetensors.F16:
		for i := range values {
			values[i] = float64(float16.Frombits(order.Uint16(bytes[2*i:])).Float32())
		}
	default:
		return fmt.Errorf("its type is %v, but weights are floats", dtype)
	}
	return nil
}

func encode(bytes []byte, values []float64, dtype safetensors.DType) {
	if dtype == safetensors.F64 {
		for i, v := range values {
			binary.LittleEndian.PutUint64(bytes[8*i:], math.Float64bits(v))
		}
		return
	}
	for i, v := range values {
		binary.LittleEndian.PutUint32(bytes[4*i:], math.Float32bits(float32(v)))
	}
}
