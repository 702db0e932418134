package graph_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/kernel/tiertest"
	"github.com/xigua-nn/xigua/layers"
	"gonum.org/v1/gonum/floats"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// A looper is Builder.Scan, or something that means the same.
type looper func(b *graph.Builder, l graph.Loop, body graph.Body) (final, stacked G.Nodes)

// writtenOut declares the body once for each step.
func writtenOut(b *graph.Builder, l graph.Loop, body graph.Body) (final, stacked G.Nodes) {
	if len(l.Sequences) > 0 {
		l.Steps = l.Sequences[0].Shape()[0]
	}
	count := l.Steps
	if l.Count != nil {
		count = l.Count.Value().Data().(int)
	}
	final, byStep := l.States, make([]G.Nodes, l.Steps)
	for i := range l.Steps {
		step := i
		if l.Reverse && i < count {
			step = count - 1 - i
		}
		var parts G.Nodes
		for _, x := range l.Sequences {
			parts = append(parts, b.Gather(x, b.Const(float64(step)), 0))
		}
		next, outputs := body(final, parts)
		for _, y := range outputs {
			if i >= count {
				y = b.Zeros(y.Shape()...)
			}
			byStep[step] = append(byStep[step], b.Reshape(y, append([]int{1}, y.Shape()...)...))
		}
		if i < count {
			final = next
		}
	}
	for k := range byStep[0] {
		var parts G.Nodes
		for _, outputs := range byStep {
			parts = append(parts, outputs[k])
		}
		stacked = append(stacked, b.Concat(0, parts...))
	}
	return final, stacked
}

func integer(b *graph.Builder, value int) *G.Node {
	return G.NewScalar(b.Graph(), tensor.Int, G.WithName(fmt.Sprint("integer", len(b.Graph().AllNodes()))), G.WithValue(value))
}

// given declares a parameter with these values, or else with some that its name decides.
func given(b *graph.Builder, name string, numbers []float64, shape ...int) *G.Node {
	n := b.Param(name, nil, shape...)
	if numbers == nil {
		numbers = goldenNumbers(int(name[0])*7, n.DataSize())
	}
	if err := G.Let(n, variable(G.NewGraph(), n.Dtype(), name, numbers, shape...).Value()); err != nil {
		b.Do(nil, err)
	}
	return n
}

func training[T graph.Float]() *graph.Builder {
	return graph.NewBuilder(graph.NewParams[T](1), graph.Training)
}

