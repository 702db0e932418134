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
func (m *Model[T]) ReadTorch(r io.Reader) error {
	if err := m.check(); err != nil {
		return err
	}
	if r == nil {
		return errors.New("the reader is nil")
	}
	params := m.Params()
	b := m.network.declare(params, graph.Predicting, 2, m.inputs)
	prediction := b.prediction(m.network)
	if b.Err() != nil {
		return b.Err()
	}
	converted, err := statedict.Convert(r, append(b.Params(), b.Buffers()...), prediction)
	if err != nil {
		return err
	}
	for name, values := range converted {
		if err := params.Set(name, values, params.Tensor(name).Shape()...); err != nil {
			return err
		}
	}
	return m.SetParams(params)
}
