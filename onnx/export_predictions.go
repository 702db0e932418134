package onnx

import (
	"encoding/json"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/onnxpb"
	"github.com/xigua-nn/xigua/models"
)

const (
	predictionName    = "prediction"
	probabilitiesName = "probabilities"
)

// decodeOutputs turns the network's rows of so many outputs into what models.Model.Predict gives.
func (f *draft) decodeOutputs(m *models.Model, y string, width int) {
	f.note("targets", m.TargetNames())
	if m.Target.Task == data.Regress {
		f.output(predictionName, f.quantities(m, y), asFloat, ir.Shape{width}, `a column for each of the metadata's "targets"`)
		return
	}
	f.note("classes", m.Target.Classes)
	f.output(predictionName, f.op("Gather", f.texts(m.Target.Classes), f.classOf(m, y, width)), asString, nil, "the class")
	if m.CheckProbabilities() == nil {
		f.output(probabilitiesName, f.cast(y, f.precision, asFloat), asFloat, ir.Shape{width}, `a column for each of the metadata's "classes"`)
	}
}

func (f *draft) quantities(m *models.Model, y string) string {
	var scales, centers, least []float64
	for _, target := range m.Targets {
		scales, centers, least = append(scales, target.Scale), append(centers, target.Center), append(least, min(target.Decode(math.Inf(-1)), target.Decode(math.Inf(1))))
	}
	vector := func(values []float64) string { return f.numbers(asDouble, values, len(values)) }
	y = f.op("Add", f.op("Mul", f.cast(y, f.precision, asDouble), vector(scales)), vector(centers))
	return f.cast(f.op("Max", y, vector(least)), asDouble, asFloat)
}

// classOf gives each row's index among the classes.
func (f *draft) classOf(m *models.Model, y string, width int) string {
	choose := func(column int, threshold float64, class int) string {
		reached := f.op("GreaterOrEqual", f.cast(f.pick(y, 1, []int{column}), f.precision, asDouble), f.scalar(asDouble, threshold))
		return f.reshape(f.op("Where", reached, f.ints(class), f.ints(1-class)))
	}
	switch {
	case m.Decision != nil:
		positive := slices.Index(m.Target.Classes, m.PositiveClass())
		return choose(positive, m.Decision.Threshold, positive)
	case width == 1: // a perceptron's net input
		return choose(0, 0, 1)
	}
	return f.opWith("ArgMax", opSettings{"axis": 1, "keepdims": 0}, y)
}

// note adds a list to the file's metadata, as JSON.
func (f *draft) note(key string, names []string) {
	text, _ := json.Marshal(names) // strings cannot fail
	f.metadata = append(f.metadata, &onnxpb.StringStringEntryProto{Key: &key, Value: new(string(text))})
}