// loopCases each return some results of a loop of 4 steps, which has the Count and Reverse of l.
var loopCases = map[string]func(b *graph.Builder, scan looper, l graph.Loop) G.Nodes{
	"a recurrent layer": func(b *graph.Builder, scan looper, l graph.Loop) G.Nodes {
		l.States, l.Sequences = G.Nodes{given(b, "h", nil, 2, 3)}, G.Nodes{given(b, "x", nil, 4, 2, 3)}
		w, bias := given(b, "w", nil, 3, 3), given(b, "bias", nil, 3)
		return slices.Concat(scan(b, l, func(states, parts G.Nodes) (next, outputs G.Nodes) {
			h := b.Apply(G.Tanh, b.Add(b.MatMul(b.Mul(states[0], parts[0]), w), bias))
			return G.Nodes{h}, G.Nodes{h, b.Sum(b.Mul(h, parts[0]))}
		}))
	},
	"scalars that change places": func(b *graph.Builder, scan looper, l graph.Loop) G.Nodes {
		a := b.Sum(given(b, "a", nil, 1))
		l.States, l.Steps = G.Nodes{a, b.Const(0.5), a}, 4
		return slices.Concat(scan(b, l, func(states, _ G.Nodes) (next, outputs G.Nodes) {
			return G.Nodes{states[1], b.Apply(G.Sin, b.Mul(states[0], a)), b.Const(2)}, G.Nodes{states[2], a, b.Const(3)}
		}))
	},
	"no state": func(b *graph.Builder, scan looper, l graph.Loop) G.Nodes {
		x := given(b, "x", nil, 4, 1)
		l.Sequences = G.Nodes{x, x}
		return slices.Concat(scan(b, l, func(_, parts G.Nodes) (next, outputs G.Nodes) {
			return nil, G.Nodes{parts[0], b.Mul(parts[0], b.Mul(parts[1], x))}
		}))
	},
	"a sequence that is also used whole": func(b *graph.Builder, scan looper, l graph.Loop) G.Nodes {
		keys := b.Apply(G.Sin, given(b, "x", nil, 4, 3))
		l.Sequences = G.Nodes{keys}
		return slices.Concat(scan(b, l, func(_, parts G.Nodes) (next, outputs G.Nodes) {
			return nil, G.Nodes{b.MatMul(b.Softmax(b.MatMul(b.Reshape(parts[0], 1, 3), b.Transpose(keys, 1, 0)), 1), keys)}
		}))
	},
	"an embedding": func(b *graph.Builder, scan looper, l graph.Loop) G.Nodes {
		table := given(b, "table", nil, 40, 3)
		l.States, l.Sequences = G.Nodes{b.Zeros(2, 3)}, G.Nodes{wholeNumbers(b.Graph(), "tokens", []int{1, 7, 7, 7, 0, 39, 1, 2}, 4, 2)}
		return slices.Concat(scan(b, l, func(states, parts G.Nodes) (next, outputs G.Nodes) {
			return G.Nodes{b.Apply(G.Sin, b.Add(states[0], b.LookUp(table, parts[0])))}, nil
		}))
	},
	"an integer state that writes rows": func(b *graph.Builder, scan looper, l graph.Loop) G.Nodes {
		l.States, l.Sequences = G.Nodes{given(b, "cache", nil, 5, 2), integer(b, 1)}, G.Nodes{given(b, "x", nil, 4, 2)}
		final, stacked := scan(b, l, func(states, parts G.Nodes) (next, outputs G.Nodes) {
			cache := b.Scatter(states[0], states[1], b.Mul(parts[0], b.Mean(states[0])), 0)
			return G.Nodes{cache, b.Add(states[1], G.NewConstant(1))}, G.Nodes{b.Sum(cache, 0)}
		})
		return G.Nodes{final[0], b.Convert(final[1], final[0].Dtype()), stacked[0]}
	},
	"a loop within a loop": func(b *graph.Builder, scan looper, l graph.Loop) G.Nodes {
		w := given(b, "w", nil, 2)
		l.States, l.Sequences = G.Nodes{given(b, "h", nil, 2)}, G.Nodes{given(b, "x", nil, 4, 4, 2)}
		return slices.Concat(scan(b, l, func(outer, rows G.Nodes) (next, outputs G.Nodes) {
			inner := graph.Loop{States: outer, Sequences: rows, Count: l.Count, Reverse: !l.Reverse}
			return scan(b, inner, func(states, parts G.Nodes) (next, outputs G.Nodes) {
				next = G.Nodes{b.Apply(G.Sin, b.Add(b.Mul(states[0], w), b.Mul(parts[0], outer[0])))}
				return next, next
			})
		}))
	},
	"a gradient within the body": func(b *graph.Builder, scan looper, l graph.Loop) G.Nodes {
		w := given(b, "w", nil, 3)
		l.States, l.Steps = G.Nodes{given(b, "h", nil, 3)}, 4
		return slices.Concat(scan(b, l, func(states, _ G.Nodes) (next, outputs G.Nodes) {
			slopes, err := graph.Grad(b.Sum(b.Erf(b.Mul(states[0], w))), states[0])
			b.Do(nil, err)
			return G.Nodes{b.Sub(states[0], b.Scale(0.1, slopes[0]))}, nil
		}))
	},
}

