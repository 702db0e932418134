package book

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

// method computes a graph's outcome at any values of its named nodes.
type method func(numbers) (outcome, error)

// onTapeMachine is stock gorgonia: gorgonia.Grad and its TapeMachine.
func (g Graph) onTapeMachine() (method, error) {
	return g.onMachine(gorgonia.Grad, func(eg *gorgonia.ExprGraph) (gorgonia.VM, error) { return gorgonia.NewTapeMachine(eg), nil })
}

// onOurMachine is graph.Grad and graph.NewMachine.
func (g Graph) onOurMachine() (method, error) {
	return g.onMachine(graph.Grad, func(eg *gorgonia.ExprGraph) (gorgonia.VM, error) { return graph.NewMachine(eg) })
}

func (g Graph) onMachine(
	grad func(*gorgonia.Node, ...*gorgonia.Node) (gorgonia.Nodes, error),
	newMachine func(*gorgonia.ExprGraph) (gorgonia.VM, error),
) (run method, err error) {
	defer recovered(&err)
	t, err := g.newTwin()
	if err != nil {
		return nil, err
	}
	params, cost := g.params(), t.Reshape(t.cost)
	var wrt gorgonia.Nodes
	for _, n := range params {
		wrt = append(wrt, t.nodes[n])
	}
	grads, err := grad(cost, wrt...)
	if err != nil {
		return nil, err
	}
	// A TapeMachine reuses its buffers, so results have to be read as they are made.
	results := make([]gorgonia.Value, 1+len(grads))
	for i, n := range append(gorgonia.Nodes{cost}, grads...) {
		gorgonia.Read(n, &results[i])
	}
	machine, err := newMachine(t.Graph())
	if err != nil {
		return nil, err
	}
	return func(values numbers) (o outcome, err error) {
		defer recovered(&err)
		machine.Reset()
		if err := cmp.Or(t.set(values), machine.RunAll()); err != nil {
			return o, err
		}
		return outcomeOf(params, results)
	}, nil
}

// outcomeOf takes the cost and then the gradient of each parameter.
func outcomeOf(params gorgonia.Nodes, results []gorgonia.Value) (outcome, error) {
	cost, err := graph.Float64s(results[0])
	if err != nil {
		return outcome{}, err
	}
	deltas := numbers{}
	for i, n := range params {
		gradient, err := graph.Float64s(results[1+i])
		if err != nil || len(gradient) != size(n) {
			return outcome{}, cmp.Or(err, fmt.Errorf("the gradient of %s has %d numbers", describe(n), len(gradient)))
		}
		deltas[n] = scaled(-1, gradient)
	}
	return outcome{cost: cost[0], deltas: deltas}, nil
}

// fusedSteps trains g with plain gradient descent, one step for each batch of X and Y, and returns
// the parameters afterwards. The first batch also holds those that it starts from.
func fusedSteps[T graph.Float](g Graph, l layout, eta float64, batches ...numbers) (numbers, error) {
	model, err := train.New[T](g.asNetwork(l, batches[0]), l.x.cols, 0)
	if err != nil {
		return nil, err
	}
	trainer, err := train.NewTrainer(model, table[T](g.X, l.x, batches), table[T](g.Y, l.y, batches), train.Settings{Optimizer: optim.SGD{Rate: eta}})
	if err != nil {
		return nil, err
	}
	rows := make([]int, l.x.rows)
	for step := range batches {
		for k := range rows {
			rows[k] = step*len(rows) + k
		}
		if _, err := trainer.Step(rows); err != nil {
			return nil, err
		}
	}
	if err := trainer.Commit(); err != nil {
		return nil, err
	}
	after, params := numbers{}, model.Params()
	for i, n := range g.params() {
		after[n] = params.Values(twinName(i))
	}
	return after, nil
}

// asNetwork wraps g for the trainer. The user's graph has one batch size, which only the Loss can
// count on, so Forward passes x through and the Loss is the whole graph.
func (g Graph) asNetwork(l layout, start numbers) train.Network {
	return train.Network{
		Forward: func(_ *graph.Builder, x *gorgonia.Node) *gorgonia.Node { return x },
		Loss: func(b *graph.Builder, x, y *gorgonia.Node) *gorgonia.Node {
			standIns := map[*gorgonia.Node]*gorgonia.Node{g.X: l.x.orient(b, x), g.Y: l.y.orient(b, y)}
			for i, n := range g.params() {
				standIns[n] = b.Param(twinName(i), fixed(start[n]), twinShape(n)...)
			}
			cost, _ := g.copyCost(b, standIns)
			return cost
		},
	}
}

// orient turns a node with the derivation's rows the way round that the user's node has them.
func (g grid) orient(b *graph.Builder, n *gorgonia.Node) *gorgonia.Node {
	if !g.transposed {
		return n
	}
	return b.Try(func() *gorgonia.Node { return b.Do(gorgonia.Transpose(n)) }, n)
}

// table puts the samples that n holds in each batch one below another.
func table[T graph.Float](n *gorgonia.Node, g grid, batches []numbers) data.Matrix[T] {
	m := data.Matrix[T]{Rows: g.rows * len(batches), Cols: g.cols}
	for _, batch := range batches {
		for _, v := range slices.Concat(g.matrix(batch[n])...) {
			m.Values = append(m.Values, T(v))
		}
	}
	return m
}

// recovered turns a panic, which is how gorgonia reports many failures, into an error.
func recovered(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("%v", r)
	}
}

func fixed(start []float64) graph.Init {
	return func(values []float64, _ []int, _ *rand.Rand) { copy(values, start) }
}
