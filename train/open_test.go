package train_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/modelfile"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

type declaration = func(b *graph.Builder) *gorgonia.Node

// randomOf returns whole numbers from 0 to 4 as ints, which serve as floats and as tokens.
func randomOf(shape ...int) graph.Tensor {
	size := 1
	for _, length := range shape {
		size *= length
	}
	random, values := rand.New(rand.NewPCG(uint64(size), 1)), make([]int, size)
	for i := range values {
		values[i] = random.IntN(5)
	}
	return graph.NewTensor(values, shape...)
}

// withSavedForm runs a function once, and returns it with its saved form.
func withSavedForm(t *testing.T, declare declaration, example ...int) (*train.Function[float32], *train.Runner[float32], error) {
	t.Helper()
	f := train.NewSession[float32](1).Function(declare)
	_, err := f.Run(graph.Tensors{"x": randomOf(example...)})
	require.NoError(t, err)
	f.Reset()
	var file bytes.Buffer
	refusal := f.Write(&file)
	require.NoError(t, train.NewSession[float32](1).Read(bytes.NewReader(file.Bytes())), "the weights are saved in any case")
	r, err := train.OpenFrom[float32](&file)
	require.Equal(t, fmt.Sprint(err), fmt.Sprint(refusal), "saving says what opening will")
	return f, r, err
}

func sequences(b *graph.Builder) *gorgonia.Node { return b.Floats("x", "batch, steps, 3") }

func tinyTransformer(b *graph.Builder) *gorgonia.Node {
	words := layers.Vocabulary{Size: 5, Width: 4}
	x := layers.PositionsUpTo(b, "positions", layers.Embedding(b, "words", b.Ints("x", "batch, steps"), words), layers.Places{Count: 40})
	x = b.Add(x, layers.Attention(b, "attend", layers.RMSNorm(b, "norm", x, layers.Norm{}), layers.Heads{Count: 2, Causal: true, Rotary: 100}))
	return layers.Unembed(b, "words", x, words)
}

func tinyUNet(b *graph.Builder) *gorgonia.Node {
	x := b.Floats("x", "batch, height, width, 2")
	low := layers.MaxPool(b, layers.Conv2D(b, "down", x, layers.Conv{Filters: 2, Size: 3, Padding: 1, Stride: 2}), layers.Pool{Size: 2})
	up := layers.ConvTranspose2D(b, "up", layers.GroupNorm(b, "norm", low, layers.Norm{Groups: 1}), layers.Conv{Filters: 2, Size: 4, Stride: 4})
	return b.Sub(x, up)
}

// table declares a constant with a row for each step.
func table(b *graph.Builder, steps int, at func(step, feature int) float64) *gorgonia.Node {
	values := make([]float64, steps*3)
	for i := range values {
		values[i] = at(i/3, i%3)
	}
	return b.Table(values, steps, 3)
}

