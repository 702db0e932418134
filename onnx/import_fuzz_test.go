package onnx

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/internal/onnxpb"
	"google.golang.org/protobuf/proto"
)

// importAndPredict accepts any error but one that stands for a recovered bug.
func importAndPredict(t *testing.T, encoded []byte) {
	m, err := importWithin(bytes.NewReader(encoded), "", 1<<17)
	if err == nil {
		_, err = NewModel[float32](m, nil)
	}
	if err != nil {
		require.NotContains(t, err.Error(), "runtime error")
	}
}

func importFixtures(f *testing.F) (files [][]byte) {
	paths, err := filepath.Glob("testdata/import/*.onnx")
	require.NoError(f, err)
	for _, path := range paths {
		encoded, err := os.ReadFile(path)
		require.NoError(f, err)
		files = append(files, encoded)
	}
	return files
}

func FuzzImportBytes(f *testing.F) {
	for _, encoded := range importFixtures(f) {
		f.Add(encoded)
	}
	f.Fuzz(importAndPredict)
}

// FuzzImportGraphs changes a sound graph, so it reaches the rules far more often than changed bytes do.
func FuzzImportGraphs(f *testing.F) {
	files := importFixtures(f)
	for i := range files {
		f.Add(uint8(i), []byte{byte(i), byte(3 * i), byte(5 * i)})
	}
	numbers := []int64{0, 1, -1, 2, 3, 4, -2, 7, 1000, 1 << 31, 1<<63 - 1, -1 << 63}
	f.Fuzz(func(t *testing.T, file uint8, changes []byte) {
		model := &onnxpb.ModelProto{}
		require.NoError(t, proto.Unmarshal(files[int(file)%len(files)], model))
		for nodes := model.Graph.Node; len(changes) >= 3; changes = changes[3:] {
			at, kind, choice := int(changes[0])%len(nodes), int(changes[1]), int(changes[2])
			node, other, number := nodes[at], nodes[choice%(at+1)], numbers[choice%len(numbers)]
			switch which := kind / 4; {
			case kind%4 == 0 && len(node.Input) > 0:
				node.Input[which%len(node.Input)] = other.Output[0]
			case kind%4 == 1:
				node.OpType, node.Attribute = nodes[choice%len(nodes)].OpType, nodes[choice%len(nodes)].Attribute
			case kind%4 == 2:
				model.Graph.Output[0].Name = &node.Output[0]
			case len(node.Attribute) > 0:
				a := node.Attribute[which%len(node.Attribute)]
				if a.I = &number; len(a.Ints) > 0 {
					a.Ints[which%len(a.Ints)] = number
				}
				if a.T.GetDataType() == int32(onnxpb.TensorProto_INT64) {
					a.T.Int64Data, a.T.RawData = append(a.T.Int64Data, number), nil
					a.T.Dims = []int64{int64(len(a.T.Int64Data))}
				}
			}
		}
		encoded, err := proto.Marshal(model)
		require.NoError(t, err)
		importAndPredict(t, encoded)
	})
}
