package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
)

// groups sorts pixels and rows into classes, or into bands of a quantity.
type groups struct {
	names, colours []string
	shapes         int     // how many the points use
	opacity        float64 // of the regions
	ofPixel        []int
	ofRow          []int // nil without a target
}

// unknown is the group of a row that has no target.
const unknown = -1

func byClass(encoder *data.TargetEncoder, predicted models.Predictions, target *data.Column) (groups, error) {
	g, indices := groups{names: encoder.Classes, shapes: len(shapes), opacity: 0.22}, map[string]int{}
	for i, class := range encoder.Classes {
		indices[class], g.colours = i, append(g.colours, colourOf(i))
	}
	for _, class := range predicted.Classes {
		g.ofPixel = append(g.ofPixel, indices[class])
	}
	if target == nil || len(target.Present()) == 0 {
		return g, nil
	}
	present := target.Present()
	labelled, err := target.Subset(present)
	if err != nil {
		return g, err
	}
	classes, err := encoder.Indices(labelled)
	g.ofRow = slices.Repeat([]int{unknown}, target.Len())
	for i, class := range classes {
		g.ofRow[present[i]] = class
	}
	return g, err
}

// byBand makes about ten bands between round numbers, the highest first. They span the true values
// if there are any, since a model may predict wildly in corners that have no rows.
func byBand(encoder *data.TargetEncoder, predicted models.Predictions, target *data.Column) (g groups, err error) {
	var truth []float64
	spanned := predicted.Values
	if target != nil && len(target.Present()) > 0 {
		if truth, err = encoder.Floats(target); err != nil {
			return g, err
		}
		spanned = truth
	}
	low, high, err := rangeOf(encoder.Name, spanned)
	if err != nil {
		return g, err
	}
	low, high = padded(low, high, 0)
	step := roundStep((high - low) / 12)
	top := math.Ceil(high / step)
	count := int(top - math.Floor(low/step))
	g = groups{shapes: 1, opacity: 0.8}
	for band := range count {
		from, to := formatOnGrid((top-float64(band)-1)*step, step), formatOnGrid((top-float64(band))*step, step)
		name := from + " to " + to
		switch band {
		case 0:
			name = "above " + from
		case count - 1:
			name = "up to " + to
		}
		g.names, g.colours = append(g.names, name), append(g.colours, ramp(float64(band)/float64(count-1)))
	}
	bands := func(values []float64) (list []int) {
		for _, v := range values {
			band := unknown
			if !math.IsNaN(v) {
				band = int(min(max(top-math.Ceil(v/step), 0), float64(count-1)))
			}
			list = append(list, band)
		}
		return list
	}
	g.ofPixel, g.ofRow = bands(predicted.Values), bands(truth)
	return g, nil
}

// ramp goes from yellow at 0 through green to dark blue at 1, and darkens all the way.
func ramp(share float64) string {
	return fmt.Sprintf("hsl(%.0f,%.0f%%,%.0f%%)", 55+200*share, 85-40*math.Sqrt(share), 72-42*share)
}
