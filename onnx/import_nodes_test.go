package onnx_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/onnxpb"
	"github.com/xigua-nn/xigua/onnx"
	"google.golang.org/protobuf/proto"
	"gorgonia.org/gorgonia"
)

// TestImportNodeTests runs all the node tests of the Python package onnx. With -v it prints the counts.
func TestImportNodeTests(t *testing.T) {
	python := os.Getenv("XIGUA_PYTHON")
	if python == "" {
		t.Skip("set XIGUA_PYTHON to a Python that has the package onnx")
	}
	folder, err := exec.CommandContext(t.Context(), python, "-c", "import onnx; print(onnx.__path__[0])").Output()
	require.NoError(t, err)
	cases, err := filepath.Glob(filepath.Join(strings.TrimSpace(string(folder)), "backend", "test", "data", "node", "*"))
	require.NoError(t, err)
	require.NotEmpty(t, cases)

	counts, particulars := map[string]int{}, regexp.MustCompile(`^.*: |(the op|the type|further output) .*| is not supported`)
	for _, folder := range cases {
		switch err := runNodeTest(t, folder); {
		case err == nil:
			counts["passed"]++
		case errors.Is(err, errors.ErrUnsupported):
			counts["refused"]++
			counts["refused: "+particulars.ReplaceAllString(err.Error(), "$1")]++
		default:
			t.Errorf("%s: %v", filepath.Base(folder), err)
		}
	}
	for _, outcome := range slices.Sorted(maps.Keys(counts)) {
		t.Log(counts[outcome], outcome)
	}
}

func readNodeTestFile(t *testing.T, message proto.Message, path ...string) {
	encoded, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	require.NoError(t, proto.Unmarshal(encoded, message))
}

// runNodeTest stores all inputs but a first of floats in the model, as exporters do with weights and
// shapes. It casts outputs of integers and truth values to floats.
func runNodeTest(t *testing.T, folder string) error {
	model, inputs, want := &onnxpb.ModelProto{}, [][]float32{}, []*onnxpb.TensorProto{}
	readNodeTestFile(t, model, folder, "model.onnx")
	g := model.Graph
	for i, input := range g.Input {
		if tensor := (&onnxpb.TensorProto{}); input.Type.GetTensorType() != nil {
			readNodeTestFile(t, tensor, folder, "test_data_set_0", fmt.Sprintf("input_%d.pb", i))
			if tensor.Name = input.Name; i == 0 && tensor.GetDataType() == int32(onnxpb.TensorProto_FLOAT) {
				inputs = append(inputs, nodeTestNumbers(t, tensor))
			} else {
				g.Initializer = append(g.Initializer, tensor)
			}
		}
	}
	for i, output := range g.Output {
		if want = append(want, &onnxpb.TensorProto{}); output.Type.GetTensorType() != nil {
			readNodeTestFile(t, want[i], folder, "test_data_set_0", fmt.Sprintf("output_%d.pb", i))
		}
		if kind := onnxpb.TensorProto_DataType(want[i].GetDataType()); kind == onnxpb.TensorProto_INT32 || kind == onnxpb.TensorProto_INT64 || kind == onnxpb.TensorProto_BOOL {
			g.Node = append(g.Node, craftNode("Cast", output.GetName(), output.GetName()+"_float", craftInt("to", int64(onnxpb.TensorProto_FLOAT))))
			output.Name = &g.Node[len(g.Node)-1].Output[0]
		}
	}
	encoded, err := proto.Marshal(model)
	require.NoError(t, err)
	imported, err := onnx.ImportFrom(bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	got, err := runImported(imported, inputs...)
	if err != nil {
		return errors.New(err.Error()) // too late to count as a refusal
	}
	for i, port := range imported.Outputs() {
		if fmt.Sprint(port.Shape) != fmt.Sprint(want[i].Dims) {
			return fmt.Errorf("output %d has shape %v, not %v", i, port.Shape, want[i].Dims)
		}
		for j, w := range nodeTestNumbers(t, want[i]) {
			// The suite's own tolerances.
			if x := got[i][j]; x != w && !(math.Abs(float64(x-w)) <= 1e-7+1e-3*math.Abs(float64(w))) && !(math.IsNaN(float64(x)) && math.IsNaN(float64(w))) {
				return fmt.Errorf("element %d of output %d is %v, not %v", j, i, x, w)
			}
		}
	}
	return nil
}

// runImported runs a network at the file's own shapes.
func runImported(imported *onnx.Imported, values ...[]float32) ([][]float32, error) {
	params, err := onnx.ParamsOf[float32](imported)
	if err != nil {
		return nil, err
	}
	b := graph.NewBuilder(params, graph.Predicting)
	var inputs gorgonia.Nodes
	for _, port := range imported.Inputs() {
		inputs = append(inputs, b.Input(port.Name, port.Shape...))
	}
	outputs := imported.Declare(b, inputs...)
	f, err := graph.NewStore[float32](params, 1).Compile(b, inputs, outputs)
	if err == nil {
		err = f.Run(nil, values...)
	}
	if err != nil {
		return nil, err
	}
	results := make([][]float32, len(outputs))
	for i, output := range outputs {
		results[i] = make([]float32, output.Shape().TotalSize())
		f.Read(i, results[i])
	}
	return results, nil
}

func nodeTestNumbers(t *testing.T, tensor *onnxpb.TensorProto) []float32 {
	switch onnxpb.TensorProto_DataType(tensor.GetDataType()) {
	case onnxpb.TensorProto_DOUBLE:
		return decodeNodeTest(t, tensor.RawData, tensor.DoubleData)
	case onnxpb.TensorProto_BOOL:
		return decodeNodeTest[uint8](t, tensor.RawData, nil)
	case onnxpb.TensorProto_INT32:
		return decodeNodeTest(t, tensor.RawData, tensor.Int32Data)
	case onnxpb.TensorProto_INT64:
		return decodeNodeTest(t, tensor.RawData, tensor.Int64Data)
	}
	require.EqualValues(t, onnxpb.TensorProto_FLOAT, tensor.GetDataType())
	return decodeNodeTest(t, tensor.RawData, tensor.FloatData)
}

func decodeNodeTest[T float32 | float64 | uint8 | int32 | int64](t *testing.T, raw []byte, listed []T) (numbers []float32) {
	decoded := make([]T, len(raw)/binary.Size(T(0)))
	_, err := binary.Decode(raw, binary.LittleEndian, decoded)
	require.NoError(t, err)
	for _, x := range append(decoded, listed...) {
		numbers = append(numbers, float32(x))
	}
	return numbers
}
