package onnx

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/train"
)

// Each op is written to a file, imported again, and held against its definition.
func TestEveryElementwiseOpExportsOrIsRefusedOnPurpose(t *testing.T) {
	onlyInCompiledPlans := []ir.Op{ir.Assign, ir.Rectify}
	x, y := []float64{0.3, 1.5, 2, 0.7}, []float64{-1, 0, 2, 0.9}
	for op := range ir.Call + 1 {
		if !op.IsElementwise() {
			continue
		}
		t.Run(op.String(), func(t *testing.T) {
			b := graph.NewBuilder(graph.NewParams[float64](1), graph.Predicting)
			inputs, shape := train.Nodes{"x": b.Input("x", 1, len(x)), "y": b.Input("y", 1, len(y))}, ir.Shape{len(x)}
			f := newDraft(inputs["x"], "result")
			for _, name := range f.claim([]string{"x", "y"}) {
				f.input(name, f.precision, shape, "")
			}
			e, err := newExporter(f, inputs, inputs["x"])
			require.NoError(t, err)
			args := []*ir.Node{e.Of(inputs["x"]), e.Of(inputs["y"])}
			if op < ir.Add {
				args = args[:1]
			}
			result := e.Add(ir.Node{Op: op, Args: args, Shape: args[0].Shape})
			f.output("result", e.batch(result, shape), f.precision, shape, "")
			path := filepath.Join(t.TempDir(), "op.onnx")
			if slices.Contains(onlyInCompiledPlans, op) {
				require.ErrorContains(t, f.save(path), "no counterpart")
				return
			}
			require.NoError(t, f.save(path))
			if op == ir.NotEqual { // the importer has no Not
				return
			}
			imported, err := Import(path)
			require.NoError(t, err)
			model, err := NewModel[float64](imported, nil)
			require.NoError(t, err)
			got, err := model.Predict(data.Matrix[float64]{Rows: 1, Cols: 2 * len(x), Values: slices.Concat(x, y)})
			require.NoError(t, err)
			for i := range x {
				require.InDelta(t, op.Apply(x[i], y[i]), got.Values[i], 1e-9)
			}
		})
	}
}
