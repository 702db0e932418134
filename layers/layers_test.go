package layers_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"gorgonia.org/gorgonia"
)

type loss func(b *graph.Builder, output, target *gorgonia.Node) *gorgonia.Node

// evaluate returns a loss and its gradient for outputs z and targets y, in float32.
func evaluate(t *testing.T, f loss, rows int, z, y []float64) (float64, []float64) {
	params := graph.NewParams[float32](0)
	require.NoError(t, params.Set("z", z, rows, len(z)/rows))
	require.NoError(t, params.Set("y", y, rows, len(y)/rows))
	b := graph.NewBuilder(params, graph.Training)
	cost := f(b, b.Param("z", nil, rows, len(z)/rows), b.Param("y", nil, rows, len(y)/rows))
	require.NoError(t, b.Err())
	grads, err := graph.Grad(cost, b.Params()[0])
	require.NoError(t, err)
	m, err := graph.NewMachine(b.Graph())
	require.NoError(t, err)
	require.NoError(t, m.RunAll())
	grad, err := graph.Float64s(grads[0].Value())
	require.NoError(t, err)
	return float64(cost.Value().Data().(float32)), grad
}

// It includes scikit-learn 16117, and go-deep 12 and 15.
func TestGroupsMustDivideTheChannelsAndTheFilters(t *testing.T) {
	for _, c := range []layers.Conv{{Filters: 6, Groups: 3}, {Filters: 3, Groups: 2}, {Filters: 4, Groups: -1}} {
		b := graph.NewBuilder(graph.NewParams[float32](0), graph.Training)
		c.Size = 1
		layers.Conv2D(b, "conv", b.Input("x", 1, 2, 2, 4), c)
		require.ErrorContains(t, b.Err(), `layer "conv" cannot divide 4 channels`)
	}
}

