package onnx

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"

	"github.com/xigua-nn/xigua/internal/onnxpb"
)

// storedType says how the tensors of one element type are written.
type storedType struct {
	whole  bool
	bytes  int
	decode func(raw []byte) float64
}

var storedTypes = map[onnxpb.TensorProto_DataType]storedType{
	onnxpb.TensorProto_FLOAT:  {false, 4, func(raw []byte) float64 { return float64(math.Float32frombits(binary.LittleEndian.Uint32(raw))) }},
	onnxpb.TensorProto_DOUBLE: {false, 8, func(raw []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(raw)) }},
	onnxpb.TensorProto_INT32:  {true, 4, func(raw []byte) float64 { return float64(int32(binary.LittleEndian.Uint32(raw))) }},
	onnxpb.TensorProto_INT64:  {true, 8, func(raw []byte) float64 { return float64(int64(binary.LittleEndian.Uint64(raw))) }},
	onnxpb.TensorProto_BOOL:   {true, 1, func(raw []byte) float64 { return float64(raw[0]) }},
}

func storedTypeOf(code int32) (storedType, error) {
	kind, ok := storedTypes[onnxpb.TensorProto_DataType(code)]
	if !ok {
		return kind, cannotImport("the type %v", onnxpb.TensorProto_DataType(code))
	}
	return kind, nil
}

// tensorReader decodes the tensors of one file.
type tensorReader struct {
	allowance
	folder string // of the file; empty for a reader
}

func (r *tensorReader) read(t *onnxpb.TensorProto) (operand, error) {
	kind, err := storedTypeOf(t.GetDataType())
	if err != nil {
		return operand{}, err
	}
	if t.Segment != nil {
		return operand{}, cannotImport("a tensor in segments")
	}
	shape := clampedInts(t.Dims)
	if err := r.spend(shape...); err != nil {
		return operand{}, err
	}
	size, raw := elementsIn(shape), t.RawData
	if t.GetDataLocation() == onnxpb.TensorProto_EXTERNAL {
		if raw, err = r.external(t.ExternalData, int64(size)*int64(kind.bytes)); err != nil {
			return operand{}, err
		}
	}
	listed := len(t.FloatData) + len(t.DoubleData) + len(t.Int32Data) + len(t.Int64Data)
	if len(raw)%kind.bytes != 0 || len(raw)/kind.bytes+listed != size {
		return operand{}, fmt.Errorf("shape %v needs %d numbers, but there are %d", shape, size, len(raw)/kind.bytes+listed)
	}
	numbers := make([]float64, 0, size)
	for ; len(raw) > 0; raw = raw[kind.bytes:] {
		numbers = append(numbers, kind.decode(raw))
	}
	numbers = appendWidened(appendWidened(numbers, t.FloatData), t.DoubleData)
	numbers = appendWidened(appendWidened(numbers, t.Int32Data), t.Int64Data)
	return knownOperand(numbers, kind.whole, shape...), nil
}

// external reads so many bytes from another file. os.Root keeps links, too, from leaving the folder.
func (r *tensorReader) external(entries []*onnxpb.StringStringEntryProto, length int64) ([]byte, error) {
	if r.folder == "" {
		return nil, cannotImport("external data in a model that comes from a reader, not a path,")
	}
	location, offset := "", int64(0)
	for _, entry := range entries {
		number, err := strconv.ParseInt(entry.GetValue(), 10, 64)
		switch key := entry.GetKey(); {
		case key == "location":
			location = filepath.FromSlash(entry.GetValue())
		case key != "offset" && key != "length":
			return nil, cannotImport("the key %q of external data", key)
		case err != nil || number < 0 || key == "length" && number != length:
			return nil, fmt.Errorf("external data of %d bytes cannot have the %s %q", length, key, entry.GetValue())
		case key == "offset":
			offset = number
		}
	}
	raw, err := readWithin(r.folder, location, offset, length)
	if err != nil {
		return nil, fmt.Errorf("external data %q must be a file in the model's folder: %w", location, err)
	}
	return raw, nil
}

func readWithin(folder, name string, offset, length int64) ([]byte, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	switch info, err := root.Stat(name); { // first, since opening a pipe would wait
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is no regular file")
	case length > info.Size()-offset:
		return nil, fmt.Errorf("it has %d bytes, too few for %d from offset %d", info.Size(), length, offset)
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	raw := make([]byte, length)
	_, err = file.ReadAt(raw, offset)
	return raw, err
}

func appendWidened[T int | int32 | int64 | float32 | float64](numbers []float64, more []T) []float64 {
	for _, x := range more {
		numbers = append(numbers, float64(x))
	}
	return numbers
}

// clampedInts keeps numbers, such as the 2⁶³ − 1 that means "to the end", so small that products of
// two cannot overflow. No tensor is as long.
func clampedInts[T int64 | float64](numbers []T) []int {
	ints := make([]int, len(numbers))
	for i, x := range numbers {
		ints[i] = int(min(max(x, -1<<30), 1<<30))
	}
	return ints
}
