package onnx_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/onnxpb"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/onnx"
	"github.com/xigua-nn/xigua/train"
	"google.golang.org/protobuf/proto"
	"gorgonia.org/gorgonia"
)

func craftNode(op, inputs, outputs string, attributes ...*onnxpb.AttributeProto) *onnxpb.NodeProto {
	return &onnxpb.NodeProto{OpType: &op, Input: strings.Fields(inputs), Output: strings.Fields(outputs), Attribute: attributes}
}

func craftInt(name string, value int64) *onnxpb.AttributeProto {
	return &onnxpb.AttributeProto{Name: &name, Type: onnxpb.AttributeProto_INT.Enum(), I: &value}
}

func craftInts(name string, values ...int64) *onnxpb.AttributeProto {
	return &onnxpb.AttributeProto{Name: &name, Type: onnxpb.AttributeProto_INTS.Enum(), Ints: values}
}

func craftShape(name string, values ...int64) *onnxpb.NodeProto {
	return craftNode("Constant", "", name, craftInts("value_ints", values...))
}

func craftWeight(name string, values []float32, shape ...int64) *onnxpb.TensorProto {
	return &onnxpb.TensorProto{Name: &name, DataType: new(int32(onnxpb.TensorProto_FLOAT)), Dims: shape, FloatData: values}
}

// craftInput leaves a length of −1 open.
func craftInput(name string, shape ...int64) *onnxpb.ValueInfoProto {
	t := &onnxpb.TypeProto_Tensor{ElemType: new(int32(onnxpb.TensorProto_FLOAT)), Shape: &onnxpb.TensorShapeProto{}}
	for _, length := range shape {
		t.Shape.Dim = append(t.Shape.Dim, &onnxpb.TensorShapeProto_Dimension{Value: &onnxpb.TensorShapeProto_Dimension_DimValue{DimValue: length}})
	}
	return &onnxpb.ValueInfoProto{Name: &name, Type: &onnxpb.TypeProto{Value: &onnxpb.TypeProto_TensorType{TensorType: t}}}
}

// craftModel maps x to y.
func craftModel(shape []int64, nodes ...*onnxpb.NodeProto) *onnxpb.ModelProto {
	return &onnxpb.ModelProto{
		OpsetImport: []*onnxpb.OperatorSetIdProto{{Version: new(int64(20))}},
		Graph:       &onnxpb.GraphProto{Node: nodes, Input: []*onnxpb.ValueInfoProto{craftInput("x", shape...)}, Output: []*onnxpb.ValueInfoProto{{Name: new("y")}}},
	}
}

func importCrafted(t *testing.T, model *onnxpb.ModelProto) (*onnx.Imported, error) {
	encoded, err := proto.Marshal(model)
	require.NoError(t, err)
	return onnx.ImportFrom(bytes.NewReader(encoded))
}

func modelOfCrafted(t *testing.T, file *onnxpb.ModelProto) *train.Model[float32] {
	imported, err := importCrafted(t, file)
	require.NoError(t, err)
	model, err := onnx.NewModel[float32](imported, layers.SquaredError)
	require.NoError(t, err)
	return model
}

func TestImportNamesWhatItRefuses(t *testing.T) {
	images := func(nodes ...*onnxpb.NodeProto) *onnxpb.ModelProto { return craftModel([]int64{-1, 2, 4, 4}, nodes...) }
	altered := func(alter func(*onnxpb.ModelProto)) *onnxpb.ModelProto {
		model := images(craftNode("Relu", "x", "y"))
		alter(model)
		return model
	}
	for want, model := range map[string]*onnxpb.ModelProto{
		"the op GRU, and the op LSTM": images(craftNode("LSTM", "x", "h"), craftNode("GRU", "h", "y")),
		`the attribute "alpha"`:       images(craftNode("Relu", "x", "y", craftInt("alpha", 1))),
		"dilations = 2":               images(craftNode("MaxPool", "x", "y", craftInts("kernel_shape", 2, 2), craftInts("dilations", 2, 2))),
		`further output "y"`:          images(craftNode("Dropout", "x", "h y")),
		"the type FLOAT16":            images(craftNode("Cast", "x", "y", craftInt("to", 10))),
		"on axis 1":                   craftModel([]int64{-1, -1}, craftNode("Relu", "x", "y")),
		"the op custom.Relu":          altered(func(m *onnxpb.ModelProto) { m.Graph.Node[0].Domain = new("custom") }),
		"opset 99":                    altered(func(m *onnxpb.ModelProto) { *m.OpsetImport[0].Version = 99 }),
		"an input of type INT64":      altered(func(m *onnxpb.ModelProto) { *m.Graph.Input[0].Type.GetTensorType().ElemType = 7 }),
	} {
		_, err := importCrafted(t, model)
		require.ErrorContains(t, err, want)
		require.ErrorIs(t, err, errors.ErrUnsupported)
	}
}

