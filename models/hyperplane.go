package models

import (
	"fmt"
	"math"

	"github.com/xigua-nn/xigua/data"
)

// Hyperplane is one unit of a perceptron in the units of the original columns. The unit fires for
// Class where the sum of the terms is at least Threshold.
type Hyperplane struct {
	Class     string  `json:"class"`
	Terms     []Term  `json:"terms"`
	Threshold float64 `json:"threshold"`
}

// Term is Weight times a column's number. For a column of text it is Weight where the cell is
// Level, and 0 elsewhere. A column of images has a term for each pixel, from 0 to 255, in order.
type Term struct {
	Column string `json:"column"`
	Level  string `json:"level,omitempty"`
	// Part, if set, names what is made of the number, such as "missing" or the sine of a date: see [data.InputColumn.Parts].
	Part   string  `json:"part,omitempty"`
	Weight float64 `json:"weight"`
}

// Hyperplanes returns a perceptron's units: one for each class, or, of two classes, one for the second.
func (m *Model) Hyperplanes() ([]Hyperplane, error) {
	params, err := m.Params()
	if err != nil {
		return nil, err
	}
	if m.Architecture.Kind != KindPerceptron {
		return nil, fmt.Errorf("only a %s has hyperplanes, and this model is of kind %s", KindPerceptron, m.Architecture.Kind)
	}
	weights, thresholds := params.Values(outputLayer+".weight"), params.Values(outputLayer+".threshold")
	units := len(thresholds)
	planes := make([]Hyperplane, units)
	for unit, class := range m.Target.Classes[len(m.Target.Classes)-units:] {
		plane := Hyperplane{Class: class, Threshold: thresholds[unit]}
		for _, column := range m.Inputs.Columns {
			parts := column.Parts()
			for i := range column.Width() {
				term := unscaled(column, parts, i, weights[len(plane.Terms)*units+unit])
				plane.Terms = append(plane.Terms, term)
				if i == 0 {
					plane.Threshold += term.Weight * column.Center
				}
			}
		}
		planes[unit] = plane
	}
	return planes, nil
}

// unscaled returns the term for the weight of a column's i-th encoded input.
func unscaled(column data.InputColumn, parts []string, i int, weight float64) Term {
	term := Term{Column: column.Name}
	switch {
	case column.Kind == data.Image:
		term.Weight = weight / math.MaxUint8
	case i >= len(parts)-len(column.Levels):
		term.Level, term.Weight = parts[i], weight
	case i > 0:
		term.Part, term.Weight = parts[i], weight
	case column.Scale != 0:
		term.Weight = weight / column.Scale
	}
	return term
}
