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
	"strings"

	"github.com/nlpodyssey/safetensors"
	"github.com/x448/float16"
)

// stored is a tensor of the file.
type stored struct {
	shape []int
	safetensors.TensorView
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
		s := stored{TensorView: t.TensorView}
		for _, n := range s.Shape() {
			s.shape = append(s.shape, int(min(n, math.MaxInt32)))
		}
		tensors[t.Name] = s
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

// addTo adds the tensor's value at index(i) to each values[i].
func (t stored) addTo(values []float64, index func(int) int) error {
	number, ok := decoders[t.DType()]
	if !ok {
		return fmt.Errorf("its type is %v, but weights are floats", t.DType())
	}
	for i := range values {
		if values[i] += number(t.Data()[index(i)*int(t.DType().Size()):]); !(math.Abs(values[i]) <= math.MaxFloat32) {
			return fmt.Errorf("it holds %v", values[i])
		}
	}
	return nil
}
