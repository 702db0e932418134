package models

import (
	"fmt"
	"slices"
)

// A mistyped width is refused before it can use up the memory.
const (
	maxHiddenLayers = 200
	maxWidth        = 100_000
	maxWeights      = 100_000_000
	maxBatchValues  = 500_000_000 // in all the layers, for one batch
)

func checkSize(m *Model, batch int) error {
	hidden := m.Architecture.Hidden
	if len(hidden) > maxHiddenLayers {
		return fmt.Errorf("%d hidden layers are more than the limit of %d", len(hidden), maxHiddenLayers)
	}
	for i, width := range hidden {
		if width < 1 || width > maxWidth {
			return fmt.Errorf("hidden layer %d has %d units, but must have from 1 to %d", i+1, width, maxWidth)
		}
	}
	widths := slices.Concat([]int{m.Inputs.Width()}, hidden, []int{m.Target.Width()})
	var weights, values float64
	for i, width := range widths[1:] {
		weights += float64(widths[i]+1) * float64(width)
		values += float64(batch) * float64(width)
	}
	switch {
	case weights > maxWeights:
		return fmt.Errorf("layers of widths %v have %.0f weights, more than the limit of %d", widths, weights, maxWeights)
	case values > maxBatchValues:
		return fmt.Errorf("a batch of %d rows gives %.0f values in layers of widths %v, more than the limit of %d", batch, values, widths, maxBatchValues)
	}
	return nil
}
