package modelfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/nlpodyssey/safetensors"
	"github.com/xigua-nn/xigua/internal/tensorfile"
)

// File is a model file that lies in memory as a whole, as a checkpoint does.
type File struct {
	Tensors map[string]Tensor
	// Metadata holds the caller's entries, such as JSON for the architecture.
	// The version and the checksum are not among them.
	Metadata map[string]string
}

// Read reads a whole file, as a [Reader] does.
func Read(r io.Reader) (*File, error) {
	reader, err := NewReader(r)
	if err != nil {
		return nil, err
	}
	f := &File{Tensors: map[string]Tensor{}}
	f.Metadata, err = reader.Read(func(e tensorfile.Entry) Sink {
		t := Tensor{Shape: e.Dims()}
		if e.DType == safetensors.F64 {
			t.Float64 = make([]float64, e.Size())
		} else {
			t.Float32 = make([]float32, e.Size())
		}
		f.Tensors[e.Name] = t
		return t.writeAt
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Write writes f to w.
func Write(w io.Writer, f *File) error {
	content, err := f.content()
	if err != nil {
		return err
	}
	return content.Write(w)
}

// Save writes f to path, as [Replace] does.
func Save(path string, f *File) error {
	content, err := f.content()
	if err != nil {
		return err
	}
	return content.Save(path)
}

// Marshal returns the bytes of the file.
func (f *File) Marshal() ([]byte, error) {
	content, err := f.content()
	if err != nil {
		return nil, err
	}
	buffer := bytes.NewBuffer(make([]byte, 0, content.size()))
	err = content.Write(buffer)
	return buffer.Bytes(), err
}

func (f *File) content() (*Content, error) {
	sources := map[string]Source{}
	for name, t := range f.Tensors {
		if err := t.check(); err != nil {
			return nil, fmt.Errorf("cannot save tensor %q: %w", name, err)
		}
		sources[name] = Source{Shape: t.Shape, IsFloat64: t.Float64 != nil, ReadAt: t.readAt}
	}
	return NewContent(f.Metadata, sources)
}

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
	values := make([]T, len(t.Float32)+len(t.Float64))
	convert(values, t.Float32)
	convert(values, t.Float64)
	return values
}

func (t Tensor) check() error {
	if t.Float32 != nil && t.Float64 != nil {
		return errors.New("it has both float32 and float64 values")
	}
	size := 1.0 // a float cannot wrap around
	for _, length := range t.Shape {
		size *= float64(length)
	}
	if count := len(t.Float32) + len(t.Float64); size != float64(count) {
		return fmt.Errorf("shape %v does not fit %d values", t.Shape, count)
	}
	return nil
}

func (t Tensor) readAt(values []float64, from int) {
	if t.Float64 != nil {
		copy(values, t.Float64[from:])
	} else {
		convert(values, t.Float32[from:][:len(values)])
	}
}

func (t Tensor) writeAt(values []float64, from int) {
	if t.Float64 != nil {
		copy(t.Float64[from:], values)
	} else {
		convert(t.Float32[from:], values)
	}
}

func convert[To, From float32 | float64](to []To, from []From) {
	for i, v := range from {
		to[i] = To(v)
	}
}

// CopyTo gives a sink the tensor's values, some at a time.
func (t Tensor) CopyTo(sink Sink) {
	const chunkSize = 1 << 14
	size := len(t.Float32) + len(t.Float64)
	chunk := make([]float64, min(chunkSize, size))
	for from := 0; from < size; from += chunkSize {
		values := chunk[:min(chunkSize, size-from)]
		t.readAt(values, from)
		sink(values, from)
	}
}