func TestASavedFunctionGivesWhatItsSourceDoes(t *testing.T) {
	for name, c := range map[string]struct {
		declare declaration
		shapes  [][]int
		refused []int
		because string
	}{
		"transformer": {tinyTransformer, [][]int{{2, 5}, {1, 1}, {1, 7}, {3, 1}, {4, 4}, {21, 40}}, []int{1, 41}, "to 40"},
		"u-net":       {tinyUNet, [][]int{{2, 8, 8, 2}, {1, 4, 4, 2}, {3, 4, 44, 2}, {1, 36, 12, 2}}, []int{1, 7, 8, 2}, "height 7"},
		"stacked recurrence": {func(b *graph.Builder) *gorgonia.Node {
			return layers.GRU(b, "gru", sequences(b), layers.Recurrent{Units: 2, Layers: 2, Bidirectional: true})
		}, [][]int{{2, 5, 3}, {1, 1, 3}, {1, 2, 3}, {2, 1, 3}, {7, 100, 3}}, nil, ""},
		"numbers from lengths": {func(b *graph.Builder) *gorgonia.Node {
			x := sequences(b)
			steps := x.Shape()[1]
			later := b.SliceAlong(x, 1, 1, steps)
			return b.Scale(1/math.Sqrt(float64(steps)), b.Sub(b.Mean(b.Reshape(later, -1, 3), 0), b.Select(x, 1, -1)))
		}, [][]int{{2, 5, 3}, {1, 2, 3}, {1, 3, 3}, {9, 300, 3}}, []int{2, 1, 3}, "steps 1"},
		"every other step": {func(b *graph.Builder) *gorgonia.Node {
			x := sequences(b)
			return b.Slice(x, nil, gorgonia.S(0, x.Shape()[1], 2))
		}, [][]int{{2, 5, 3}, {2, 6, 3}, {1, 1, 3}, {1, 2, 3}, {1, 101, 3}}, nil, ""},
		"tables": {func(b *graph.Builder) *gorgonia.Node {
			x := sequences(b)
			steps := x.Shape()[1]
			countdown := table(b, steps, func(step, feature int) float64 { return float64(steps - step + 2*feature) })
			return b.Add(b.Mul(x, countdown), table(b, min(steps, 600), func(step, feature int) float64 { return math.Sin(float64(step * feature)) }))
		}, [][]int{{2, 5, 3}, {1, 1, 3}, {1, 600, 3}, {2, 333, 3}}, []int{2, 601, 3}, "to 600"},
		"a branch on the length": {func(b *graph.Builder) *gorgonia.Node {
			x := sequences(b)
			if steps := x.Shape()[1]; steps > 100 || steps < 7 {
				return b.Tanh(x)
			}
			return b.Sigmoid(x)
		}, [][]int{{2, 5, 3}, {2, 6, 3}, {2, 7, 3}, {1, 100, 3}}, []int{2, 101, 3}, "7 to 100"},
		"a symbol that a weight fixes": {func(b *graph.Builder) *gorgonia.Node {
			return layers.Dense(b, "dense", b.Floats("x", "batch, features"), 2)
		}, [][]int{{1, 11}, {50, 11}}, []int{2, 12}, "features 11"},
	} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && name != "tables" {
				t.Skip("it declares dozens of graphs")
			}
			f, r, err := withSavedForm(t, c.declare, c.shapes[0]...)
			require.NoError(t, err)
			for _, shape := range c.shapes {
				batch := graph.Tensors{"x": randomOf(shape...)}
				want, err := f.Run(batch)
				require.NoError(t, err)
				got, err := r.Run(batch)
				require.NoError(t, err)
				require.Equal(t, want.Shape, got["output"].Shape)
				require.InDeltaSlice(t, want.Float32s(), got["output"].Float32s(), 1e-6, shape)
			}
			if c.refused != nil {
				_, err = r.Run(graph.Tensors{"x": randomOf(c.refused...)})
				require.ErrorContains(t, err, c.because)
			}
		})
	}
}

func TestWhatHasNoSavedFormIsNamed(t *testing.T) {
	for want, declare := range map[string]declaration{
		"other ops at other sizes": func(b *graph.Builder) *gorgonia.Node {
			x := sequences(b)
			for range x.Shape()[1] {
				x = b.Tanh(x)
			}
			return x
		},
		"no simple formula": func(b *graph.Builder) *gorgonia.Node {
			x := sequences(b)
			return b.Scale(math.Log(float64(x.Shape()[1])), x)
		},
		"values of a constant": func(b *graph.Builder) *gorgonia.Node {
			x := sequences(b)
			steps := x.Shape()[1]
			return b.Add(x, table(b, steps, func(step, _ int) float64 { return math.Sin(float64(step) / float64(steps)) }))
		},
		"Go code": func(b *graph.Builder) *gorgonia.Node { return b.Do(gorgonia.Sparsemax(b.Reshape(sequences(b), -1, 3))) },
	} {
		_, _, err := withSavedForm(t, declare, 2, 3, 3)
		require.ErrorIs(t, err, train.ErrNeedsSource)
		require.ErrorContains(t, err, want)
	}
}

func TestEachCallerHasItsOwnState(t *testing.T) {
	if testing.Short() {
		t.Skip("it declares dozens of graphs")
	}
	f, r, err := withSavedForm(t, func(b *graph.Builder) *gorgonia.Node {
		return layers.Attention(b, "attend", b.Floats("x", "batch, steps, 4"), layers.Heads{Count: 2, KeyCount: 1, Causal: true, Rotary: 100, Cache: 24})
	}, 2, 3, 4)
	require.NoError(t, err)
	_, err = r.Run(graph.Tensors{"x": randomOf(1, 1, 3)})
	require.ErrorContains(t, err, "NewCaller")
	first, second := r.NewCaller(), r.NewCaller()
	for _, rows := range []int{1, 3} {
		for _, steps := range []int{5, 1, 1, 2} {
			batch := graph.Tensors{"x": randomOf(rows, steps, 4)}
			want, err := f.Run(batch)
			require.NoError(t, err)
			got, err := first.Run(batch)
			require.NoError(t, err)
			require.Equal(t, want, got["output"])
			_, err = second.Run(graph.Tensors{"x": randomOf(2, 1, 4)})
			require.NoError(t, err)
		}
		f.Reset()
		first.Reset()
	}
}

