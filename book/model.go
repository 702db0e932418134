package book

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/xigua-nn/xigua/models"
)

// LayersOfModel returns a copy of a model's weights, from the first hidden layer to the output layer.
// They apply to the encoded inputs.
func LayersOfModel(m *models.Model) ([]LayerValues, error) {
	params, err := m.Params()
	if err != nil {
		return nil, err
	}
	if m.Architecture.Kind == models.KindEnsemble {
		return nil, errors.New("the model is an ensemble of several networks: train a single one, with --hidden or models.MLP")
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