func sumOfSines(b *graph.Builder, nodes G.Nodes) *G.Node {
	sum := b.Const(0)
	for _, n := range nodes {
		sum = b.Add(sum, b.Sum(b.Apply(G.Sin, n)))
	}
	return sum
}

// toSecondOrder returns the results, a cost's gradients, and the gradients of a cost of those.
func toSecondOrder(t *testing.T, b *graph.Builder, results G.Nodes) (all, costs G.Nodes) {
	all = results
	for range 2 {
		cost := sumOfSines(b, results)
		require.NoError(t, b.Err())
		var err error
		results, err = graph.Grad(cost, b.Params()...)
		require.NoError(t, err)
		all, costs = slices.Concat(all, results), append(costs, cost)
	}
	return all, costs
}

func computed(t *testing.T, nodes G.Nodes, options ...graph.Option) (numbers []float64) {
	t.Helper()
	run(t, nodes[0].Graph(), options...)
	return valuesOf(t, nodes)
}

func valuesOf(t *testing.T, nodes G.Nodes) (numbers []float64) {
	t.Helper()
	for _, n := range nodes {
		numbers = append(numbers, values(t, n.Value())...)
	}
	return numbers
}

func TestALoopAgreesWithItsStepsWrittenOutToSecondOrder(t *testing.T) {
	const noCount = -1
	for name, declare := range loopCases {
		for _, c := range []struct {
			count   int
			reverse bool
		}{{noCount, false}, {3, true}, {noCount, true}, {0, false}, {1, false}, {4, true}} {
			if testing.Short() && c.count != 3 {
				continue
			}
			t.Run(fmt.Sprint(name, c), func(t *testing.T) {
				declared := func(scan looper) (b *graph.Builder, all, costs G.Nodes) {
					b = training[float64]()
					l := graph.Loop{Reverse: c.reverse}
					if c.count != noCount {
						l.Count = integer(b, c.count)
					}
					all, costs = toSecondOrder(t, b, declare(b, scan, l))
					return b, all, costs
				}
				_, plain, _ := declared(writtenOut)
				want := computed(t, plain, graph.Reference(), graph.Outputs(plain...))
				b, all, costs := declared((*graph.Builder).Scan)
				require.InDeltaSlice(t, want, computed(t, all), 1e-9)
				require.InDeltaSlice(t, want, computed(t, all, graph.Reference(), graph.WatchNaN()), 1e-9)
				tiertest.Each(t, func(t *testing.T) {
					require.InDeltaSlice(t, want, computed(t, all, graph.Outputs(all...)), 1e-9)
				})
				for _, cost := range costs {
					report, err := graph.Check(t.Context(), cost, b.Params()[0])
					require.NoError(t, err)
					require.True(t, report.OK(), report)
				}
			})
		}
	}
}

// The shapes are large enough for panels and for several threads.
func TestAWideLoopAgreesWithItsStepsWrittenOut(t *testing.T) {
	shapes := [][2]int{{1, 130}, {70, 97}, {33, 1}, {9, 256}}
	if testing.Short() {
		shapes = shapes[:1]
	}
	for _, shape := range shapes {
		results := func(t *testing.T, scan looper, threads int) []float64 {
			batch, width, params := shape[0], shape[1], graph.NewParams[float64](1)
			b := graph.NewBuilder(params, graph.Training)
			random := func(name string, shape ...int) *G.Node { return b.Param(name, layers.Uniform(-0.2, 0.2), shape...) }
			x, h, w := b.Apply(G.Tanh, random("x", 3, batch, width)), random("h", batch, width), random("w", width, width)
			keys := b.Reshape(x, 3*batch, width)
			l := graph.Loop{States: G.Nodes{h, h}, Sequences: G.Nodes{x}}
			final, stacked := scan(b, l, func(states, parts G.Nodes) (next, outputs G.Nodes) {
				attended := b.MatMul(b.Softmax(b.MatMul(states[1], b.Transpose(keys, 1, 0)), 1), keys)
				y := b.Apply(G.Tanh, b.Add(b.Add(b.MatMul(b.Mul(states[0], parts[0]), w), attended), h))
				return G.Nodes{y, states[0]}, G.Nodes{y, b.MatMul(b.Transpose(parts[0], 1, 0), y)}
			})
			grads, err := graph.Grad(sumOfSines(b, slices.Concat(final, stacked)), b.Params()...)
			require.NoError(t, err)
			f, err := graph.NewStore[float64](params, threads).Compile(b, nil, slices.Concat(final, stacked, grads))
			require.NoError(t, err)
			return call(t, f)
		}
		tiertest.Each(t, func(t *testing.T) {
			alone := results(t, (*graph.Builder).Scan, 1)
			require.True(t, floats.EqualApprox(results(t, writtenOut, 1), alone, 1e-9), shape)
			require.True(t, slices.Equal(alone, results(t, (*graph.Builder).Scan, 3)), shape)
		})
	}
}

