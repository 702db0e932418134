package book

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/kernel"
	"github.com/xigua-nn/xigua/internal/kernel/tiertest"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// In (−1, 1) the units do not saturate, so no update is so small that any formula would pass.
var centred = layers.Uniform(-1, 1)

// spec describes a graph for the tests to declare.
type spec struct {
	samples    int
	sizes      []int
	biases     bool // Han and Kamber's form
	perceptron bool
	lambda     float64
}

func (s spec) network() train.Network {
	network := Perceptron(s.sizes[1], centred)
	switch {
	case s.biases:
		network.Loss = layers.SquaredError
		network.Forward = func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
			for i, units := range s.sizes[1:] {
				x = layers.Sigmoid(b, layers.DenseFrom(b, fmt.Sprint("layer", i+1), x, units, centred, centred))
			}
			return x
		}
	case !s.perceptron:
		network = Network(s.sizes[1], s.sizes[2], centred)
	}
	if s.lambda > 0 {
		network.Loss = models.Regularised(network.Loss, s.lambda)
	}
	return network
}

func (s spec) declare(t *testing.T, random *rand.Rand) Graph {
	b := graph.NewBuilder(graph.NewParams[float64](random.Uint64()), graph.Training)
	x, y := b.Input("x", s.samples, s.sizes[0]), b.Input("y", s.samples, s.sizes[len(s.sizes)-1])
	network := s.network()
	cost := network.Loss(b, network.Forward(b, x), y)
	require.NoError(t, b.Err())
	g := Graph{Cost: cost, X: x, Y: y, Layers: LayersOf(b), Lambda: s.lambda, Perceptron: s.perceptron}
	for n, values := range drawBatch(g, random) {
		require.NoError(t, gorgonia.Let(n, tensor.New(tensor.WithShape(n.Shape()...), tensor.WithBacking(values))))
	}
	return g
}

// drawBatch draws features in [0, 1] and labels that are 0 or 1.
func drawBatch(g Graph, random *rand.Rand) numbers {
	batch := numbers{}
	for range size(g.X) {
		batch[g.X] = append(batch[g.X], random.Float64())
	}
	for range size(g.Y) {
		batch[g.Y] = append(batch[g.Y], float64(random.IntN(2)))
	}
	return batch
}

// width is 1, small, or next to a multiple of the vector and tile widths.
func width(random *rand.Rand) int {
	widths := []int{1, 1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 15, 16, 17, 31, 32, 33}
	return widths[random.IntN(len(widths))]
}

func fewerIfShort(full, short int) int {
	if testing.Short() {
		return short
	}
	return full
}

// eachTier keeps to the best tier with -short, which is how a slow CPU emulator runs these tests.
func eachTier(t *testing.T, test func(*testing.T)) {
	if testing.Short() {
		tiertest.On(t, kernel.Active, test)
	} else {
		tiertest.Each(t, test)
	}
}

// agreeOnEveryTier checks the fixed specs and some random ones, and logs the largest disagreements.
func agreeOnEveryTier(t *testing.T, draw func(*rand.Rand) spec, specs ...spec) {
	random := rand.New(rand.NewPCG(5, 17))
	for range fewerIfShort(12, 0) {
		specs = append(specs, draw(random))
	}
	eachTier(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(5, 16)) // the same values on every tier
		var worst ParamReport
		for _, s := range specs {
			report, err := Check(t.Context(), s.declare(t, random))
			require.NoError(t, err, "%+v", s)
			require.True(t, report.OK(), "%+v\n%s", s, report)
			require.Empty(t, report.TapeMachineFault, "%+v", s)
			require.Equal(t, s.sizes, report.Sizes)
			require.Len(t, report.Params, 2*(len(s.sizes)-1))
			for _, p := range report.Params {
				if !s.perceptron { // which changes nothing when it is right
					assert.Greater(t, p.Update, 1e-8, "%s of %+v hardly moves", p.Name, s)
				}
				worst = ParamReport{
					Update: max(worst.Update, p.Update), TapeMachine: max(worst.TapeMachine, p.TapeMachine), Machine: max(worst.Machine, p.Machine),
					FusedStep: max(worst.FusedStep, p.FusedStep), Differences: max(worst.Differences, p.Differences),
				}
			}
		}
		assert.Greater(t, worst.Update, 1e-3)
		assert.LessOrEqual(t, max(worst.TapeMachine, worst.Machine, worst.FusedStep), 1e-12)
		assert.LessOrEqual(t, worst.Differences, 1e-6)
		t.Logf("%d graphs: TapeMachine %.1e, graph.Machine %.1e, fused step %.1e, differences %.1e",
			len(specs), worst.TapeMachine, worst.Machine, worst.FusedStep, worst.Differences)
	})
}

func TestDerivationOfStandardBP(t *testing.T) {
	specs := []spec{{samples: 1, sizes: []int{1, 1, 1}}, {samples: 1, sizes: []int{2, 9, 1}}}
	if !testing.Short() {
		for _, sizes := range [][]int{{1, 1, 3}, {1, 3, 1}, {3, 1, 1}, {1, 3, 3}, {3, 1, 3}, {3, 3, 1}, {3, 3, 3}, {8, 16, 32}, {17, 33, 15}} {
			specs = append(specs, spec{samples: 1, sizes: sizes})
		}
	}
	agreeOnEveryTier(t, func(r *rand.Rand) spec { return spec{samples: 1, sizes: []int{width(r), width(r), width(r)}} }, specs...)
}

