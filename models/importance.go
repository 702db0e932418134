package models

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/xigua-nn/xigua/data"
)

// Importance is how much the loss rises when a column's cells are shuffled among the rows.
type Importance struct {
	Column string
	Rise   float64
}

const (
	// importanceRows is about how many rows are predicted for all the columns together.
	importanceRows = 200_000
	// Above singledColumns, shuffling each in turn would take time by the square of their number.
	singledColumns = 400
	suspectGroups  = 50
)

// suspects is some columns, with how much the loss rises when they are shuffled.
type suspects struct {
	names []string
	rise  float64
}

func (e examination) importance(ctx context.Context, names []string) (list []Importance, err error) {
	each := min(max(importanceRows/len(names), 100), 10_000)
	sample := data.Sample(rowRange(0, e.len()), each)
	if e.examples, err = e.subset(sample); err != nil {
		return nil, err
	}
	e.ends = slices.Clone(e.ends)
	for i, end := range e.ends {
		e.ends[i], _ = slices.BinarySearch(sample, end)
	}
	base, err := e.loss(ctx, e.inputs)
	shuffles, random := min(each/len(sample), 5), rand.New(rand.NewPCG(0, 0))
	var groups []suspects
	try := func(names []string, size int) {
		for part := range slices.Chunk(names, size) {
			group := suspects{names: part}
			for i := 0; i < shuffles && err == nil; i++ {
				var loss float64
				loss, err = e.lossWithShuffled(ctx, part, random)
				group.rise += (loss - base) / float64(shuffles)
			}
			groups = append(groups, group)
		}
		slices.SortStableFunc(groups, func(a, b suspects) int { return cmp.Compare(b.rise, a.rise) })
	}
	size := 1
	for len(names) > singledColumns && size*suspectGroups < len(names) {
		size *= 2
	}
	try(names, size)
	for ; size > 1; size /= 2 { // the groups that matter most are cut in two
		worst := groups[:min(len(groups), suspectGroups/2)]
		groups = nil
		for _, group := range worst {
			try(group.names, size/2)
		}
	}
	for _, group := range groups {
		list = append(list, Importance{group.names[0], group.rise})
	}
	return list, err
}

func (e examination) lossWithShuffled(ctx context.Context, names []string, random *rand.Rand) (float64, error) {
	columns, order := e.inputs.Columns(), random.Perm(e.len())
	for _, name := range names {
		column, err := e.inputs.Named(name)
		if err != nil {
			return 0, err
		}
		if columns[slices.Index(columns, column)], err = column.Subset(order); err != nil {
			return 0, err
		}
	}
	shuffled, err := data.NewTable(columns...)
	if err != nil {
		return 0, err
	}
	return e.loss(ctx, shuffled)
}

func (e examination) loss(ctx context.Context, inputs *data.Table) (float64, error) {
	s, err := e.score(ctx, inputs)
	if err != nil {
		return 0, err
	}
	_, loss := s.metrics(rowRange(0, e.len())).loss()
	return loss, nil
}

// loss returns the finest score that applies, turned so that lower is better.
func (m Metrics) loss() (name string, value float64) {
	switch {
	case !math.IsNaN(m.LogLoss):
		return "log loss", m.LogLoss
	case !math.IsNaN(m.Accuracy):
		return "error rate", 1 - m.Accuracy
	case !math.IsNaN(m.RMSE):
		return "RMSE", m.RMSE
	}
	return "1 − R²", 1 - m.R2
}
