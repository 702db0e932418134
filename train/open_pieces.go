package train

import (
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/graphfile"
)

// runInPieces runs the rows of a model as [Model.Predict] does, so that a few plans serve any number.
func (r *Runner[T]) runInPieces(caller *Caller[T], batch graph.Tensors) (graph.Tensors, error) {
	inputs, rows := map[string][]T{}, 0
	for i, input := range r.saved.Inputs {
		t := batch[input.Name]
		if i == 0 && len(t.Shape) > 0 {
			rows = t.Shape[0]
		}
		if rows < 1 || len(t.Shape) != len(input.Shape) || t.Shape[0] != rows || t.Len()%rows != 0 {
			return caller.Run(batch) // which says what is wrong
		}
		inputs[input.Name] = floatsOf[T](t)
	}
	pieces := map[string][]graph.Tensor{}
	for from := 0; from < rows; {
		count, piece := r.saved.NextPiece(rows-from), graph.Tensors{}
		for name, values := range inputs {
			width := len(values) / rows
			piece[name] = graph.NewTensor(values[from*width:][:count*width], append([]int{count}, batch[name].Shape[1:]...)...)
		}
		outputs, err := caller.Run(piece)
		if err != nil || count == rows {
			return outputs, err
		}
		for name, output := range outputs {
			pieces[name] = append(pieces[name], output)
		}
		from += count
	}
	outputs := graph.Tensors{}
	for _, output := range r.saved.Outputs {
		if output.Type == graphfile.Ints {
			outputs[output.Name] = joinRows(pieces[output.Name], rows, graph.Tensor.Ints)
		} else {
			outputs[output.Name] = joinRows(pieces[output.Name], rows, floatsOf[T])
		}
	}
	return outputs, nil
}

func floatsOf[T graph.Float](t graph.Tensor) []T {
	if _, isFloat32 := any(T(0)).(float32); isFloat32 {
		return any(t.Float32s()).([]T)
	}
	return any(t.Float64s()).([]T)
}

func joinRows[E graph.Element](pieces []graph.Tensor, rows int, elements func(graph.Tensor) []E) graph.Tensor {
	var joined []E
	for _, piece := range pieces {
		joined = append(joined, elements(piece)...)
	}
	shape := pieces[0].Shape
	return graph.NewTensor(joined, append([]int{rows}, shape[min(1, len(shape)):]...)...)
}
