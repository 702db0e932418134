package models

import (
	"slices"

	"github.com/xigua-nn/xigua/data"
)

const (
	wideInputs    = 256  // more inputs than this, as images have, get a wider first layer
	shrinkPerStep = 5e-4 // the share of each weight that decay takes, at the starting rate
)

// canValidate reports whether there are enough rows to choose an epoch by more than luck.
func canValidate(j *job) bool { return j.len() >= max(50, 2*j.blank.outputs()) }

func defaultShare(j *job) float64 {
	if !canValidate(j) && j.by == AtRandom {
		return 0
	}
	return usualShare
}

func (s MLP) hidden(inputs *data.InputEncoder) []int {
	switch {
	case s.Hidden != nil:
		return slices.Clone(s.Hidden)
	case inputs.Width() > wideInputs:
		return []int{256, 128}
	}
	return []int{128, 128}
}

// defaultRate falls with the width: Adam moves each weight by about the rate, and a unit adds up
// the moves of all its weights.
func defaultRate(m *Model) float64 {
	widest := slices.Max(append([]int{m.Inputs.Width()}, m.Architecture.Hidden...))
	return min(max(0.4/float64(widest), 0.002), 0.03)
}

func defaultBatch(rows int) int {
	batch := 32
	for batch < 512 && rows > 400*batch {
		batch *= 2
	}
	return batch
}

// defaultEpochs gives a small table enough steps, and a large one fewer passes.
func defaultEpochs(rows, batch int) int {
	stepsPerEpoch := (rows-1)/max(batch, 1) + 1
	return max(min(4000/stepsPerEpoch, 500), min(2_000_000/rows, 100), 10)
}
