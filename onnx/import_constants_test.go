package onnx_test

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/modelfile"
	"github.com/xigua-nn/xigua/internal/onnxpb"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/onnx"
	"github.com/xigua-nn/xigua/train"
	"google.golang.org/protobuf/proto"
)

func trainedNames(t *testing.T, file *onnxpb.ModelProto) (names []string) {
	imported, err := importCrafted(t, file)
	require.NoError(t, err)
	params, err := onnx.ParamsOf[float32](imported)
	require.NoError(t, err)
	b := graph.NewBuilder(params, graph.Training)
	imported.Declare(b, b.Input("x", append([]int{2}, imported.Inputs()[0].Shape[1:]...)...))
	require.NoError(t, b.Err())
	for _, param := range b.Params() {
		names = append(names, param.Name())
	}
	return names
}

func TestImportKnowsConstantsWithoutTheExportersMetadata(t *testing.T) {
	encoded, err := os.ReadFile("testdata/import/causal.dynamo21.open.onnx")
	require.NoError(t, err)
	file := &onnxpb.ModelProto{}
	require.NoError(t, proto.Unmarshal(encoded, file))
	require.ElementsMatch(t, []string{"gain", "query.bias", "val_11", "val_12"}, trainedNames(t, file))

	file.Graph.MetadataProps, file.Graph.ValueInfo = nil, nil
	names := trainedNames(t, file)
	require.Subset(t, names, []string{"gain", "query.bias", "val_11", "val_12"})
	for _, constant := range []string{"clone", "triu", "div_1"} {
		require.NotContains(t, names, constant)
	}
}

func TestImportedModelLoadsTheSavedValuesOfItsConstants(t *testing.T) {
	file := craftModel([]int64{-1, 2}, craftNode("Mul", "x tril", "y"))
	file.Graph.Initializer = append(file.Graph.Initializer, craftWeight("tril", []float32{1, 0}, 2))
	imported, err := importCrafted(t, file)
	require.NoError(t, err)
	params, path := graph.NewParams[float32](0), filepath.Join(t.TempDir(), "m")
	require.NoError(t, params.Set("tril", []float64{2, 3}, 2))
	model, err := train.NewFrom[float32](imported.Network(layers.SquaredError), 2, params)
	require.NoError(t, err)
	require.NoError(t, model.Save(path))
	model, err = train.Load[float32](path, imported.Network(nil))
	require.NoError(t, err)
	y, err := model.Predict(data.Matrix[float32]{Rows: 1, Cols: 2, Values: []float32{1, 1}})
	require.NoError(t, err)
	require.Equal(t, []float32{2, 3}, y.Values)
}

func TestImportedModelLoadsAFileThatHasItsMaskAmongTheWeights(t *testing.T) {
	file := craftModel([]int64{-1, 2}, craftNode("Add", "x mask", "scores"), craftNode("Exp", "scores", "y"))
	file.Graph.Initializer = append(file.Graph.Initializer, craftWeight("mask", []float32{0, float32(math.Inf(-1))}, 2))
	imported, err := importCrafted(t, file)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "m")
	require.NoError(t, modelfile.Save(path, &modelfile.File{
		Tensors:  map[string]modelfile.Tensor{"mask": modelfile.NewTensor([]int{2}, []float64{0, math.Inf(-1)})},
		Metadata: map[string]string{"xigua.network": `{"inputs":2,"forward":["mask"]}`},
	}))
	model, err := train.Load[float32](path, imported.Network(nil))
	require.NoError(t, err)
	y := make([]float32, 2)
	require.NoError(t, model.PredictInto(y, []float32{0, 0}))
	require.InDeltaSlice(t, []float32{1, 0}, y, 1e-6)
}

func TestImportRefusesAnotherBatchThatWouldMixTheExamples(t *testing.T) {
	declare := func(batch int, between ...*onnxpb.NodeProto) error {
		nodes := []*onnxpb.NodeProto{
			craftShape("all", -1), craftShape("zero", 0), craftShape("far", -99), craftShape("rows", 1, -1), craftShape("two", 2, 2),
			craftNode("Reshape", "x all", "flat"),
		}
		nodes = append(append(nodes, between...), craftNode("Reshape", "h rows", "y"))
		file := craftModel([]int64{1, 4}, nodes...)
		file.Graph.Initializer = append(file.Graph.Initializer, craftWeight("gain", []float32{2}, 1))
		imported, err := importCrafted(t, file)
		require.NoError(t, err)
		params, err := onnx.ParamsOf[float32](imported)
		require.NoError(t, err)
		b := graph.NewBuilder(params, graph.Predicting)
		imported.Declare(b, b.Input("x", batch, 4))
		return b.Err()
	}
	for name, mixing := range map[string][]*onnxpb.NodeProto{
		"softmax":     {craftNode("Softmax", "flat", "h")},
		"log softmax": {craftNode("LogSoftmax", "x", "h", craftInt("axis", 0))},
		"layer norm":  {craftNode("LayerNormalization", "flat gain", "h")},
		"reverse":     {craftNode("Slice", "flat all far zero all", "h")},
		"concat":      {craftNode("Concat", "x x", "h", craftInt("axis", 0))},
		"broadcast": {
			craftShape("one", 1), craftShape("deep", 1, 2, 2), craftNode("ReduceSum", "x one", "sum", craftInt("keepdims", 0)),
			craftNode("Reshape", "x deep", "cube"), craftNode("Add", "cube sum", "h"),
		},
	} {
		require.NoError(t, declare(1, mixing...), name)
		require.ErrorContains(t, declare(2, mixing...), "a batch of 2, in a file for batches of 1", name)
		require.ErrorIs(t, declare(2, mixing...), errors.ErrUnsupported, name)
	}
	require.NoError(t, declare(2, craftNode("Tanh", "flat", "h")))
	require.NoError(t, declare(2, craftNode("Reshape", "x two", "square"), craftNode("Softmax", "square", "h")))
}

func TestNilImportsHaveNoPorts(t *testing.T) {
	var imported *onnx.Imported
	require.Empty(t, imported.Inputs())
	require.Empty(t, imported.Outputs())
	require.Empty(t, imported.Declare(nil))
}

func TestImportedModelLoadsAFileInWhichMergedWeightsWereTied(t *testing.T) {
	encoded, err := os.ReadFile("testdata/import/twins.dynamo21.open.onnx")
	require.NoError(t, err)
	file := &onnxpb.ModelProto{}
	require.NoError(t, proto.Unmarshal(encoded, file))
	parted, err := importCrafted(t, file)
	require.NoError(t, err)
	require.Subset(t, trainedNames(t, file), []string{"norm2.weight", "norm2.bias", "first.bias", "copied.bias"})
	for _, node := range file.Graph.Node {
		node.MetadataProps = nil
	}
	tied, err := importCrafted(t, file)
	require.NoError(t, err)
	saved, err := onnx.NewModel[float32](tied, layers.SquaredError)
	require.NoError(t, err)
	x, path := randomRows[float32](4, 12), filepath.Join(t.TempDir(), "m")
	_, err = saved.Fit(t.Context(), x, x, train.Settings{Epochs: 2})
	require.NoError(t, errors.Join(err, saved.Save(path)))
	loaded, err := train.Load[float32](path, parted.Network(nil))
	require.NoError(t, err)
	want, _ := saved.Predict(x)
	got, err := loaded.Predict(x)
	require.NoError(t, err)
	require.Equal(t, want, got)
}
