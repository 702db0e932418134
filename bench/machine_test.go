package bench

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/optim"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// plain declares a graph as a gorgonia user would.
type plain struct {
	*G.ExprGraph
	params G.Nodes
}

func (p *plain) input(shape ...int) *G.Node {
	name := G.WithName(fmt.Sprint("n", len(p.AllNodes())))
	return G.NewTensor(p.ExprGraph, tensor.Float32, len(shape), name, G.WithShape(shape...), G.WithInit(G.Uniform(-0.1, 0.1)))
}

func (p *plain) param(shape ...int) *G.Node {
	p.params = append(p.params, p.input(shape...))
	return p.params[len(p.params)-1]
}

func (p *plain) classifier(x *G.Node, sizes ...int) *G.Node {
	for i, units := range sizes {
		x = G.Must(G.BroadcastAdd(G.Must(G.Mul(x, p.param(x.Shape()[1], units))), p.param(1, units), nil, []byte{0}))
		if i < len(sizes)-1 {
			x = G.Must(G.Rectify(x))
		}
	}
	labels := G.Must(G.Square(p.input(x.Shape()...)))
	return G.Must(G.Neg(G.Must(G.HadamardProd(G.Must(G.LogSoftMax(x)), labels))))
}

func (p *plain) convolution(x *G.Node, filters int) *G.Node {
	return G.Must(G.Conv2d(x, p.param(filters, x.Shape()[1], 3, 3), tensor.Shape{3, 3}, []int{1, 1}, []int{1, 1}, []int{1, 1}))
}

func pooled(x *G.Node) *G.Node {
	return G.Must(G.MaxPool2D(x, tensor.Shape{2, 2}, []int{0, 0}, []int{2, 2}))
}

type plainGraph struct {
	name    string
	declare func(p *plain) *G.Node // whose mean is the cost
}

var networks = []plainGraph{
	{"tabular", func(p *plain) *G.Node { return p.classifier(p.input(32, 64), 100, 10) }},
	{"mnist", func(p *plain) *G.Node { return p.classifier(p.input(64, 784), 256, 128, 10) }},
	{"convnet", func(p *plain) *G.Node {
		x := p.input(32, 1, 28, 28)
		for _, filters := range []int{8, 16} {
			x = pooled(G.Must(G.Rectify(p.convolution(x, filters))))
		}
		return p.classifier(G.Must(G.Reshape(x, tensor.Shape{32, 16 * 7 * 7})), 10)
	}},
}

var families = []plainGraph{
	{"arithmetic", func(p *plain) *G.Node { return G.Must(G.HadamardProd(p.param(128, 256), p.param(128, 256))) }},
	{"functions", func(p *plain) *G.Node { return G.Must(G.Tanh(p.param(128, 256))) }},
	{"sine", func(p *plain) *G.Node { return G.Must(G.Sin(p.param(128, 256))) }},
	{"broadcast", func(p *plain) *G.Node {
		return G.Must(G.BroadcastAdd(p.param(128, 256), p.param(1, 256), nil, []byte{0}))
	}},
	{"reduction", func(p *plain) *G.Node { return G.Must(G.Max(p.param(128, 256), 1)) }},
	{"softmax", func(p *plain) *G.Node { return G.Must(G.SoftMax(p.param(128, 256))) }},
	{"matmul", func(p *plain) *G.Node { return G.Must(G.Mul(p.param(128, 256), p.param(256, 128))) }},
	{"batched-matmul", func(p *plain) *G.Node { return G.Must(G.BatchedMatMul(p.param(16, 32, 32), p.param(16, 32, 32))) }},
	{"transpose", func(p *plain) *G.Node { return G.Must(G.Transpose(p.param(16, 32, 64), 2, 0, 1)) }},
	{"slice", func(p *plain) *G.Node { return G.Must(G.Slice(p.param(128, 256), nil, G.S(64, 192))) }},
	{"concat", func(p *plain) *G.Node { return G.Must(G.Concat(1, p.param(128, 128), p.param(128, 128))) }},
	{"gather", func(p *plain) *G.Node {
		indices := tensor.New(tensor.WithBacking(tensor.Range(tensor.Int, 0, 128)))
		return G.Must(G.ByIndices(p.param(10_000, 64), G.NodeFromAny(p.ExprGraph, indices, G.WithName("indices")), 0))
	}},
	{"convolution", func(p *plain) *G.Node { return p.convolution(p.param(8, 8, 16, 16), 16) }},
	{"pooling", func(p *plain) *G.Node { return pooled(p.param(8, 16, 16, 16)) }},
	{"normalisation", func(p *plain) *G.Node {
		x, _, _, _, err := G.BatchNorm(p.param(8, 16, 16, 16), p.param(1, 16, 1, 1), p.param(1, 16, 1, 1), 0.1, 1e-5)
		return G.Must(x, err)
	}},
	{"dropout", func(p *plain) *G.Node { return G.Must(G.Dropout(p.param(128, 256), 0.5)) }},
}

// timeMachine returns the microseconds for a run, and for the solver's step if there is one.
func timeMachine(b *testing.B, pg plainGraph, ours bool, solver G.Solver) float64 {
	p := &plain{ExprGraph: G.NewGraph()}
	_, err := G.Grad(G.Must(G.Mean(pg.declare(p))), p.params...)
	require.NoError(b, err)
	var machine G.VM
	if ours {
		machine, err = graph.NewMachine(p.ExprGraph)
		require.NoError(b, err)
	} else {
		machine = G.NewTapeMachine(p.ExprGraph, G.BindDualValues(p.params...))
	}
	model := G.NodesToValueGrads(p.params)
	micros, err := Time(func() error {
		defer machine.Reset()
		if err := machine.RunAll(); err != nil || solver == nil {
			return err
		}
		return solver.Step(model)
	})
	require.NoError(b, errors.Join(err, machine.Close()))
	return micros
}

func versusTape(b *testing.B, graphs []plainGraph, solvers func() (ours, theirs G.Solver)) {
	for _, pg := range graphs {
		b.Run(pg.name, func(b *testing.B) {
			ourSolver, theirSolver := solvers()
			ours := timeMachine(b, pg, true, ourSolver)
			b.ReportMetric(ours*1e3, "ns/op")
			b.ReportMetric(timeMachine(b, pg, false, theirSolver)/ours, "times-faster")
		})
	}
}

// BenchmarkRunAll times graph.NewMachine, with every node's value kept, against gorgonia's
// TapeMachine on the same graph and its gradients.
func BenchmarkRunAll(b *testing.B) {
	versusTape(b, slices.Concat(networks, families), func() (_, _ G.Solver) { return nil, nil })
}

// BenchmarkSolverStep adds a step of Adam to each run: ours on our machine, and gorgonia's on its own.
func BenchmarkSolverStep(b *testing.B) {
	versusTape(b, networks, func() (_, _ G.Solver) { return optim.NewSolver(optim.Adam{}), G.NewAdamSolver() })
}
