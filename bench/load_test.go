package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/modelfile"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/train"
	"golang.org/x/sync/errgroup"
	"gorgonia.org/gorgonia"
)

// loadedNetwork is a stack of equal layers.
type loadedNetwork struct {
	Kind         string // dense, conv or embedding
	Depth, Width int
	Tokens       int // of an embedding
}

// loadedNetworks each have about 190 MB of weights.
var loadedNetworks = map[string]loadedNetwork{
	"dense-1":      {Kind: "dense", Depth: 1, Width: 6912},
	"dense-3":      {Kind: "dense", Depth: 3, Width: 4000},
	"dense-80":     {Kind: "dense", Depth: 80, Width: 768},
	"conv-5":       {Kind: "conv", Depth: 5, Width: 1024},
	"conv-80":      {Kind: "conv", Depth: 80, Width: 256},
	"embedding-1":  {Kind: "embedding", Depth: 1, Width: 768, Tokens: 62_000},
	"embedding-80": {Kind: "embedding", Depth: 80, Width: 128, Tokens: 4600},
}

const imageSide = 2

func (n loadedNetwork) inputs() int {
	return map[string]int{"dense": n.Width, "conv": imageSide * imageSide * n.Width, "embedding": 4}[n.Kind]
}

func (n loadedNetwork) forward(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	y := x
	switch n.Kind {
	case "conv":
		y = b.Reshape(x, x.Shape()[0], imageSide, imageSide, n.Width)
	case "embedding":
		y = b.Const(0)
	}
	for i := range n.Depth {
		switch name := fmt.Sprint("layer", i); n.Kind {
		case "dense":
			y = layers.ReLU(b, layers.Dense(b, name, y, n.Width))
		case "conv":
			y = layers.ReLU(b, layers.Conv2D(b, name, y, layers.Conv{Filters: n.Width, Size: 3, Padding: 1}))
		case "embedding":
			y = b.Add(y, layers.Embedding(b, name, x, layers.Vocabulary{Size: n.Tokens, Width: n.Width}))
		}
	}
	return y
}

func (n loadedNetwork) single() train.Network { return train.Network{Forward: n.forward} }

func (n loadedNetwork) multi() train.MultiNetwork {
	outputs := n.inputs()
	if n.Kind == "embedding" {
		outputs *= n.Width
	}
	return train.MultiNetwork{
		Inputs:  []train.Input{{Name: "x", Shape: []int{n.inputs()}}},
		Outputs: []train.Output{{Name: "y", Shape: []int{outputs}}},
		Forward: func(b *graph.Builder, x train.Nodes) train.Nodes {
			return train.Nodes{"y": b.Reshape(n.forward(b, x["x"]), x["x"].Shape()[0], outputs)}
		},
	}
}

// loadJob is one way to load one network.
type loadJob struct {
	Network loadedNetwork
	Way     string
	Path    string
}

const (
	byLoad      = "train.Load"
	byLoadMulti = "train.LoadMulti"
	byStream    = "train.Read" // from a reader that does not tell its length
	byTorch     = "ReadTorch"
	byModels    = "models.Load"
)

func waysToLoad(n loadedNetwork) []string {
	ways := []string{byLoad, byLoadMulti, byStream, byTorch}
	if n.Kind == "dense" { // the ready-made models have no other large layers
		ways = append(ways, byModels)
	}
	return ways
}

func newLoadJob(tb testing.TB, n loadedNetwork, way string) loadJob {
	job := loadJob{n, way, filepath.Join(tb.TempDir(), "model")}
	switch way {
	case byTorch:
		require.NoError(tb, modelfile.Save(job.Path, n.stateDict()))
	case byModels:
		mlp := models.MLP{Hidden: slices.Repeat([]int{n.Width}, n.Depth+1), Epochs: 1}
		inputs, err := data.NewTable(squares("x", 20))
		require.NoError(tb, err)
		model, err := mlp.Fit(tb.Context(), inputs, squares("y", 20))
		require.NoError(tb, err)
		require.NoError(tb, model.Save(job.Path))
	default:
		model, err := train.NewMulti[float32](n.multi(), 1)
		require.NoError(tb, err)
		require.NoError(tb, model.Save(job.Path))
	}
	return job
}

// stateDict has PyTorch's shapes.
func (n loadedNetwork) stateDict() *modelfile.File {
	shape := map[string][]int{"dense": {n.Width, n.Width}, "conv": {n.Width, n.Width, 3, 3}, "embedding": {n.Tokens, n.Width}}[n.Kind]
	size := 1
	for _, length := range shape {
		size *= length
	}
	values := slices.Repeat([]float32{1 / float32(n.Width)}, size)
	file := &modelfile.File{Tensors: map[string]modelfile.Tensor{}}
	for i := range n.Depth {
		file.Tensors[fmt.Sprint("layer", i, ".weight")] = modelfile.NewTensor(shape, values)
		if n.Kind != "embedding" {
			file.Tensors[fmt.Sprint("layer", i, ".bias")] = modelfile.NewTensor([]int{n.Width}, values[:n.Width])
		}
	}
	return file
}

// squares gives a column of different numbers.
func squares(name string, rows int) *data.Column {
	values := make([]float64, rows)
	for i := range values {
		values[i] = float64(i*i) + 0.5
	}
	return data.Numbers(name, values)
}

