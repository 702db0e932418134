package modelfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/nlpodyssey/safetensors"
)

// Tensor holds row-major values in either Float32 or Float64. An empty Shape
// is that of a scalar.
type Tensor struct {
	Shape   []int
	Float32 []float32
	Float64 []float64
}

// NewTensor wraps values without copying them.
func NewTensor[T float32 | float64](shape []int, values []T) Tensor {
	t := Tensor{Shape: shape}
	t.Float32, _ = any(values).([]float32)
	t.Float64, _ = any(values).([]float64)
	return t
}

// Values returns a copy of the tensor's values, converted to T.
func Values[T float32 | float64](t Tensor) []T {
	values := make([]T, 0, len(t.Float32)+len(t.Float64))
	for _, v := range t.Float32 {
		values = append(values, T(v))
	}
	for _, v := range t.Float64 {
		values = append(values, T(v))
	}
	return values
}

// view is a tensor as stored. The library's own TensorView cannot be made for a scalar.
type view struct {
	dtype safetensors.DType
	shape []uint64
	data  []byte
}

func (v view) DType() safetensors.DType { return v.dtype }
func (v view) Shape() []uint64          { return v.shape }
func (v view) Data() []byte             { return v.data }
func (v view) DataLen() uint64          { return uint64(len(v.data)) }

func (t Tensor) encode() (v view, err error) {
	if t.Float32 != nil && t.Float64 != nil {
		return v, errors.New("it has both float32 and float64 values")
	}
	v.shape = make([]uint64, len(t.Shape))
	size := 1.0 // a float cannot wrap around
	for i, n := range t.Shape {
		if n < 0 || n > math.MaxInt32 {
			return v, fmt.Errorf("shape %v is impossible", t.Shape)
		}
		v.shape[i] = uint64(n)
		size *= float64(n)
	}
	if count := len(t.Float32) + len(t.Float64); size != float64(count) {
		return v, fmt.Errorf("shape %v does not fit %d values", t.Shape, count)
	}
	if t.Float64 != nil {
		v.dtype = safetensors.F64
		v.data, err = binary.Append(nil, binary.LittleEndian, t.Float64)
	} else {
		v.dtype = safetensors.F32
		v.data, err = binary.Append(nil, binary.LittleEndian, t.Float32)
	}
	return v, err
}

func decode(v safetensors.TensorView) (t Tensor, err error) {
	for _, n := range v.Shape() {
		if n > math.MaxInt32 {
			return t, fmt.Errorf("shape %v is impossible", v.Shape())
		}
		t.Shape = append(t.Shape, int(n))
	}
	switch count := v.DataLen() / v.DType().Size(); v.DType() {
	case safetensors.F32:
		t.Float32 = make([]float32, count)
		_, err = binary.Decode(v.Data(), binary.LittleEndian, t.Float32)
	case safetensors.F64:
		t.Float64 = make([]float64, count)
		_, err = binary.Decode(v.Data(), binary.LittleEndian, t.Float64)
	default:
		err = fmt.Errorf("type %v is neither F32 nor F64", v.DType())
	}
	return t, err
}
