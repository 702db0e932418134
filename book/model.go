package book

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xigua-nn/xigua/models"
)

// checkDense refuses a model that is not one stack of fully connected layers.
func checkDense(m *models.Model) error {
	switch m.Architecture.Kind {
	case models.KindMLP, models.KindBP, models.KindPerceptron:
		return nil
	case models.KindEnsemble:
		return errors.New("the model is an ensemble of several networks: train a single one, with --hidden or models.MLP")
	}
	return fmt.Errorf("the model is of kind %s, but this takes only fully connected layers, as an mlp, a bp or a perceptron has", m.Architecture.Kind)
}

// LayersOfModel returns a copy of a model's weights, from the first hidden layer to the output layer.
// They apply to the encoded inputs.
func LayersOfModel(m *models.Model) ([]LayerValues, error) {
	params, err := m.Params()
	if err != nil {
		return nil, err
	}
	if err := checkDense(m); err != nil {
		return nil, err
	}
	var names []string
	for _, name := range params.Names() {
		if layer, ok := strings.CutSuffix(name, ".weight"); ok && layer != "output" {
			names = append(names, layer)
		}
	}
	// A file does not keep the order of declaration, and hidden10 comes after hidden9.
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	var list []LayerValues
	for _, name := range append(names, "output") {
		layer := LayerValues{Thresholds: params.Values(name + ".threshold"), Biases: params.Values(name + ".bias")}
		layer.Weights = slices.Collect(slices.Chunk(params.Values(name+".weight"), len(layer.Thresholds)+len(layer.Biases)))
		list = append(list, layer)
	}
	return list, nil
}