func TestALoopWorksWhereverAGraphDoes(t *testing.T) {
	for name, declare := range loopCases {
		t.Run(name, func(t *testing.T) {
			declared := func(grad differentiator) (*graph.Builder, G.Nodes) {
				b := training[float64]()
				cost := sumOfSines(b, declare(b, (*graph.Builder).Scan, graph.Loop{Count: integer(b, 3)}))
				grads, err := grad(cost, b.Params()...)
				require.NoError(t, err)
				return b, append(grads, cost)
			}
			_, nodes := declared(graph.Grad)
			want := computed(t, nodes)

			var drawing strings.Builder
			require.NoError(t, graph.WriteDOT(&drawing, nodes[len(nodes)-1]))
			require.Contains(t, drawing.String(), "= scan(")

			params := graph.NewParams[float64](0)
			copier := graph.NewBuilder(params, graph.Training)
			var copies G.Nodes
			for _, n := range nodes {
				copies = append(copies, copier.Copy(n, func(*G.Node) *G.Node { return nil }))
			}
			f, err := graph.NewStore[float64](params, 0).Compile(copier, nil, copies)
			require.NoError(t, err)
			require.InDeltaSlice(t, want, call(t, f), 1e-12, "copied into a store")

			_, nodes = declared(G.Grad)
			require.InDeltaSlice(t, want, computed(t, nodes), 1e-12, "gorgonia.Grad")

			b, nodes := declared(G.Grad)
			read := make([]G.Value, len(nodes))
			for i, n := range nodes {
				G.Read(n, &read[i])
			}
			require.NoError(t, G.NewTapeMachine(b.Graph()).RunAll())
			require.InDeltaSlice(t, want, joined(t, read), 1e-12, "TapeMachine")
		})
	}
}

// call returns all the outputs, end to end. It takes at most one batch.
func call[T graph.Float](t *testing.T, f *graph.Function[T], batch ...graph.Tensors) (numbers []float64) {
	t.Helper()
	require.NoError(t, f.RunOn(append(batch, nil)[0]))
	for i := range f.Outputs() {
		var output graph.Tensor
		f.ReadTensor(i, &output)
		numbers = append(numbers, output.Float64s()...)
	}
	return numbers
}

func joined(t *testing.T, list []G.Value) (numbers []float64) {
	for _, v := range list {
		numbers = append(numbers, values(t, v)...)
	}
	return numbers
}

