package models_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/models"
)

func TestPythonOpensOurFiles(t *testing.T) {
	python := os.Getenv("XIGUA_PYTHON")
	if python == "" {
		t.Skip("set XIGUA_PYTHON to a Python with safetensors and numpy")
	}
	for _, saved := range must(filepath.Glob("testdata/*.safetensors")) {
		m, path := must(models.Load(saved)), filepath.Join(t.TempDir(), "m.safetensors")
		require.NoError(t, m.Save(path))
		var found struct {
			Metadata map[string]string
			Tensors  map[string]struct {
				Shape  []int
				Values []float64
			}
		}
		require.NoError(t, json.Unmarshal(must(exec.CommandContext(t.Context(), python, "testdata/open_in_python.py", path).Output()), &found))
		require.Contains(t, found.Metadata["xigua.architecture"], m.Architecture.Kind)
		params := must(m.Params())
		require.Len(t, found.Tensors, len(params.Names()))
		for _, name := range params.Names() {
			require.Equal(t, []int(params.Tensor(name).Shape()), found.Tensors[name].Shape, name)
			require.Equal(t, params.Values(name), found.Tensors[name].Values, name)
		}
	}
}
