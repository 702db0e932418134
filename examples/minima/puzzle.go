package main

import (
	"context"
	"math/bits"
	"time"

	"github.com/xigua-nn/xigua/book"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

// puzzle is a truth table, and a network that is known to be able to learn it.
type puzzle struct {
	x, y    data.Matrix[float64]
	network train.Network
}

// parity asks whether an odd number of n bits is set. With 2 bits that is XOR.
func parity(n int) puzzle {
	p := puzzle{data.NewMatrix[float64](1<<n, n), data.NewMatrix[float64](1<<n, 1), book.Network(n, 1, layers.Uniform(-1, 1))}
	for row := range p.x.Rows {
		for bit := range n {
			p.x.Row(row)[bit] = float64(row >> bit & 1)
		}
		p.y.Values[row] = float64(bits.OnesCount(uint(row)) % 2)
	}
	return p
}

// tally is what one run, or several together, came to.
type tally struct {
	stuck, evaluations, epochs int
	seconds                    float64
}

// attempt runs a method once. All methods begin from the same weights for one seed.
func (p puzzle) attempt(ctx context.Context, m method, seed uint64) (tally, error) {
	model, err := train.New[float64](p.network, p.x.Cols, seed)
	if err != nil {
		return tally{}, err
	}
	m.Seed, m.Threads = seed, 1
	learn := p.fit
	if m.Epochs == 0 {
		learn = p.searchAlone
	}
	began := time.Now()
	t, err := learn(ctx, model, m.Settings)
	if err != nil {
		return t, err
	}
	t.seconds = time.Since(began).Seconds()
	outputs, err := model.Predict(p.x)
	if p.isStuck(outputs.Values) {
		t.stuck = 1
	}
	return t, err
}

// isStuck reports whether some output is further than 0.4 from its target. An output that hovers
// at 0.5 has learned nothing, on whichever side it happens to lie.
func (p puzzle) isStuck(outputs []float64) bool {
	for row, output := range outputs {
		if miss := output - p.y.Values[row]; miss > 0.4 || miss < -0.4 {
			return true
		}
	}
	return false
}

func (p puzzle) fit(ctx context.Context, model *train.Model[float64], settings train.Settings) (t tally, err error) {
	history, err := model.Fit(ctx, p.x, p.y, settings)
	if err != nil {
		return t, err
	}
	if history.Search == nil {
		return tally{epochs: len(history.Epochs)}, nil
	}
	for _, start := range history.Search.Starts {
		t.epochs += start.Epochs
	}
	t.evaluations = history.Search.Evaluations
	return t, nil
}

func (p puzzle) searchAlone(ctx context.Context, model *train.Model[float64], settings train.Settings) (tally, error) {
	loss := func(b *graph.Builder) *gorgonia.Node {
		output := p.network.Forward(b, b.Input("x", p.x.Rows, p.x.Cols))
		return p.network.Loss(b, output, b.Input("y", p.y.Rows, 1))
	}
	params := model.Params()
	result, err := optim.Minimize[float64](ctx, params, loss, optim.Settings{
		Search: settings.Search, Seed: settings.Seed, Threads: settings.Threads,
		Inputs: map[string][]float64{"x": p.x.Values, "y": p.y.Values},
	})
	if err != nil {
		return tally{}, err
	}
	return tally{evaluations: result.Evaluations + len(result.Costs)}, model.SetParams(params)
}
