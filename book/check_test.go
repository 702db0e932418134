package book_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/book"
	"github.com/xigua-nn/xigua/graph"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

type unary = func(*G.Node) (*G.Node, error)

// plain declares a network in plain gorgonia, in one of the styles that its users write.
type plain struct {
	style   string
	samples int
	sizes   []int

	single     bool    // float32
	equal      float64 // if not 0, the value of every parameter
	biases     bool
	noOffsets  bool
	summed     bool
	lambda     float64
	activation func(layer int) unary
	cost       func(difference *G.Node) *G.Node

	g      *G.ExprGraph
	random *rand.Rand
}

var styles = []string{"x·W", "x·Wᵀ", "W·x", "Wᵀ·x", "vector·W", "W·vector"}

func (p *plain) input(name string, shape ...int) *G.Node {
	values, singles := make([]float64, tensor.Shape(shape).TotalSize()), []float32{}
	for i := range values {
		if values[i] = 2*p.random.Float64() - 1; p.equal != 0 && name != "x" && name != "y" {
			values[i] = p.equal
		}
		singles = append(singles, float32(values[i]))
	}
	value := tensor.New(tensor.WithShape(shape...), tensor.WithBacking(values))
	if p.single {
		value = tensor.New(tensor.WithShape(shape...), tensor.WithBacking(singles))
	}
	return G.NewTensor(p.g, value.Dtype(), len(shape), G.WithShape(shape...), G.WithName(name), G.WithValue(value))
}

func (p *plain) times(factor float64, n *G.Node) *G.Node {
	if p.single {
		return G.Must(G.Mul(G.NewConstant(float32(factor)), n))
	}
	return G.Must(G.Mul(G.NewConstant(factor), n))
}

// batch declares so many rows of width numbers, the way round that the style has them.
func (p *plain) batch(name string, rows, width int) *G.Node {
	switch p.style {
	case "x·W", "x·Wᵀ":
		return p.input(name, rows, width)
	case "W·x", "Wᵀ·x":
		return p.input(name, width, rows)
	}
	return p.input(name, width)
}

func (p *plain) product(name string, x *G.Node, inputs, units int) (w, product *G.Node) {
	switch p.style {
	case "x·W", "vector·W":
		w = p.input(name, inputs, units)
		return w, G.Must(G.Mul(x, w))
	case "x·Wᵀ":
		w = p.input(name, units, inputs)
		return w, G.Must(G.Mul(x, G.Must(G.Transpose(w))))
	case "Wᵀ·x":
		w = p.input(name, inputs, units)
		return w, G.Must(G.Mul(G.Must(G.Transpose(w)), x))
	}
	w = p.input(name, units, inputs)
	return w, G.Must(G.Mul(w, x))
}

func (p *plain) layer(i int, x *G.Node) (layer book.Layer, net *G.Node) {
	layer.Weights, net = p.product(fmt.Sprint("w", i), x, p.sizes[i-1], p.sizes[i])
	if p.noOffsets {
		return layer, net
	}
	offset := p.batch(fmt.Sprint("b", i), 1, p.sizes[i])
	stretched := offset
	if p.samples > 1 {
		axis := map[bool]byte{true: 0, false: 1}[p.style[0] == 'x']
		_, stretched, _ = G.Broadcast(net, offset, G.NewBroadcastPattern(nil, []byte{axis}))
	}
	if p.biases {
		layer.Bias = offset
		return layer, G.Must(G.Add(net, stretched))
	}
	layer.Threshold = offset
	return layer, G.Must(G.Sub(net, stretched))
}

func sumOfSquares(n *G.Node) *G.Node { return G.Must(G.Sum(G.Must(G.Square(n)))) }