func TestLossesAndTheirGradients(t *testing.T) {
	total := func(f func(*graph.Builder, *gorgonia.Node) *gorgonia.Node) loss {
		return func(b *graph.Builder, z, _ *gorgonia.Node) *gorgonia.Node { return b.Sum(f(b, z)) }
	}
	logOf := func(f func(*graph.Builder, *gorgonia.Node) *gorgonia.Node) loss {
		return func(b *graph.Builder, z, _ *gorgonia.Node) *gorgonia.Node {
			return b.Sum(b.Apply(gorgonia.Log, f(b, z)))
		}
	}
	exp := func(b *graph.Builder, z *gorgonia.Node) *gorgonia.Node { return b.Apply(gorgonia.Exp, z) }
	onePlusExp := func(b *graph.Builder, z *gorgonia.Node) *gorgonia.Node { return b.Add(b.Const(1), exp(b, z)) }
	log1pExp := func(b *graph.Builder, z *gorgonia.Node) *gorgonia.Node { return b.Apply(gorgonia.Log1p, exp(b, z)) }
	entropy := func(b *graph.Builder, z *gorgonia.Node) *gorgonia.Node {
		p := layers.Softmax(b, z)
		return b.Mul(p, b.Apply(gorgonia.Log, p))
	}
	type numbers = []float64
	for name, c := range map[string]struct {
		loss       loss
		rows       int
		z, y, grad numbers
		want       float64
	}{
		"squared error":         {layers.SquaredError, 2, numbers{1, 2, 3, 4}, numbers{0, 0, 0, 0}, numbers{0.5, 1, 1.5, 2}, 7.5},
		"binary at p = .9":      {layers.BinaryCrossEntropy, 1, numbers{math.Log(9)}, numbers{0}, numbers{0.9}, 2.302585},
		"binary at p = y = .5":  {layers.BinaryCrossEntropy, 1, numbers{0}, numbers{0.5}, numbers{0}, 0.693147},
		"binary, far wrong":     {layers.BinaryCrossEntropy, 1, numbers{-1000}, numbers{1}, numbers{-1}, 1000},
		"softmax":               {layers.SoftmaxCrossEntropy, 1, numbers{0, math.Log(3)}, numbers{1, 0}, numbers{-0.75, 0.75}, math.Log(4)},
		"softmax, far wrong":    {layers.SoftmaxCrossEntropy, 2, numbers{1000, 0, 0, 0}, numbers{0, 1, 0.5, 0.5}, numbers{0.5, -0.5, 0, 0}, 500 + math.Ln2/2},
		"perceptron":            {layers.PerceptronLoss, 1, numbers{-2, 3, 0, 5}, numbers{1, 0, 0, 1}, numbers{-1, 1, 1, 0}, 5},
		"log of a softmax":      {logOf(layers.Softmax), 1, numbers{-120, 0, 120}, numbers{0}, numbers{1, 1, -2}, -360},
		"p log p":               {total(entropy), 1, numbers{-120, 120, 120}, numbers{0}, numbers{0, 0, 0}, -math.Ln2},
		"log of exp":            {logOf(exp), 1, numbers{-120, 130}, numbers{0}, numbers{1, 1}, 10},
		"log of 1 + exp":        {logOf(onePlusExp), 1, numbers{-120, 120}, numbers{0}, numbers{0, 1}, 120},
		"log1p of exp":          {total(log1pExp), 1, numbers{-120, 120}, numbers{0}, numbers{0, 1}, 120},
		"tanh, far from zero":   {total(layers.Tanh), 1, numbers{-400}, numbers{0}, numbers{0}, -1},
		"sigmoid at zero":       {total(layers.Sigmoid), 1, numbers{0}, numbers{0}, numbers{0.25}, 0.5},
		"gelu":                  {total(layers.GELU), 1, numbers{-1, 0, 2, -1e4}, numbers{0}, numbers{-0.08296408, 0.5, 1.08609926, 0}, 1.79578968}, // PyTorch's
		"smoothed labels":       {layers.WithLabelSmoothing(layers.SoftmaxCrossEntropy, 0.2), 1, numbers{0, math.Log(3)}, numbers{1, 0}, numbers{-0.65, 0.65}, 0.9*math.Log(4) + 0.1*math.Log(4.0/3)},
		"relu":                  {total(layers.ReLU), 1, numbers{-1, 0, 2}, numbers{0}, numbers{0, 1, 1}, 2},
		"softmax rows sum to 1": {total(layers.Softmax), 2, numbers{120, 0, 0, 1}, numbers{0, 0}, numbers{0, 0, 0, 0}, 2},
	} {
		got, grad := evaluate(t, c.loss, c.rows, c.z, c.y)
		require.InEpsilon(t, c.want, got, 1e-6, name)
		require.InDeltaSlice(t, c.grad, grad, 1e-6, name)
	}
}

func TestRandomNetworksPassTheGradientCheck(t *testing.T) {
	activations := []func(*graph.Builder, *gorgonia.Node) *gorgonia.Node{layers.Sigmoid, layers.Tanh, layers.ReLU, layers.GELU, layers.Softmax,
		layers.SiLU, layers.Softplus, layers.With(layers.LeakyReLU, 0.1)}
	losses := []loss{layers.SquaredError, layers.BinaryCrossEntropy, layers.SoftmaxCrossEntropy, layers.AbsoluteError, layers.Huber(0.5)}
	random := rand.New(rand.NewPCG(1, 2))
	for seed := range uint64(40) {
		b := graph.NewBuilder(graph.NewParams[float64](seed), graph.Training)
		width := func() int { return []int{1, 2, 5, 9}[random.IntN(4)] }
		x := b.Param("x", layers.Uniform(-2, 2), width(), width())
		for range random.IntN(3) {
			x = activations[random.IntN(len(activations))](b, layers.Dense(b, "", x, width()))
		}
		x = layers.Threshold(b, "output", x, 1+width(), layers.Uniform(-1, 1))
		cost := losses[random.IntN(len(losses))](b, x, b.Param("y", layers.Uniform(0, 1), x.Shape()...))
		report, err := graph.Check(t.Context(), cost)
		require.NoError(t, err)
		require.True(t, report.OK(), "seed %d:\n%v", seed, report)
	}
}

