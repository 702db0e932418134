package graph_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"gonum.org/v1/gonum/stat"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

func TestFunctionsOfOneOperandAgreeWithPackageMath(t *testing.T) {
	b := newBuilder()
	x := b.Table([]float64{0.25, 1.5}, 2)
	cases := map[*G.Node]func(float64) float64{
		b.Sqrt(x): math.Sqrt, b.Exp(x): math.Exp, b.Expm1(x): math.Expm1, b.Log(x): math.Log, b.Log1p(x): math.Log1p,
		b.Sin(x): math.Sin, b.Cos(x): math.Cos, b.Tanh(x): math.Tanh, b.Floor(x): math.Floor, b.Ceil(x): math.Ceil,
		b.Neg(x):         func(x float64) float64 { return -x },
		b.Abs(b.Neg(x)):  math.Abs,
		b.Sign(b.Neg(x)): func(float64) float64 { return -1 },
		b.Square(x):      func(x float64) float64 { return x * x },
		b.Sigmoid(x):     func(x float64) float64 { return 1 / (1 + math.Exp(-x)) },
		b.Softplus(x):    func(x float64) float64 { return math.Log(1 + math.Exp(x)) },
	}
	run(t, b.Graph())
	for n, f := range cases {
		require.InDeltaSlice(t, []float64{f(0.25), f(1.5)}, values(t, n.Value()), 1e-14, n.Name())
	}
}

func TestComparisonsGiveFloatsForAnyTypes(t *testing.T) {
	for _, dtype := range []tensor.Dtype{tensor.Float64, tensor.Int, tensor.Uint8} {
		b := newBuilder()
		x, one := b.Convert(b.Range(3), dtype), b.Const(1)
		cases := map[*G.Node][]float64{
			b.Less(x, one): {1, 0, 0}, b.LessEqual(x, one): {1, 1, 0}, b.Equal(x, one): {0, 1, 0},
			b.Greater(x, one): {0, 0, 1}, b.GreaterEqual(x, one): {0, 1, 1}, b.NotEqual(x, one): {1, 0, 1},
			b.Less(x, b.Const(0.5)): {1, 0, 0}, b.Greater(x, b.Const(-1)): {1, 1, 1},
			b.Equal(b.Convert(x, tensor.Bool), one):                 {0, 1, 1},
			b.Less(b.ExpandDims(x, 0), b.ExpandDims(b.Range(2), 1)): {0, 0, 0, 1, 0, 0},
			b.Where(b.Less(x, one), b.Const(0.5), x):                {0.5, 1, 2},
			b.Where(b.Less(x, one), b.Full(7, 3), b.Neg(b.Ones(3))): {7, -1, -1},
		}
		run(t, b.Graph())
		for n, want := range cases {
			require.Equal(t, want, n.Value().Data(), "%s of %v", n.Name(), dtype)
		}
	}
}

func TestIntegersKeepTheirType(t *testing.T) {
	b := newBuilder()
	x := b.Sub(b.Range(4), b.Const(2))
	bytes := b.Convert(b.Range(3), tensor.Uint8)
	cases := map[*G.Node]any{
		x: []int{-2, -1, 0, 1}, b.Neg(x): []int{2, 1, 0, -1}, b.Abs(x): []int{2, 1, 0, 1}, b.Square(x): []int{4, 1, 0, 1},
		b.Clip(x, -1, 0): []int{-1, -1, 0, 0}, b.Clip(x, 0, math.Inf(1)): []int{0, 0, 0, 1}, b.Min(x): -2,
		b.Pad(x, 0, 1, 0): []int{0, -2, -1, 0, 1}, b.Select(x, 0, -1): 1, b.MatMul(x, x): 6,
		b.Min(bytes): uint8(0), b.Minimum(bytes, b.Const(1)): []uint8{0, 1, 1}, b.Squeeze(b.ArgMin(bytes, 0), 0): 0,
	}
	run(t, b.Graph())
	for n, want := range cases {
		require.Equal(t, want, n.Value().Data(), n.Name())
	}
}

func TestBuilderOpsRunOnTheTapeMachine(t *testing.T) {
	for _, c := range goldenCases(t) {
		switch c.Op {
		case "Builder.Sub", "Builder.MatMul", "Builder.MatMul transposed", "Builder.Minimum", "Builder.Split", "Builder.Range", "Builder.Greater":
			t.Run(c.String(), func(t *testing.T) {
				d := c.declare(t, tensor.Float64)
				var result G.Value
				G.Read(d.out, &result)
				require.NoError(t, G.NewTapeMachine(d.out.Graph()).RunAll())
				require.Equal(t, c.Out, append([]int{}, d.out.Shape()...))
				require.InDeltaSlice(t, c.Digests[0], digest(values(t, result)), 1e-9)
			})
		}
	}
}

func TestATransposedWeightIsNotCopied(t *testing.T) {
	b := newBuilder()
	x, w := b.Param("x", normal, 4, 16, 48), b.Param("w", normal, 80, 48)
	y := b.MatMul(x, b.Transpose(w))
	m, err := graph.NewMachine(b.Graph(), graph.Outputs(y, b.Grad(b.Sum(b.Square(y)), w)[0]))
	require.NoError(t, err)
	profile, err := m.Profile()
	require.NoError(t, err)
	for _, stage := range profile.Stages {
		require.NotContains(t, stage.Ops, "transpose", "%v", profile)
	}
}

