// Package statedict turns the tensors of a PyTorch module, saved as safetensors, into the parameters of
// the same network made from package layers.
package statedict

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/nlpodyssey/safetensors"
	"github.com/x448/float16"
)

// stored is a tensor of the file.
type stored struct {
	shape  []int
	values []float64
}

func read(r io.Reader) (map[string]stored, error) {
	content, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	file, err := safetensors.Deserialize(content)
	switch {
	case err != nil && bytes.HasPrefix(content, []byte("PK\x03\x04")):
		return nil, errors.New("the file is a pickle of torch.save: write it with safetensors.torch.save_file instead")
	case err != nil:
		return nil, fmt.Errorf("the file is not whole, or not safetensors: %w", err)
	}
	tensors := map[string]stored{}
	for _, t := range file.Tensors() {
		if strings.HasSuffix(t.Name, "num_batches_tracked") { // a counter of batch normalisation that we do not need
			continue
		}
		if tensors[t.Name], err = decode(t.TensorView); err != nil {
			return nil, fmt.Errorf("tensor %q: %w", t.Name, err)
		}
	}
	return tensors, nil
}

var decoders = map[safetensors.DType]func([]byte) float64{
	safetensors.F64: func(b []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(b)) },
	safetensors.F32: func(b []byte) float64 { return float64(math.Float32frombits(binary.LittleEndian.Uint32(b))) },
	safetensors.BF16: func(b []byte) float64 {
		return float64(math.Float32frombits(uint32(binary.LittleEndian.Uint16(b)) << 16))
	},
	safetensors.F16: func(b []byte) float64 { return float64(float16.Frombits(binary.LittleEndian.Uint16(b)).Float32()) },
}

func decode(v safetensors.TensorView) (t stored, err error) {
	number, ok := decoders[v.DType()]
	if !ok {
		return t, fmt.Errorf("its type is %v, but weights are floats", v.DType())
	}
	for _, n := range v.Shape() {
		t.shape = append(t.shape, int(min(n, math.MaxInt32)))
	}
	for element := range slices.Chunk(v.Data(), int(v.DType().Size())) {
		value := number(element)
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return t, fmt.Errorf("it holds %v", value)
		}
		t.values = append(t.values, value)
	}
	return t, nil
}
