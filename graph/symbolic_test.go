package graph_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

func filled[E graph.Element](x E, shape ...int) graph.Tensor {
	return graph.NewTensor(slices.Repeat([]E{x}, tensor.Shape(shape).TotalSize()), shape...)
}

func newSymbolic(declare func(b *graph.Builder) G.Nodes) *graph.Symbolic[float32] {
	return graph.NewSymbolic(graph.NewStore[float32](graph.NewParams[float32](0), 1), graph.Training, declare)
}

func callFor(t *testing.T, s *graph.Symbolic[float32], batch graph.Tensors) []float64 {
	t.Helper()
	f, err := s.For(batch)
	require.NoError(t, err)
	return call(t, f, batch)
}

// newCounter returns a function that adds the sum of its tokens to a parameter, counts its calls in a state,
// and returns both, as well as the tokens times a scale for each row.
func newCounter() (f *graph.Symbolic[float32], declarations *int) {
	declarations = new(int)
	return newSymbolic(func(b *graph.Builder) G.Nodes {
		*declarations++
		tokens, total, calls := b.Convert(b.Ints("tokens", "batch, steps"), tensor.Float32), b.Param("total", nil, 1), b.State("calls")
		scaled := b.Mul(tokens, b.Floats("scale", "batch, 1"))
		next := G.Nodes{b.Add(total, b.Mul(b.Floats("rate", ""), b.Sum(tokens))), b.Add(calls, b.Const(1))}
		b.Update(total, next[0])
		b.Update(calls, next[1])
		return append(next, scaled)
	}), declarations
}

func counterInputs(batch, steps int) graph.Tensors {
	return graph.Tensors{"tokens": filled(1, batch, steps), "scale": filled[uint8](3, batch, 1), "rate": graph.NewScalar(1.0), "unused": {}}
}

func TestOneDeclarationServesEverySize(t *testing.T) {
	s, declarations := newCounter()
	total, calls := 0, 0
	for range 2 {
		for _, batch := range []int{1, 2, 9} {
			for _, steps := range []int{1, 2, 9, 17} {
				total, calls = total+batch*steps, calls+1
				want := append([]float64{float64(total), float64(calls)}, slices.Repeat([]float64{3}, batch*steps)...)
				require.Equal(t, want, callFor(t, s, counterInputs(batch, steps)))
			}
		}
	}
	require.Equal(t, 12, *declarations)

	batches := []graph.Tensors{counterInputs(1, 1), counterInputs(9, 17)}
	require.Zero(t, testing.AllocsPerRun(10, func() {
		for _, batch := range batches {
			f, _ := s.For(batch)
			_ = f.RunOn(batch)
		}
	}))
}

func TestASymbolicFunctionForgetsOldSizesButNotItsState(t *testing.T) {
	s, declarations := newCounter()
	for steps := 1000; steps < 1080; steps++ {
		callFor(t, s, counterInputs(1, steps))
	}
	callFor(t, s, counterInputs(1, 1016))
	require.Equal(t, 80, *declarations)
	require.Equal(t, 82.0, callFor(t, s, counterInputs(1, 1000))[1])
	require.Equal(t, 81, *declarations)
}

func TestASymbolicFunctionNamesTheInputThatIsWrong(t *testing.T) {
	fresh, _ := newCounter()
	compiled, _ := newCounter()
	callFor(t, compiled, counterInputs(2, 3))
	for words, wrong := range map[string]graph.Tensors{
		`input "tokens" must have shape (batch, steps), but has (2)`:                         {"tokens": filled(1, 2)},
		`input "scale" must have shape (batch, 1), but has (2, 2)`:                           {"scale": filled(1, 2, 2)},
		`input "scale" of shape (batch, 1) has (4, 1), but an earlier axis has made batch 2`: {"scale": filled(1, 4, 1)},
		`input "tokens" must hold integers, but is a []float64`:                              {"tokens": filled(1.0, 2, 3)},
		`input "rate": it has no elements`:                                                   {"rate": {}},
		`input "rate" must have shape (), but has (2)`:                                       {"rate": filled(1, 2)},
		`input "tokens": its 5 elements do not fit its shape (2, 3)`:                         {"tokens": graph.NewTensor(make([]int, 5), 2, 3)},
		`input "tokens": its 5 elements do not fit its shape (2, -1)`:                        {"tokens": graph.NewTensor(make([]int, 5), 2, -1)},
		`input "tokens": its 1 elements do not fit its shape (-1, -1)`:                       {"tokens": graph.NewTensor(make([]int, 1), -1, -1)},
		`input "tokens": its 1 elements do not fit its shape (0, -1)`:                        {"tokens": graph.NewTensor(make([]int, 1), 0, -1)},
	} {
		batch := counterInputs(2, 3)
		maps.Copy(batch, wrong)
		for _, s := range []*graph.Symbolic[float32]{fresh, compiled} {
			_, err := s.For(batch)
			require.EqualError(t, err, words)
		}
	}
	_, err := compiled.For(graph.Tensors{"token": {}, "scale": {}})
	require.EqualError(t, err, `input "tokens" is missing: the batch has ["scale" "token"]`)
}