func (p plain) declare() book.Graph {
	p.g, p.random = G.NewGraph(), rand.New(rand.NewPCG(7, 8))
	g := book.Graph{X: p.batch("x", p.samples, p.sizes[0]), Summed: p.summed, Lambda: p.lambda}
	g.Y = p.batch("y", p.samples, p.sizes[len(p.sizes)-1])
	out := g.X
	for i := 1; i < len(p.sizes); i++ {
		layer, net := p.layer(i, out)
		activation := G.Sigmoid
		if p.activation != nil {
			activation = p.activation(i)
		}
		g.Layers, out = append(g.Layers, layer), G.Must(activation(net))
	}
	switch difference := G.Must(G.Sub(out, g.Y)); {
	case p.cost != nil:
		g.Cost = p.cost(difference)
	case p.summed:
		g.Cost = p.times(0.5, sumOfSquares(difference))
	default:
		g.Cost = p.times(0.5/float64(p.samples), sumOfSquares(difference))
	}
	if p.lambda > 0 {
		g.Cost = p.times(p.lambda, g.Cost)
		for _, n := range p.g.Inputs() {
			if n != g.X && n != g.Y {
				g.Cost = G.Must(G.Add(g.Cost, p.times(1-p.lambda, sumOfSquares(n))))
			}
		}
	}
	return g
}

func usual(change func(*plain)) book.Graph {
	p := plain{style: "x·W", samples: 5, sizes: []int{2, 4, 3}}
	if change != nil {
		change(&p)
	}
	return p.declare()
}

func requireOK(t *testing.T, g book.Graph) *book.Report {
	t.Helper()
	report, err := book.Check(t.Context(), g)
	require.NoError(t, err)
	require.True(t, report.OK(), report)
	assert.Empty(t, report.Cause)
	return report
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it does not depend on the CPU")
	}
}

func TestDerivationOfPlainGorgoniaGraphs(t *testing.T) {
	skipIfShort(t)
	for _, style := range styles {
		for i, p := range []plain{
			{samples: 1, sizes: []int{3, 4, 2}},
			{samples: 1, sizes: []int{3, 2, 1}, biases: true},
			{samples: 1, sizes: []int{3, 3, 3}, lambda: 0.8},
			{samples: 1, sizes: []int{3, 3, 3}, equal: 0.5},
			{samples: 1, sizes: []int{3, 4, 2}, single: true},
			{samples: 5, sizes: []int{3, 4, 2}},
			{samples: 5, sizes: []int{1, 4, 1}, summed: true},
			{samples: 4, sizes: []int{2, 3, 1}, noOffsets: true},
			{samples: 3, sizes: []int{3, 3, 3, 3}, biases: true},
			{samples: 3, sizes: []int{3, 3, 3}, equal: 0.5},
			{samples: 5, sizes: []int{3, 4, 4, 2}, summed: true, lambda: 0.8},
			{samples: 50, sizes: []int{9, 17, 3}, single: true, summed: true},
		} {
			if p.style = style; p.samples > 1 && (style == "vector·W" || style == "W·vector") {
				continue
			}
			t.Run(fmt.Sprint(style, "/", i), func(t *testing.T) {
				report := requireOK(t, p.declare())
				assert.Equal(t, p.sizes, report.Sizes)
				assert.Equal(t, p.samples, report.Samples)
				assert.Empty(t, report.TapeMachineFault)
			})
		}
	}
}

func TestCheckTakesVectorsAndScalarsForOneOutput(t *testing.T) {
	p := plain{g: G.NewGraph(), random: rand.New(rand.NewPCG(1, 2))}
	x, y, w := p.input("x", 5, 3), p.input("y", 5), p.input("w", 3)
	scalar := func(name string, v float64) *G.Node {
		return G.NewScalar(p.g, G.Float64, G.WithName(name), G.WithValue(v))
	}
	theta, one, half := scalar("θ", 0.3), scalar("one", 1), scalar("half", 0.5)
	minusNet := G.Must(G.Sub(theta, G.Must(G.Mul(x, w))))
	sigmoid := G.Must(G.Inverse(G.Must(G.Add(one, G.Must(G.Exp(minusNet))))))
	cost := G.Must(G.Mul(half, G.Must(G.Mean(G.Must(G.Square(G.Must(G.Sub(y, sigmoid))))))))

	report := requireOK(t, book.Graph{Cost: cost, X: x, Y: y, Layers: []book.Layer{{Weights: w, Threshold: theta}}})
	assert.Equal(t, []int{3, 1}, report.Sizes)
	assert.Empty(t, report.TapeMachineFault)
}

