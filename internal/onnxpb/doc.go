// Package onnxpb holds the messages of an ONNX file.
//
// generate.sh makes it from the onnx.proto in the Python package onnx 1.21.0, which is under the Apache License 2.0.
// The script drops the comments, and renames the file to xigua/onnx.proto and its package to xigua.onnx: protobuf
// panics at start-up if a program links two bindings with the same names. The bytes of a message are unaffected.
package onnxpb
