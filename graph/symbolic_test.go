package graph_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

func filled[E any](x E, shape ...int) G.Value {
	return tensor.New(tensor.WithShape(shape...), tensor.WithBacking(slices.Repeat([]E{x}, tensor.Shape(shape).TotalSize())))
}

// newCounter returns a function that adds the sum of its tokens to a parameter, counts its calls in a state,
// and returns both, as well as the tokens times a scale for each row.
func newCounter(t *testing.T) (f *graph.SymbolicFunction[float32], declarations *int) {
	declarations = new(int)
	specs := []graph.InputSpec{{Name: "tokens", Shape: "batch, steps", Dtype: tensor.Int}, {Name: "scale", Shape: "batch, 1"}, {Name: "rate"}}
	f, err := graph.NewStore[float32](graph.NewParams[float32](0), 1).Symbolic(graph.Training, specs, func(b *graph.Builder, in G.Nodes) G.Nodes {
		*declarations++
		tokens, total, calls := b.Convert(in[0], tensor.Float32), b.Param("total", nil, 1), b.State("calls")
		next := G.Nodes{b.Add(total, b.Mul(in[2], b.Sum(tokens))), b.Add(calls, b.Const(1))}
		b.Update(total, next[0])
		b.Update(calls, next[1])
		return append(next, b.Mul(tokens, in[1]))
	})
	require.NoError(t, err)
	return f, declarations
}

func counterInputs(batch, steps int) []G.Value {
	return []G.Value{filled(1, batch, steps), filled[float32](3, batch, 1), G.NewF32(1)}
}

func TestOneDeclarationServesEverySize(t *testing.T) {
	f, declarations := newCounter(t)
	total, calls := 0, 0
	for range 2 {
		for _, batch := range []int{1, 2, 9} {
			for _, steps := range []int{1, 2, 9, 17} {
				total, calls = total+batch*steps, calls+1
				want := append([]float64{float64(total), float64(calls)}, slices.Repeat([]float64{3}, batch*steps)...)
				require.Equal(t, want, call(t, f, counterInputs(batch, steps)...))
			}
		}
	}
	require.Equal(t, 12, *declarations)

	small, large := counterInputs(1, 1), counterInputs(9, 17)
	require.Zero(t, testing.AllocsPerRun(10, func() {
		_, _ = f.Call(small...)
		_, _ = f.Call(large[0], large[1], large[2])
	}))
}

func TestASymbolicFunctionForgetsOldSizesButNotItsState(t *testing.T) {
	f, declarations := newCounter(t)
	for steps := 1000; steps < 1080; steps++ {
		call(t, f, counterInputs(1, steps)...)
	}
	call(t, f, counterInputs(1, 1016)...)
	require.Equal(t, 80, *declarations)
	require.Equal(t, 82.0, call(t, f, counterInputs(1, 1000)...)[1])
	require.Equal(t, 81, *declarations)
}

func TestASymbolicFunctionNamesTheInputThatIsWrong(t *testing.T) {
	f, declarations := newCounter(t)
	for _, c := range []struct {
		input int
		value G.Value
		words string
	}{
		{0, filled(1, 2), `input "tokens" must have shape (batch, steps), but has (2)`},
		{1, filled[float32](1, 2, 2), `input "scale" must have shape (batch, 1), but has (2, 2)`},
		{1, filled[float32](1, 4, 1), `input "scale" of shape (batch, 1) has (4, 1), but an earlier axis has made batch 2`},
		{0, filled(1.0, 2, 3), `input "tokens" must be int, but is float64`},
		{2, nil, `input "rate" is nil`},
		{1, (*tensor.Dense)(nil), `input "scale" is nil`},
	} {
		inputs := counterInputs(2, 3)
		inputs[c.input] = c.value
		_, err := f.Call(inputs...)
		require.EqualError(t, err, c.words)
	}
	_, err := f.Call()
	require.ErrorContains(t, err, "takes 3 inputs")
	require.Zero(t, *declarations)

	for words, spec := range map[string]graph.InputSpec{
		`"0" in the shape`:   {Shape: "batch, 0"},
		`"n+1" in the shape`: {Shape: "n+1"},
		"at most 8 symbols":  {Shape: strings.Join(strings.Split("abcdefghi", ""), ",")},
		"uint16":             {Dtype: tensor.Uint16},
	} {
		spec.Name = "x"
		_, err := graph.NewStore[float32](nil, 0).Symbolic(graph.Training, []graph.InputSpec{spec}, func(*graph.Builder, G.Nodes) G.Nodes { return nil })
		require.ErrorContains(t, err, `input "x": `)
		require.ErrorContains(t, err, words)
	}
}

