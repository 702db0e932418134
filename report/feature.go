package report

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/xigua-nn/xigua/data"
)

// feature is one of a model's two inputs as an axis. The levels of a text lie at 0, 1, 2 and so on.
type feature struct {
	axis
	input  data.InputColumn
	places []float64 // of the rows; NaN if a row has none
}

const maxLevels = 25

func newFeature(input data.InputColumn, table *data.Table, random *rand.Rand) (f feature, err error) {
	column, err := table.Named(input.Name)
	if err != nil {
		return f, err
	}
	f.input = input
	switch {
	case input.Kind == data.Image:
		return f, fmt.Errorf("column %q holds images, which cannot be an axis", input.Name)
	case input.Kind == data.Date || input.MixedUnits:
		return f, fmt.Errorf("column %q holds dates or numbers in several units, which cannot be an axis", input.Name)
	case input.Kind == data.Text && len(input.Levels) > maxLevels:
		return f, fmt.Errorf("column %q has %d values, more than the %d that fit on an axis", input.Name, len(input.Levels), maxLevels)
	case input.Kind == data.Text:
		return f, f.placeTexts(table, random)
	}
	if f.places, err = input.Floats(column); err != nil {
		return f, err
	}
	low, high, err := rangeOf(input.Name, f.places)
	if err != nil {
		return f, err
	}
	low, high = padded(low, high, 0.06)
	f.axis = linearAxis(input.Name, low, high, 0)
	return f, nil
}

// placeTexts asks the model's own encoder for each row's level, and scatters the rows of one level
// so that they do not hide each other.
func (f *feature) placeTexts(table *data.Table, random *rand.Rand) error {
	oneHot, err := data.EncodeInputs[float32](&data.InputEncoder{Columns: []data.InputColumn{f.input}}, table)
	if err != nil {
		return err
	}
	f.axis = axis{title: f.input.Name, low: -0.5, high: float64(len(f.input.Levels)) - 0.5}
	for i, level := range f.input.Levels {
		f.ticks = append(f.ticks, tick{float64(i), shorten(level, longestLabel/2)})
	}
	f.places = slices.Repeat([]float64{math.NaN()}, oneHot.Rows)
	for row := range f.places {
		if level := slices.Index(oneHot.Row(row), 1); level >= 0 {
			f.places[row] = float64(level) + 0.6*(random.Float64()-0.5)
		}
	}
	return nil
}

// rangeOf passes over missing values.
func rangeOf(name string, values []float64) (low, high float64, err error) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, v := range values {
		if !math.IsNaN(v) {
			low, high = min(low, v), max(high, v)
		}
	}
	switch {
	case low > high:
		return 0, 0, fmt.Errorf("column %q has no values", name)
	case max(-low, high) > largestDrawn:
		return 0, 0, fmt.Errorf("column %q runs from %v to %v, which is too far to draw", name, low, high)
	}
	return low, high, nil
}

// column holds the feature's value at each of some shares of its axis.
func (f feature) column(shares []float64) *data.Column {
	values := make([]float64, len(shares))
	for i, share := range shares {
		values[i] = f.low + share*(f.high-f.low)
	}
	if f.input.Kind == data.Number {
		return data.Numbers(f.input.Name, values)
	}
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = f.input.Levels[int(math.Round(v))]
	}
	return data.Texts(f.input.Name, texts)
}
