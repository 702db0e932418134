package weights

import (
	"github.com/xigua-nn/xigua/internal/compile"
	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/tensor"
)

// buffer is the back end's memory, in either precision. Positions count in row-major order.
type buffer interface {
	Dtype() tensor.Dtype
	ReadAt(values []float64, from int)
	WriteAt(values []float64, from int)
	readDense(into *tensor.Dense)
	writeDense(from *tensor.Dense)
}

func newBuffer(dtype tensor.Dtype, shape ir.Shape) buffer {
	if dtype == tensor.Float32 {
		return bufferOf[float32]{compile.NewCompactVariable[float32](shape)}
	}
	return bufferOf[float64]{compile.NewCompactVariable[float64](shape)}
}

// paddedSize is how many numbers newBuffer would allocate.
func paddedSize(dtype tensor.Dtype, shape ir.Shape) int {
	if dtype == tensor.Float32 {
		return compile.PaddedSize[float32](shape)
	}
	return compile.PaddedSize[float64](shape)
}

type bufferOf[T translate.Float] struct{ matrix *compile.Matrix[T] }

func (b bufferOf[T]) Dtype() tensor.Dtype { return translate.DtypeOf[T]() }

func (b bufferOf[T]) ReadAt(values []float64, from int) { b.matrix.ReadAt(values, from) }

func (b bufferOf[T]) WriteAt(values []float64, from int) { b.matrix.WriteAt(values, from) }

func (b bufferOf[T]) readDense(into *tensor.Dense) { b.matrix.Read(translate.Memory[T](into)) }

func (b bufferOf[T]) writeDense(from *tensor.Dense) {
	values, _ := translate.Numbers[T](from, nil) // a parameter's tensor can always be read
	b.matrix.Write(values)
}
