package train

import (
	"fmt"
	"math/bits"
	"sync"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// A batch is predicted in pieces whose sizes are powers of two, so that a few plans serve any size.
const pieceSizes = 9

// weights is one version of a model's parameters, with the plans that predict from it.
type weights[T graph.Float] struct {
	params *graph.Params

	compiling sync.Mutex // guards store
	store     *graph.Store[T]

	mutex sync.Mutex
	idle  [pieceSizes][]*graph.Function[T] // a plan has scratch memory, so each caller needs its own
}

// Predict returns one row of predictions for each row of x.
func (m *Model[T]) Predict(x data.Matrix[T]) (data.Matrix[T], error) {
	if err := m.checkInputs(x); err != nil {
		return data.Matrix[T]{}, err
	}
	y := data.NewMatrix[T](x.Rows, m.outputs)
	return y, m.PredictInto(y.Values, x.Values)
}

// PredictInto is [Model.Predict] on row-major slices. Once it has met a batch size, it allocates
// nothing.
func (m *Model[T]) PredictInto(y, x []T) error {
	if err := m.check(); err != nil {
		return err
	}
	rows := len(x) / m.inputs
	if len(x) != rows*m.inputs || len(y) != rows*m.outputs {
		return fmt.Errorf("the model maps rows of %d numbers to rows of %d, but was given %d numbers and room for %d",
			m.inputs, m.outputs, len(x), len(y))
	}
	w := m.weights.Load()
	for rows > 0 {
		size := min(bits.Len(uint(rows)), pieceSizes) - 1
		f := w.take(size)
		if f == nil {
			var err error
			if f, err = m.compilePrediction(w, 1<<size); err != nil {
				return err
			}
		}
		if err := f.Run(nil, x); err != nil {
			return err
		}
		f.Read(0, y)
		w.giveBack(size, f)
		rows, x, y = rows-1<<size, x[m.inputs<<size:], y[m.outputs<<size:]
	}
	return nil
}

func (m *Model[T]) checkInputs(x data.Matrix[T]) error {
	if err := m.check(); err != nil {
		return err
	}
	if x.Cols != m.inputs {
		return fmt.Errorf("the model reads %d columns, but the inputs have %d", m.inputs, x.Cols)
	}
	return x.Validate()
}

func (m *Model[T]) compilePrediction(w *weights[T], rows int) (*graph.Function[T], error) {
	w.compiling.Lock()
	defer w.compiling.Unlock()
	b := m.network.declare(w.params, graph.Predicting, rows, m.inputs)
	prediction := b.prediction(m.network)
	if b.Err() == nil && prediction.DataSize() != rows*m.outputs {
		b.Failf("the network gives %d outputs a row for 2 rows, but shape %v for %d", m.outputs, prediction.Shape(), rows)
	}
	return w.store.Compile(b.Builder, gorgonia.Nodes{b.x}, gorgonia.Nodes{prediction})
}

func (w *weights[T]) take(size int) (f *graph.Function[T]) {
	w.mutex.Lock()
	if last := len(w.idle[size]) - 1; last >= 0 {
		f, w.idle[size] = w.idle[size][last], w.idle[size][:last]
	}
	w.mutex.Unlock()
	return f
}

func (w *weights[T]) giveBack(size int, f *graph.Function[T]) {
	w.mutex.Lock()
	w.idle[size] = append(w.idle[size], f)
	w.mutex.Unlock()
}