func TestACountChangesFromRunToRunAndHidesTheOtherSteps(t *testing.T) {
	for _, reverse := range []bool{false, true} {
		params := graph.NewParams[float32](0)
		require.NoError(t, params.Set("w", []float64{2}, 1, 1))
		b := graph.NewBuilder(params, graph.Training)
		x, count, w := b.Input("x", 3, 1, 1), b.InputOf(tensor.Int32, "count"), b.Param("w", nil, 1, 1)
		l := graph.Loop{States: G.Nodes{b.Zeros(1, 1)}, Sequences: G.Nodes{x}, Count: count, Reverse: reverse}
		final, stacked := b.Scan(l, func(states, parts G.Nodes) (next, outputs G.Nodes) {
			y := b.MatMul(b.Apply(G.Square, parts[0]), w)
			return G.Nodes{b.Add(states[0], y)}, G.Nodes{y}
		})
		grads, err := graph.Grad(b.Sum(final[0]), w, x)
		require.NoError(t, err)
		f, err := graph.NewStore[float32](params, 0).Compile(b, G.Nodes{x, count}, slices.Concat(final, stacked, grads))
		require.NoError(t, err)

		nan := float32(math.NaN())
		batch := func(count int32, x ...float32) graph.Tensors {
			return graph.Tensors{"x": graph.NewTensor(x, 3, 1, 1), "count": graph.NewScalar(count)}
		}
		require.Equal(t, []float64{28, 2, 8, 18, 14, 4, 8, 12}, call(t, f, batch(3, 1, 2, 3)))
		require.Equal(t, []float64{10, 2, 8, 0, 5, 4, 8, 0}, call(t, f, batch(2, 1, 2, nan)))
		require.Equal(t, make([]float64, 8), call(t, f, batch(0, nan, nan, nan)))
		for _, wrong := range []int32{-1, 4} {
			err = f.RunOn(batch(wrong, 1, 2, 3))
			require.ErrorContains(t, err, fmt.Sprintf("the trip count of a loop is %d, but it must be a whole number from 0 to 3", wrong))
		}
		require.Equal(t, []float64{2, 2, 0, 0, 1, 4, 0, 0}, call(t, f, batch(1, 1, nan, 3)))
	}
}

func TestAStepThatIsNotRunReachesNoRow(t *testing.T) {
	b := training[float32]()
	table := given(b, "table", nil, 4, 2)
	l := graph.Loop{Sequences: G.Nodes{wholeNumbers(b.Graph(), "tokens", []int{3, 1, 2, 99}, 4)}, Count: integer(b, 2)}
	_, stacked := b.Scan(l, func(_, parts G.Nodes) (next, outputs G.Nodes) { return nil, G.Nodes{b.LookUp(table, parts[0])} })
	grads, err := graph.Grad(b.Sum(stacked[0]), table)
	require.NoError(t, err)
	require.Equal(t, []float64{0, 1, 0, 1}, computed(t, G.Nodes{b.RowsReached(grads[0])}))
}

func TestTheResultsOfALoopKeepTheirTypes(t *testing.T) {
	b := training[float32]()
	states := G.Nodes{b.Const(1), b.Convert(b.Const(1), tensor.Float64), integer(b, 1<<53+1), b.Convert(b.Const(0), tensor.Bool)}
	final, stacked := b.Scan(graph.Loop{States: states, Steps: 3}, func(s, _ G.Nodes) (next, outputs G.Nodes) {
		next = G.Nodes{b.Add(s[0], s[0]), b.Add(s[1], s[1]), b.Add(s[2], s[2]), b.Convert(b.Where(s[3], b.Const(0), b.Const(1)), tensor.Bool)}
		return next, next[2:]
	})
	require.NoError(t, b.Err())
	run(t, b.Graph())
	var got []any
	for _, n := range slices.Concat(final, stacked) {
		got = append(got, n.Value().Data())
	}
	require.Equal(t, []any{float32(8), float64(8), 1<<56 + 8, true, []int{1<<54 + 2, 1<<55 + 4, 1<<56 + 8}, []bool{true, false, true}}, got)
}

// droppedInALoop applies dropout to each step of x.
func droppedInALoop(b *graph.Builder, x *G.Node) *G.Node {
	_, stacked := b.Scan(graph.Loop{Sequences: G.Nodes{x}}, func(_, parts G.Nodes) (next, outputs G.Nodes) {
		if parts[0].Dims() > 2 {
			return nil, G.Nodes{droppedInALoop(b, parts[0])}
		}
		return nil, G.Nodes{b.Do(graph.Dropout(parts[0], 0.5))}
	})
	return stacked[0]
}

