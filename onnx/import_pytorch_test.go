package onnx_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/onnx"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
)

func TestImportAgreesWithPyTorch(t *testing.T) {
	paths, err := filepath.Glob("testdata/import/*.onnx")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			importAndTrain[float32](t, path, 1e-5)
			importAndTrain[float64](t, path, 1e-6)
		})
	}
}

// importAndTrain repeats what testdata/import/fixtures.py did in PyTorch.
func importAndTrain[T graph.Float](t *testing.T, path string, tolerance float64) {
	var want struct {
		Rows, Steps         int
		Rate                float64
		X, Y, Before, After []T
		Weights             map[string][]float64
	}
	name, _, _ := strings.Cut(path, ".")
	encoded, err := os.ReadFile(name + ".json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(encoded, &want))
	x := data.Matrix[T]{Rows: want.Rows, Cols: len(want.X) / want.Rows, Values: want.X}
	y := data.Matrix[T]{Rows: want.Rows, Cols: len(want.Y) / want.Rows, Values: want.Y}
	predicts := func(model *train.Model[T], want []T) {
		got, err := model.Predict(x) // in batches of 4 and of 1
		require.NoError(t, err)
		require.InDeltaSlice(t, want, got.Values, tolerance)
	}

	imported, err := onnx.Import(path)
	require.NoError(t, err)
	model, err := onnx.NewModel[T](imported, layers.SquaredError)
	require.NoError(t, err)
	predicts(model, want.Before)

	_, err = model.Fit(t.Context(), x, y, train.Settings{Optimizer: optim.SGD{Rate: want.Rate}, Epochs: want.Steps, Batch: want.Rows})
	require.NoError(t, err)
	predicts(model, want.After)
	params := model.Params()
	if len(want.Weights) > 0 {
		require.Len(t, params.Names(), len(want.Weights))
	}
	for name, weights := range want.Weights {
		if !isMatMulWeight(name) {
			require.InDeltaSlice(t, weights, params.Values(name), tolerance, name)
		}
	}

	saved := filepath.Join(t.TempDir(), "model.safetensors")
	require.NoError(t, model.Save(saved))
	model, err = train.Load[T](saved, imported.Network(nil))
	require.NoError(t, err)
	predicts(model, want.After)
}

// isMatMulWeight reports whether PyTorch exports a weight for a MatMul, and so under any name and order.
func isMatMulWeight(name string) bool { return name == "5.weight" || name == "query.weight" }
