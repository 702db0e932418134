package graph

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Mode says what a graph is declared for, since some layers behave differently in training.
type Mode int

// The modes.
const (
	Predicting Mode = iota
	Training
)

// Builder declares an ordinary gorgonia graph without gorgonia's traps: names are unique, so that
// nodes are not merged by accident, starting values are seeded, and shape errors name the nodes.
//
// Its methods do not return errors. After the first failure [Builder.Err] has the cause, and they all
// return a placeholder whose axes have length 1. Differentiating or compiling the graph then gives
// that error too. [Builder.Do] brings any gorgonia function into that style.
type Builder struct {
	graph  *gorgonia.ExprGraph
	dtype  tensor.Dtype
	params *Params
	mode   Mode
	err    error
	failed *gorgonia.Node // the placeholder

	names      map[string]bool
	shared     map[string]*gorgonia.Node // the parameters and buffers that were given a name
	declared   gorgonia.Nodes            // the parameters
	buffers    gorgonia.Nodes
	named      []LayerSummary
	summarised int // how many of the parameters those count
	states     map[*gorgonia.Node]stateKey
	scope      uint64           // of the states that are being declared
	owners     map[uint64][]any // of the scopes
	updates    []update
	feed       feed
	terms      []Term

	rowWeights *gorgonia.Node
	answers    map[request]*gorgonia.Node
}

// NewBuilder starts a graph whose parameters, and precision, are those of params.
func NewBuilder(params *Params, mode Mode) *Builder {
	if params == nil {
		return &Builder{err: errors.New("a builder needs parameters: use NewParams")}
	}
	return &Builder{
		graph: gorgonia.NewGraph(), dtype: params.set().Dtype(), params: params, mode: mode,
		names: map[string]bool{}, shared: map[string]*gorgonia.Node{}, states: map[*gorgonia.Node]stateKey{},
		owners: map[uint64][]any{},
	}
}

// Graph returns the graph.
func (b *Builder) Graph() *gorgonia.ExprGraph { return b.graph }

// Mode returns what the graph is for.
func (b *Builder) Mode() Mode { return b.mode }

// Params returns the parameters that were declared so far, in order.
func (b *Builder) Params() gorgonia.Nodes { return slices.Clone(b.declared) }

// Buffers returns the buffers that were declared so far, in order.
func (b *Builder) Buffers() gorgonia.Nodes { return slices.Clone(b.buffers) }

// Err returns the first failure.
func (b *Builder) Err() error { return b.err }

// Failf records a failure, unless there is one already, and returns the placeholder. It is for layers.
func (b *Builder) Failf(format string, args ...any) *gorgonia.Node {
	return b.Do(nil, fmt.Errorf(format, args...))
}

// Do takes the results of a gorgonia function: b.Do(gorgonia.Concat(1, x, y)).
func (b *Builder) Do(n *gorgonia.Node, err error) *gorgonia.Node {
	if b.err == nil {
		b.err = err
	}
	if b.err != nil {
		return b.placeholder()
	}
	return n
}

// Try runs declare, unless there has been a failure or one of the nodes is nil, and returns its
// result. A panic in declare, such as gorgonia's on a nil node, becomes the failure.
func (b *Builder) Try(declare func() *gorgonia.Node, nodes ...*gorgonia.Node) (n *gorgonia.Node) {
	if b.err != nil || slices.Contains(nodes, nil) {
		return b.Failf("an operand is nil")
	}
	defer func() { n = b.Do(n, nil) }()
	defer translate.Recover(&b.err)
	return declare()
}

// request is a constant, or an op on two nodes.
type request struct {
	value uint64
	verb  string
	x, y  *gorgonia.Node
}

// once is Try, but remembers the result. Gorgonia would give the same node again, but slowly, and an
// optimiser asks for the same scalars for every parameter.
func (b *Builder) once(r request, declare func() *gorgonia.Node, nodes ...*gorgonia.Node) *gorgonia.Node {
	if b.answers == nil {
		b.answers = map[request]*gorgonia.Node{}
	}
	if b.answers[r] == nil || b.err != nil {
		b.answers[r] = b.Try(declare, nodes...)
	}
	return b.answers[r]
}

// Input declares a value that is given for each run. With no shape it is a scalar.
// An empty name gets a fresh one.
func (b *Builder) Input(name string, shape ...int) *gorgonia.Node {
	return b.InputOf(b.dtype, name, shape...)
}

// InputOf is [Builder.Input] for elements of another type, such as tensor.Int for tokens. Integers are
// exact, whatever the precision of the floats.
func (b *Builder) InputOf(dtype tensor.Dtype, name string, shape ...int) *gorgonia.Node {
	if err := translate.CheckDtype(dtype); err != nil {
		return b.Failf("input %q: %w", name, err)
	}
	return b.leaf("input", name, dtype, shape)
}

// Const declares a scalar constant.
func (b *Builder) Const(x float64) *gorgonia.Node {
	return b.once(request{value: math.Float64bits(x)}, func() *gorgonia.Node {
		var value gorgonia.Value = gorgonia.NewF64(x)
		if b.dtype == tensor.Float32 {
			value = gorgonia.NewF32(float32(x))
		}
		if n := b.graph.AddNode(gorgonia.NewConstant(value)); n.Dtype() == value.Dtype() {
			return n
		}
		return b.Do(translate.Constant(b.graph, value)) // gorgonia merged it with the other precision's
	})
}

// Table declares a constant of the given shape, from row-major values.
func (b *Builder) Table(values []float64, shape ...int) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		if checkShape(shape) != nil || ir.Shape(shape).Size() != len(values) {
			return b.Failf("a constant of shape %v cannot have %d values", ir.Shape(shape), len(values))
		}
		return b.Do(translate.Constant(b.graph, translate.NewDense(b.dtype, values, shape)))
	})
}

// Name gives a computed node the name by which messages and [Builder.Summary] refer to it.
func (b *Builder) Name(name string, n *gorgonia.Node) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		b.addToSummary(name, n)
		if translate.GivenName(n) == "" && n.Op() != nil {
			gorgonia.WithName(name)(n)
		}
		return n
	}, n)
}

func (b *Builder) leaf(kind, name string, dtype tensor.Dtype, shape []int) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		for i := len(b.declared) + 1; name == ""; i++ {
			if fresh := fmt.Sprint(kind, i); !b.names[fresh] {
				name = fresh
			}
		}
		if b.names[name] {
			return b.Failf("the name %q is declared twice; to share an input or a state, use its node again", name)
		}
		b.names[name] = true
		if len(shape) == 0 && kind != "param" {
			return gorgonia.NewScalar(b.graph, dtype, gorgonia.WithName(name))
		}
		if err := checkShape(shape); err != nil {
			return b.Failf("%s %q: %w", kind, name, err)
		}
		return gorgonia.NewTensor(b.graph, dtype, len(shape), gorgonia.WithShape(shape...), gorgonia.WithName(name))
	})
}
