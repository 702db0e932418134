package train_test

import (
	"context"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

type matrices = train.Matrices[float64]

// crossed gives p = b + c and q = a·d, where c starts at 0 and d at 1, and predicts 10q.
func crossed() train.MultiNetwork {
	tenfold := func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node { return b.Scale(10, x) }
	return train.MultiNetwork{
		Inputs: []train.Input{{Name: "a", Shape: []int{2, 1}}, {Name: "b", Shape: []int{1}}},
		Outputs: []train.Output{
			{Name: "p", Shape: []int{1}, Loss: layers.SquaredError},
			{Name: "q", Shape: []int{2, 1}, Loss: layers.AbsoluteError, Weight: 0.5, Activate: tenfold},
		},
		Forward: func(b *graph.Builder, in train.Nodes) train.Nodes {
			return train.Nodes{"p": b.Add(in["b"], b.Param("c", nil, 1)), "q": b.Mul(in["a"], b.Param("d", layers.Constant(1), 1))}
		},
	}
}

func pairs(values ...float64) data.Matrix[float64] {
	return data.Matrix[float64]{Rows: len(values) / 2, Cols: 2, Values: values}
}

func crossedData() (x, y matrices) {
	return matrices{"a": pairs(1, 2, 3, 4, 5, 6), "b": column(1, 2, 3)}, matrices{"p": column(3, 6, 4), "q": pairs(0, 0, 0, 0, 0, 0)}
}

func TestSeveralInputsAndOutputsTrainValidateAndLoad(t *testing.T) {
	x, y := crossedData()
	m, err := train.NewMulti[float64](crossed(), 0)
	require.NoError(t, err)
	history, err := m.Fit(t.Context(), x, y, train.Settings{Optimizer: optim.SGD{Rate: 0.25}, Epochs: 1, Validation: []int{2}})
	require.NoError(t, err)
	// By hand: the loss is (2 + 8)/2 + ½·10/2, with slopes −3 for c and 2.5 for d.
	require.Equal(t, []train.Epoch{{Rate: 0.25, Loss: 7.5, ValidationLoss: 0.25*0.25/2 + 0.5*11*0.375}}, history.Epochs)

	path := filepath.Join(t.TempDir(), "m")
	require.NoError(t, m.Save(path))
	loaded, err := train.LoadMulti[float64](path, crossed())
	require.NoError(t, err)
	require.NoError(t, loaded.Save(path))
	for _, m := range []*train.MultiModel[float64]{m, loaded} {
		got, err := m.Predict(x)
		require.NoError(t, err)
		require.Equal(t, matrices{"p": column(1.75, 2.75, 3.75), "q": pairs(3.75, 7.5, 11.25, 15, 18.75, 22.5)}, got)
	}

	swapped := crossed()
	slices.Reverse(swapped.Inputs)
	require.ErrorContains(t, second(train.LoadMulti[float64](path, swapped)), "has inputs [{a [2 1]} {b [1]}]")
	require.NoError(t, offset(t, nil).Save(path))
	require.ErrorContains(t, second(train.LoadMulti[float64](path, crossed())), "use train.Load")
}

// Gorgonia treats shapes such as (1, 1) and (n, 1) in ways of its own.
func TestSingleNumbersAndTokensAtAnyBatchSize(t *testing.T) {
	one := []int{1}
	m, err := train.NewMulti[float64](train.MultiNetwork{
		Inputs:  []train.Input{{Name: "x", Shape: one}, {Name: "token", Shape: one}},
		Outputs: []train.Output{{Name: "p", Shape: one, Loss: layers.SquaredError}, {Name: "q", Shape: one, Loss: layers.SquaredError}},
		Forward: func(b *graph.Builder, in train.Nodes) train.Nodes {
			return train.Nodes{"p": in["x"], "q": layers.Flatten(b, b.LookUp(b.Param("table", nil, 3, 1), in["token"]))}
		},
	}, 0)
	require.NoError(t, err)
	x, y := matrices{"x": column(4, 5, 6), "token": column(2, 0, 1)}, matrices{"p": column(4, 5, 6), "q": column(7, 8, 9)}
	_, err = m.Fit(t.Context(), x, y, train.Settings{Optimizer: optim.SGD{Rate: 1}, Batch: 2, InOrder: true})
	require.NoError(t, err)
	got, err := m.Predict(x)
	require.NoError(t, err)
	require.Equal(t, y["p"], got["p"])
	require.InDeltaSlice(t, y["q"].Values, got["q"].Values, 1e-12)
}

func TestSeveralOutputsResumeOnlyWithTheirWeights(t *testing.T) {
	x, y := crossedData()
	fit := func(n train.MultiNetwork, c *train.Checkpoint, stopAt int) (*train.History, error) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		m, err := train.NewMulti[float64](n, 0)
		require.NoError(t, err)
		return m.Fit(ctx, x, y, train.Settings{Epochs: 6, Batch: 2, Weights: []float64{1, 2, 3}, Checkpoint: c, OnProgress: func(p train.Progress) {
			if len(p.Epochs) == stopAt {
				cancel()
			}
		}})
	}
	path, other := filepath.Join(t.TempDir(), "c"), crossed()
	other.Outputs[1].Weight = 2
	require.ErrorIs(t, second(fit(crossed(), train.NewCheckpoint(path, 0), 3)), context.Canceled)
	require.ErrorIs(t, second(fit(other, reopened(t, path), -1)), train.ErrOtherFit)
	resumed, err := fit(crossed(), reopened(t, path), 2)
	require.NoError(t, err)
	unbroken, err := fit(crossed(), nil, -1)
	require.NoError(t, err)
	require.Equal(t, unbroken, resumed)
}