func TestDropoutInALoopHasAMaskForEachStep(t *testing.T) {
	ones := slices.Repeat([]float64{1}, 4*64)
	for _, shape := range [][]int{{4, 2, 32}, {2, 2, 2, 32}} {
		b := training[float32]()
		x := given(b, "x", ones, shape...)
		y := droppedInALoop(b, x)
		_, err := graph.Grad(b.Sum(y), x)
		require.NoError(t, err)
		m, err := graph.NewMachine(b.Graph())
		require.NoError(t, err)
		masks := map[string]bool{}
		for range 2 {
			require.NoError(t, m.RunAll())
			require.Equal(t, values(t, y.Value()), gradient(t, x))
			for mask := range slices.Chunk(values(t, y.Value()), 32) {
				require.Subset(t, []float64{0, 2}, mask)
				masks[fmt.Sprint(mask)] = true
			}
		}
		require.Len(t, masks, 16)

		run(t, b.Graph().SubgraphRoots(y), graph.EvalMode())
		require.Equal(t, ones, values(t, y.Value()), "a subgraph has no node of the body")

		for mode, isPlain := range map[graph.Mode]bool{graph.Training: false, graph.Predicting: true} {
			params := graph.NewParams[float32](0)
			copier := graph.NewBuilder(params, mode)
			outside := copier.Do(graph.Dropout(copier.Table(ones, shape...), 0.5))
			f, err := graph.NewStore[float32](params, 0).Compile(copier, nil, G.Nodes{outside, copier.Copy(y, func(*G.Node) *G.Node { return nil })})
			require.NoError(t, err)
			both := call(t, f)
			require.Equal(t, isPlain, slices.Equal(ones, both[len(ones):]))
			require.Equal(t, isPlain, slices.Equal(both[:32], both[len(ones):][:32]), "the copy has masks of its own")
		}
	}
}

func TestAPartOfABatchGetsItsOwnRowsOfALoopsMasks(t *testing.T) {
	lastRow := func(rowsBefore, rows int) (masks []float64) {
		params := graph.NewParams[float32](0)
		b, store := graph.NewBuilder(params, graph.Training), graph.NewStore[float32](params, 0)
		y := droppedInALoop(b, b.Add(b.Zeros(2, 3, rows, 8), b.Const(1)))
		b.Update(b.State("trains"), b.Const(1))
		f, err := store.Compile(b, nil, G.Nodes{b.Gather(y, b.Const(float64(rows-1)), 2)})
		require.NoError(t, err)
		store.Seek(5, rowsBefore, rows)
		return call(t, f)
	}
	require.Equal(t, lastRow(0, 5), lastRow(3, 2))
	require.Equal(t, lastRow(0, 5), lastRow(4, 1))
}