func TestDerivationOfAccumulatedBP(t *testing.T) {
	agreeOnEveryTier(t, func(r *rand.Rand) spec {
		return spec{samples: 1 + width(r), sizes: []int{width(r), width(r), width(r)}}
	}, spec{samples: 2, sizes: []int{1, 1, 1}}, spec{samples: 7, sizes: []int{2, 3, 2}})
}

func TestDerivationOfTheRegularisedError(t *testing.T) {
	agreeOnEveryTier(t, func(r *rand.Rand) spec {
		return spec{samples: width(r), sizes: []int{width(r), width(r), width(r)}, lambda: r.Float64()}
	}, spec{samples: 2, sizes: []int{2, 3, 2}, lambda: 0.9})
}

func TestDerivationOfHanAndKamberAtAnyDepth(t *testing.T) {
	specs := []spec{{samples: 2, sizes: []int{2, 2, 3, 1}, biases: true}}
	for depth := range fewerIfShort(6, 0) {
		specs = append(specs, spec{samples: 3, sizes: slices.Repeat([]int{3}, depth+2), biases: true})
	}
	agreeOnEveryTier(t, func(r *rand.Rand) spec {
		s := spec{samples: width(r), biases: true, lambda: float64(r.IntN(2)) * r.Float64()}
		for range 2 + r.IntN(4) {
			s.sizes = append(s.sizes, width(r))
		}
		return s
	}, specs...)
}

func TestDerivationOfThePerceptronRule(t *testing.T) {
	agreeOnEveryTier(t, func(r *rand.Rand) spec {
		return spec{samples: width(r), sizes: []int{width(r), 1 + r.IntN(3)}, perceptron: true}
	}, spec{samples: 1, sizes: []int{1, 1}, perceptron: true}, spec{samples: 7, sizes: []int{3, 2}, perceptron: true})
}

func TestDerivationOfThePerceptronRuleOnTheHyperplane(t *testing.T) {
	g := spec{samples: 1, sizes: []int{2, 1}, perceptron: true}.declare(t, rand.New(rand.NewPCG(1, 1)))
	for n, values := range (numbers{g.X: {1, 1}, g.Y: {0}, g.Layers[0].Weights: {1, 1}, g.Layers[0].Threshold: {2}}) {
		require.NoError(t, gorgonia.Let(n, tensor.New(tensor.WithShape(n.Shape()...), tensor.WithBacking(values))))
	}
	report, err := Check(t.Context(), g)
	require.NoError(t, err)
	assert.True(t, report.OK(), report)
	assert.Zero(t, report.Cost)
	assert.Equal(t, 1.0, report.Params[0].Update, "the loss is 0, but the sample is misclassified")
}

// Each method follows its own path from the same start, so that its errors can add up.
func TestDerivationOverAThousandSteps(t *testing.T) {
	const eta = 0.5
	specs := map[string]spec{
		"standard":    {samples: 1, sizes: []int{8, 17, 3}},
		"accumulated": {samples: 7, sizes: []int{3, 9, 2}},
		"regularised": {samples: 4, sizes: []int{5, 4, 1}, lambda: 0.999},
		"deep":        {samples: 2, sizes: []int{4, 5, 3, 2}, biases: true},
		"perceptron":  {samples: 1, sizes: []int{9, 1}, perceptron: true},
	}
	if testing.Short() {
		specs = map[string]spec{"standard": {samples: 1, sizes: []int{3, 33, 2}}}
	}
	for name, s := range specs {
		t.Run(name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 1000))
			g := s.declare(t, random)
			start, err := g.read()
			require.NoError(t, err)
			l, err := g.layout(false, false)
			require.NoError(t, err)
			batches := []numbers{start}
			for len(batches) < fewerIfShort(1000, 10) {
				batches = append(batches, drawBatch(g, random))
			}
			descend := func(run method, err error) (numbers, error) {
				values := maps.Clone(start)
				for step := 0; step < len(batches) && err == nil; step++ {
					maps.Copy(values, batches[step])
					var o outcome
					o, err = run(values)
					for n, delta := range o.deltas {
						values[n] = minus(values[n], scaled(-eta, delta))
					}
				}
				return values, err
			}
			rule, _ := g.formulas()
			want, err := descend(func(values numbers) (outcome, error) { return g.derive(rule, l, values) }, nil)
			require.NoError(t, err)
			for _, n := range g.params() {
				require.Greater(t, largest(minus(want[n], start[n])), 1e-3, "%s hardly moves", n.Name())
			}
			agrees := func(t *testing.T, method string) func(numbers, error) {
				return func(got numbers, err error) {
					require.NoError(t, err)
					worst := 0.0
					for _, n := range g.params() {
						require.Len(t, got[n], size(n))
						worst = math.Max(worst, largest(minus(got[n], want[n])))
					}
					assert.LessOrEqual(t, worst, 1e-9, method)
					t.Logf("%s %.1e", method, worst)
				}
			}
			agrees(t, "TapeMachine")(descend(g.onTapeMachine()))
			eachTier(t, func(t *testing.T) {
				agrees(t, "graph.Machine")(descend(g.onOurMachine()))
				agrees(t, "fused step")(fusedSteps[float64](g, l, eta, batches...))
			})
		})
	}
}