func TestMistakesWithSeveralInputsAndOutputsAreNamed(t *testing.T) {
	type job struct {
		train.MultiNetwork
		x, y matrices
	}
	unweighted := func(b *graph.Builder, output, _ *gorgonia.Node) *gorgonia.Node { return b.Mean(output) }
	for want, spoil := range map[string]func(*job){
		"no Forward":                               func(j *job) { j.Forward = nil },
		"no inputs":                                func(j *job) { j.Inputs = nil },
		`two outputs named "p"`:                    func(j *job) { j.Outputs[1].Name = "p" },
		`input "b" cannot have the shape []`:       func(j *job) { j.Inputs[1].Shape = nil },
		`input "a" cannot have the shape`:          func(j *job) { j.Inputs[0].Shape = []int{math.MaxInt, 4} },
		`["p" "q"], but the network has ["r" "q"]`: func(j *job) { j.Outputs[0].Name = "r" },
		`must return shape [2 2] for output "q"`:   func(j *job) { j.Outputs[1].Shape = []int{2} },
		`output "q" has no Loss`:                   func(j *job) { j.Outputs[1].Loss = nil },
		`Weight of output "p" is -1`:               func(j *job) { j.Outputs[0].Weight = -1 },
		`the loss of output "q" ignores them`:      func(j *job) { j.Outputs[1].Loss = unweighted },
		`targets do not fit: the names are ["q"]`:  func(j *job) { delete(j.y, "p") },
		`input "a" has 1 columns`:                  func(j *job) { j.x["a"] = column(1, 2, 3) },
		`input "b" has 2 rows, but "a" has 3`:      func(j *job) { j.x["b"] = column(1, 2) },
		`input "b": `:                              func(j *job) { j.x["b"] = data.Matrix[float64]{Rows: 3, Cols: 1} },
		`the target "q" in row 2, column 1 is NaN`: func(j *job) { j.y["q"].Values[2] = math.NaN() },
	} {
		j := job{MultiNetwork: crossed()}
		j.x, j.y = crossedData()
		spoil(&j)
		m, err := train.NewMulti[float64](j.MultiNetwork, 0)
		if err == nil {
			_, err = m.Fit(t.Context(), j.x, j.y, train.Settings{Weights: []float64{1, 2, 3}})
		}
		require.ErrorContains(t, err, want)
	}
	require.ErrorContains(t, second(new(train.MultiModel[float64]).Predict(nil)), "train.NewMulti")
}