func TestNoiseFollowsItsDistribution(t *testing.T) {
	b := newBuilder()
	first, second, even := b.Normal(4000), b.Normal(4000), b.Uniform(4000)
	run(t, b.Graph())
	require.InDelta(t, 0, stat.Correlation(values(t, first.Value()), values(t, second.Value()), nil), 0.1)
	for n, want := range map[*G.Node][]float64{first: {0, 1}, even: {0.5, 1.0 / 12}} {
		mean, variance := stat.MeanVariance(values(t, n.Value()), nil)
		require.InDeltaSlice(t, want, []float64{mean, variance}, 0.15*want[1])
	}
}

func TestGradientsOfGradientsInTheBuildersStyle(t *testing.T) {
	b := newBuilder()
	x := b.Param("x", counting, 3, 1)
	u := b.Mul(b.Square(x), b.Add(x, b.StopGradient(x))) // x³ + c·x², with c = x
	slope := b.Grad(b.Sum(u), x)[0]
	curvature := b.Grad(b.Sum(slope), x)[0]
	run(t, b.Graph())
	require.Equal(t, []float64{0, 5, 20}, values(t, slope.Value()))
	require.Equal(t, []float64{0, 8, 16}, values(t, curvature.Value()))
}

func TestMisusedShapesAreClearErrors(t *testing.T) {
	for words, misuse := range map[string]func(b *graph.Builder, x *G.Node){
		"would give shape (2, 2): to go row by row": func(b *graph.Builder, x *G.Node) { b.Less(b.Range(2), b.Sum(x, 1)) },
		"x of shape (2, 6) and y of shape (4): the": func(b *graph.Builder, x *G.Node) { b.Minimum(x, b.Input("y", 4)) },
		"before the last two do not broadcast":      func(b *graph.Builder, _ *G.Node) { b.MatMul(b.Ones(2, 1, 1), b.Ones(3, 1, 1)) },
		"as many columns":                           func(b *graph.Builder, _ *G.Node) { b.MatMul(b.Const(1), b.Ones(1, 1)) },
		"to (-1, 5)":                                func(b *graph.Builder, x *G.Node) { b.Reshape(x, -1, 5) },
		"to (-1, -1)":                               func(b *graph.Builder, x *G.Node) { b.Reshape(x, -1, -1) },
		"to (0, -1)":                                func(b *graph.Builder, x *G.Node) { b.Reshape(x, 0, -1) },
		"cannot broadcast x of shape (2, 6) to (6)": func(b *graph.Builder, x *G.Node) { b.BroadcastTo(x, 6) },
		"cannot squeeze axis 0":                     func(b *graph.Builder, x *G.Node) { b.Squeeze(x, 0) },
		"a new axis -4":                             func(b *graph.Builder, x *G.Node) { b.ExpandDims(x, -4) },
		"or use SwapAxes":                           func(b *graph.Builder, _ *G.Node) { b.Transpose(b.Ones(2, 3, 4), -1, -2) },
		"has no axis 2":                             func(b *graph.Builder, x *G.Node) { b.SwapAxes(x, 0, 2) },
		"[-1:0] selects nothing":                    func(b *graph.Builder, x *G.Node) { b.SliceAlong(x, 1, -1, 0) },
		"has no index 6":                            func(b *graph.Builder, x *G.Node) { b.Select(x, 1, 6) },
		"into 4 equal parts":                        func(b *graph.Builder, x *G.Node) { b.Neg(b.Split(x, 1, 4)[3]) },
		"into 0 equal parts":                        func(b *graph.Builder, x *G.Node) { b.Split(x, 1, 0) },
		"the lengths (7, -1)":                       func(b *graph.Builder, x *G.Node) { b.Neg(b.SplitSizes(x, 1, 7, -1)[1]) },
		"-1 zeros before":                           func(b *graph.Builder, x *G.Node) { b.Pad(x, 1, -1, 0) },
		"from 1 to 0":                               func(b *graph.Builder, x *G.Node) { b.Clip(x, 1, 0) },
		"shape (0) has an axis shorter than 1":      func(b *graph.Builder, _ *G.Node) { b.Range(0) },
		"Exp needs floats":                          func(b *graph.Builder, _ *G.Node) { b.Exp(b.Range(2)) },
		"cannot divide range":                       func(b *graph.Builder, _ *G.Node) { b.Div(b.Range(2), b.Const(2)) },
		"no gradient reaches":                       func(b *graph.Builder, x *G.Node) { b.Neg(b.Grad(b.Sum(x), b.Select(x, 0, 0))[0]) },
		"the others must be equal":                  func(b *graph.Builder, _ *G.Node) { b.Concat(-1, b.Zeros(2, 3), b.Zeros(3, 3)) },
		"the indices need as many axes":             func(b *graph.Builder, _ *G.Node) { b.TakeAlong(b.Zeros(2, 3), b.Range(2), 1) },
		"the cost must be one number":               func(b *graph.Builder, x *G.Node) { b.Neg(b.Grad(x, x)[0]) },
		"is nil":                                    func(b *graph.Builder, x *G.Node) { b.Maximum(x, nil) },
	} {
		b := newBuilder()
		misuse(b, b.Input("x", 2, 6))
		require.ErrorContains(t, b.Err(), words)
	}
}