func TestImportRejectsDamagedFiles(t *testing.T) {
	rows := func(nodes ...*onnxpb.NodeProto) *onnxpb.ModelProto { return craftModel([]int64{-1, 4}, nodes...) }
	withWeight := func(shape ...int64) *onnxpb.ModelProto {
		model := rows(craftNode("Add", "x w", "y"))
		model.Graph.Initializer = append(model.Graph.Initializer, craftWeight("w", []float32{1}, shape...))
		return model
	}
	for want, model := range map[string]*onnxpb.ModelProto{
		"it has no graph":               {},
		"which nothing before it gives": rows(craftNode("Relu", "y", "y")),
		"does not give a new name":      rows(craftNode("Relu", "x", "y"), craftNode("Relu", "x", "y")),
		"from 2 to 2 inputs":            rows(craftNode("Add", "x", "y")),
		`"axis" is INTS`:                rows(craftNode("Softmax", "x", "y", craftInts("axis", 1))),
		"no axis 2":                     rows(craftNode("Softmax", "x", "y", craftInt("axis", 2))),
		"cannot reshape":                rows(craftShape("s", 3, -1), craftNode("Reshape", "x s", "y")),
		"shape [1000000000 2 4] takes":  rows(craftShape("s", 1e9, 1, 1), craftNode("Expand", "x s", "y")),
		"shape [1000000 1000000] takes": withWeight(1e6, 1e6),
		"shape [40000 40000] takes":     rows(craftShape("s", 40000, 1), craftNode("ConstantOfShape", "s", "c"), craftNode("Gemm", "c c", "y", craftInt("transB", 1))),
		"needs 4 numbers":               withWeight(4),
		"negative length":               withWeight(-1, -1),
	} {
		_, err := importCrafted(t, model)
		require.ErrorContains(t, err, want)
	}
	_, err := onnx.ImportFrom(bytes.NewReader(bytes.Repeat([]byte{8<<3 | 2, 0}, 1<<21))) // empty opsets
	require.ErrorContains(t, err, "over the limit of 1048576 parts")
	_, err = onnx.NewModel[float32](nil, nil)
	require.ErrorContains(t, err, "nil or empty")
}

func TestImportReadsExternalDataOnlyFromItsFolder(t *testing.T) {
	outer := t.TempDir()
	folder, three := filepath.Join(outer, "model"), []byte{9, 9, 0, 0, 0x40, 0x40}
	require.NoError(t, os.Mkdir(folder, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "inside"), three, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(outer, "outside"), three, 0o600))
	require.NoError(t, os.Symlink(filepath.Join(outer, "outside"), filepath.Join(folder, "link")))
	file, w := craftModel([]int64{1, 1}, craftNode("Mul", "x w", "y")), craftWeight("w", nil, 1)
	file.Graph.Initializer, w.DataLocation = []*onnxpb.TensorProto{w}, onnxpb.TensorProto_EXTERNAL.Enum()
	importAt := func(location, offset string) (*onnx.Imported, error) {
		w.ExternalData = []*onnxpb.StringStringEntryProto{{Key: new("location"), Value: &location}, {Key: new("offset"), Value: &offset}}
		encoded, err := proto.Marshal(file)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(folder, "m.onnx"), encoded, 0o600))
		return onnx.Import(filepath.Join(folder, "m.onnx"))
	}

	imported, err := importAt("inside", "2")
	require.NoError(t, err)
	got, err := runImported(imported, []float32{2})
	require.NoError(t, err)
	require.Equal(t, [][]float32{{6}}, got)
	for _, location := range []string{"../outside", "link", filepath.Join(outer, "outside"), "."} {
		_, err := importAt(location, "2")
		require.ErrorContains(t, err, "in the model's folder", location)
	}
	_, err = importAt("inside", "3")
	require.ErrorContains(t, err, "too few")
	_, err = importCrafted(t, file)
	require.ErrorContains(t, err, "comes from a reader")
}

func TestImportedErfIsWithinAMillionth(t *testing.T) {
	x := data.Matrix[float32]{Cols: 1, Values: []float32{-1e30, 1e30}}
	for i := -8000; i <= 8000; i++ {
		x.Values = append(x.Values, float32(i)/1000)
	}
	x.Rows = len(x.Values)
	got, err := modelOfCrafted(t, craftModel([]int64{-1, 1}, craftNode("Erf", "x", "y"))).Predict(x)
	require.NoError(t, err)
	for i, at := range x.Values {
		require.InDelta(t, math.Erf(float64(at)), got.Values[i], 4e-7, at)
	}
}

