package onnx_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/onnx"
)

func TestImportedNetworksSurviveExport(t *testing.T) {
	for _, name := range []string{"mlp", "lenet", "residual", "series"} {
		t.Run(name, func(t *testing.T) {
			path, outputs := "testdata/import/"+name+".script13.open.onnx", [2][]float32{}
			for trip := range outputs {
				imported, err := onnx.Import(path)
				require.NoError(t, err)
				model, err := onnx.NewModel[float32](imported, nil)
				require.NoError(t, err)
				x := make([]float32, 3*model.Inputs())
				for i := range x {
					x[i] = float32(i%7-3) / 4
				}
				outputs[trip] = make([]float32, 3*model.Outputs())
				require.NoError(t, model.PredictInto(outputs[trip], x))
				if trip == 0 {
					path = filepath.Join(t.TempDir(), "again.onnx")
					require.NoError(t, onnx.ExportNetwork(path, model))
				}
			}
			require.InDeltaSlice(t, outputs[0], outputs[1], 1e-5)
		})
	}
}