func TestInitialisersFillTheirRange(t *testing.T) {
	params := graph.NewParams[float64](1)
	b := graph.NewBuilder(params, graph.Training)
	b.Param("glorot", layers.Glorot, 24, 126)
	b.Param("he", layers.He, 24, 126)
	b.Param("lecun", layers.LeCun, 24, 126)
	for name, limit := range map[string]float64{"glorot": 0.2, "he": 0.5, "lecun": 0.353553} {
		require.InDelta(t, limit, slices.Max(params.Values(name)), limit/100)
		require.InDelta(t, -limit, slices.Min(params.Values(name)), limit/100)
	}
}

func TestSoftmaxLossRefusesOneColumn(t *testing.T) {
	b := graph.NewBuilder(graph.NewParams[float64](1), graph.Training)
	layers.SoftmaxCrossEntropy(b, b.Input("z", 4, 1), b.Input("y", 4, 1))
	require.ErrorContains(t, b.Err(), "use BinaryCrossEntropy")
}

func TestLossRefusesATargetThatWouldBroadcast(t *testing.T) {
	b := graph.NewBuilder(graph.NewParams[float64](1), graph.Training)
	layers.SquaredError(b, layers.Dense(b, "output", b.Input("x", 4, 2), 3), b.Input("y", 4, 1))
	require.ErrorContains(t, b.Err(), "output has shape (4, 3) and y has shape (4, 1)")
}

// valuesOf runs a graph, and returns the values of some of its nodes.
func valuesOf(t *testing.T, b *graph.Builder, nodes ...*gorgonia.Node) (values [][]float64) {
	t.Helper()
	require.NoError(t, b.Err())
	m, err := graph.NewMachine(b.Graph())
	require.NoError(t, err)
	require.NoError(t, m.RunAll())
	for _, n := range nodes {
		own, err := graph.Float64s(n.Value())
		require.NoError(t, err)
		values = append(values, own)
	}
	return values
}

// scikit-learn 6175.
func TestDropoutOfOnes(t *testing.T) {
	dropped := func(mode graph.Mode, rate float64) (*graph.Builder, *gorgonia.Node) {
		b := graph.NewBuilder(graph.NewParams[float32](1), mode)
		return b, layers.Dropout(b, b.Param("x", layers.Uniform(1, 1), 100, 100), rate)
	}
	counts := map[float64]int{}
	b, y := dropped(graph.Training, 0.5)
	for _, value := range valuesOf(t, b, y)[0] {
		counts[value]++
	}
	require.Equal(t, 10_000, counts[0]+counts[2])
	require.InDelta(t, 5000, counts[0], 200)
	b, y = dropped(graph.Predicting, 0.5)
	require.Equal(t, slices.Repeat([]float64{1}, 10_000), valuesOf(t, b, y)[0])
	b, _ = dropped(graph.Predicting, 1)
	require.ErrorContains(t, b.Err(), "below 1")
}

// gorgonia 513, 182 and 543.
func TestProbabilitiesAndGradientsSurviveASecondRun(t *testing.T) {
	b := graph.NewBuilder(graph.NewParams[float64](1), graph.Training)
	x := b.Param("x", func(values []float64, _ []int, _ *rand.Rand) { values[1] = math.Log(3) }, 1, 2)
	p := b.Do(gorgonia.SoftMax(x))
	grads, err := graph.Grad(b.Sum(b.Apply(gorgonia.Log, p)), x)
	require.NoError(t, err)
	m, err := graph.NewMachine(b.Graph())
	require.NoError(t, err)
	for range 2 {
		require.NoError(t, m.RunAll())
		require.InDeltaSlice(t, []float64{0.25, 0.75}, p.Value().Data(), 1e-12)
		require.InDeltaSlice(t, []float64{0.5, -0.5}, grads[0].Value().Data(), 1e-12)
	}
}

func TestRampsClimbBetweenTheirEdges(t *testing.T) {
	b := graph.NewBuilder(graph.NewParams[float32](1), graph.Predicting)
	x := b.Table([]float64{-5, 9, 1e30, 1.5, 9, 10.5}, 2, 3)
	ramps := layers.Ramps(b, x, [][]float64{{0, 1, 3}, nil, {10, 12}})
	require.Equal(t, []float64{0, 0, 1, 1, 0.25, 0.25}, valuesOf(t, b, ramps)[0])
	layers.Ramps(b, x, [][]float64{{0, 0}, nil, nil})
	require.ErrorContains(t, b.Err(), "must rise")
}
