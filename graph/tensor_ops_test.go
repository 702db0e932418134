package graph_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// indexed reads an element of an operand.
type indexed func(at ...int) float64

// definedOp is an op with the shape of its result and a formula for each element.
type definedOp struct {
	opCase
	shape   []int
	element func(x []indexed, at []int) float64
}

func eachIndex(shape []int, visit func(at []int)) {
	for i := range tensor.Shape(shape).TotalSize() {
		at := make([]int, len(shape))
		for axis := len(shape) - 1; axis >= 0; axis-- {
			at[axis], i = i%shape[axis], i/shape[axis]
		}
		visit(at)
	}
}

func replaced(at []int, axis, i int) []int { return slices.Concat(at[:axis], []int{i}, at[axis+1:]) }

func inserted(at []int, axis, i int) []int { return slices.Concat(at[:axis], []int{i}, at[axis:]) }

func sumOver(n int, term func(i int) float64) (sum float64) {
	for i := range n {
		sum += term(i)
	}
	return sum
}

func intVector(g *G.ExprGraph, name string, numbers []int) *G.Node {
	return wholeNumbers(g, name, numbers, len(numbers))
}

func onAxis(f func(*G.Node, ...int) (*G.Node, error), axis int) func(*G.Node) (*G.Node, error) {
	return func(x *G.Node) (*G.Node, error) { return f(x, axis) }
}

func slicingOps() (ops []definedOp) {
	for name, slice := range map[string]func(*G.Node, ...tensor.Slice) (*G.Node, error){"gorgonia.Slice": G.Slice, "graph.Slice": graph.Slice} {
		add := func(from, to []int, source func(at []int) []int, ranges ...tensor.Slice) {
			ops = append(ops, definedOp{
				unary(fmt.Sprint(name, from, to), func(x *G.Node) (*G.Node, error) { return slice(x, ranges...) }, from...),
				to, func(x []indexed, at []int) float64 { return x[0](source(at)...) },
			})
		}
		add([]int{5}, nil, func([]int) []int { return []int{3} }, G.S(3))
		add([]int{1, 17}, []int{17}, func(at []int) []int { return []int{0, at[0]} }, G.S(0))
		add([]int{4, 1}, []int{2, 1}, func(at []int) []int { return []int{at[0] + 2, 0} }, G.S(2, 9))
		add([]int{3, 17}, []int{3, 4}, func(at []int) []int { return []int{at[0], 1 + 4*at[1]} }, nil, G.S(1, 17, 4))
		add([]int{2, 3, 4, 2, 3}, []int{3, 2, 2}, func(at []int) []int { return []int{1, at[0], 2 * at[1], 0, 1 + at[2]} },
			G.S(1), nil, G.S(0, 4, 2), G.S(0), G.S(1, 3))
		if name == "graph.Slice" {
			add([]int{5, 2}, []int{3, 2}, func(at []int) []int { return []int{2 * at[0], at[1]} }, G.S(0, 5, 2))
			add([]int{5, 2}, []int{1, 2}, func(at []int) []int { return []int{3, at[1]} }, G.S(3, 4, 1))
		}
	}
	return append(ops, definedOp{
		unary("Unconcat", func(x *G.Node) (*G.Node, error) {
			parts, err := G.Unconcat(x, 1, 3)
			return G.Must(G.HadamardProd(parts[0], parts[2])), err
		}, 2, 6),
		[]int{2, 2}, func(x []indexed, at []int) float64 { return x[0](at...) * x[0](at[0], at[1]+4) },
	}, definedOp{
		unary("At", func(x *G.Node) (*G.Node, error) { return G.At(x, 1, 0, 2) }, 2, 3, 4),
		nil, func(x []indexed, _ []int) float64 { return x[0](1, 0, 2) },
	})
}

func concatOp(axis int, shape []int, lengths ...int) definedOp {
	c, total := opCase{name: fmt.Sprint("Concat", axis, shape, lengths), declare: func(x G.Nodes) (*G.Node, error) { return G.Concat(axis, x...) }}, 0
	for _, length := range lengths {
		c.shapes, total = append(c.shapes, replaced(shape, axis, length)), total+length
	}
	return definedOp{c, replaced(shape, axis, total), func(x []indexed, at []int) float64 {
		piece, i := 0, at[axis]
		for ; i >= lengths[piece]; piece++ {
			i -= lengths[piece]
		}
		return x[piece](replaced(at, axis, i)...)
	}}
}

