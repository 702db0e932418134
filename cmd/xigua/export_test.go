package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestExport(t *testing.T) {
	workspace(t)
	succeed(t, "train iris.csv --hidden 4 --epochs 2 -o iris.model", "")
	saved := read(t, "iris.model")

	require.Contains(t, succeed(t, "export iris.model -o iris.onnx", "").stderr, "wrote iris.onnx")
	first := read(t, "iris.onnx")
	require.Contains(t, first, "probabilities")
	succeed(t, "export iris.model -o iris.onnx", "")
	require.Equal(t, first, read(t, "iris.onnx"))

	for line, cause := range map[string]string{
		"export iris.model":                   "-o model.onnx",
		"export iris.model -o ./iris.model":   "ends in .onnx",
		"export iris.model -o nowhere/a.onnx": "nowhere",
		"export iris.model -o iris.csv":       "ends in .onnx",
		"export iris.csv -o a.onnx":           "iris.csv",
	} {
		r := xigua(t, line, "")
		require.Equal(t, exitFailure, r.status, line)
		require.Contains(t, r.stderr, cause)
	}
	require.Equal(t, saved, read(t, "iris.model"))
}
