package models_test

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/internal/kernel/tiertest"
	"github.com/xigua-nn/xigua/internal/modelfile"
	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/train"
)

func tablesByKind(t *testing.T) map[models.Kind]*data.Table {
	pixels, labels := bars(40, 4, 4, 1)
	flowers, species := iris(t)
	series, _ := monthly(wave(60))
	return map[models.Kind]*data.Table{
		models.KindLeNet: must(data.NewTable(data.Images("image", pixels, 4, 4), labels)), models.KindRBF: must(flowers.With(species)),
		models.KindElman: series, models.KindLSTM: series, models.KindGRU: series,
	}
}

func outputsOf(t *testing.T, m *models.Model, table *data.Table) []float64 {
	if m.Architecture.Kind.Forecasts() {
		return must(m.Predict(t.Context(), table)).Values
	}
	return must(m.Probabilities(t.Context(), table)).Values
}

// The files stand for models that users have saved: never regenerate them.
func TestSavedNetworksStillPredictTheSame(t *testing.T) { tiertest.Each(t, testSavedNetworks) }

func testSavedNetworks(t *testing.T) {
	for kind, table := range tablesByKind(t) {
		path := "testdata/" + string(kind)
		var want []float64
		require.NoError(t, json.Unmarshal(must(os.ReadFile(path+".json")), &want))
		m := must(models.Load(path + ".safetensors"))
		assert.Equal(t, kind, m.Architecture.Kind)
		assert.InDeltaSlice(t, want, outputsOf(t, m, table), 1e-4, kind)
	}
}

func TestCraftedHeadersStayWithinTheLimits(t *testing.T) {
	for _, c := range []struct{ file, key, value, want string }{
		{"lenet", "architecture", `{"kind":"lenet"}`, "a height and a width"},
		{"lenet", "architecture", `{"kind":"lenet","shape":[4294967296,4294967300]}`, "limit of 262144"},
		{"lenet", "architecture", `{"kind":"lenet","shape":[4,4,-1]}`, "a height and a width"},
		{"lenet", "architecture", `{"kind":"lenet","shape":[500,500]}`, "the inputs give 16"},
		{"lenet", "network", `{"inputs":1000000000000}`, "do not fit"},
		{"rbf", "architecture", `{"kind":"rbf"}`, "one hidden layer"},
		{"rbf", "architecture", `{"kind":"rbf","hidden":[2000000000]}`, "2000000000 units"},
		{"rbf", "architecture", `{"kind":"rbf","hidden":[100000]}`, "do not fit"},
		{"rbf", "architecture", `{"kind":"gru","hidden":[4],"window":6}`, "its one target"},
		{"lstm", "architecture", `{"kind":"lstm","hidden":[4],"window":2000000000}`, "from 2 to 100000"},
		{"lstm", "architecture", `{"kind":"lstm","hidden":[4],"window":-1}`, "from 2 to 100000"},
		{"lstm", "architecture", `{"kind":"lstm","hidden":[4],"window":7}`, "do not fit"},
		{"lstm", "architecture", `{"kind":"lstm","hidden":[50000],"window":6}`, "weights, more than the limit"},
		{"lstm", "architecture", `{"kind":"lstm","hidden":[4000],"window":1000}`, "a batch of 256 rows"},
		{"lstm", "architecture", `{"kind":"lstm","hidden":[4],"window":6,"time":"when"}`, `"when"`},
		{"lstm", "architecture", `{"kind":"gru","hidden":[4],"window":6}`, "do not fit"},
		{"lstm", "inputs", `{"columns":[{"name":"y","kind":"number","flag":true}]}`, "columns of numbers"},
		{"lstm", "network", `{"inputs":1000000000000}`, "do not fit"},
	} {
		file := must(modelfile.Read(bytes.NewReader(must(os.ReadFile("testdata/" + c.file + ".safetensors")))))
		file.Metadata["xigua."+c.key] = c.value
		var changed bytes.Buffer
		require.NoError(t, modelfile.Write(&changed, file))
		_, err := models.Read(&changed)
		assert.ErrorContains(t, err, c.want, c.value)
	}
}

func smallLearner(kind models.Kind, checkpoint *train.Checkpoint, onProgress func(train.Progress)) models.Learner {
	switch kind {
	case models.KindLeNet:
		return models.LeNet{Epochs: 10, Checkpoint: checkpoint, OnProgress: onProgress}
	case models.KindRBF:
		return models.RBF{Centres: 5, Epochs: 10, Checkpoint: checkpoint, OnProgress: onProgress}
	}
	return models.Forecaster{Kind: kind, Window: 6, Hidden: []int{4}, Epochs: 10, Checkpoint: checkpoint, OnProgress: onProgress}
}

func TestEveryNetworkResumesToTheSameFile(t *testing.T) {
	for kind, table := range tablesByKind(t) {
		x, y := split(t, table, "")
		path := filepath.Join(t.TempDir(), "checkpoint")
		ctx, cancel := context.WithCancel(t.Context())
		_, err := smallLearner(kind, train.NewCheckpoint(path, time.Hour), func(p train.Progress) {
			if len(p.Epochs) == 5 {
				cancel()
			}
		}).Fit(ctx, x, y)
		cancel()
		require.ErrorIs(t, err, context.Canceled)
		resumed := must(smallLearner(kind, must(train.OpenCheckpoint(path, time.Hour)), func(p train.Progress) {
			assert.GreaterOrEqual(t, len(p.Epochs), 5, "it began again")
		}).Fit(t.Context(), x, y))
		assert.Equal(t, fileOf(t, must(smallLearner(kind, nil, nil).Fit(t.Context(), x, y))), fileOf(t, resumed), kind)
	}
}