func byIndicesOp(axis int, shape []int, indices ...int) definedOp {
	return definedOp{
		unary(fmt.Sprint("ByIndices", axis, shape), func(x *G.Node) (*G.Node, error) {
			return G.ByIndices(x, intVector(x.Graph(), "indices", indices), axis)
		}, shape...),
		replaced(shape, axis, len(indices)), func(x []indexed, at []int) float64 { return x[0](replaced(at, axis, indices[at[axis]])...) },
	}
}

func batchedOps(batch []int, rows, depth, cols int) (ops []definedOp) {
	matrixAt := func(batch []int, i, j int, transposed bool) []int {
		if transposed {
			i, j = j, i
		}
		return slices.Concat(batch, []int{i, j})
	}
	for _, trans := range [][]bool{{false, false}, {false, true}, {true, false}, {true, true}} {
		ops = append(ops, definedOp{
			binary(fmt.Sprint("BatchedMatMul", batch, rows, depth, cols, trans), func(a, b *G.Node) (*G.Node, error) { return G.BatchedMatMul(a, b, trans...) },
				matrixAt(batch, rows, depth, trans[0]), matrixAt(batch, depth, cols, trans[1])),
			matrixAt(batch, rows, cols, false), func(x []indexed, at []int) float64 {
				outer, i, j := at[:len(batch)], at[len(batch)], at[len(batch)+1]
				return sumOver(depth, func(k int) float64 {
					return x[0](matrixAt(outer, i, k, trans[0])...) * x[1](matrixAt(outer, k, j, trans[1])...)
				})
			},
		})
	}
	return ops
}

func tensordotOp(a, b, aAxes, bAxes []int) definedOp {
	var shape, inner []int
	for side, axes := range [][]int{aAxes, bAxes} {
		for axis, length := range [][]int{a, b}[side] {
			if !slices.Contains(axes, axis) {
				shape = append(shape, length)
			}
		}
	}
	for _, axis := range aAxes {
		inner = append(inner, a[axis])
	}
	weave := func(rank int, axes, summed, free []int) (at []int) {
		for axis := range rank {
			if k := slices.Index(axes, axis); k >= 0 {
				at = append(at, summed[k])
			} else {
				at, free = append(at, free[0]), free[1:]
			}
		}
		return at
	}
	return definedOp{
		binary(fmt.Sprint("Tensordot", a, b, aAxes, bAxes), func(x, y *G.Node) (*G.Node, error) { return G.Tensordot(aAxes, bAxes, x, y) }, a, b),
		shape, func(x []indexed, at []int) (sum float64) {
			eachIndex(inner, func(k []int) {
				sum += x[0](weave(len(a), aAxes, k, at)...) * x[1](weave(len(b), bAxes, k, at[len(a)-len(aAxes):])...)
			})
			return sum
		},
	}
}

// sparsemaxOp finds the threshold by bisection.
func sparsemaxOp(axis int, shape ...int) definedOp {
	c := unary(fmt.Sprint("Sparsemax", axis, shape), onAxis(G.Sparsemax, axis), shape...)
	axis = (axis + len(shape)) % len(shape)
	return definedOp{c, shape, func(x []indexed, at []int) float64 {
		low, high := -2.0, 2.0
		for range 60 {
			middle := (low + high) / 2
			if sumOver(shape[axis], func(i int) float64 { return max(0, x[0](replaced(at, axis, i)...)-middle) }) > 1 {
				low = middle
			} else {
				high = middle
			}
		}
		return max(0, x[0](at...)-low)
	}}
}

// ctcOp tries every path.
func ctcOp(reduction G.Reduction, padded bool, steps []int, targets ...[]int) definedOp {
	const longest, classes = 5, 3
	var flat, counts, layout []int
	for _, target := range targets {
		if flat, counts = append(flat, target...), append(counts, len(target)); padded {
			flat, layout = append(flat, make([]int, longest-len(target))...), []int{len(targets), longest}
		}
	}
	if !padded {
		layout = []int{len(flat)}
	}
	return definedOp{
		unary(fmt.Sprint("CTCLoss", reduction, padded, targets), func(x *G.Node) (*G.Node, error) {
			g := x.Graph()
			return G.CTCLoss(G.Must(G.Neg(x)), wholeNumbers(g, "targets", flat, layout...), intVector(g, "steps", steps), intVector(g, "counts", counts), reduction)
		}, longest, len(targets), classes),
		nil, func(x []indexed, _ []int) float64 {
			return sumOver(len(targets), func(sample int) (chance float64) {
				eachIndex(slices.Repeat([]int{classes}, steps[sample]), func(path []int) {
					spelled := slices.DeleteFunc(slices.Compact(slices.Clone(path)), func(class int) bool { return class == 0 })
					if slices.Equal(spelled, targets[sample]) {
						chance += math.Exp(-sumOver(len(path), func(step int) float64 { return x[0](step, sample, path[step]) }))
					}
				})
				if reduction == G.ReductionMean {
					return -math.Log(chance) / float64(len(targets)*max(1, counts[sample]))
				}
				return -math.Log(chance)
			})
		},
	}
}

