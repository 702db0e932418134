package graph_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/kernel/tiertest"
	"github.com/xigua-nn/xigua/internal/translate"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// goldenCase is an op of opTable on inputs of some shapes, with what PyTorch makes of it.
type goldenCase struct {
	Op       string
	In       [][]int
	Positive bool // the inputs are
	Out      []int
	Digests  [][]float64 // of the result, and then of the cost's gradient for each input
}

func (c goldenCase) String() string { return fmt.Sprint(c.Op, c.In) }

func goldenCases(t *testing.T) (cases []goldenCase) {
	text, err := os.ReadFile("testdata/goldens.jsonl")
	require.NoError(t, err)
	for line := range strings.Lines(string(text)) {
		var c goldenCase
		require.NoError(t, json.Unmarshal([]byte(line), &c))
		require.Contains(t, opTable, c.Op)
		cases = append(cases, c)
	}
	return cases
}

// eachGoldenCase runs test on every case or, with -short, on the first of each op.
func eachGoldenCase(t *testing.T, test func(t *testing.T, c goldenCase)) {
	cases := goldenCases(t)
	if testing.Short() {
		cases = slices.CompactFunc(cases, func(a, b goldenCase) bool { return a.Op == b.Op })
	}
	for _, c := range cases {
		t.Run(c.String(), func(t *testing.T) { test(t, c) })
	}
}

// goldenNumbers is the function numbers of testdata/goldens.py.
func goldenNumbers(start, count int) []float64 {
	numbers, power := make([]float64, start+count), 1
	for i := range numbers {
		numbers[i], power = (float64(power)-2046.5)/1024, power*1500%4093
	}
	return numbers[start:]
}

var digestWeights = [][]float64{goldenNumbers(3000, 4092), goldenNumbers(3500, 4092)}

func digest(numbers []float64) []float64 {
	sums := make([]float64, len(digestWeights))
	for k, weights := range digestWeights {
		for i, x := range numbers {
			sums[k] += x * weights[i]
		}
	}
	return sums
}

type differentiator func(cost *G.Node, wrt ...*G.Node) (G.Nodes, error)

// opGraph is a declared case.
type opGraph struct {
	inputs    G.Nodes
	out, cost *G.Node
}

func (c goldenCase) declare(t *testing.T, dtype tensor.Dtype) (d opGraph) {
	g := G.NewGraph()
	for i, shape := range c.In {
		numbers := goldenNumbers(1+700*i, tensor.Shape(shape).TotalSize())
		for j, x := range numbers {
			if c.Positive {
				numbers[j] = math.Abs(x) + 0.25
			}
		}
		d.inputs = append(d.inputs, variable(g, dtype, string(rune('a'+i)), numbers, shape...))
	}
	require.NoError(t, func() (err error) {
		defer translate.Recover(&err)
		d.out = G.Must(opTable[c.Op](d.inputs))
		d.cost = sumOf(G.Sin(d.out)) // the sine makes the gradient differ from element to element
		return nil
	}())
	return d
}

// gorgoniaGrad is gorgonia.Grad for those of wrt that it accepts: the ones that cost varies with.
func gorgoniaGrad(cost *G.Node, wrt ...*G.Node) (grads G.Nodes, err error) {
	defer translate.Recover(&err)
	varies := map[*G.Node]bool{cost: true}
	for _, n := range slices.Backward(translate.OperandsFirst(cost)) {
		for i, child := range translate.Children(n) {
			varies[child] = varies[child] || varies[n] && translate.FlowsThrough(n, i)
		}
	}
	return G.Grad(cost, slices.DeleteFunc(slices.Clone(wrt), func(n *G.Node) bool { return !varies[n] })...)
}

// results runs the graph, and returns the op's value and then each gradient.
func (d opGraph) results(t *testing.T) [][]float64 {
	run(t, d.out.Graph())
	results := [][]float64{values(t, d.out.Value())}
	for _, n := range d.inputs {
		if n.Deriv() == nil {
			results = append(results, make([]float64, n.Shape().TotalSize()))
		} else {
			results = append(results, gradient(t, n))
		}
	}
	return results
}

func largestOf(numbers []float64) float64 { return max(slices.Max(numbers), -slices.Min(numbers)) }

// checkGoldens holds float64 against the digests, and float32 against each element of float64.
func (c goldenCase) checkGoldens(t *testing.T, grad differentiator) {
	double, single := c.declare(t, tensor.Float64), c.declare(t, tensor.Float32)
	for _, d := range []opGraph{double, single} {
		_, err := grad(d.cost, d.inputs...)
		require.NoError(t, err)
	}
	tiertest.Each(t, func(t *testing.T) {
		doubles, singles := double.results(t), single.results(t)
		// Gorgonia drops or keeps axes of length 1 where PyTorch does not.
		require.Equal(t, withoutOnes(c.Out), withoutOnes(double.out.Shape()))
		require.Equal(t, double.out.Shape(), double.out.Value().Shape())
		for i, want := range c.Digests {
			scale := max(1, largestOf(doubles[i]))
			require.InDeltaSlice(t, want, digest(doubles[i]), 1e-10*scale, "result %d in float64", i)
			require.InDeltaSlice(t, doubles[i], singles[i], 2e-5*scale, "result %d in float32", i)
		}
	})
}

