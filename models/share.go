package models

import (
	"context"
	"slices"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/ranks"
	"github.com/xigua-nn/xigua/train"
)

// share is the examples that this rank encodes. The zero value has them all.
type share struct {
	team *ranks.Team
	rows []int // ascending; nil without a team
}

// sharesRows returns the team that shares the rows of a fit. A search shares its starts instead.
func sharesRows(ctx context.Context, settings train.Settings) *ranks.Team {
	if settings.Search != nil {
		return nil
	}
	return ranks.In(ctx)
}

// takeShare gives this rank an equal part of the trained rows and of the held ones.
func (d *draft) takeShare(team *ranks.Team) {
	if d.share = (share{team: team}); team != nil {
		d.share.rows = append(append([]int{}, team.Share(d.trained)...), team.Share(d.held)...)
		slices.Sort(d.share.rows)
	}
}

// places returns where those of some examples that are in the share lie in its matrices, and their
// indices in the list.
func (s share) places(rows []int) (places, indices []int) {
	if s.team == nil {
		return rows, rowRange(0, len(rows))
	}
	places = []int{}
	for i, row := range rows {
		if place, isThere := slices.BinarySearch(s.rows, row); isThere {
			places, indices = append(places, place), append(indices, i)
		}
	}
	return places, indices
}

func (s share) of(c *data.Column) (*data.Column, error) {
	if s.team == nil {
		return c, nil
	}
	return c.Subset(s.rows)
}

// gather returns some examples' rows of a matrix, from whichever ranks have them.
func gather[T graph.Float](s share, m data.Matrix[T], rows []int) (data.Matrix[T], error) {
	gathered := data.NewMatrix[T](len(rows), m.Cols)
	places, indices := s.places(rows)
	for i, place := range places {
		copy(gathered.Row(indices[i]), m.Row(place))
	}
	return gathered, ranks.Sum(s.team, gathered.Values)
}

// visitAll gives visit the outputs of so many examples, of which predict gives those of the share.
func (s share) visitAll(examples, outputs int, predict func(places []int, visit rowVisitor) error, visit rowVisitor) error {
	if s.team == nil {
		return predict(rowRange(0, examples), visit)
	}
	// Each block has rows from all over the table, so that every rank has work in it.
	blocks := examples*outputs/blockValues + 1
	for first := range min(blocks, examples) {
		var rows []int
		for row := first; row < examples; row += blocks {
			rows = append(rows, row)
		}
		places, indices := s.places(rows)
		block, next := data.NewMatrix[float64](len(rows), outputs), 0
		err := predict(places, func(_ int, outputs []float64) {
			copy(block.Row(indices[next]), outputs)
			next++
		})
		if err == nil {
			err = ranks.Sum(s.team, block.Values)
		}
		if err != nil {
			return err
		}
		visitRows(block, func(i int, outputs []float64) { visit(rows[i], outputs) })
	}
	return nil
}

// agreeOnTable refuses a job whose ranks have read different tables.
func agreeOnTable(ctx context.Context, e examples) error {
	if team := ranks.In(ctx); team != nil {
		return team.Agree("their tables: give each the same file and the same flags", e.digest())
	}
	return nil
}

func (e examples) digest() string {
	target, _ := data.NewTable(e.targets[0])
	return e.inputs.Digest() + target.Digest()
}