func TestABodyIsAsStableAsTheRestOfAGraph(t *testing.T) {
	for name, f := range map[string]func(b *graph.Builder, x *G.Node) *G.Node{
		"log sigmoid":    func(b *graph.Builder, x *G.Node) *G.Node { return b.Apply(G.Log, b.Apply(G.Sigmoid, x)) },
		"gorgonia's own": func(b *graph.Builder, x *G.Node) *G.Node { return b.Do(G.Log(b.Do(G.Sigmoid(x)))) },
		"log (1 − sigmoid)": func(b *graph.Builder, x *G.Node) *G.Node {
			return b.Apply(G.Log, b.Sub(b.Const(1), b.Apply(G.Sigmoid, x)))
		},
		"log softmax": func(b *graph.Builder, x *G.Node) *G.Node { return b.Apply(G.Log, b.Softmax(x, -1)) },
		"log SoftMax": func(b *graph.Builder, x *G.Node) *G.Node { return b.Do(G.Log(b.Do(G.SoftMax(x)))) },
		"norm":        func(b *graph.Builder, x *G.Node) *G.Node { return b.Apply(G.Sqrt, b.Sum(b.Apply(G.Square, x), -1)) },
		"clamped root": func(b *graph.Builder, x *G.Node) *G.Node {
			return b.Apply(G.Sqrt, b.Do(G.MaxBetween(b.Zeros(1, 2), x)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			results := func(scan looper) []float64 {
				b := training[float32]()
				x := given(b, "x", []float64{1000, -1000, 0, 0, -1, 4}, 3, 1, 2)
				_, stacked := scan(b, graph.Loop{Sequences: G.Nodes{x}}, func(_, parts G.Nodes) (next, outputs G.Nodes) {
					return nil, G.Nodes{f(b, parts[0])}
				})
				grads, err := graph.Grad(b.Sum(stacked[0]), x)
				require.NoError(t, err)
				return computed(t, append(stacked, grads...), graph.WatchNaN())
			}
			require.InDeltaSlice(t, results(writtenOut), results((*graph.Builder).Scan), 1e-6)
		})
	}
}

func TestTheNormOfZerosHasAGradientAcrossTheEdgeOfALoop(t *testing.T) {
	type stage = func(*G.Node) (*G.Node, error)
	for name, stages := range map[string][4]stage{ // before the loop, into the state, out of the state, after the loop
		"root after the loop":    {graph.Fresh, G.Square, graph.Fresh, G.Sqrt},
		"square before the loop": {G.Square, graph.Fresh, G.Sqrt, graph.Fresh},
		"root in a later step":   {graph.Fresh, G.Square, G.Sqrt, graph.Fresh},
	} {
		t.Run(name, func(t *testing.T) {
			b := training[float32]()
			x := given(b, "x", []float64{0, 3, 0, 4}, 2, 2)
			l := graph.Loop{States: G.Nodes{b.Table([]float64{1, 1}, 2)}, Sequences: G.Nodes{b.Apply(stages[0], x)}}
			_, stacked := b.Scan(l, func(states, parts G.Nodes) (next, outputs G.Nodes) {
				return G.Nodes{b.Apply(stages[1], parts[0])}, G.Nodes{b.Apply(stages[2], states[0])}
			})
			grads, err := graph.Grad(b.Sum(b.Apply(stages[3], stacked[0])), x)
			require.NoError(t, err)
			require.InDeltaSlice(t, []float64{0, 1, 0, 0}, computed(t, grads), 1e-6)
		})
	}
}

func TestWatchNaNNamesALoop(t *testing.T) {
	b := training[float32]()
	b.Scan(graph.Loop{States: G.Nodes{given(b, "h", []float64{2}, 1)}, Steps: 3}, func(states, _ G.Nodes) (next, outputs G.Nodes) {
		return G.Nodes{b.Apply(G.Log, states[0])}, nil
	})
	m, err := graph.NewMachine(b.Graph(), graph.WatchNaN())
	require.NoError(t, err)
	require.ErrorContains(t, m.RunAll(), "the first such node is scan(h)")
}

func TestAMisusedLoopIsAClearError(t *testing.T) {
	same := func(states, parts G.Nodes) (next, outputs G.Nodes) { return states, parts }
	returning := func(next, outputs G.Nodes) graph.Body {
		return func(_, _ G.Nodes) (G.Nodes, G.Nodes) { return next, outputs }
	}
	type misuse func(b *graph.Builder, x G.Nodes) (graph.Loop, graph.Body)
	over := func(x G.Nodes) graph.Loop { return graph.Loop{States: x, Sequences: x} }
	for _, c := range []struct {
		words  string
		misuse misuse
	}{
		{"needs a sequence", func(*graph.Builder, G.Nodes) (graph.Loop, graph.Body) { return graph.Loop{Steps: 3}, same }},
		{"a number of steps", func(_ *graph.Builder, x G.Nodes) (graph.Loop, graph.Body) {
			return graph.Loop{States: x, Steps: -1}, same
		}},
		{"a loop of 2 steps", func(_ *graph.Builder, x G.Nodes) (graph.Loop, graph.Body) {
			return graph.Loop{Sequences: x, Steps: 2}, same
		}},
		{"cannot be a sequence", func(b *graph.Builder, _ G.Nodes) (graph.Loop, graph.Body) { return over(G.Nodes{b.Const(1)}), same }},
		{"is nil", func(*graph.Builder, G.Nodes) (graph.Loop, graph.Body) { return over(G.Nodes{nil}), same }},
		{"the body of a loop is nil", func(_ *graph.Builder, x G.Nodes) (graph.Loop, graph.Body) { return over(x), nil }},
		{"must be one number", func(_ *graph.Builder, x G.Nodes) (graph.Loop, graph.Body) {
			return graph.Loop{Sequences: x, Count: x[0]}, same
		}},
		{"must return as many", func(_ *graph.Builder, x G.Nodes) (graph.Loop, graph.Body) { return over(x), returning(nil, nil) }},
		{"returned nil", func(_ *graph.Builder, x G.Nodes) (graph.Loop, graph.Body) { return over(x), returning(x, G.Nodes{nil}) }},
		{"state 1 of a loop has shape (3, 2)", func(b *graph.Builder, x G.Nodes) (graph.Loop, graph.Body) {
			return over(x), returning(G.Nodes{b.Zeros(2)}, nil)
		}},
		{"and type int", func(b *graph.Builder, x G.Nodes) (graph.Loop, graph.Body) {
			return over(x), returning(G.Nodes{b.Convert(x[0], tensor.Int)}, nil)
		}},
		{"one graph", func(_ *graph.Builder, x G.Nodes) (graph.Loop, graph.Body) {
			return over(x), returning(x, G.Nodes{training[float32]().Input("foreign", 2)})
		}},
		{"one graph", func(*graph.Builder, G.Nodes) (graph.Loop, graph.Body) {
			return over(G.Nodes{training[float32]().Input("foreign", 2)}), same
		}},
		{"steps", func(_ *graph.Builder, x G.Nodes) (graph.Loop, graph.Body) {
			return graph.Loop{States: x, Steps: math.MaxInt}, returning(x, x)
		}},
		{"cannot update a variable", func(b *graph.Builder, x G.Nodes) (graph.Loop, graph.Body) {
			return over(x), func(states, _ G.Nodes) (next, outputs G.Nodes) {
				b.Update(x[0], states[0])
				return states, nil
			}
		}},
		{"index out of range", func(_ *graph.Builder, x G.Nodes) (graph.Loop, graph.Body) {
			return over(x), func(states, _ G.Nodes) (next, outputs G.Nodes) { return G.Nodes{states[1]}, nil }
		}},
	} {
		t.Run(c.words, func(t *testing.T) {
			b := training[float32]()
			_, stacked := b.Scan(c.misuse(b, G.Nodes{b.Param("x", nil, 3, 2)}))
			require.ErrorContains(t, b.Err(), c.words)
			_, err := graph.NewMachine(b.Sum(stacked[1]).Graph())
			require.ErrorContains(t, err, c.words)
		})
	}
}

func TestANodeOfABodyHasNoValueOutsideIt(t *testing.T) {
	b := training[float32]()
	var inner *G.Node
	final, _ := b.Scan(graph.Loop{States: G.Nodes{b.Const(1)}, Steps: 3}, func(states, _ G.Nodes) (next, outputs G.Nodes) {
		inner = b.Scale(2, states[0])
		return G.Nodes{inner}, nil
	})
	require.Equal(t, []float64{8}, computed(t, final))
	require.Nil(t, inner.Value())

	const words = "only within the body of its loop"
	_, err := graph.NewMachine(b.Graph(), graph.Outputs(inner))
	require.ErrorContains(t, err, words)
	b.Add(inner, final[0])
	_, err = graph.NewMachine(b.Graph())
	require.ErrorContains(t, err, words)
}