func TestCheckLeavesTheGraphAsItWas(t *testing.T) {
	state := func(g book.Graph) (nodes []string) {
		for _, n := range g.Cost.Graph().AllNodes() {
			values, _ := graph.Float64s(n.Value())
			nodes = append(nodes, fmt.Sprintf("%p %s %v %v %p", n, n.Name(), n.Shape(), values, n.Deriv()))
		}
		return nodes
	}
	// Train two graphs in stock gorgonia, and check one of them before and after each step.
	var trained [2][]float64
	for i := range trained {
		g := usual(nil)
		check := func() {
			if before := state(g); i == 1 {
				requireOK(t, g)
				require.Equal(t, before, state(g))
			}
		}
		check()
		params := G.Nodes{g.Layers[0].Weights, g.Layers[0].Threshold, g.Layers[1].Weights, g.Layers[1].Threshold}
		_, err := G.Grad(g.Cost, params...)
		require.NoError(t, err)
		machine := G.NewTapeMachine(g.Cost.Graph(), G.BindDualValues(params...))
		for range 3 {
			require.NoError(t, machine.RunAll())
			check()
			require.NoError(t, G.NewVanillaSolver().Step(G.NodesToValueGrads(params)))
			machine.Reset()
		}
		trained[i], err = graph.Float64s(params[0].Value())
		require.NoError(t, err)
	}
	assert.Equal(t, trained[0], trained[1])
}

func TestCheckDoesNotBlameAGraphForGorgoniasSigmoid(t *testing.T) {
	report := requireOK(t, usual(func(p *plain) { p.equal, p.biases, p.sizes = 1, true, []int{2, 27, 1, 1} }))
	assert.Greater(t, report.Params[4].TapeMachine, 1e-12)
	assert.Contains(t, report.String(), "TapeMachine does not count: a net input is above 19")
}

func TestCheckSaysWhenUpdatesAreTooSmallToTell(t *testing.T) {
	report := requireOK(t, usual(func(p *plain) { p.equal, p.biases, p.sizes = 1, true, []int{2, 80, 1} }))
	assert.Contains(t, report.String(), "update too small to tell")
}

func TestCheckAllowsForRoundingInALargeSumThatCancels(t *testing.T) {
	skipIfShort(t)
	const samples = 2000
	g := plain{style: "x·W", samples: samples, sizes: []int{1, 1}, summed: true, single: true, equal: 1e-9}.declare()
	labels := g.Y.Value().Data().([]float32)
	for k := range labels {
		labels[k] = []float32{0.1, 0.9}[2*k/samples]
	}
	assert.Less(t, requireOK(t, g).Params[1].Update, 1e-3)
}

func TestCheckNamesAPerceptronThatStepsDownAtZero(t *testing.T) {
	g := G.NewGraph()
	vector := func(name string, values ...float64) *G.Node {
		return G.NodeFromAny(g, tensor.New(tensor.WithBacking(values)), G.WithName(name))
	}
	x, w, y := vector("x", 1, 1), vector("w", 1, -1), G.NewScalar(g, G.Float64, G.WithName("y"), G.WithValue(1.0))
	net := G.Must(G.Mul(w, x))
	cost := G.Must(G.Mul(G.Must(G.Sub(G.Must(G.Gt(net, G.NewConstant(0.0), true)), y)), net))
	report, err := book.Check(t.Context(), book.Graph{Cost: cost, X: x, Y: y, Layers: []book.Layer{{Weights: w}}, Perceptron: true})
	require.NoError(t, err)
	assert.Contains(t, report.Cause, "the book has step(0) = 1")
}

func edited(g book.Graph, edit func(*book.Graph)) book.Graph {
	edit(&g)
	return g
}

