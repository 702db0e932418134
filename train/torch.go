package train

import (
	"errors"
	"io"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/statedict"
)

// ReadTorch gives the model the weights of a PyTorch state dict that was saved as safetensors. Each
// layer takes those of the module that has its name, in the order of axes that it needs. It is an error,
// which leaves the model unchanged, if a tensor is missing, left over, or of another shape.
// The model holds its old weights beside the new ones until all are read.
func (m *Model[T]) ReadTorch(r io.Reader) error {
	if err := m.check(); err != nil {
		return err
	}
	if r == nil {
		return errors.New("the reader is nil")
	}
	b := m.network.declare(m.packedParams(), graph.Predicting, 2, m.inputs)
	prediction := b.prediction(m.network)
	if b.Err() != nil {
		return b.Err()
	}
	converted, err := statedict.Convert(r, append(b.Params(), b.Buffers()...), prediction)
	if err != nil {
		return err
	}
	return m.replace(converted)
}
