package models

import (
	"fmt"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/train"
)

// checkNotWrecked catches a fit that diverged without leaving the finite numbers: it ended no better
// than a constant guess on its own training rows, and either its loss blew up or its units died.
func checkNotWrecked[T data.Float](d *draft, x data.Matrix[T], s *scorer) error {
	m, t := d.model, d.model.Training
	if isUseless := t.Trained.R2 < 0.05 || t.Trained.LogLoss > 0.95*t.Trained.Constant.LogLoss; !isUseless {
		return nil
	}
	const advice = "and it ended no better than a constant guess; try a lower learning rate"
	if m.Architecture.Kind == KindBP { // whose loss is bounded, and whose penalty may flatten it
		if t.Trained.LogLoss > saturatedLogLoss {
			return fmt.Errorf("%w: its units saturated, %s", train.ErrDiverged, advice)
		}
		return nil
	}
	if epoch := blownUp(m); epoch >= 0 {
		return fmt.Errorf("%w: its loss reached %.3g in epoch %d, %s", train.ErrDiverged, t.History.Epochs[epoch].Loss, epoch+1, advice)
	}
	rows := data.Sample(d.trained, 1000)
	x, err := gather(d.share, x, rows)
	if err == nil && ignoresInputs(rows, x, s.outputs) {
		return fmt.Errorf("%w: the network gives one answer whatever its inputs, %s", train.ErrDiverged, advice)
	}
	return err
}

const saturatedLogLoss = 10

// blownUp returns the first epoch whose loss was far above that of knowing nothing, or −1.
func blownUp(m *Model) int {
	blind := float64(len(m.Targets)) / 2
	if m.classifies() {
		blind = math.Log(float64(len(m.Target.Classes)))
	}
	epochs := m.Training.History.Epochs
	// Starting weights can be some times worse than that, so a loss must also have risen.
	return slices.IndexFunc(epochs, func(e train.Epoch) bool {
		return e.Loss > 100*blind || e.Loss > 3*blind && e.Loss > epochs[0].Loss
	})
}

// ignoresInputs is given the inputs of the rows, and the outputs of all examples.
func ignoresInputs[T data.Float](rows []int, x data.Matrix[T], outputs data.Matrix[float64]) bool {
	changes, ignored := 0, 0
	for i := 1; i < len(rows) && outputs.Cols > 0; i++ {
		if !slices.Equal(x.Row(i), x.Row(i-1)) {
			if changes++; slices.Equal(outputs.Row(rows[i]), outputs.Row(rows[i-1])) {
				ignored++
			}
		}
	}
	return changes >= 10 && 10*ignored >= 9*changes
}
