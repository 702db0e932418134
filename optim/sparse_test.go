package optim_test

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/ranks/rankstest"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// A lookUp takes rows of a table: directly, or by a product with one-hot rows, whose gradient is dense.
type lookUp func(b *graph.Builder, table, tokens *gorgonia.Node) *gorgonia.Node

func byOneHot(b *graph.Builder, table, tokens *gorgonia.Node) *gorgonia.Node {
	rows := b.MatMul(b.OneHot(b.Reshape(tokens, tokens.DataSize()), table.Shape()[0]), table)
	return b.Reshape(rows, append(tokens.Shape().Clone(), table.Shape()[1])...)
}

const tableRows = 2000

// tableUses each map tokens (batch, 3) to (batch, 2).
var tableUses = map[string]func(b *graph.Builder, look lookUp, table, tokens *gorgonia.Node) *gorgonia.Node{
	"one lookup": func(b *graph.Builder, look lookUp, table, tokens *gorgonia.Node) *gorgonia.Node {
		return layers.Flatten(b, b.Sum(look(b, table, tokens), 1))
	},
	"three lookups": func(b *graph.Builder, look lookUp, table, tokens *gorgonia.Node) *gorgonia.Node {
		column := func(i float64) *gorgonia.Node { return look(b, table, b.Gather(tokens, b.Const(i), 1)) }
		return b.Add(b.Mul(column(0), column(2)), layers.Flatten(b, b.Sum(look(b, table, tokens), 1)))
	},
	"in a loop": func(b *graph.Builder, look lookUp, table, tokens *gorgonia.Node) *gorgonia.Node {
		first := look(b, table, b.Gather(tokens, b.Const(1), 1))
		l := graph.Loop{States: gorgonia.Nodes{first}, Sequences: gorgonia.Nodes{b.Transpose(tokens, 1, 0)}}
		final, _ := b.Scan(l, func(states, parts gorgonia.Nodes) (next, outputs gorgonia.Nodes) {
			return gorgonia.Nodes{layers.Tanh(b, b.Add(states[0], look(b, table, parts[0])))}, nil
		})
		return final[0]
	},
	"tied": func(b *graph.Builder, look lookUp, table, tokens *gorgonia.Node) *gorgonia.Node {
		logits := b.MatMul(layers.Flatten(b, b.Sum(look(b, table, tokens), 1)), b.Transpose(table, 1, 0))
		return b.Scale(0.1, b.Gather(b.LogSoftmax(logits, 1), b.Table([]float64{0, 9}, 2), 1))
	},
}

var someTokens = data.Matrix[float64]{Rows: 6, Cols: 3, Values: []float64{1, 1, 2, 5, 1, 0, 2, 7, 1, 7, 7, 5, 0, 39, 7, 2, 0, 3}}

func withTable(use string, look lookUp) train.Network {
	return train.Network{Loss: layers.SquaredError, Forward: func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
		return layers.Dense(b, "output", tableUses[use](b, look, b.Param("table", layers.Uniform(-1, 1), tableRows, 2), x), 2)
	}}
}

func fitTokens(t *testing.T, n train.Network, s train.Settings) []float64 {
	t.Helper()
	m, err := train.New[float64](n, 3, 1)
	require.NoError(t, err)
	s.Epochs, s.Batch, s.InOrder = 6, 2, true
	_, err = m.Fit(t.Context(), someTokens, numbers[float64](2, 6, 2), s)
	require.NoError(t, err)
	return slices.Concat(m.Params().Values("table"), m.Params().Values("output.weight"))
}

func TestAStepTouchesOnlyTheRowsThatItReadAndGivesWhatTheDenseRuleGives(t *testing.T) {
	for use := range tableUses {
		for _, rule := range []optim.Optimizer{optim.SGD{}, optim.AdaGrad{}, optim.SparseAdam{}, optim.Momentum{}} {
			for _, o := range []optim.Optimizer{
				rule,
				optim.WarmedUp{Steps: 5, Optimizer: optim.Clipped{Norm: 0.3, Optimizer: optim.Frozen{Optimizer: rule, Names: []string{"output.bias"}}}},
			} {
				t.Run(fmt.Sprintf("%s/%T/%T", use, rule, o), func(t *testing.T) {
					s, sparse := train.Settings{Optimizer: o, Schedule: optim.Cosine(6)}, withTable(use, (*graph.Builder).LookUp)
					require.InDeltaSlice(t, fitTokens(t, withTable(use, byOneHot), s), fitTokens(t, sparse, s), 1e-9)

					m, err := train.New[float64](sparse, 3, 1)
					require.NoError(t, err)
					trainer, err := train.NewTrainer(m, someTokens, numbers[float64](2, 6, 2), train.Settings{Optimizer: o})
					require.NoError(t, err)
					rows := []int{0, 1}
					require.Zero(t, testing.AllocsPerRun(5, func() { _, err = trainer.Step(rows) }))
					require.NoError(t, err)
					if use == "tied" || rule == (optim.Momentum{}) { // every row changes
						return
					}
					profile, err := trainer.Profile()
					require.NoError(t, err)
					for _, stage := range profile.Stages {
						if stage.Ops != "assignrows" { // which has the shape of the table that it writes some rows of
							require.Less(t, stage.Rows*stage.Cols*max(stage.Depth, 1), tableRows, "%v", profile)
						}
					}
				})
			}
		}
	}
}

// weighted is the network of sparse_adam in testdata/goldens.py, which has a weight of 0 for the last token.
func weighted(last float64) train.Network {
	return train.Network{Loss: layers.SquaredError, Forward: func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
		table := b.Param("table", nil, 40, 2)
		return layers.Flatten(b, b.Sum(b.Mul(b.LookUp(table, x), b.Table([]float64{1, 2, last}, 3, 1)), 1))
	}}
}

