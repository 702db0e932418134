package graph

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"weak"

	"github.com/xigua-nn/xigua/internal/compile"
	"github.com/xigua-nn/xigua/internal/ir"
)

// constants lets the functions of a store share equal constant tensors. It holds them weakly, so one
// that belongs to a single batch size goes when its function does.
type constants[T Float] map[[sha256.Size]byte]weak.Pointer[compile.Matrix[T]]

// matrix returns a matrix of these values, which nothing may change.
func (c constants[T]) matrix(shape ir.Shape, values []T) *compile.Matrix[T] {
	hash := sha256.New()
	fmt.Fprint(hash, shape)
	_ = binary.Write(hash, binary.LittleEndian, values) // floats have a fixed size, and a hash never fails
	key := [sha256.Size]byte(hash.Sum(nil))
	m := c[key].Value()
	if m == nil {
		m = compile.NewCompactVariable[T](shape)
		m.Write(values)
		c[key] = weak.Make(m)
	}
	return m
}
