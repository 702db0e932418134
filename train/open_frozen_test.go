package train_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/modelfile"
	"github.com/xigua-nn/xigua/train"
)

// testdata/graphs1.safetensors has graphs of version 1, and is never written again. Its functions are the networks of
// torch_mapped_test.go with PyTorch's weights, and "cached", the mean so far of each step's sum, twice.
const frozenGraphs = "graphs1.safetensors"

func frozenFunction(file []byte, name string) (*train.Caller[float64], error) {
	all, err := train.OpenFrom[float64](bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	r, err := all.Function(name)
	return r.NewCaller(), err
}

func frozenBatch(t *testing.T, name string) (batch graph.Tensors, want []float64) {
	if name == "cached" {
		return graph.Tensors{"x": graph.NewTensor([]int{1, 2, 3, 4, 5, 6}, 1, 2, 3)}, []float64{10.5, 10.5}
	}
	var golden struct {
		Shape []int
		X, Y  []float64
	}
	require.NoError(t, json.Unmarshal(testFile(t, name+".json"), &golden))
	return graph.Tensors{"x": graph.NewTensor(golden.X, golden.Shape...)}, golden.Y
}

var frozenNames = []string{"language", "stacked", "decoder", "cached"}

func TestTheFirstSavedGraphsStillRun(t *testing.T) {
	for _, name := range frozenNames {
		f, err := frozenFunction(testFile(t, frozenGraphs), name)
		require.NoError(t, err)
		batch, want := frozenBatch(t, name)
		got, err := f.Run(batch)
		require.NoError(t, err)
		require.InDeltaSlice(t, want, got["output"].Float64s(), 1e-6, name)
	}
}

// withGraph returns the frozen file with a sound checksum, but other text for its graphs.
func withGraph(t *testing.T, edit func(text string) string) []byte {
	parts, err := modelfile.Read(bytes.NewReader(testFile(t, frozenGraphs)))
	require.NoError(t, err)
	parts.Metadata["xigua.graph"] = edit(parts.Metadata["xigua.graph"])
	file, err := parts.Marshal()
	require.NoError(t, err)
	return file
}

func TestANewerOrDamagedGraphIsRefused(t *testing.T) {
	for _, c := range []struct {
		from, to string
		want     error
	}{
		{`"version":1`, `"version":2`, modelfile.ErrNewer},
		{`"op":"matmul"`, `"op":"teleport"`, modelfile.ErrNewer},
		{`"weight":"dense.weight"`, `"weight":"dense.bias"`, modelfile.ErrAltered},
		{`"args":[0]`, `"args":[9000]`, modelfile.ErrAltered},
		{`"step":1`, `"step":0`, modelfile.ErrAltered},
		{`"nodes":[`, `"nodes":`, modelfile.ErrAltered},
	} {
		_, err := frozenFunction(withGraph(t, func(text string) string { return strings.Replace(text, c.from, c.to, 1) }), "cached")
		require.ErrorIs(t, err, c.want, c.to)
	}
}

func FuzzSavedGraph(f *testing.F) {
	for seed := range uint64(4) {
		f.Add(seed)
	}
	parts := regexp.MustCompile(`-?\d[\d.]*|"op":"\w+"`)
	f.Fuzz(func(t *testing.T, seed uint64) {
		random, name := rand.New(rand.NewPCG(seed, 0)), frozenNames[seed%4]
		file := withGraph(t, func(text string) string {
			var all struct {
				Version   int               `json:"version"`
				Functions []json.RawMessage `json:"functions"`
				Tables    json.RawMessage   `json:"tables"`
			}
			require.NoError(t, json.Unmarshal([]byte(text), &all))
			own := string(all.Functions[[]int{2, 3, 1, 0}[seed%4]])
			places := parts.FindAllStringIndex(own, -1)
			at, other := places[random.IntN(len(places))], places[random.IntN(len(places))]
			replacements := []string{own[other[0]:other[1]], "0", "1", "2", "-1", "3000000000"}
			if own[at[0]] == '"' {
				replacements = []string{`"op":"add"`, `"op":"sum"`, `"op":"input"`, `"op":"final"`, `"op":"gather"`, `"op":"reshape"`}
			}
			all.Functions = []json.RawMessage{json.RawMessage(own[:at[0]] + replacements[random.IntN(len(replacements))] + own[at[1]:])}
			edited, _ := json.Marshal(all) // nothing, if a number has become an op
			return string(edited)
		})
		require.NotPanics(t, func() {
			if function, err := frozenFunction(file, name); err == nil {
				batch, _ := frozenBatch(t, name)
				_, _ = function.Run(batch)
			}
		})
	})
}
