package train

import (
	"math/rand/v2"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/ranks"
)

// A rank's own rows are no random sample: of a sorted table it may hold one class, which a batch
// normalisation would take away. So for such a network the ranks exchange each batch, and each takes a
// random group of its rows.

// leastGroup is the fewest rows of a divided batch whose mean and variance are good enough.
const leastGroup = 16

// sharedBatch holds all the rows of a batch, on every rank.
type sharedBatch[T graph.Float] struct {
	block  []T // the inputs, the targets and the weights
	order  []int
	source rand.PCG
}

// groups returns how many ranks work on a batch of so many rows.
func (p *pool[T]) groups(rows int) int { return min(max(rows/leastGroup, 1), p.team.Size()) }

// regroup exchanges the rows of a batch, and returns this rank's group of them.
func (p *pool[T]) regroup(batch []int) (share[T], error) {
	s, rows, xCols, yCols := p.shared, len(batch), p.x.Cols, p.y.Cols
	s.block = append(s.block[:0], make([]T, rows*(xCols+yCols+1))...)
	x, y, weights := s.block[:rows*xCols], s.block[rows*xCols:][:rows*yCols], s.block[rows*(xCols+yCols):]
	s.order = s.order[:0]
	for i, row := range batch {
		s.order = append(s.order, i)
		if isOtherRanks(row) {
			continue
		}
		copy(x[i*xCols:], p.x.Row(row))
		copy(y[i*yCols:], p.y.Row(row))
		if p.weights != nil {
			weights[i] = p.weights[row]
		}
	}
	if err := ranks.Sum(p.team, s.block); err != nil {
		return share[T]{}, err
	}
	groups, rank := p.groups(rows), p.team.Rank()
	if rank >= groups {
		return share[T]{}, nil
	}
	if groups > 1 {
		s.source.Seed(^p.seed, uint64(p.before.Steps+p.progress.Step))
		rand.New(&s.source).Shuffle(rows, func(i, j int) { s.order[i], s.order[j] = s.order[j], s.order[i] })
	}
	from, to := rows*rank/groups, rows*(rank+1)/groups
	return share[T]{rows: s.order[from:to], before: from, x: x, y: y, weights: weights}, nil
}
