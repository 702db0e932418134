package book

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// Exercise is a network of sigmoid units with one sample to learn from, as homework gives them.
type Exercise struct {
	Rate   float64       // η
	X, Y   []float64     // the sample's inputs and targets
	Layers []LayerValues // from the first hidden layer to the output layer
}

// LayerValues holds the numbers of one layer. It has either Thresholds or Biases, one for each unit.
type LayerValues struct {
	Weights    [][]float64 // a row for each input of the layer, and in it a number for each unit
	Thresholds []float64   // subtracted, as Zhou does
	Biases     []float64   // added, as Han and Kamber do
}

// WorkedExample is the example in section 9.2 of Han, Kamber and Pei, Data Mining, 3rd edition.
func WorkedExample() Exercise {
	return Exercise{Rate: 0.9, X: []float64{1, 0, 1}, Y: []float64{1}, Layers: []LayerValues{
		{Weights: [][]float64{{0.2, -0.3}, {0.4, 0.1}, {-0.5, 0.2}}, Biases: []float64{-0.4, 0.2}},
		{Weights: [][]float64{{-0.3}, {-0.2}}, Biases: []float64{0.1}},
	}}
}

// WithThresholds returns the same network in Zhou's form, where a threshold is minus the bias.
func (e Exercise) WithThresholds() Exercise {
	e.Layers = slices.Clone(e.Layers)
	for i, layer := range e.Layers {
		_, offsets, sign := layer.offsets()
		e.Layers[i] = LayerValues{Weights: layer.Weights, Thresholds: scaled(-sign, offsets)}
	}
	return e
}

// String gives the exercise as the file that [ReadExercise] reads.
func (e Exercise) String() string {
	var layers []string
	for _, layer := range e.Layers {
		var rows []string
		for _, row := range layer.Weights {
			rows = append(rows, "        "+listOf(row))
		}
		key, offsets, _ := layer.offsets()
		layers = append(layers, fmt.Sprintf("    {\n      \"weights\": [\n%s\n      ],\n      %q: %s\n    }", strings.Join(rows, ",\n"), key, listOf(offsets)))
	}
	return fmt.Sprintf("{\n  \"rate\": %v,\n  \"x\": %s,\n  \"y\": %s,\n  \"layers\": [\n%s\n  ]\n}", e.Rate, listOf(e.X), listOf(e.Y), strings.Join(layers, ",\n"))
}

func listOf(values []float64) string { return strings.ReplaceAll(fmt.Sprint(values), " ", ", ") }

// offsets returns the thresholds or the biases, their key, and the sign with which they are added.
func (l LayerValues) offsets() (key string, values []float64, sign float64) {
	if l.Thresholds != nil {
		return "thresholds", l.Thresholds, -1
	}
	return "biases", l.Biases, 1
}

func (e Exercise) sizes() []int {
	sizes := []int{len(e.X)}
	for _, layer := range e.Layers {
		sizes = append(sizes, len(layer.Weights[0]))
	}
	return sizes
}

// A trace has two lines for each weight, so these are far more than anyone reads.
const (
	maxTracedLayers  = 100
	maxTracedWeights = 20_000
)

func (e Exercise) validate() error {
	switch {
	case !(e.Rate > 0 && e.Rate <= math.MaxFloat64):
		return fmt.Errorf(`"rate" is %v, but it must be a number above 0`, e.Rate)
	case len(e.X) == 0:
		return errors.New(`"x" is empty, but it needs a number for each input`)
	case len(e.Layers) == 0 || len(e.Layers) > maxTracedLayers:
		return fmt.Errorf(`"layers" has %d layers, but it must have from 1 to %d`, len(e.Layers), maxTracedLayers)
	}
	first, _, _ := e.Layers[0].offsets()
	inputs, source, weights := len(e.X), fmt.Sprintf(`"x" has %s`, count(len(e.X), "number")), 0
	for i, layer := range e.Layers {
		if err := layer.validate(inputs, source); err != nil {
			return fmt.Errorf("layer %d: %w", i+1, err)
		}
		key, offsets, _ := layer.offsets()
		if key != first {
			return fmt.Errorf("layer 1 has %q but layer %d has %q: keep to one book, where a bias is minus the threshold", first, i+1, key)
		}
		weights += inputs * len(offsets)
		inputs, source = len(offsets), fmt.Sprintf("layer %d has %s", i+1, count(len(offsets), "unit"))
	}
	switch {
	case len(e.Y) != inputs:
		return fmt.Errorf(`"y" has %s, but it needs one for each output, and %s`, count(len(e.Y), "number"), source)
	case weights > maxTracedWeights:
		return fmt.Errorf("%d weights are more than the limit of %d for a trace", weights, maxTracedWeights)
	}
	return nil
}

// validate checks the sizes of a layer with so many inputs. source says where that number comes from.
func (l LayerValues) validate(inputs int, source string) error {
	key, offsets, _ := l.offsets()
	switch {
	case (l.Thresholds == nil) == (l.Biases == nil):
		return errors.New(`it needs exactly one of "thresholds", which are subtracted as Zhou does, and "biases", which are added as Han and Kamber do`)
	case len(offsets) == 0:
		return fmt.Errorf("%q is empty, but it needs a number for each unit", key)
	case len(l.Weights) == 0:
		return errors.New(`"weights" is empty, but it needs a row for each input of the layer`)
	}
	rows, cols := len(l.Weights), len(l.Weights[0])
	switch ragged := slices.IndexFunc(l.Weights, func(row []float64) bool { return len(row) != cols }); {
	case ragged >= 0:
		return fmt.Errorf(`row %d of "weights" has %s, but row 1 has %d`, ragged+1, count(len(l.Weights[ragged]), "number"), cols)
	case rows != inputs && rows == len(offsets) && cols == inputs:
		return fmt.Errorf(`"weights" is transposed: it has %s of %d, but needs %s of %d, a row for each input of the layer`, count(rows, "row"), cols, count(cols, "row"), rows)
	case rows != inputs:
		return fmt.Errorf(`"weights" has %s, but it needs one for each input of the layer, and %s`, count(rows, "row"), source)
	case cols != len(offsets):
		return fmt.Errorf(`each row of "weights" has %s, but %q has %d; both need one for each unit`, count(cols, "number"), key, len(offsets))
	}
	return nil
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
