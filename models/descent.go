package models

import (
	"cmp"

	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
)

// descent is the settings that [MLP], [LeNet], [RBF] and [Forecaster] have in common.
type descent struct {
	train.Settings
	schedule Schedule
	stop     stopping
}

// complete fills in what was left at zero. The default optimiser follows the Cosine
// schedule, and one that was set keeps its rate.
func (s descent) complete(d *draft, optimizer optim.Optimizer, batch, epochs int) (train.Settings, error) {
	settings, schedule := s.Settings, cmp.Or(s.schedule, Constant)
	if s.Optimizer == nil {
		settings.Optimizer, schedule = optimizer, cmp.Or(s.schedule, Cosine)
	}
	settings.Batch, settings.Epochs, settings.Checkpoint = cmp.Or(s.Batch, batch), cmp.Or(s.Epochs, epochs), s.Checkpoint.Part("", s.schedule)
	err := cmp.Or(schedule.addTo(&settings), s.stop.addTo(&settings, d, misclassified))
	return settings, err
}