func TestInputsAreDeclaredWhereTheyAreUsed(t *testing.T) {
	b := newBuilder()
	b.SetLengths(func(symbol string) int { return len(symbol) })
	x := b.Floats("x", "batch, 2, n")
	require.Same(t, x, b.Floats("x", "batch,2,n"))
	require.Equal(t, []graph.BatchInput{{Name: "x", Axes: []string{"batch", "2", "n"}, Node: x}}, b.BatchInputs())
	require.Equal(t, tensor.Shape{5, 2, 1}, x.Shape())
	b.Ints("x", "batch, 2, n")
	require.EqualError(t, b.Err(), `input "x" is declared as x(batch, 2, n) of floats and then as x(batch, 2, n) of integers`)

	for shape, words := range map[string]string{
		"batch, 0": `"0" in the shape`, "n+1": `"n+1" in the shape`, "a,b,c,d,e,f,g,h,i": "at most 8 symbols", "batch": "no batch gives its length",
	} {
		b := newBuilder()
		b.Floats("x", shape)
		require.ErrorContains(t, b.Err(), `input "x"`)
		require.ErrorContains(t, b.Err(), words)
	}
}

func TestATensorConvertsAndCopiesItsElements(t *testing.T) {
	own := []float32{1.5, -2.5, 0, 4, 5, 6}
	x := graph.NewTensor(own, -1, 3)
	require.Equal(t, "(2, 3) [1.5 -2.5 0 4 5 6]", x.String())
	require.Same(t, &own[0], &x.Float32s()[0])
	require.Equal(t, []int{1, -2, 0, 4, 5, 6}, x.Ints())
	require.Equal(t, []float64{1, 0}, graph.NewTensor([]bool{true, false}).Float64s())

	var copied graph.Tensor
	copied.CopyFrom(x)
	own[0] = 9
	require.Equal(t, "(2, 3) [1.5 -2.5 0 4 5 6]", copied.String())
	require.Zero(t, testing.AllocsPerRun(5, func() { copied.CopyFrom(x) }))
	require.Equal(t, x, copied)
}

func TestAVariableCannotChangeItsShapeWithTheInputs(t *testing.T) {
	for name, declare := range map[string]func(b *graph.Builder, shape ...int) *G.Node{
		"state": func(b *graph.Builder, shape ...int) *G.Node { return b.State("state", shape...) },
		"param": func(b *graph.Builder, shape ...int) *G.Node { return b.Param("param", nil, shape...) },
	} {
		s := newSymbolic(func(b *graph.Builder) G.Nodes {
			x := b.Floats("x", "m, n")
			variable := declare(b, x.Shape()...)
			b.Update(variable, b.Add(variable, x))
			return G.Nodes{variable}
		})
		callFor(t, s, graph.Tensors{"x": filled(1, 2, 3)})
		for _, shape := range [][]int{{200, 3}, {3, 2}} {
			_, err := s.For(graph.Tensors{"x": filled(1, shape...)})
			require.ErrorContains(t, err, name)
			require.ErrorContains(t, err, "shape")
		}
		require.Equal(t, []float64{1, 1, 1, 1, 1, 1}, callFor(t, s, graph.Tensors{"x": filled(1, 2, 3)}))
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
			require.Equal(t, c.want, call(t, f, graph.Tensors{"at": filled(3, 1), "row": graph.NewTensor([]float32{5, 6}, 1, 2)}))
			require.Equal(t, append([]float32{3, 4, 0, 0, 0, 0, 5, 6}, make([]float32, 2*rows-8)...), store.Get("cache"))
			if name != "old and new" {
				profile, err := f.Profile(nil, []float32{3}, []float32{1, 2})
				require.NoError(t, err)
				require.Less(t, profile.ArenaBytes, rows*2*4, "there is no copy of the state:\n%v", profile)
			}
		})
	}
}