func TestImportedWhereIgnoresTheSideNotChosen(t *testing.T) {
	file := craftModel([]int64{-1, 2}, craftNode("Neg", "x", "minus"), craftNode("Sqrt", "x", "root"),
		craftNode("Greater", "x minus", "positive"), craftNode("Where", "positive root minus", "y"))
	got := make([]float32, 4)
	require.NoError(t, modelOfCrafted(t, file).PredictInto(got, []float32{4, -4, -1, 9}))
	require.Equal(t, []float32{2, 4, 1, 3}, got)
}

func TestImportedBroadcastReachesEveryAxis(t *testing.T) {
	file := craftModel([]int64{-1, 2, 2, 2, 2}, craftNode("Add", "x w", "y"))
	file.Graph.Initializer = append(file.Graph.Initializer, craftWeight("w", []float32{1, 2, 3, 4}, 2, 1, 2, 1))
	got := make([]float32, 16)
	require.NoError(t, modelOfCrafted(t, file).PredictInto(got, make([]float32, 16)))
	require.Equal(t, []float32{1, 1, 2, 2, 1, 1, 2, 2, 3, 3, 4, 4, 3, 3, 4, 4}, got)
}

func TestImportedInputsAndOutputsLieSideBySide(t *testing.T) {
	file := craftModel([]int64{-1, 2}, craftNode("Mul", "x factor", "y"), craftNode("Neg", "factor", "z"))
	file.Graph.Input = append(file.Graph.Input, craftInput("factor", -1, 1))
	file.Graph.Output = append(file.Graph.Output, &onnxpb.ValueInfoProto{Name: new("z")})
	got := make([]float32, 9)
	require.NoError(t, modelOfCrafted(t, file).PredictInto(got, []float32{1, 2, 3, 4, 5, 6, 7, 8, 9}))
	require.Equal(t, []float32{3, 6, -3, 24, 30, -6, 63, 72, -9}, got)
}

func TestImportedDropoutActsOnlyInTraining(t *testing.T) {
	file := craftModel([]int64{-1, 1}, craftNode("Dropout", "x", "h"), craftNode("Mul", "h w", "y"))
	file.Graph.Initializer = append(file.Graph.Initializer, craftWeight("w", []float32{1}, 1))
	model, x := modelOfCrafted(t, file), data.Matrix[float32]{Rows: 2, Cols: 1, Values: []float32{1, 1}}
	got, err := model.Predict(x)
	require.NoError(t, err)
	require.Equal(t, x, got)
	history, err := model.Fit(t.Context(), x, x, train.Settings{Epochs: 1})
	require.NoError(t, err)
	require.InDelta(t, 0.5, history.Epochs[0].Loss, 1e-6) // each output is 0 or 2
}

func TestImportKeepsAFixedBatchThatLeavesTheFirstAxis(t *testing.T) {
	imported, err := importCrafted(t, craftModel([]int64{1, 4},
		craftNode("Transpose", "x", "t"), craftShape("s", 1, 4), craftNode("Reshape", "t s", "y")))
	require.NoError(t, err)
	_, err = onnx.NewModel[float32](imported, nil)
	require.ErrorContains(t, err, "a batch of 2, in a file for batches of 1")
}

func TestImportTellsWeightsFromConstants(t *testing.T) {
	file := craftModel([]int64{-1, 1}, craftNode("Identity", "bias", "twin"), craftNode("Sum", "x scalar val_3 bias twin", "y"), craftNode("Add", "x idle", "z"))
	one := []float32{1}
	file.Graph.Initializer = []*onnxpb.TensorProto{craftWeight("scalar", one), craftWeight("val_3", one, 1), craftWeight("bias", one, 1), craftWeight("idle", one, 1)}
	require.Equal(t, []string{"bias", "twin"}, modelOfCrafted(t, file).Params().Names())
}

func TestImportedNetworkNeedsItsWeights(t *testing.T) {
	imported, err := onnx.Import("testdata/import/mlp.script13.open.onnx")
	require.NoError(t, err)
	_, err = train.New[float32](imported.Network(nil), 4, 1)
	require.ErrorContains(t, err, `the parameters lack "0.weight"`)
}

func TestImportedImagesKeepTheirChannelsLast(t *testing.T) {
	// One to bring the channels last, and for LeNet one to flatten in ONNX's order. None for a weight.
	for name, want := range map[string]int{"lenet": 2, "residual": 1} {
		imported, err := onnx.Import("testdata/import/" + name + ".script13.open.onnx")
		require.NoError(t, err)
		params, err := onnx.ParamsOf[float32](imported)
		require.NoError(t, err)
		b := graph.NewBuilder(params, graph.Training)
		imported.Declare(b, b.Input("x", append([]int{8}, imported.Inputs()[0].Shape[1:]...)...))
		require.NoError(t, b.Err())
		var transposes gorgonia.Nodes
		for _, n := range b.Graph().AllNodes() {
			if strings.Contains(fmt.Sprintf("%T", n.Op()), "transpose") {
				transposes = append(transposes, n)
			}
		}
		require.Len(t, transposes, want, name)
	}
}