func fitWeighted(ctx context.Context, last float64, from, to int, s train.Settings) ([]float64, error) {
	m, err := train.New[float64](weighted(last), 3, 0)
	if err != nil {
		return nil, err
	}
	if err := m.SetParams(startingTable()); err != nil {
		return nil, err
	}
	part := func(m data.Matrix[float64]) data.Matrix[float64] {
		return data.Matrix[float64]{Rows: to - from, Cols: m.Cols, Values: m.Values[from*m.Cols : to*m.Cols]}
	}
	s.Epochs, s.Batch, s.InOrder = 6, 2, true
	_, err = m.Fit(ctx, part(someTokens), part(numbers[float64](2, 6, 2)), s)
	return m.Params().Values("table"), err
}

func startingTable() *graph.Params {
	params := graph.NewParams[float64](0)
	_ = params.Set("table", numbers[float64](3, 40, 2).Values, 40, 2) // the shape fits
	return params
}

func TestSparseAdamFollowsPyTorchAlsoFromACheckpoint(t *testing.T) {
	for name, o := range map[string]optim.SparseAdam{"sparse adam": {}, "sparse adam, set": {Rate: 0.1, Beta1: 0.8, Beta2: 0.9, Epsilon: 0.01}} {
		unbroken, err := fitWeighted(t.Context(), 0, 0, 6, train.Settings{Optimizer: o})
		require.NoError(t, err)
		require.InDeltaSlice(t, goldenFor(t, name).Weights, unbroken, 1e-12, name)

		path := filepath.Join(t.TempDir(), "checkpoint")
		ctx, cancel := context.WithCancel(t.Context())
		_, err = fitWeighted(ctx, 0, 0, 6, train.Settings{Optimizer: o, Checkpoint: train.NewCheckpoint(path, 0), OnProgress: func(p train.Progress) {
			if len(p.Epochs) == 2 {
				cancel()
			}
		}})
		cancel()
		require.ErrorIs(t, err, context.Canceled)
		checkpoint, err := train.OpenCheckpoint(path, 0)
		require.NoError(t, err)
		resumed, err := fitWeighted(t.Context(), 0, 0, 6, train.Settings{Optimizer: o, Checkpoint: checkpoint, OnProgress: func(p train.Progress) {
			require.GreaterOrEqual(t, len(p.Epochs), 2, "it began again")
		}})
		require.NoError(t, err)
		require.Equal(t, unbroken, resumed)
	}
}

func TestSparseAdamIsTheSameAmongRanksAndInASolver(t *testing.T) {
	o := optim.WarmedUp{Optimizer: &optim.SparseAdam{Rate: 0.1}, Steps: 3}
	want, err := fitWeighted(t.Context(), 3, 0, 6, train.Settings{Optimizer: o})
	require.NoError(t, err)

	tables, errs := rankstest.Run(t.Context(), 2, func(ctx context.Context, rank int) ([]float64, error) {
		return fitWeighted(ctx, 3, 3*rank, 3*rank+3, train.Settings{Optimizer: o})
	})
	for rank, table := range tables {
		require.NoError(t, errs[rank])
		require.InDeltaSlice(t, want, table, 1e-12)
	}

	params, network, targets := startingTable(), weighted(3), numbers[float64](2, 6, 2)
	b := graph.NewBuilder(params, graph.Training)
	x, y := b.Input("x", 2, 3), b.Input("y", 2, 2)
	_, err = graph.Grad(network.Loss(b, network.Forward(b, x), y), b.Params()...)
	require.NoError(t, err)
	machine, err := graph.NewMachine(b.Graph())
	require.NoError(t, err)
	solver := optim.NewSolver(o)
	for step := range 18 {
		require.NoError(t, gorgonia.Let(x, tensor.New(tensor.WithShape(2, 3), tensor.WithBacking(someTokens.Values[step%3*6:][:6]))))
		require.NoError(t, gorgonia.Let(y, tensor.New(tensor.WithShape(2, 2), tensor.WithBacking(targets.Values[step%3*4:][:4]))))
		require.NoError(t, machine.RunAll())
		require.NoError(t, solver.Step(gorgonia.NodesToValueGrads(b.Params())))
	}
	require.InDeltaSlice(t, want, params.Values("table"), 1e-12)
}

// A wide table lies in panels, and the tokens are integers of any batch size and length.
func TestAllSizesOfASymbolicStepShareAWideTableAndTheOptimisersState(t *testing.T) {
	for _, o := range []optim.Optimizer{optim.SGD{}, optim.AdaGrad{}, optim.SparseAdam{}, optim.Adam{}} {
		trained := func(look lookUp, sizes ...[]int) []float64 {
			session := train.NewSession[float64](1)
			step := session.Step(o, func(b *graph.Builder) *gorgonia.Node {
				return b.Mean(layers.Tanh(b, look(b, b.Param("table", layers.Uniform(-1, 1), 64, 99), b.Ints("tokens", "batch, steps"))))
			})
			require.NoError(t, step.SetRate(0.1))
			for i := range 6 { // repeating the tokens leaves their mean as it is
				shape := sizes[i%len(sizes)]
				_, err := step.Run(graph.Tensors{"tokens": graph.NewTensor(slices.Repeat([]int{i % 3, 63}, shape[0]*shape[1]/2), shape...)})
				require.NoError(t, err)
			}
			return session.Params().Values("table")
		}
		require.InDeltaSlice(t, trained(byOneHot, []int{1, 2}), trained((*graph.Builder).LookUp, []int{2, 1}, []int{3, 2}, []int{1, 2}, []int{5, 8}), 1e-9, "%T", o)
	}
}
