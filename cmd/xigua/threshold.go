package main

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/xigua-nn/xigua/models"
)

// thresholdFlags says from which probability one of two classes is predicted.
type thresholdFlags struct {
	positive   string
	thresholds []string
}

func (f *thresholdFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.positive, "positive", "", "the `CLASS`, of two, that --threshold is about (default: 1, yes or true)")
	cmd.Flags().StringArrayVar(&f.thresholds, "threshold", nil, "`PROBABILITY` from which the positive class is predicted")
}

func (f *thresholdFlags) threshold() (threshold float64, err error) {
	if text := lastOf(f.thresholds); text != "" && (!parsePositive(&threshold, text) || threshold >= 1) {
		return 0, fmt.Errorf("--threshold is %q, but it must be a number between 0 and 1", text)
	}
	return threshold, nil
}

// load opens a model, with the flags' threshold in place of its own.
func (f *thresholdFlags) load(path string) (*models.Model, error) {
	threshold, err := f.threshold()
	if err != nil {
		return nil, err
	}
	model, err := models.Load(path)
	if err != nil || threshold == 0 && f.positive == "" {
		return model, err
	}
	model, err = model.WithThreshold(f.positive, threshold)
	return model, inFile(path, err)
}

func lastOf(texts []string) string {
	if texts == nil {
		return ""
	}
	return texts[len(texts)-1]
}
