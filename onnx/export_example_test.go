package onnx_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/onnx"
	"github.com/xigua-nn/xigua/train"
)

func ExampleExport() {
	folder, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(folder)

	melons, _ := data.NewTable(
		data.Numbers("density", []float64{0.70, 0.77, 0.24, 0.34}),
		data.Texts("sound", []string{"dull", "dull", "crisp", "crisp"}))
	model, err := models.BP{Epochs: 100}.Fit(context.Background(), melons, data.Texts("ripe", []string{"yes", "yes", "no", "no"}))
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(onnx.Export(filepath.Join(folder, "melons.onnx"), model))
	// Output: <nil>
}

func ExampleExportGraph() {
	folder, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(folder)

	b := graph.NewBuilder(graph.NewParams[float32](1), graph.Predicting)
	x := b.Input("x", 1, 4) // one example; the file takes any number
	y := layers.Softmax(b, layers.Dense(b, "output", x, 3))
	fmt.Println(onnx.ExportGraph(filepath.Join(folder, "graph.onnx"), train.Nodes{"x": x}, train.Nodes{"y": y}))
	// Output: <nil>
}
