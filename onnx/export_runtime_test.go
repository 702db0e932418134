package onnx_test

import (
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

// flatValues holds the numbers or the strings of each input, or of each output, in row-major order.
type flatValues map[string][]any

func flatList[T any](values []T) (list []any) {
	for _, value := range values {
		switch x := any(value).(type) {
		case float32:
			list = append(list, float64(x))
		case float64:
			if list = append(list, x); math.IsNaN(x) {
				list[len(list)-1] = nil
			}
		default:
			list = append(list, x)
		}
	}
	return list
}

// agreement checks that ONNX Runtime gives the wanted outputs, a row at a time and in larger batches.
type agreement func(t *testing.T, path string, inputs, want flatValues)

// startONNXRuntime starts the Python that XIGUA_PYTHON names. Without one, a test ends after its export.
func startONNXRuntime(t *testing.T) agreement {
	python := os.Getenv("XIGUA_PYTHON")
	if python == "" {
		return func(t *testing.T, _ string, _, _ flatValues) {
			t.Skip("set XIGUA_PYTHON to a Python with onnx and onnxruntime")
		}
	}
	cmd := exec.CommandContext(t.Context(), python, "testdata/export/run.py")
	cmd.Stderr = os.Stderr
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the context has ended it
	jobs, replies := json.NewEncoder(stdin), json.NewDecoder(stdout)

	return func(t *testing.T, path string, inputs, want flatValues) {
		worst := 0.0
		for _, batch := range []int{1, 7, 1000} {
			var reply struct {
				Outputs flatValues
				Error   string
			}
			require.NoError(t, jobs.Encode(map[string]any{"path": path, "inputs": inputs, "batch": batch}))
			require.NoError(t, replies.Decode(&reply))
			require.Empty(t, reply.Error)
			require.Len(t, reply.Outputs, len(want))
			for name, values := range want {
				worst = max(worst, greatestDifference(t, values, reply.Outputs[name]))
			}
		}
		t.Logf("greatest difference: %.1e", worst)
		require.Less(t, worst, 1e-4)
	}
}

// greatestDifference is relative for numbers above 1. Strings must be equal.
func greatestDifference(t *testing.T, want, got []any) (worst float64) {
	require.Len(t, got, len(want))
	for i := range want {
		if x, isNumber := want[i].(float64); isNumber {
			worst = max(worst, math.Abs(got[i].(float64)-x)/max(1, math.Abs(x)))
		} else {
			require.Equal(t, want[i], got[i], "row %d", i)
		}
	}
	return worst
}
