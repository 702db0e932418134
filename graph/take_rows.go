package graph

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// CountRows returns the length of the first axis, which all the tensors must share.
func CountRows(examples Tensors) (int, error) {
	if len(examples) == 0 {
		return 0, errors.New("there are no tensors")
	}
	names := slices.Sorted(maps.Keys(examples))
	first := examples[names[0]]
	for _, name := range names {
		t := examples[name]
		if err := t.check(); err != nil {
			return 0, fmt.Errorf("tensor %q: %w", name, err)
		}
		if len(t.Shape) == 0 {
			return 0, fmt.Errorf("tensor %q is a scalar, so it has no rows", name)
		}
		if t.Shape[0] != first.Shape[0] {
			return 0, fmt.Errorf("tensor %q has %d rows, but %q has %d", name, t.Shape[0], names[0], first.Shape[0])
		}
	}
	return first.Shape[0], nil
}

// TakeRows returns a copy of those rows of each tensor, as x[rows] does in PyTorch. A row is one index of the
// first axis, and may be taken more than once. That draws a batch from a replay memory, or holds examples out.
func TakeRows(examples Tensors, rows []int) (Tensors, error) {
	count, err := CountRows(examples)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		if row < 0 || row >= count {
			return nil, fmt.Errorf("row %d is not among the %d rows, which count from 0", row, count)
		}
	}
	taken := make(Tensors, len(examples))
	for name, t := range examples {
		shape := slices.Clone(t.Shape)
		shape[0] = len(rows)
		taken[name] = Tensor{shape, takeRows(t.values, t.Len()/count, rows)}
	}
	return taken, nil
}

func takeRows(values any, width int, rows []int) any {
	switch from := values.(type) {
	case []float32:
		return takeRowsOf(from, width, rows)
	case []float64:
		return takeRowsOf(from, width, rows)
	case []int:
		return takeRowsOf(from, width, rows)
	case []int64:
		return takeRowsOf(from, width, rows)
	case []int32:
		return takeRowsOf(from, width, rows)
	case []uint8:
		return takeRowsOf(from, width, rows)
	case []bool:
		return takeRowsOf(from, width, rows)
	}
	return nil
}

func takeRowsOf[E Element](from []E, width int, rows []int) []E {
	to := make([]E, 0, len(rows)*width)
	for _, row := range rows {
		to = append(to, from[row*width:(row+1)*width]...)
	}
	return to
}
