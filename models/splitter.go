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
	AtRandom Split = "random" // with each class in proportion, and copies of a row on one side
	ByTime   Split = "time"
	ByGroup  Split = "group"
)

// splitter divides the rows of a job as its goal asks.
type splitter struct {
	by      Split
	column  *data.Column // of the times or the groups
	classes []int        // nil for a quantity
	rows    int
	// originals, if set, has one number for all the copies of a row. A random split keeps those together.
	originals []int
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
		firsts, withCopies := s.withoutCopies(rows)
		trained, held, err = data.HoldOut(len(firsts), share, pick(s.classes, firsts), seed)
		return withCopies(trained), withCopies(held), err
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
		firsts, withCopies := s.withoutCopies(rowRange(0, s.rows))
		if k <= s.rows {
			k = min(k, len(firsts))
		}
		tested, err = data.Folds(len(firsts), k, pick(s.classes, firsts), seed)
		for i := range tested {
			tested[i] = withCopies(tested[i])
		}
	}
	return tested, func(fold int) []int { return without(rowRange(0, s.rows), tested[fold]) }, err
}

// withoutCopies keeps the first of each set of copies among some rows. withCopies turns places in that list
// into those rows and their copies.
func (s splitter) withoutCopies(rows []int) (firsts []int, withCopies func(places []int) []int) {
	if s.originals == nil {
		return rows, func(places []int) []int { return pick(rows, places) }
	}
	copies := map[int][]int{}
	for _, row := range rows {
		original := s.originals[row]
		if copies[original] == nil {
			firsts = append(firsts, row)
		}
		copies[original] = append(copies[original], row)
	}
	return firsts, func(places []int) (all []int) {
		for _, place := range places {
			all = append(all, copies[s.originals[firsts[place]]]...)
		}
		slices.Sort(all)
		return all
	}
}

// copies counts the rows that a random split keeps beside their original.
func (s splitter) copies() int {
	if s.by != AtRandom || s.originals == nil {
		return 0
	}
	return s.rows - slices.Max(s.originals) - 1
}
