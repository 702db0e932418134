package graph_test

import (
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// ramp declares an input that holds 0, 1, 2 and so on.
func ramp(g *G.ExprGraph, name string, shape ...int) *G.Node {
	numbers := make([]float64, tensor.Shape(shape).TotalSize())
	for i := range numbers {
		numbers[i] = float64(i)
	}
	return variable(g, tensor.Float64, name, numbers, shape...)
}

func eachGrad(t *testing.T, test func(t *testing.T, grad func(cost *G.Node, wrt ...*G.Node))) {
	for name, grad := range map[string]func(*G.Node, ...*G.Node) (G.Nodes, error){"graph.Grad": graph.Grad, "gorgonia.Grad": G.Grad} {
		t.Run(name, func(t *testing.T) {
			test(t, func(cost *G.Node, wrt ...*G.Node) {
				_, err := grad(cost, wrt...)
				require.NoError(t, err)
			})
		})
	}
}

func TestDamagedDeclarationsAreRefusedByName(t *testing.T) {
	for want, declare := range map[string]func(g *G.ExprGraph){
		"gives shape (3, 2), but gorgonia declared (2, 2): use graph.Slice": func(g *G.ExprGraph) { G.Must(G.Slice(ramp(g, "x", 5, 2), G.S(0, 5, 2))) },
		"use graph.LogSumExp":               func(g *G.ExprGraph) { G.Must(G.LogSumExp(ramp(g, "x", 3), 0)) },
		"has no element at [1 2]":           func(g *G.ExprGraph) { G.Must(G.At(ramp(g, "x", 3, 2), 1, 2)) },
		"has no element at [1]":             func(g *G.ExprGraph) { G.Must(G.At(ramp(g, "x", 3, 2), 1)) },
		"takes axis -1 for the first axis":  func(g *G.ExprGraph) { G.Must(G.Concat(-1, ramp(g, "x", 3, 2), ramp(g, "y", 3, 2))) },
		"(2, 3, 4) and (2, 3, 4) differ":    func(g *G.ExprGraph) { G.Must(G.BatchedMatMul(ramp(g, "x", 2, 3, 4), ramp(g, "y", 2, 3, 4))) },
		"shape (3, 2) has no axis 2":        func(g *G.ExprGraph) { G.Must(G.Sparsemax(ramp(g, "x", 3, 2), 2)) },
		"sets x of shape (2) twice":         func(g *G.ExprGraph) { G.Set(ramp(g, "x", 2), ramp(g, "y", 2)); G.Set(ramp(g, "x", 2), ramp(g, "z", 2)) },
		"but has x of shape (2) and y of s": func(g *G.ExprGraph) { G.Set(ramp(g, "x", 2), ramp(g, "y", 3)) },
	} {
		g := G.NewGraph()
		declare(g)
		_, err := graph.NewMachine(g)
		require.ErrorContains(t, err, want)
	}
}

func TestDamagedGradientsAreRefusedAndGraphGradIsRight(t *testing.T) {
	for want, declare := range map[string]func(x *G.Node) *G.Node{
		"wrong derivative for concat(": func(x *G.Node) *G.Node {
			return G.Must(G.Concat(1, x, G.Must(G.Neg(G.Must(G.Cos(x))))))
		},
		"takes at(x)": func(x *G.Node) *G.Node { return G.Must(G.Add(x, G.Must(G.Exp(G.Must(G.At(x, 0, 1)))))) },
		"wrong derivative for dtConv(x)": func(x *G.Node) *G.Node {
			return G.Must(G.Add(x, G.Must(G.ConvType(G.Must(G.ConvType(x, G.Float64, G.Int)), G.Int, G.Float64))))
		},
		"gave x of shape (2, 256) a gradient of shape (512, 1)": func(x *G.Node) *G.Node {
			return G.Must(G.HadamardProd(ramp(x.Graph(), "column", 256, 1), G.Must(G.Sum(x, 0))))
		},
	} {
		t.Run(want, func(t *testing.T) {
			declareCost := func() (cost, x *G.Node) {
				inputs, out := unary(want, func(x *G.Node) (*G.Node, error) { return declare(x), nil }, 2, 256).build(t, tensor.Float64)
				G.WithName("x")(inputs[0])
				return sumOf(G.Sin(out)), inputs[0]
			}
			cost, x := declareCost()
			requireRightGradients(t, cost, x)
			cost, x = declareCost()
			_, err := G.Grad(cost, x)
			require.NoError(t, err)
			_, err = graph.NewMachine(x.Graph())
			require.ErrorContains(t, err, want)
		})
	}
}

// Gorgonia combines (n, 1) and (1, n) with (n), and hands each the gradient in either shape.
func TestMixedColumnsAndVectorsAreRightOrRefused(t *testing.T) {
	const n = 3
	sources := []func(g *G.ExprGraph, name string) *G.Node{}
	for _, shape := range [][]int{{n}, {n, 1}, {1, n}} {
		sources = append(sources, func(g *G.ExprGraph, name string) *G.Node { return ramp(g, name, shape...) })
	}
	for _, reduce := range []func(*G.Node, ...int) (*G.Node, error){G.Sum, G.Max, G.SoftMax} {
		for axis := range 2 {
			for _, shape := range [][]int{{n, n}, {n, 1}, {1, n}, {n, n, 1}, {1, n, n}} {
				sources = append(sources, func(g *G.ExprGraph, name string) *G.Node { return G.Must(reduce(ramp(g, name, shape...), axis)) })
			}
		}
	}
	sources = append(sources,
		func(g *G.ExprGraph, name string) *G.Node { return G.Must(G.Slice(ramp(g, name, n, n), nil, G.S(1))) },
		func(g *G.ExprGraph, name string) *G.Node {
			return G.Must(G.Mul(ramp(g, name, n, n), ramp(g, name+"v", n)))
		},
		func(g *G.ExprGraph, name string) *G.Node {
			return G.Must(G.Mul(ramp(g, name, n, n), ramp(g, name+"v", n, 1)))
		},
		func(g *G.ExprGraph, name string) *G.Node { return G.Must(G.Transpose(ramp(g, name, 1, n))) },
		func(g *G.ExprGraph, name string) *G.Node {
			return G.Must(G.Concat(0, ramp(g, name, 2, 1), ramp(g, name+"v", 1, 1)))
		},
		func(g *G.ExprGraph, name string) *G.Node {
			return G.Must(G.BroadcastAdd(ramp(g, name, 1, n), ramp(g, name+"v", n), nil, []byte{0}))
		},
	)
	random, accepted := rand.New(rand.NewPCG(3, 4)), 0
	for range 400 {
		i, j := random.IntN(len(sources)), random.IntN(len(sources))
		combine := []func(a, b *G.Node) (*G.Node, error){G.HadamardProd, G.Sub, G.MaxBetween}[random.IntN(3)]
		g := G.NewGraph()
		a, b := sources[i](g, "a"), sources[j](g, "b")
		if a.Dims() == b.Dims() || a.IsScalar() || b.IsScalar() {
			continue
		}
		out, err := combine(a, b)
		if err != nil {
			continue
		}
		cost := sumOf(G.Sin(out))
		t.Run(fmt.Sprint(i, j), func(t *testing.T) {
			requireRightGradients(t, cost)
			if _, err := gorgoniaGrad(cost, g.Inputs()...); err != nil {
				return
			}
			if _, err := graph.NewMachine(g); err == nil {
				accepted++
				requireRightGradients(t, cost)
			}
		})
	}
	require.Greater(t, accepted, 10)
}

func TestAHashCollisionIsRefused(t *testing.T) {
	random, names := rand.New(rand.NewPCG(1, 1)), map[uint32]string{}
	var first, second string
	for first == "" {
		second = fmt.Sprintf("w%x", random.Uint64())
		hash := fnv.New32a()
		fmt.Fprint(hash, "float64()", second) // as gorgonia starts the hash of an input
		first, names[hash.Sum32()] = names[hash.Sum32()], second
	}
	g := G.NewGraph()
	a, b := G.NewScalar(g, G.Float64, G.WithName(first)), G.NewScalar(g, G.Float64, G.WithName(second))
	require.Same(t, G.Must(G.Tanh(a)), G.Must(G.Tanh(b)), "gorgonia merges them")
	_, err := graph.NewMachine(g)
	require.ErrorContains(t, err, first+" of shape () and "+second+" of shape () have the same 32-bit hash")
}

func TestSumOfAnInnerAxis(t *testing.T) {
	x := ramp(G.NewGraph(), "x", 1, 2, 3, 2)
	sum, mean, most := G.Must(G.Sum(x, 2)), G.Must(G.Mean(x, 2)), G.Must(G.Max(x, 2))
	run(t, x.Graph())
	require.Equal(t, []float64{6, 9, 24, 27}, values(t, sum.Value()))
	require.InDeltaSlice(t, []float64{2, 3, 8, 9}, values(t, mean.Value()), 1e-14)
	require.Equal(t, []float64{4, 5, 10, 11}, values(t, most.Value()))
}

func TestRepeatedIndicesAddUpAndBadOnesFail(t *testing.T) {
	eachGrad(t, func(t *testing.T, grad func(*G.Node, ...*G.Node)) {
		x, indices := ramp(G.NewGraph(), "x", 4), []int{3, 3, 1}
		grad(sumOf(G.ByIndices(x, intVector(x.Graph(), "i", indices), 0)), x)
		m, err := graph.NewMachine(x.Graph())
		require.NoError(t, err)
		for _, bad := range []int{4, -1} {
			indices[1] = bad
			require.ErrorContains(t, m.RunAll(), fmt.Sprintf("index %d, at position 1, is out of range for axis 0 of shape (4)", bad))
		}
		indices[1] = 3
		require.NoError(t, m.RunAll())
		require.Equal(t, []float64{0, 1, 0, 2}, gradient(t, x))
	})
}

func TestASliceMayChangeBetweenRuns(t *testing.T) {
	eachGrad(t, func(t *testing.T, grad func(*G.Node, ...*G.Node)) {
		x := ramp(G.NewGraph(), "x", 3, 2)
		row := G.Must(G.Slice(x, G.S(0)))
		grad(sumOf(G.Square(row)), x)
		m, err := graph.NewMachine(x.Graph())
		require.NoError(t, err)
		require.NoError(t, m.RunAll())
		require.NoError(t, G.UnsafeLet(row, G.S(3)))
		require.ErrorContains(t, m.RunAll(), "the slice [3:4:0] selects nothing of an axis of length 3")
		require.NoError(t, G.UnsafeLet(row, G.S(0, 2)))
		require.ErrorContains(t, m.RunAll(), "gives shape (2, 2), but gorgonia declared (2)")
		require.NoError(t, G.UnsafeLet(row, G.S(2)))
		require.NoError(t, m.RunAll())
		require.Equal(t, []float64{4, 5}, values(t, row.Value()))
		require.Equal(t, []float64{0, 0, 0, 0, 8, 10}, gradient(t, x))
	})
}

func TestTheFirstOperandWinsATie(t *testing.T) {
	eachGrad(t, func(t *testing.T, grad func(*G.Node, ...*G.Node)) {
		g := G.NewGraph()
		a, b := vector(g, "a", 1, 2), vector(g, "b", 1, 3)
		grad(G.Must(G.Add(sumOf(G.MinBetween(a, b)), sumOf(G.MaxBetween(a, b)))), a, b)
		run(t, g)
		require.Equal(t, []float64{2, 1}, gradient(t, a))
		require.Equal(t, []float64{0, 1}, gradient(t, b))
	})
}

func TestConvTypeTruncates(t *testing.T) {
	x := vector(G.NewGraph(), "x", -1.7, 0, 2.9)
	whole, truth := G.Must(G.ConvType(x, G.Float64, G.Int)), G.Must(G.ConvType(x, G.Float64, G.Bool))
	back := G.Must(G.ConvType(whole, G.Int, G.Float32))
	run(t, x.Graph())
	require.Equal(t, []int{-1, 0, 2}, whole.Value().Data())
	require.Equal(t, []bool{true, false, true}, truth.Value().Data())
	require.Equal(t, []float32{-1, 0, 2}, back.Value().Data())
}

func TestExtremeScores(t *testing.T) {
	x := variable(G.NewGraph(), tensor.Float32, "x", []float64{math.Inf(-1), 1e4, 1e4 + 0.5}, 3)
	sparse, soft := G.Must(G.Sparsemax(x)), G.Must(graph.LogSumExp(x, 0))
	run(t, x.Graph())
	require.InDeltaSlice(t, []float64{0, 0.25, 0.75}, values(t, sparse.Value()), 1e-6)
	require.False(t, math.Signbit(values(t, sparse.Value())[0]))
	require.InDeltaSlice(t, []float64{1e4 + math.Log(1+math.Exp(0.5))}, values(t, soft.Value()), 1e-3)
}

func TestCTCLossChecksItsTargetsAndLengths(t *testing.T) {
	g, numbers := G.NewGraph(), []int{1, 1, 2, 2} // two targets, the steps, the count
	loss := G.Must(G.CTCLoss(ramp(g, "x", 2, 1, 2), intVector(g, "y", numbers[:2]), intVector(g, "steps", numbers[2:3]), intVector(g, "counts", numbers[3:]), G.ReductionSum))
	m, err := graph.NewMachine(g)
	require.NoError(t, err)
	require.NoError(t, m.RunAll())
	require.Equal(t, []float64{math.Inf(1)}, values(t, loss.Value()), "two steps cannot spell a target twice")
	for want, bad := range map[string][]int{"target 2, but there are 2 classes": {1, 2, 2, 2}, "has 3 steps": {1, 1, 3, 2}, "and 3 targets": {1, 1, 2, 3}} {
		copy(numbers, bad)
		require.ErrorContains(t, m.RunAll(), want)
	}
}

func TestSetTakesEffectAfterTheRun(t *testing.T) {
	g := G.NewGraph()
	a, b := vector(g, "a", 0, 1), vector(g, "b", 1, 1)
	sum := G.Must(G.Add(a, b))
	G.Set(a, b)
	G.Set(b, sum)
	m, err := graph.NewMachine(g)
	require.NoError(t, err)
	for range 5 {
		require.NoError(t, m.RunAll())
	}
	require.Equal(t, []float64{5, 8}, values(t, a.Value()), "Fibonacci's numbers")
	require.Equal(t, []float64{8, 13}, values(t, b.Value()))
}

func TestSliceKeepsGatesOfWidth256Apart(t *testing.T) {
	x := ramp(G.NewGraph(), "x", 1, 512)
	require.Same(t, G.Must(G.Slice(x, nil, G.S(0, 256))), G.Must(G.Slice(x, nil, G.S(256, 512))), "gorgonia merges them")
	difference := G.Must(G.Sub(G.Must(graph.Slice(x, nil, G.S(256, 512))), G.Must(graph.Slice(x, nil, G.S(0, 256)))))
	want := slices.Repeat([]float64{256}, 256)
	run(t, x.Graph())
	require.Equal(t, want, values(t, difference.Value()))
	require.NoError(t, G.NewTapeMachine(x.Graph()).RunAll())
	require.Equal(t, want, values(t, difference.Value()))
}

func TestConstantsThatPrintAlikeStayApart(t *testing.T) {
	g, numbers := G.NewGraph(), make([]float64, 1000)
	value := tensor.New(tensor.WithBacking(numbers))
	zeros := G.Must(graph.Constant(g, value))
	numbers[500] = 7
	seven := G.Must(graph.Constant(g, value))
	require.Same(t, seven, G.Must(graph.Constant(g, value)))
	difference := sumOf(G.Sub(G.Must(G.Neg(zeros)), G.Must(G.Neg(seven))))
	single, double := G.Must(graph.Constant(g, G.NewF32(2))), G.Must(graph.Constant(g, G.NewF64(2)))
	squares := G.Nodes{G.Must(G.Square(single)), G.Must(G.Square(double))}
	run(t, g)
	require.Equal(t, []float64{7}, values(t, difference.Value()))
	require.Equal(t, []any{float32(4), 4.0}, []any{squares[0].Value().Data(), squares[1].Value().Data()})
}

func TestSafeConstructorsNameBadArguments(t *testing.T) {
	x := ramp(G.NewGraph(), "x", 3, 2)
	failure := func(_ *G.Node, err error) error { return err }
	for want, err := range map[string]error{
		"cannot slice a nil node":                     failure(graph.Slice(nil)),
		"cannot slice 3 axes of x of shape (3, 2)":    failure(graph.Slice(x, nil, nil, nil)),
		"axis 1 of x of shape (3, 2): the slice [2:3": failure(graph.Slice(x, nil, G.S(2))),
		"x of shape (3, 2) has no axis -3":            failure(graph.LogSumExp(x, -3)),
		"the operand is nil":                          failure(graph.LogSumExp(nil, 0)),
		"the graph is nil":                            failure(graph.Constant(nil, G.NewF64(1))),
		"there is no value":                           failure(graph.Constant(x.Graph(), nil)),
	} {
		require.ErrorContains(t, err, want)
	}
}

func ExampleSlice() {
	x := G.NodeFromAny(G.NewGraph(), tensor.New(tensor.WithBacking([]float64{0, 1, 2, 3, 4})), G.WithName("x"))
	even := G.Must(graph.Slice(x, G.S(0, 5, 2)))
	if m, err := graph.NewMachine(x.Graph()); err == nil && m.RunAll() == nil {
		fmt.Println(even.Value().Data())
	}
	// Output: [0 2 4]
}