func TestASessionIsSavedWithItsFunctionsAndTrainsOn(t *testing.T) {
	encode := func(b *graph.Builder) *gorgonia.Node { return layers.Dense(b, "encoder", b.Floats("x", "batch, 3"), 2) }
	loss := func(b *graph.Builder) *gorgonia.Node {
		return b.Mean(b.Square(layers.Dense(b, "decoder", encode(b), 3)))
	}
	s, batch := train.NewSession[float64](1), graph.Tensors{"x": randomOf(4, 3), "code": randomOf(5, 2)}
	step := s.Step(nil, loss)
	_, err := step.Run(batch)
	require.NoError(t, err)
	decode := s.MultiFunction(func(b *graph.Builder) train.Nodes {
		y := layers.Dense(b, "decoder", b.Floats("code", "batch, 2"), 3)
		return train.Nodes{"y": y, "best": b.ArgMax(y, -1)}
	})
	path := filepath.Join(t.TempDir(), "m.safetensors")
	require.NoError(t, s.Save(path, train.Functions{"encode": s.Function(encode), "decode": decode}))

	file, err := train.Open[float64](path)
	require.NoError(t, err)
	_, err = file.Run(batch)
	require.ErrorContains(t, err, `["decode" "encode"]`)
	r, err := file.Function("decode")
	require.NoError(t, err)
	require.Equal(t, []train.TensorSpec{{Name: "code", Shape: "batch, 2"}}, r.Inputs())
	require.Equal(t, train.TensorSpec{Name: "y", Shape: "batch, 3"}, r.Outputs()[1])
	require.True(t, r.Outputs()[0].IsInteger)
	want, err := decode.Run(batch)
	require.NoError(t, err)
	got, err := r.Run(batch)
	require.NoError(t, err)
	require.Equal(t, want, got)

	resumed := train.NewSession[float64](2)
	require.NoError(t, resumed.Load(path))
	wantLoss, err := step.Run(batch)
	require.NoError(t, err)
	gotLoss, err := resumed.Step(nil, loss).Run(batch)
	require.NoError(t, err)
	require.Equal(t, wantLoss, gotLoss)

	require.ErrorContains(t, resumed.Save(path, train.Functions{"decode": decode}), "another session")
	require.ErrorContains(t, s.Save(path, train.Functions{"decode": (*train.Function[float64])(nil)}), "nil")
	_, err = train.Load[float64](path, train.Network{})
	require.ErrorContains(t, err, "Session.Load")
}

func TestAModelIsServedToManyGoroutines(t *testing.T) {
	for name, inputs := range map[string]int{"series": 12, "tokens": 5} {
		if testing.Short() && name == "tokens" {
			continue
		}
		m, err := train.New[float32](train.Network{Forward: layers.Sequential(torchNetworks[name]...), Activate: layers.Softmax}, inputs, 1)
		require.NoError(t, err)
		m.Metadata["by"] = "me"
		var file bytes.Buffer
		require.NoError(t, m.Write(&file))
		r, err := train.OpenFrom[float32](&file)
		require.NoError(t, err)
		require.Equal(t, map[string]string{"by": "me"}, r.Metadata)
		var group sync.WaitGroup
		for _, rows := range []int{1, 3, 3, 257} {
			group.Go(func() {
				x := randomOf(rows, inputs).Float32s()
				for i := range x {
					x[i] = min(x[i], 3)
				}
				want, err := m.Predict(data.Matrix[float32]{Rows: rows, Cols: inputs, Values: x})
				assert.NoError(t, err)
				got, err := r.Run(graph.Tensors{"input": graph.NewTensor(x, rows, inputs)})
				assert.NoError(t, err)
				assert.Equal(t, graph.NewTensor(want.Values, rows, 2), got["output"], name)
			})
		}
		group.Wait()
		for _, bad := range []graph.Tensor{{}, randomOf(3, 2), randomOf(inputs), graph.NewTensor(make([]float32, 6), 3, inputs)} {
			_, err = r.Run(graph.Tensors{"input": bad})
			require.ErrorContains(t, err, `input "input"`)
		}
	}
}

