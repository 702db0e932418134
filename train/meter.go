package train

import (
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/ranks"
	"gorgonia.org/gorgonia"
)

// pieceRows is how many rows go through the network at once when all of them are measured.
const pieceRows = 256

func (t *Trainer[T]) lossMeter(rows []int) func() (float64, error) {
	return t.meter(t.loss, rows, t.weights != nil)
}

// meter returns a function that gives the mean of m over rows, and over those of the other ranks, at the trainer's current weights.
func (t *Trainer[T]) meter(m Measure, rows []int, weighted bool) func() (float64, error) {
	weight := float64(len(rows))
	if weighted {
		weight = totalWeight(t.weights, rows)
	}
	functions, sums := map[int]*graph.Function[T]{}, make([]float64, 2)
	return func() (_ float64, err error) {
		sums[0], sums[1] = 0, weight
		for from := 0; from < len(rows); from += pieceRows { // slices.Chunk would allocate
			piece := rows[from:min(from+pieceRows, len(rows))]
			if functions[len(piece)] == nil {
				b := t.model.network.declare(t.store.Params, graph.Predicting, len(piece), t.x.Cols)
				inputs, value := b.measure(m, t.y.Cols, weighted)
				if functions[len(piece)], err = t.store.Compile(b.Builder, inputs, gorgonia.Nodes{value}); err != nil {
					return 0, err
				}
			}
			value, err := t.run(functions[len(piece)], piece)
			if err != nil {
				return 0, err
			}
			sums[0] += float64(value) * float64(len(piece))
		}
		err = ranks.Sum(t.team, sums)
		return sums[0] / sums[1], err
	}
}
