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
	maxMembers      = 100
	maxSavedRamps   = 10_000
	maxBatchValues  = 500_000_000 // in all the layers, for one batch
	maxImageValues  = 512 * 512   // height times width times channels
	maxWindow       = 100_000     // of a forecaster
	maxStepsAhead   = 100_000
)

func checkSize(m *Model, batch int) error {
	a, ramps := m.Architecture, 0
	for _, edges := range a.Edges {
		ramps += max(len(edges)-1, 0)
	}
	if len(a.Members) > maxMembers || ramps > maxSavedRamps || ramps*len(a.Edges) > maxWeights/10 {
		return fmt.Errorf("%d members with %d ramps on %d inputs are past the limits of an ensemble", len(a.Members), ramps, len(a.Edges))
	}
	for _, member := range a.Members {
		if err := checkLayers(m, member.Hidden, batch, len(a.Members)); err != nil {
			return err
		}
	}
	switch err := checkLayers(m, a.Hidden, batch, 1); {
	case err != nil:
		return err
	case a.Kind == KindLeNet:
		return checkLeNet(m, batch)
	case a.Kind.Forecasts():
		return checkForecaster(m, batch)
	}
	return nil
}

// checkTotals is checkSize for a network of about so many weights, and so many values for each row.
func checkTotals(m *Model, weights, values float64, batch int) error {
	switch values *= float64(batch); {
	case weights > maxWeights:
		return fmt.Errorf("the %v has about %.0f weights, more than the limit of %d", m.Architecture, weights, maxWeights)
	case values > maxBatchValues:
		return fmt.Errorf("a batch of %d rows gives about %.0f values in the %v, more than the limit of %d", batch, values, m.Architecture, maxBatchValues)
	}
	return nil
}

// checkLayers is checkSize for so many networks with the same hidden layers.
func checkLayers(m *Model, hidden []int, batch, networks int) error {
	if len(hidden) > maxHiddenLayers {
		return fmt.Errorf("%d hidden layers are more than the limit of %d", len(hidden), maxHiddenLayers)
	}
	for i, width := range hidden {
		if width < 1 || width > maxWidth {
			return fmt.Errorf("hidden layer %d has %d units, but must have from 1 to %d", i+1, width, maxWidth)
		}
	}
	widths := slices.Concat([]int{m.Inputs.Width()}, hidden, []int{m.outputs()})
	var weights, values float64
	for i, width := range widths[1:] {
		weights += float64(widths[i]+1) * float64(width)
		values += float64(batch) * float64(width)
	}
	weights *= float64(networks)
	switch {
	case weights > maxWeights:
		return fmt.Errorf("layers of widths %v have %.0f weights, more than the limit of %d", widths, weights, maxWeights)
	case values > maxBatchValues:
		return fmt.Errorf("a batch of %d rows gives %.0f values in layers of widths %v, more than the limit of %d", batch, values, widths, maxBatchValues)
	}
	return nil
}
