package models

import (
	"errors"
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/data"
)

// examples is a table in which every row has all its targets.
type examples struct {
	inputs     *data.Table
	targets    []*data.Column
	origin     []int // each row's index in the caller's table; nil if all were kept
	unlabelled int   // how many rows were left out
}

// withTargets finds the other targets among the inputs. Some rows may still lack theirs.
func withTargets(inputs *data.Table, target *data.Column, others []string) (e examples, err error) {
	switch {
	case inputs == nil || target == nil:
		return e, errors.New("both a table of inputs and a target column are needed")
	case inputs.Len() != target.Len():
		return e, fmt.Errorf("the inputs have %d rows, but the target %q has %d", inputs.Len(), target.Name(), target.Len())
	}
	e = examples{inputs: inputs, targets: []*data.Column{target}}
	for _, name := range others {
		other, err := inputs.Named(name)
		if err != nil {
			return e, fmt.Errorf("a target is missing: %w", err)
		}
		e.targets = append(e.targets, other)
	}
	return e, nil
}

// labelled keeps those of the rows that have all their targets. Nil stands for all rows.
func (e examples) labelled(rows []int) (_ examples, err error) {
	if rows != nil {
		if e, err = e.subset(rows); err != nil {
			return e, err
		}
	}
	for i := range e.targets {
		before, present := e.len(), e.targets[i].Present()
		if len(present) == 0 {
			return e, fmt.Errorf("none of the %d rows has a value for the target %q", before, e.targets[i].Name())
		}
		if len(present) < before {
			e.unlabelled += before - len(present)
			if e, err = e.subset(present); err != nil {
				return e, err
			}
		}
	}
	return e, nil
}

func (e examples) len() int { return e.inputs.Len() }

func (e examples) subset(rows []int) (s examples, err error) {
	s = examples{targets: slices.Clone(e.targets), origin: e.originOf(rows), unlabelled: e.unlabelled}
	s.inputs, err = e.inputs.Subset(rows)
	for i := 0; err == nil && i < len(s.targets); i++ {
		s.targets[i], err = s.targets[i].Subset(rows)
	}
	return s, err
}

// originOf returns the indices that some rows have in the caller's table.
func (e examples) originOf(rows []int) []int {
	if e.origin == nil || slices.ContainsFunc(rows, func(row int) bool { return row < 0 || row >= len(e.origin) }) {
		return rows
	}
	return pick(e.origin, rows)
}

// pick returns the values at some indices. The pick of nil is nil.
func pick[T any](values []T, indices []int) []T {
	if values == nil {
		return nil
	}
	picked := make([]T, len(indices))
	for i, index := range indices {
		picked[i] = values[index]
	}
	return picked
}

func rowRange(start, end int) []int {
	rows := make([]int, end-start)
	for i := range rows {
		rows[i] = start + i
	}
	return rows
}

// without returns the rows that are not among some, which are ascending.
func without(rows, some []int) []int {
	return slices.DeleteFunc(slices.Clone(rows), func(row int) bool {
		_, found := slices.BinarySearch(some, row)
		return found
	})
}