// reducingOps reduce each axis in turn.
func reducingOps(shape ...int) (ops []definedOp) {
	for axis, length := range shape {
		add := func(name string, f func(*G.Node) (*G.Node, error), of func(line []float64) float64) {
			ops = append(ops, definedOp{unary(fmt.Sprint(name, axis, shape), f, shape...), slices.Concat(shape[:axis], shape[axis+1:]), func(x []indexed, at []int) float64 {
				line := make([]float64, length)
				for i := range line {
					line[i] = x[0](inserted(at, axis, i)...)
				}
				return of(line)
			}})
		}
		norm := func(p float64) func([]float64) float64 {
			return func(x []float64) float64 {
				return math.Pow(sumOver(length, func(i int) float64 { return math.Pow(x[i], p) }), 1/p)
			}
		}
		add("Sum", onAxis(G.Sum, axis), norm(1))
		add("Mean", onAxis(G.Mean, axis), func(x []float64) float64 { return norm(1)(x) / float64(length) })
		add("Max", onAxis(G.Max, axis), slices.Max)
		add("Norm2", func(x *G.Node) (*G.Node, error) { return G.Norm(x, axis, 2) }, norm(2))
		add("Norm3", func(x *G.Node) (*G.Node, error) { return G.Norm(x, axis, 3) }, norm(3))
		add("LogSumExp", func(x *G.Node) (*G.Node, error) { return graph.LogSumExp(x, axis-len(shape)) }, func(x []float64) float64 {
			return math.Log(sumOver(length, func(i int) float64 { return math.Exp(x[i]) }))
		})
	}
	return ops
}

func pointwiseOps(shape ...int) (ops []definedOp) {
	add := func(name string, f func(a, b *G.Node) (*G.Node, error), of func(a, b float64) float64) {
		ops = append(ops, definedOp{binary(fmt.Sprint(name, shape), f, shape, shape), shape, func(x []indexed, at []int) float64 { return of(x[0](at...), x[1](at...)) }})
	}
	add("MinBetween", G.MinBetween, math.Min)
	add("MaxBetween", G.MaxBetween, math.Max)
	add("LeakyRelu", func(a, b *G.Node) (*G.Node, error) { return G.LeakyRelu(G.Must(G.Sub(a, b)), 0.25) }, func(a, b float64) float64 { return max(a-b, (a-b)/4) })
	add("Mish", func(a, b *G.Node) (*G.Node, error) { return G.Mish(G.Must(G.Sub(a, b))) }, func(a, b float64) float64 { return (a - b) * math.Tanh(math.Log(1+math.Exp(a-b))) })
	add("ReduceAdd", func(a, b *G.Node) (*G.Node, error) { return G.ReduceAdd(G.Nodes{a, b, a}) }, func(a, b float64) float64 { return 2*a + b })
	add("Div", G.Div, func(a, b float64) float64 { return a / b })
	add("ConvType", func(a, b *G.Node) (*G.Node, error) {
		return G.ConvType(G.Must(G.Sub(G.Must(G.ConvType(a, a.Dtype(), G.Float64)), G.Must(G.ConvType(b, b.Dtype(), G.Float64)))), G.Float64, a.Dtype())
	}, func(a, b float64) float64 { return a - b })
	add("external", func(a, b *G.Node) (*G.Node, error) {
		var context G.ExecutionContext
		sum, difference := G.Must(G.ApplyOp(G.NewAddOp(a, b, context), a, b)), G.Must(G.ApplyOp(G.NewSubOp(a, b, context), a, b))
		return G.ApplyOp(G.NewHadamardProdOp(sum, difference, context), sum, difference)
	}, func(a, b float64) float64 { return a*a - b*b })
	return ops
}

