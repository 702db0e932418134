package models

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/xigua-nn/xigua/train"
)

// Values for settings whose zero stands for the default.
const (
	// NoValidation is the Validation that trains on every row.
	NoValidation = -1
	// NoErrors is the MaxErrorRate that stops a fit once every training row is classified right.
	NoErrors = -1
	// AllRows is the Batch that makes one step an epoch, as accumulated BP does.
	AllRows = math.MaxInt
)

const usualShare = 0.1

// stopping is the settings that can end a fit before its last epoch.
type stopping struct {
	validation, maxErrorRate, minUpdate float64
	patience                            int
}

// share returns the share of the rows to hold out.
func (s stopping) share(byDefault float64) float64 {
	switch {
	case s.validation == NoValidation:
		return 0
	case s.validation == 0 && s.patience > 0:
		return usualShare
	}
	return cmp.Or(s.validation, byDefault)
}

// addTo completes settings whose number of epochs is known.
func (s stopping) addTo(settings *train.Settings, d *draft, errorRate train.Measure) error {
	settings.MinUpdate, settings.Validation, settings.Patience = s.minUpdate, d.held, s.patience
	switch {
	case len(d.held) > 0:
		settings.Patience = cmp.Or(s.patience, max(10, settings.Epochs/2)) // a small network can rest on a long plateau
	case s.patience > 0:
		return errors.New("a patience needs held-out rows, but validation is turned off")
	}
	if s.maxErrorRate == 0 {
		return nil
	}
	return stopOnErrors(settings, d, errorRate, s.maxErrorRate)
}

func stopOnErrors(settings *train.Settings, d *draft, errorRate train.Measure, limit float64) error {
	switch {
	case !d.model.classifies():
		return fmt.Errorf("there is no error rate to stop on, since the target %q is a quantity", d.model.Target.Name)
	case limit == NoErrors:
		limit = 0
	case !(limit >= 0 && limit < 1):
		return fmt.Errorf("the error rate to stop at is %v, but it must be a share of the rows below 1", limit)
	}
	// Half a row above the limit, so that rounding cannot decide a rate that is exactly on it.
	rows := float64(len(d.trained))
	settings.ErrorRate, settings.MaxErrorRate = errorRate, (math.Floor(limit*rows+1e-6)+0.5)/rows
	return nil
}
