package models

import (
	"errors"
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/data"
)

// Split names the way in which rows are held out.
type Split string

// The ways.
const (
	AtRandom Split = "random" // with each class in proportion
	ByTime   Split = "time"
	ByGroup  Split = "group"
)

// splitter divides the rows of a job as its goal asks.
type splitter struct {
	by      Split
	column  *data.Column // of the times or the groups
	classes []int        // nil for a quantity
	rows    int
}

func newSplitter(e examples, goal Goal, target *data.TargetEncoder) (s splitter, err error) {
	s.by, s.rows = AtRandom, e.len()
	switch {
	case goal.Time != "" && goal.Group != "":
		return s, errors.New("rows can be held out by time or by group, but not by both")
	case goal.Time != "":
		s.by = ByTime
	case goal.Group != "":
		s.by = ByGroup
	}
	if s.by != AtRandom {
		if s.column, err = e.inputs.Named(goal.Time + goal.Group); err != nil {
			return s, fmt.Errorf("the split by %s: %w", s.by, err)
		}
	}
	if target.Task == data.Classify {
		s.classes, err = target.Indices(e.targets[0])
	}
	return s, err
}

// split holds out a share of some rows. Ascending rows give ascending lists.
func (s splitter) split(rows []int, share float64, seed uint64) (trained, held []int, err error) {
	if s.by == AtRandom || share == 0 {
		trained, held, err = data.HoldOut(len(rows), share, pick(s.classes, rows), seed)
		return pick(rows, trained), pick(rows, held), err
	}
	column, err := s.column.Subset(rows)
	switch {
	case err != nil:
	case s.by == ByTime:
		trained, held, err = data.HoldOutLatest(column, share)
	default:
		trained, held, err = data.HoldOutGroups(column, share, seed)
	}
	return pick(rows, trained), pick(rows, held), err
}

// folds returns k sets of rows to test on, and the function that gives the rows to train on for each.
// By time, those are the rows of all earlier periods, of which the first is never tested.
func (s splitter) folds(k int, seed uint64) (tested [][]int, trained func(fold int) []int, err error) {
	switch s.by {
	case ByTime:
		periods, err := data.Periods(s.column, k+1)
		if err != nil {
			return nil, nil, err
		}
		return periods[1:], func(fold int) []int { return slices.Sorted(slices.Values(slices.Concat(periods[:fold+1]...))) }, nil
	case ByGroup:
		tested, err = data.GroupFolds(s.column, k, seed)
	default:
		tested, err = data.Folds(s.rows, k, s.classes, seed)
	}
	return tested, func(fold int) []int { return without(rowRange(0, s.rows), tested[fold]) }, err
}
