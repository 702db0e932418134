package models

import (
	"cmp"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
)

const (
	wideInputs    = 256  // more inputs than this, as images have, get a wider first layer
	shrinkPerStep = 5e-4 // the share of each weight that decay takes, at the starting rate
)

// share returns the share of rows to hold out. The default can always be met.
func (s MLP) share(rows, outputs int) float64 {
	switch {
	case s.Validation == NoValidation:
		return 0
	case s.Validation != 0:
		return s.Validation
	case rows < max(50, 2*outputs): // a handful of rows would choose the epoch by luck
		return 0
	}
	return 0.1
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

func (s MLP) settings(j *job) train.Settings {
	rows := len(j.trained)
	batch := cmp.Or(s.Batch, defaultBatch(rows))
	epochs := cmp.Or(s.Epochs, defaultEpochs(rows, batch))
	settings := train.Settings{
		Optimizer: s.Optimizer, Batch: batch, Epochs: epochs, Seed: s.Seed, Validation: j.held, OnProgress: s.OnProgress,
	}
	if len(j.held) > 0 {
		settings.Patience = cmp.Or(s.Patience, max(10, epochs/2)) // a small network can rest on a long plateau
	}
	if s.Optimizer == nil {
		rate := defaultRate(j.model)
		settings.Optimizer = optim.AdamW{Rate: rate, Decay: shrinkPerStep / rate}
		settings.Schedule = func(done []train.Epoch) float64 {
			return rate * (1 + math.Cos(math.Pi*float64(len(done))/float64(epochs))) / 2
		}
	}
	return settings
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