func definedOps() []definedOp {
	return slices.Concat(slicingOps(), pointwiseOps(), pointwiseOps(17, 1), pointwiseOps(2, 1, 3, 2, 2),
		reducingOps(17), reducingOps(3, 1), reducingOps(1, 2, 3, 2), reducingOps(2, 2, 1, 2, 3),
		batchedOps([]int{2}, 3, 4, 5), batchedOps([]int{1}, 1, 3, 1), batchedOps([]int{2, 2}, 3, 1, 2), batchedOps([]int{2}, 5, 7, 17), batchedOps([]int{1}, 1, 33, 17),
		[]definedOp{
			concatOp(0, []int{0}, 1, 3), concatOp(0, []int{0, 1}, 2, 1), concatOp(1, []int{3, 0}, 1, 17, 2), concatOp(1, []int{1, 0}, 4), concatOp(2, []int{2, 1, 0, 2, 2}, 2, 1),
			byIndicesOp(0, []int{4}, 3, 3, 1), byIndicesOp(0, []int{5, 17}, 4), byIndicesOp(1, []int{2, 3, 2}, 2, 0, 2, 2), byIndicesOp(1, []int{3, 1}, 0, 0),
			tensordotOp([]int{4}, []int{4}, []int{0}, []int{0}), tensordotOp([]int{3}, []int{2}, nil, nil),
			tensordotOp([]int{3, 4}, []int{4}, []int{1}, []int{0}), tensordotOp([]int{3, 3}, []int{3, 3}, []int{0, 1}, []int{1, 0}),
			tensordotOp([]int{3, 2}, []int{3, 17}, []int{0}, []int{0}), tensordotOp([]int{2, 3, 4}, []int{4, 5, 2}, []int{2, 0}, []int{0, 2}),
			tensordotOp([]int{2, 2, 2}, []int{2, 2, 2}, []int{1}, []int{2}), tensordotOp([]int{2, 2, 2}, []int{2, 2, 2}, []int{0, 1, 2}, []int{1, 2, 0}),
			sparsemaxOp(-1, 17), sparsemaxOp(-1, 3, 5), sparsemaxOp(0, 5, 3), sparsemaxOp(1, 2, 4, 3), sparsemaxOp(1, 3, 1),
			ctcOp(G.ReductionSum, true, []int{5}, []int{1, 2}), ctcOp(G.ReductionMean, true, []int{5, 3, 1}, []int{1, 1, 2}, nil, []int{2}),
			ctcOp(G.ReductionSum, false, []int{4, 5}, []int{2, 2}, []int{1, 2, 1}),
			// Gorgonia types DiagFlat's result as a matrix of tensors, which Sum panics on. Slice mends that.
			{unary("DiagFlat", func(x *G.Node) (*G.Node, error) { return graph.Slice(G.Must(G.DiagFlat(x))) }, 2, 2), []int{4, 4}, func(x []indexed, at []int) float64 {
				return map[bool]float64{true: x[0](at[0]/2, at[0]%2)}[at[0] == at[1]]
			}},
			{unary("KeepDims", func(x *G.Node) (*G.Node, error) { return G.KeepDims(x, false, onAxis(G.Sum, 1)) }, 3, 2), []int{3, 1}, func(x []indexed, at []int) float64 {
				return x[0](at[0], 0) + x[0](at[0], 1)
			}},
			{unary("Ravel", G.Ravel, 3, 2), []int{6}, func(x []indexed, at []int) float64 { return x[0](at[0]/2, at[0]%2) }},
			{binary("Auto", func(a, b *G.Node) (*G.Node, error) { return G.Auto(G.BroadcastPow, a, b) }, []int{3, 2}, []int{1, 2}), []int{3, 2}, func(x []indexed, at []int) float64 {
				return math.Pow(x[0](at...), x[1](0, at[1]))
			}},
			{binary("repeat", func(a, b *G.Node) (*G.Node, error) {
				repeated, _, err := G.Broadcast(a, b, G.NewBroadcastPattern([]byte{1}, nil))
				return G.Must(G.HadamardProd(repeated, G.Must(G.Sum(b)))), err
			}, []int{2, 2, 2}, []int{1, 3, 1}), []int{2, 6, 2}, func(x []indexed, at []int) float64 {
				return x[0](at[0], at[1]/3, at[2]) * sumOver(3, func(i int) float64 { return x[1](0, i, 0) })
			}},
		})
}

