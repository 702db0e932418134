// Package onnx exchanges networks with other tools, as ONNX files.
//
// [Export] writes a ready-made model with its encoders, [ExportNetwork] a network of your own, and
// [ExportGraph] a gorgonia graph. Each file takes a batch of any size. docs/onnx.md describes its
// inputs and outputs.
//
// [Import] reads a file of another tool into a network that [NewModel] can run and train further.
// docs/onnx-import.md lists the ops that it knows.
package onnx
