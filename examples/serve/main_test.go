package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/data/files"
	"github.com/xigua-nn/xigua/models"
)

var load = flag.Duration("load", 600*time.Millisecond, "how long to hold the service under load")

func start(t *testing.T) (*models.Model, func(body []byte) (int, []byte)) {
	t.Helper()
	model, err := models.Read(bytes.NewReader(saved))
	require.NoError(t, err)
	server := httptest.NewServer(routes(model))
	t.Cleanup(server.Close)
	server.Client().Transport.(*http.Transport).MaxIdleConnsPerHost = clients
	return model, func(body []byte) (int, []byte) {
		response, err := server.Client().Post(server.URL+"/predict", "application/json", bytes.NewReader(body))
		if !assert.NoError(t, err) {
			return 0, nil
		}
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		assert.NoError(t, err)
		return response.StatusCode, text
	}
}

func TestBadRequestsNameTheCause(t *testing.T) {
	_, post := start(t)
	for body, want := range map[string]string{
		`{`:                     "expected a JSON list",
		`[{"sepal_length": 5}]`: `no "sepal_width"`,
		`[{"sepal_length": "x", "sepal_width": 1, "petal_length": 1, "petal_width": 1}]`: `"x" is not a number`,
		strings.Repeat(" ", maxRequestBytes) + "[]":                                      "too large",
	} {
		status, text := post([]byte(body))
		assert.GreaterOrEqual(t, status, http.StatusBadRequest)
		assert.Contains(t, string(text), want)
	}
}

const clients = 32

func TestLoadKeepsTheAnswersAndTheMemory(t *testing.T) {
	model, post := start(t)
	table, err := files.ReadFile(t.Context(), "../../samples/iris.csv", files.Options{})
	require.NoError(t, err)
	want, err := model.PredictWithProbabilities(t.Context(), table)
	require.NoError(t, err)
	rows := make([]data.Row, table.Len())
	for i := range rows {
		rows[i] = data.Row{}
		for _, column := range table.Columns()[:4] {
			rows[i][column.Name()] = json.Number(column.Text(i))
		}
	}

	var requests, predictions atomic.Int64
	ask := func(random *rand.Rand) {
		from := random.IntN(len(rows))
		batch := rows[from:][:1+random.IntN(len(rows)-from)]
		body, _ := json.Marshal(batch)
		var answers []answer
		if _, text := post(body); assert.NoError(t, json.Unmarshal(text, &answers)) && assert.Len(t, answers, len(batch)) {
			for i, a := range answers {
				assert.Equal(t, want.Classes[from+i], a.Class)
				assert.InDelta(t, want.Probabilities.Row(from + i)[1], a.Probabilities["versicolor"], 1e-5)
			}
		}
		requests.Add(1)
		predictions.Add(int64(len(batch)))
	}
	var heaps []uint64
	const rounds = 6
	for round := range uint64(rounds) {
		end := time.Now().Add(*load / rounds)
		var group sync.WaitGroup
		for client := range uint64(clients) {
			group.Go(func() {
				random := rand.New(rand.NewPCG(round, client))
				for ask(random); time.Now().Before(end) && !t.Failed(); {
					ask(random)
				}
			})
		}
		group.Wait()
		runtime.GC()
		runtime.GC() // the second empties the pools of package http
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		heaps = append(heaps, memory.HeapAlloc>>10)
	}
	t.Logf("%d requests with %d rows; live heap after each round, in KiB: %v", requests.Load(), predictions.Load(), heaps)
	assert.Less(t, heaps[rounds-1], heaps[0]+2048)
}