func (op definedOp) checkValues(t *testing.T, dtype tensor.Dtype, tolerance float64) {
	inputs, out := op.build(t, dtype)
	var operands []indexed
	for i, input := range inputs {
		numbers := values(t, input.Value())
		operands = append(operands, func(at ...int) float64 {
			position := 0
			for axis, length := range op.shapes[i] {
				position = position*length + at[axis]
			}
			return numbers[position]
		})
	}
	var want []float64
	eachIndex(op.shape, func(at []int) { want = append(want, op.element(operands, at)) })
	run(t, out.Graph())
	require.Equal(t, fmt.Sprint(op.shape), fmt.Sprint([]int(out.Value().Shape())))
	require.InDeltaSlice(t, want, values(t, out.Value()), tolerance)
}

func requireRightGradients(t *testing.T, cost *G.Node, wrt ...*G.Node) {
	t.Helper()
	report, err := graph.Check(t.Context(), cost, wrt...)
	require.NoError(t, err)
	require.True(t, report.OK(), "%v", report)
}

func TestTensorOpsMatchTheirDefinitionsAndFiniteDifferences(t *testing.T) {
	for _, op := range definedOps() {
		t.Run(op.name, func(t *testing.T) {
			op.checkValues(t, tensor.Float64, 1e-12)
			op.checkValues(t, tensor.Float32, 1e-4)
			for _, dtype := range []tensor.Dtype{tensor.Float32, tensor.Float64} {
				inputs, out := op.build(t, dtype)
				cost := sumOf(G.Sin(out))
				requireRightGradients(t, cost, inputs...)
				grads, err := graph.Grad(cost, inputs...)
				require.NoError(t, err)
				requireRightGradients(t, sumOf(G.Square(grads[0])), inputs...)
			}
		})
	}
}

func TestTensorOpsUnderGorgoniaGrad(t *testing.T) {
	for _, op := range definedOps() {
		t.Run(op.name, func(t *testing.T) {
			for _, dtype := range []tensor.Dtype{tensor.Float32, tensor.Float64} {
				inputs, out := op.build(t, dtype)
				cost := sumOf(G.Sin(out))
				grads, err := gorgoniaGrad(cost, inputs...)
				if err == nil {
					_, err = graph.NewMachine(out.Graph())
				}
				if slices.ContainsFunc(needGraphGrad, func(prefix string) bool { return strings.HasPrefix(op.name, prefix) }) {
					require.Error(t, err)
					continue
				}
				require.NoError(t, err)
				requireRightGradients(t, cost, inputs...)
				requireRightGradients(t, sumOf(G.Square(grads[0])), inputs...)
			}
		})
	}
}

// needGraphGrad starts the names of the cases on which gorgonia.Grad fails or is refused.
var needGraphGrad = []string{"At", "DiagFlat", "external", "repeat", "Max4"}

// Gorgonia's derivative of Tensordot has many special cases for axes of length 1.
func TestRandomTensordotsAreRightOrRefused(t *testing.T) {
	random, accepted := rand.New(rand.NewPCG(1, 2)), 0
	for range 120 {
		a, b := make([]int, 1+random.IntN(3)), make([]int, 1+random.IntN(3))
		for _, shape := range [][]int{a, b} {
			for axis := range shape {
				shape[axis] = 1 + random.IntN(3)
			}
		}
		count := random.IntN(1 + min(len(a), len(b)))
		aAxes, bAxes := random.Perm(len(a))[:count], random.Perm(len(b))[:count]
		for i := range count {
			b[bAxes[i]] = a[aAxes[i]]
		}
		op := tensordotOp(a, b, aAxes, bAxes)
		t.Run(op.name, func(t *testing.T) {
			op.checkValues(t, tensor.Float64, 1e-12)
			inputs, out := op.build(t, tensor.Float64)
			requireRightGradients(t, sumOf(G.Sin(out)), inputs...)
			inputs, out = op.build(t, tensor.Float64)
			cost := sumOf(G.Sin(out))
			if _, err := gorgoniaGrad(cost, inputs...); err != nil {
				return
			}
			if _, err := graph.NewMachine(out.Graph()); err == nil {
				accepted++
				requireRightGradients(t, cost, inputs...)
			}
		})
	}
	require.Greater(t, accepted, 50)
}