func TestAVariableCannotChangeItsShapeWithTheInputs(t *testing.T) {
	for name, declare := range map[string]func(b *graph.Builder, shape ...int) *G.Node{
		"state": func(b *graph.Builder, shape ...int) *G.Node { return b.State("state", shape...) },
		"param": func(b *graph.Builder, shape ...int) *G.Node { return b.Param("param", nil, shape...) },
	} {
		store := graph.NewStore[float32](graph.NewParams[float32](0), 0)
		f, err := store.Symbolic(graph.Training, []graph.InputSpec{{Name: "x", Shape: "m, n"}}, func(b *graph.Builder, in G.Nodes) G.Nodes {
			variable := declare(b, in[0].Shape()...)
			b.Update(variable, b.Add(variable, in[0]))
			return G.Nodes{variable}
		})
		require.NoError(t, err)
		call(t, f, filled[float32](1, 2, 3))
		for _, shape := range [][]int{{200, 3}, {3, 2}} {
			_, err = f.Call(filled[float32](1, shape...))
			require.ErrorContains(t, err, name)
			require.ErrorContains(t, err, "shape")
		}
		require.Equal(t, []float64{1, 1, 1, 1, 1, 1}, call(t, f, filled[float32](1, 2, 3)))
	}
}

func TestAStateIsWrittenOneRowAtATime(t *testing.T) {
	const rows = 1000
	for name, c := range map[string]struct {
		read func(b *graph.Builder, old, next, at *G.Node) *G.Node
		want []float64 // after the rows 3, 0 and 3 were written
	}{
		"a new row":    {func(b *graph.Builder, _, next, at *G.Node) *G.Node { return b.Gather(next, at, 0) }, []float64{5, 6}},
		"an old row":   {func(b *graph.Builder, old, _, at *G.Node) *G.Node { return b.Gather(old, at, 0) }, []float64{1, 2}},
		"all new rows": {func(b *graph.Builder, _, next, _ *G.Node) *G.Node { return b.Sum(next, 0) }, []float64{8, 10}},
		"old and new":  {func(b *graph.Builder, old, next, _ *G.Node) *G.Node { return b.Sum(b.Sub(next, old), 0) }, []float64{4, 4}},
	} {
		t.Run(name, func(t *testing.T) {
			params := graph.NewParams[float32](0)
			b, store := graph.NewBuilder(params, graph.Predicting), graph.NewStore[float32](params, 0)
			cache, at, row := b.State("cache", rows, 2), b.Input("at", 1), b.Input("row", 1, 2)
			next := b.Scatter(cache, at, row, 0)
			b.Update(cache, next)
			f, err := store.Compile(b, G.Nodes{at, row}, G.Nodes{c.read(b, cache, next, at)})
			require.NoError(t, err)
			require.NoError(t, f.Run(nil, []float32{3}, []float32{1, 2}))
			require.NoError(t, f.Run(nil, []float32{0}, []float32{3, 4}))
			require.ErrorContains(t, f.Run(nil, []float32{rows}, []float32{9, 9}), "out of range")
			require.Equal(t, c.want, call(t, f, filled[float32](3, 1), tensor.New(tensor.WithShape(1, 2), tensor.WithBacking([]float32{5, 6}))))
			require.Equal(t, append([]float32{3, 4, 0, 0, 0, 0, 5, 6}, make([]float32, 2*rows-8)...), store.Get("cache"))
			if name != "old and new" {
				profile, err := f.Profile(nil, []float32{3}, []float32{1, 2})
				require.NoError(t, err)
				require.Less(t, profile.ArenaBytes, rows*2*4, "there is no copy of the state:\n%v", profile)
			}
		})
	}
}

func TestSymbolicFunctionsThatUpdateNothingMayCompileAtOnce(t *testing.T) {
	store := graph.NewStore[float64](graph.NewParams[float64](1), 1)
	var group sync.WaitGroup
	for range 4 {
		f, err := store.Symbolic(graph.Predicting, []graph.InputSpec{{Name: "x", Shape: "n"}}, func(b *graph.Builder, in G.Nodes) G.Nodes {
			weights := b.Table(slices.Repeat([]float64{2}, in[0].DataSize()), in[0].DataSize())
			return G.Nodes{b.Sum(b.Mul(b.Mul(in[0], weights), b.Param("gain", layers.Constant(3), 1)))}
		})
		require.NoError(t, err)
		group.Go(func() {
			for n := 2; n < 20; n++ {
				outputs, err := f.Call(tensor.New(tensor.WithBacking(slices.Repeat([]float64{1}, n))))
				if assert.NoError(t, err) {
					assert.InDelta(t, 6*n, outputs[0].Data(), 0)
				}
			}
		})
	}
	group.Wait()
}