// load returns a function that predicts so many rows. It calls begin once all is ready for loading.
func (job loadJob) load(tb testing.TB, begin func()) (predict func(rows int) error) {
	var model *train.Model[float32]
	file, err := os.Open(job.Path)
	require.NoError(tb, err)
	defer file.Close()
	if job.Way == byTorch {
		model, err = train.New[float32](job.Network.single(), job.Network.inputs(), 1)
		require.NoError(tb, err)
	}
	begin()
	switch job.Way {
	case byLoad:
		model, err = train.Load[float32](job.Path, job.Network.single())
	case byLoadMulti:
		multi, err := train.LoadMulti[float32](job.Path, job.Network.multi())
		require.NoError(tb, err)
		model = multi.Model
	case byStream:
		saved, readErr := train.Read(struct{ io.Reader }{file})
		require.NoError(tb, readErr)
		model, err = train.Restore[float32](saved, job.Network.single())
	case byTorch:
		err = model.ReadTorch(file)
	case byModels:
		ready, err := models.Load(job.Path)
		require.NoError(tb, err)
		return func(rows int) error {
			inputs, err := data.NewTable(squares("x", rows))
			if err == nil {
				_, err = ready.Predict(tb.Context(), inputs)
			}
			return err
		}
	}
	require.NoError(tb, err)
	return func(rows int) error {
		_, err := model.Predict(data.NewMatrix[float32](rows, model.Inputs()))
		return err
	}
}

func (job loadJob) fileBytes(tb testing.TB) float64 {
	info, err := os.Stat(job.Path)
	require.NoError(tb, err)
	return float64(info.Size())
}

// serve predicts batches of several sizes from several goroutines.
func serve(tb testing.TB, predict func(rows int) error, sizes ...int) {
	var group errgroup.Group
	for _, rows := range slices.Repeat(sizes, 4) {
		group.Go(func() error { return predict(rows) })
	}
	require.NoError(tb, group.Wait())
}

func liveHeap() float64 {
	runtime.GC()
	runtime.GC() // the first only ages what a sync.Pool holds
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func TestALoadedModelHoldsItsWeightsOnce(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2)) // each core has its own activations
	for _, n := range []loadedNetwork{
		{Kind: "dense", Depth: 2, Width: 768},
		{Kind: "conv", Depth: 1, Width: 768},
		{Kind: "embedding", Depth: 2, Width: 64, Tokens: 10_000},
	} {
		for _, way := range waysToLoad(n) {
			job := newLoadJob(t, n, way)
			before := liveHeap()
			predict := job.load(t, func() {})
			serve(t, predict, 1, 2)
			require.InDelta(t, 1, (liveHeap()-before)/job.fileBytes(t), 0.1, "%s by %s", n.Kind, way)
			runtime.KeepAlive(predict)
		}
	}
}

const loadJobVariable = "XIGUA_LOAD_JOB"

// BenchmarkLoad loads in a fresh process, and reports in multiples of the file's size: how far the resident
// memory rose (peak), and the live heap after loading (held) and after serving batches of up to 64 rows (served).
func BenchmarkLoad(b *testing.B) {
	if runtime.GOOS != "linux" {
		b.Skip("reads the peak from /proc")
	}
	if text := os.Getenv(loadJobVariable); text != "" {
		var job loadJob
		require.NoError(b, json.Unmarshal([]byte(text), &job))
		job.measure(b)
		return
	}
	for _, name := range slices.Sorted(maps.Keys(loadedNetworks)) {
		for _, way := range waysToLoad(loadedNetworks[name]) {
			b.Run(name+"/"+way, func(b *testing.B) {
				job := newLoadJob(b, loadedNetworks[name], way)
				for b.Loop() {
					for unit, value := range job.measureInChild(b) {
						b.ReportMetric(value, unit)
					}
				}
			})
		}
	}
}

func (job loadJob) measureInChild(b *testing.B) (figures map[string]float64) {
	text, err := json.Marshal(job)
	require.NoError(b, err)
	child := exec.CommandContext(b.Context(), os.Args[0], "-test.run=^$", "-test.bench=^BenchmarkLoad$", "-test.benchtime=1x")
	child.Env = append(os.Environ(), loadJobVariable+"="+string(text))
	output, err := child.CombinedOutput()
	require.NoError(b, err, "%s", output)
	text, err = os.ReadFile(job.Path + ".json")
	require.NoError(b, err)
	require.NoError(b, json.Unmarshal(text, &figures))
	return figures
}

// measure writes its figures beside the model.
func (job loadJob) measure(b *testing.B) {
	var resident float64
	var start time.Time
	heap, size := liveHeap(), job.fileBytes(b)
	predict := job.load(b, func() {
		debug.FreeOSMemory()
		require.NoError(b, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)) // resets the peak
		resident, start = peakResident(b), time.Now()
	})
	figures := map[string]float64{"ns/op": float64(time.Since(start))}
	figures["peak"] = (peakResident(b) - resident) / size
	figures["held"] = (liveHeap() - heap) / size
	serve(b, predict, 1, 7, 64)
	figures["served"] = (liveHeap() - heap) / size
	runtime.KeepAlive(predict)
	text, err := json.Marshal(figures)
	require.NoError(b, err)
	require.NoError(b, os.WriteFile(job.Path+".json", text, 0o600))
}

func peakResident(b *testing.B) float64 {
	status, err := os.ReadFile("/proc/self/status")
	require.NoError(b, err)
	_, figure, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes float64
	_, err = fmt.Sscan(figure, &kilobytes)
	require.NoError(b, err)
	return kilobytes * 1024
}