func TestDerivationCheckNamesTheMistakeInAGraph(t *testing.T) {
	skipIfShort(t)
	scaledCost := func(factor float64) book.Graph {
		return usual(func(p *plain) { p.cost = func(d *G.Node) *G.Node { return p.times(factor/10, sumOfSquares(d)) } })
	}
	inLayer := func(layer int, f unary) book.Graph {
		return usual(func(p *plain) {
			p.activation = func(i int) unary { return map[bool]unary{true: f, false: G.Sigmoid}[i == layer] }
		})
	}
	before := func(f unary) unary { return func(n *G.Node) (*G.Node, error) { return G.Sigmoid(G.Must(f(n))) } }
	swap := func(l *book.Layer) { l.Threshold, l.Bias = l.Bias, l.Threshold }
	mean := func(d *G.Node) *G.Node { return G.Must(G.Mean(G.Must(G.Square(d)))) }

	for want, g := range map[string]book.Graph{
		"-1 times the book's":       scaledCost(-1),
		"1.001 times the book's":    scaledCost(1.001),
		"half the sum of squares":   scaledCost(2),
		"set Summed":                scaledCost(5),
		"clear Summed":              edited(usual(nil), func(g *book.Graph) { g.Summed = true }),
		"averages over them too":    usual(func(p *plain) { p.cost = mean }),
		"b2 has the wrong sign":     edited(usual(nil), func(g *book.Graph) { swap(&g.Layers[1]) }),
		"every threshold or bias":   edited(usual(nil), func(g *book.Graph) { swap(&g.Layers[0]); swap(&g.Layers[1]) }),
		"uses tanh":                 inLayer(1, G.Tanh),
		"uses >=":                   inLayer(1, G.Rectify),
		"uses Softmax":              inLayer(2, func(n *G.Node) (*G.Node, error) { return G.SoftMax(n) }),
		"has 1 for 2":               inLayer(2, func(n *G.Node) (*G.Node, error) { return n, nil }),
		"each layer is sigmoid":     inLayer(1, before(G.Neg)),
		"also depends on b1":        edited(usual(nil), func(g *book.Graph) { g.Layers[0].Threshold = nil }),
		"λ = 0.8, but Lambda is 0":  edited(usual(func(p *plain) { p.lambda = 0.8 }), func(g *book.Graph) { g.Lambda = 0 }),
		"λ = 1, but Lambda is 0.25": edited(usual(nil), func(g *book.Graph) { g.Lambda = 0.25 }),
		"not the update of w1": inLayer(1, before(func(n *G.Node) (*G.Node, error) { // 2n − n, with slope 2
			return G.Sub(G.Must(G.Add(n, n)), G.Must(graph.StopGradient(n)))
		})),
	} {
		t.Run(want, func(t *testing.T) {
			report, err := book.Check(t.Context(), g)
			require.NoError(t, err)
			assert.False(t, report.OK())
			assert.Contains(t, report.Cause, want)
			assert.Contains(t, report.String(), "WRONG")
			assert.Contains(t, report.String(), "FAILED: "+report.Cause)
		})
	}
}

func TestCheckRefusesWhatCannotBeTheBooksForm(t *testing.T) {
	let := func(n *G.Node, backing any) {
		require.NoError(t, G.Let(n, tensor.New(tensor.WithShape(n.Shape()...), tensor.WithBacking(backing))))
	}
	fresh := func(g *book.Graph, opts ...G.NodeConsOpt) *G.Node {
		return G.NewMatrix(g.Cost.Graph(), G.Float64, append([]G.NodeConsOpt{G.WithName("other"), G.WithShape(5, 3)}, opts...)...)
	}
	for want, edit := range map[string]func(g *book.Graph){
		"needs a Cost":              func(g *book.Graph) { *g = book.Graph{} },
		"must be one number":        func(g *book.Graph) { g.Cost = g.X },
		"λ is 2":                    func(g *book.Graph) { g.Lambda = 2 },
		"perceptron has 1 layer":    func(g *book.Graph) { g.Perceptron = true },
		"layer 2 needs Weights":     func(g *book.Graph) { g.Layers[1].Weights = nil },
		"plays two parts":           func(g *book.Graph) { g.Y = g.X },
		"is computed from other":    func(g *book.Graph) { g.X = G.Must(G.Neg(g.X)) },
		"other of shape (5, 3) has": func(g *book.Graph) { g.Y = fresh(g) },
		"does not depend on other":  func(g *book.Graph) { g.Y = fresh(g, G.WithInit(G.Ones())) },
		"b1 of shape (1, 4) holds":  func(g *book.Graph) { let(g.Layers[0].Threshold, []float64{0, math.NaN(), 0, 0}) },
		"listed from X":             func(g *book.Graph) { g.Layers[0], g.Layers[1] = g.Layers[1], g.Layers[0] },
		"each of its 4 units":       func(g *book.Graph) { g.Layers[0].Threshold, g.Layers[1].Threshold = g.Layers[1].Threshold, nil },
		"does not hold 4 outputs":   func(g *book.Graph) { g.Layers = g.Layers[:1] },
	} {
		_, err := book.Check(t.Context(), edited(usual(nil), edit))
		assert.ErrorContains(t, err, want)
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := book.Check(ctx, usual(nil))
	assert.ErrorIs(t, err, context.Canceled)
}
