package models_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data/files"
	"github.com/xigua-nn/xigua/internal/kernel/tiertest"
	"github.com/xigua-nn/xigua/internal/modelfile"
	"github.com/xigua-nn/xigua/models"
)

// gorgonia 204, 220 and 344. The test runs itself again as the other process.
func TestAnotherProcessLoadsAndPredicts(t *testing.T) {
	const variable = "XIGUA_TEST_MODEL"
	x, y := prices(77)
	if path := os.Getenv(variable); path != "" {
		fmt.Println(must(must(models.Load(path)).Predict(t.Context(), x)))
		return
	}
	rows, _ := fold(77, 0)
	m := must(models.MLP{Hidden: []int{5, 3}, Activation: models.Tanh, Epochs: 3}.FitRows(t.Context(), x, y, rows))
	path := filepath.Join(t.TempDir(), "m.safetensors")
	require.NoError(t, m.Save(path))
	other := exec.Command(must(os.Executable()), "-test.run=^"+t.Name()+"$")
	other.Env = append(os.Environ(), variable+"="+path)
	assert.Contains(t, string(must(other.Output())), fmt.Sprintln(must(m.Predict(t.Context(), x))))
}

// The files stand for models that users have saved: never regenerate them.
func TestSavedModelsStillPredictTheSame(t *testing.T) { tiertest.Each(t, testSavedModels) }

func testSavedModels(t *testing.T) {
	x, _ := iris(t)
	for _, kind := range []models.Kind{models.KindEnsemble, models.KindMLP, models.KindBP, models.KindPerceptron} {
		path := "testdata/" + string(kind)
		var want struct {
			Predictions   []string
			Probabilities [][]float64
		}
		require.NoError(t, json.Unmarshal(must(os.ReadFile(path+".json")), &want))
		m := must(models.Load(path + ".safetensors"))
		assert.Equal(t, kind, m.Architecture.Kind)
		assert.Equal(t, want.Predictions, must(m.Predict(t.Context(), x)).Classes)
		for row, p := range want.Probabilities {
			assert.InDeltaSlice(t, p, must(m.Probabilities(t.Context(), x)).Row(row), 1e-5)
		}
		assert.Equal(t, weightsOf(m), weightsOf(must(models.Read(bytes.NewReader(fileOf(t, m))))))
	}
}

func TestFilesWhosePartsDisagreeAreRefused(t *testing.T) {
	saved := must(os.ReadFile("testdata/mlp.safetensors"))
	for _, c := range []struct{ key, value, want string }{
		{"architecture", "", "train.Load"},
		{"architecture", `{"kind":"forest"}`, `kind "forest"`},
		{"architecture", `{"kind":"perceptron"}`, "do not fit"},
		{"architecture", `{"kind":"mlp","hidden":[9],"activation":"relu"}`, "do not fit"},
		{"architecture", `{"kind":"mlp","activation":"relu"}`, "do not fit"},
		{"architecture", `{"kind":"mlp","hidden":[2000000000],"activation":"relu"}`, "2000000000 units"},
		{"architecture", `{"kind":"mlp","hidden":[8]}`, "unknown activation"},
		{"inputs", "null", "xigua.inputs"},
		{"inputs", `{"columns":[{"name":"a","kind":"number"}]}`, "read 4 inputs, but the saved columns give 1"},
		{"target", "null", "xigua.target"},
		{"target", `{"name":"y","task":"classify","classes":["a","b"]}`, "do not fit"},
	} {
		file := must(modelfile.Read(bytes.NewReader(saved)))
		if file.Metadata["xigua."+c.key] = c.value; c.value == "" {
			delete(file.Metadata, "xigua."+c.key)
		}
		var changed bytes.Buffer
		require.NoError(t, modelfile.Write(&changed, file))
		_, err := models.Read(&changed)
		assert.ErrorContains(t, err, c.want, c.value)
	}
	_, err := models.Read(bytes.NewReader(saved[:len(saved)-1]))
	require.ErrorContains(t, err, "cut short")
	_, err = models.Read(strings.NewReader("a,b\n1,2\n3,4\n"))
	assert.ErrorContains(t, err, "not a xigua model")
}

// FuzzRead changes one part of a file and mends its checksum, which the reader would otherwise stop at.
func FuzzRead(f *testing.F) {
	saved := must(os.ReadFile("testdata/ensemble.safetensors"))
	for key, value := range must(modelfile.Read(bytes.NewReader(saved))).Metadata {
		f.Add(key, value)
	}
	f.Add("xigua.more_targets", `[null]`)
	f.Add("xigua.decision", `{"positive":"setosa","threshold":0.5}`)
	f.Add("xigua.architecture", `{"kind":"ensemble","members":[{"ramps":true,"share":1,"hidden":[99999],"activation":"relu"}]}`)
	x := must(files.ReadFile(f.Context(), "../samples/iris.csv", files.Options{}))
	f.Fuzz(func(t *testing.T, key, value string) {
		file := must(modelfile.Read(bytes.NewReader(saved)))
		file.Metadata[key] = value
		var changed bytes.Buffer
		if modelfile.Write(&changed, file) != nil {
			return
		}
		if m, err := models.Read(&changed); err == nil {
			if p, err := m.Predict(t.Context(), x); err == nil {
				require.Equal(t, x.Len(), len(p.Classes)+len(p.Values))
			}
		}
	})
}