func TestAMultiModelIsServedByItsNames(t *testing.T) {
	m, err := train.NewMulti[float32](train.MultiNetwork{
		Inputs:  []train.Input{{Name: "series", Shape: []int{4, 3}}, {Name: "age", Shape: []int{1}}},
		Outputs: []train.Output{{Name: "risk", Shape: []int{4, 2}, Activate: layers.Sigmoid}},
		Forward: func(b *graph.Builder, in train.Nodes) train.Nodes {
			return train.Nodes{"risk": b.Add(layers.Dense(b, "dense", in["series"], 2), b.Reshape(in["age"], -1, 1, 1))}
		},
	}, 1)
	require.NoError(t, err)
	var file bytes.Buffer
	require.NoError(t, m.Write(&file))
	r, err := train.OpenFrom[float64](&file)
	require.NoError(t, err)
	series, age := randomOf(3, 4, 3), randomOf(3, 1)
	want, err := m.Predict(train.Matrices[float32]{"series": {Rows: 3, Cols: 12, Values: series.Float32s()}, "age": {Rows: 3, Cols: 1, Values: age.Float32s()}})
	require.NoError(t, err)
	got, err := r.Run(graph.Tensors{"series": series, "age": age})
	require.NoError(t, err)
	require.Equal(t, []int{3, 4, 2}, got["risk"].Shape)
	require.InDeltaSlice(t, want["risk"].Values, got["risk"].Float64s(), 1e-6)
}

func TestAFileWithoutAGraphLoadsButDoesNotOpen(t *testing.T) {
	network := train.Network{Forward: func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
		return b.Add(layers.Dense(b, "dense", x, 3), b.Table([]float64{1, 4, 2}, 3))
	}}
	m, err := train.New[float32](network, 2, 1)
	require.NoError(t, err)
	var file bytes.Buffer
	require.NoError(t, m.Write(&file))
	saved, err := train.Read(bytes.NewReader(file.Bytes()))
	require.NoError(t, err)
	loaded, err := train.Restore[float32](saved, network)
	require.NoError(t, err)
	require.Equal(t, m.Params().Names(), loaded.Params().Names(), "the graph's constants are no parameters")
	require.Empty(t, loaded.Metadata)

	parts, err := modelfile.Read(&file)
	require.NoError(t, err)
	delete(parts.Metadata, "xigua.graph")
	old, err := parts.Marshal()
	require.NoError(t, err)
	_, err = train.OpenFrom[float32](bytes.NewReader(old))
	require.ErrorIs(t, err, train.ErrNeedsSource)

	m.Metadata[modelfile.ArchitectureKey] = "{}"
	require.NoError(t, m.Write(&file))
	require.NotContains(t, file.String(), "xigua.graph")
	_, err = train.OpenFrom[float32](&file)
	require.ErrorContains(t, err, "models.Load")
}

func TestALoadedSessionPredictsWithNoRandomWeights(t *testing.T) {
	trained, step := sessionWith(meanScaled)
	mustRun(t, step.Run, xs(3))
	var file bytes.Buffer
	require.NoError(t, trained.Write(&file, nil))

	s := train.NewSession[float64](1)
	require.NoError(t, s.Read(&file))
	require.NoError(t, s.Copy("w", "twin"))
	by := func(name string) *train.Function[float64] {
		return s.Function(func(b *graph.Builder) *gorgonia.Node { return scaledBy(b, name) })
	}
	require.Equal(t, []float64{-2}, mustRun(t, by("w").Run, xs(1)).Float64s())
	require.Equal(t, []float64{-2}, mustRun(t, by("twin").Run, xs(1)).Float64s())
	head := by("head")
	for range 2 {
		_, err := head.Run(xs(1))
		require.ErrorContains(t, err, `the function needs "head"`)
	}
	s.Step(nil, func(b *graph.Builder) *gorgonia.Node { return b.Mean(scaledBy(b, "head")) })
	require.Equal(t, []float64{1}, mustRun(t, head.Run, xs(1)).Float64s(), "it is a new layer")
}