func withoutOnes(shape []int) []int {
	return slices.DeleteFunc(append([]int{}, shape...), func(length int) bool { return length == 1 })
}

// This also guards the names of the fields that peek.go reads.
func TestOpsAgreeWithPyTorchOnEveryTier(t *testing.T) {
	eachGoldenCase(t, func(t *testing.T, c goldenCase) { c.checkGoldens(t, graph.Grad) })
}

func TestOpsUnderGorgoniaGradAgreeWithPyTorch(t *testing.T) {
	eachGoldenCase(t, func(t *testing.T, c goldenCase) {
		words, beyond := beyondGorgoniaGrad[c.Op]
		if !beyond {
			words, beyond = beyondGorgoniaGrad[c.String()]
		}
		if !beyond {
			c.checkGoldens(t, gorgoniaGrad)
			return
		}
		d := c.declare(t, tensor.Float64)
		_, err := gorgoniaGrad(d.cost, d.inputs...)
		if err == nil {
			_, err = graph.NewMachine(d.out.Graph())
		}
		require.ErrorContains(t, err, words)
	})
}

func TestOpsAgreeWithFiniteDifferencesToSecondOrder(t *testing.T) {
	eachGoldenCase(t, func(t *testing.T, c goldenCase) {
		for _, dtype := range []tensor.Dtype{tensor.Float64, tensor.Float32} {
			d := c.declare(t, dtype)
			grads, err := graph.Grad(d.cost, d.inputs...)
			require.NoError(t, err)
			penalty := sumOf(G.Square(grads[0]))
			for _, grad := range grads[1:] {
				penalty = G.Must(G.Add(penalty, sumOf(G.Square(grad))))
			}
			for i, cost := range []*G.Node{d.cost, penalty} {
				report, err := graph.Check(t.Context(), cost, d.inputs...)
				require.NoError(t, err, "order %d", i+1)
				require.True(t, report.OK(), "order %d in %v:\n%v", i+1, dtype, report)
			}
		}
	})
}

func TestEveryOpHasACase(t *testing.T) {
	names, kinds := map[string]bool{}, map[string]bool{}
	for _, c := range goldenCases(t) {
		names[c.Op] = true
		for _, grad := range []differentiator{graph.Grad, gorgoniaGrad} {
			d := c.declare(t, tensor.Float64)
			grads, _ := grad(d.cost, d.inputs...) // the tests above judge the error
			for _, n := range translate.OperandsFirst(append(grads, d.cost)...) {
				kinds[translate.KindOf(n)] = true
			}
		}
	}
	assert.ElementsMatch(t, slices.Collect(maps.Keys(opTable)), slices.Collect(maps.Keys(names)), "run testdata/goldens.py")
	for _, kind := range translate.Kinds() {
		assert.True(t, kinds[kind] || kindsTestedElsewhere[kind] != nil, "add a case with %s to opTable and to testdata/goldens.py", kind)
	}
}

func TestLogarithmsOfProbabilitiesStayFinite(t *testing.T) {
	for name, grad := range map[string]func(*G.Node, ...*G.Node) (G.Nodes, error){"ours": graph.Grad, "gorgonia's": G.Grad} {
		t.Run(name, func(t *testing.T) {
			g := G.NewGraph()
			z := variable(g, tensor.Float32, "z", []float64{1000, 0, 0, 1}, 2, 2)
			y := variable(g, tensor.Float32, "y", []float64{0, 1, 0, 1}, 2, 2)
			p := G.Must(G.SoftMax(z))
			cost := G.Must(G.Neg(G.Must(G.Sum(G.Must(G.HadamardProd(y, G.Must(G.Log(p))))))))
			_, err := grad(cost, z)
			require.NoError(t, err)
			run(t, g)
			low := 1 / (1 + math.E)
			require.InDeltaSlice(t, []float64{1, 0, low, 1 - low}, values(t, p.Value()), 1e-6)
			require.InDeltaSlice(t, []float64{1000 - math.Log(1-low)}, values(t, cost.Value()), 1e-3)
			require.InDeltaSlice(t, []float64{1, -1, low, -low}, gradient(t, z), 1e-6)

			g = G.NewGraph()
			z = variable(g, tensor.Float32, "z", []float64{-1000, 1000, 1000}, 3)
			y = variable(g, tensor.Float32, "y", []float64{1, 0, 1}, 3)
			cost = G.Must(G.Sum(G.Must(G.BinaryXent(G.Must(G.Sigmoid(z)), y))))
			_, err = grad(cost, z)
			require.NoError(t, err)
			run(t, g)
			require.Equal(t, []float64{2000}, values(t, cost.Value()))
			require.InDeltaSlice(t, []float64{-1, 1, 0}, gradient(t, z), 0)
		})
	}
}
