package train_test

import (
	"bytes"
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

// rule is an optimiser that returns whatever it is told to.
type rule func(params gorgonia.Nodes) gorgonia.Nodes

func (rule) LearningRate() float64 { return 1 }

func (r rule) Step(_ *graph.Builder, _ *gorgonia.Node, params, _ gorgonia.Nodes) gorgonia.Nodes {
	return r(params)
}

func second[T any](_ T, err error) error { return err }

func TestAModelThatWasNeverMadeGivesErrors(t *testing.T) {
	one := column(1)
	for _, m := range []*train.Model[float64]{nil, {}} {
		for _, err := range []error{
			second(m.Fit(t.Context(), one, one, train.Settings{})), second(train.NewTrainer(m, one, one, train.Settings{})),
			second(m.Predict(one)), m.PredictInto(nil, nil), m.SetParams(graph.NewParams[float64](0)),
			m.Save(filepath.Join(t.TempDir(), "m")), m.Write(new(bytes.Buffer)),
		} {
			require.ErrorContains(t, err, "train.New")
		}
	}
}

func TestOrdinaryMistakesGiveErrors(t *testing.T) {
	m, one, none := offset(t, layers.SquaredError), column(1), data.Matrix[float64]{}
	fit := func(s train.Settings) error { return second(m.Fit(t.Context(), one, one, s)) }
	returning := func(r rule) error { return fit(train.Settings{Optimizer: r}) }
	path := filepath.Join(t.TempDir(), "m")
	require.NoError(t, m.Save(path))
	var noContext context.Context
	for _, c := range []struct {
		want string
		err  error
	}{
		{"context is nil", second(m.Fit(noContext, one, one, train.Settings{}))},
		{"the inputs have 0", second(m.Fit(t.Context(), none, none, train.Settings{}))},
		{"0 rows of inputs", second(m.Fit(t.Context(), column(), column(), train.Settings{}))},
		{"shorter than 1", second(m.Fit(t.Context(), one, data.NewMatrix[float64](1, 0), train.Settings{}))},
		{"the inputs have 0", second(m.Predict(none))},
		{"needs 2 values", second(m.Predict(data.Matrix[float64]{Rows: 2, Cols: 1}))},
		{"returned 0 nodes for 1 parameters", returning(func(gorgonia.Nodes) gorgonia.Nodes { return nil })},
		{"returned 2 nodes for 1 parameters", returning(func(p gorgonia.Nodes) gorgonia.Nodes { return append(p, p...) })},
		{`returned nil for parameter "c"`, returning(func(gorgonia.Nodes) gorgonia.Nodes { return gorgonia.Nodes{nil} })},
		{"out of range", returning(func(p gorgonia.Nodes) gorgonia.Nodes { return gorgonia.Nodes{p[1]} })},
		{"nil *optim.Adam", fit(train.Settings{Optimizer: (*optim.Adam)(nil)})},
		{"nil *optim.Restarts", fit(train.Settings{Search: (*optim.Restarts)(nil)})},
		{"starts is -1", fit(train.Settings{Search: optim.Restarts{Starts: -1}})},
		{"learning rate is 0", fit(train.Settings{Schedule: func([]train.Epoch) float64 { return 0 }})},
		{"no Loss", second(offset(t, nil).Fit(t.Context(), one, one, train.Settings{}))},
		{"no Forward", second(train.Load[float64](path, train.Network{}))},
		{"missing", second(train.Load[float64](path+"missing", m.Network()))},
		{"", second(train.Load[float64](filepath.Dir(path), m.Network()))},
		{"", second(train.Read(strings.NewReader("")))},
		{"reader is nil", second(train.Read(nil))},
		{"writer is nil", m.Write(nil)},
		{"is nil", second(train.Restore[float64](nil, m.Network()))},
		{"at least 1 input", second(train.Restore[float64](&train.Saved{}, m.Network()))},
	} {
		require.ErrorContains(t, c.err, c.want)
	}
	require.Equal(t, []float64{0}, m.Params().Values("c"))
}
