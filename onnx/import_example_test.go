package onnx_test

import (
	"context"
	"fmt"
	"log"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/onnx"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
)

// A network from PyTorch is trained further.
func ExampleImport() {
	imported, err := onnx.Import("testdata/import/mlp.script13.open.onnx")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(imported.Inputs(), imported.Outputs()[0].Shape)

	model, err := onnx.NewModel[float32](imported, layers.SoftmaxCrossEntropy)
	if err != nil {
		log.Fatal(err)
	}
	x := data.Matrix[float32]{Rows: 2, Cols: 4, Values: []float32{1, 0, 2, 0, 0, 3, 0, 1}}
	y := data.Matrix[float32]{Rows: 2, Cols: 3, Values: []float32{1, 0, 0, 0, 0, 1}}
	history, err := model.Fit(context.Background(), x, y, train.Settings{Optimizer: optim.Adam{Rate: 0.01}, Epochs: 200})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("learnt:", history.Epochs[199].Loss < 0.01)
	// Output:
	// [{x [0 4]}] [0 3]
	// learnt: true
}
