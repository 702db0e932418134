package graph

import (
	"cmp"
	"errors"
	"slices"

	"github.com/xigua-nn/xigua/internal/backend"
	"github.com/xigua-nn/xigua/internal/compile"
	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Machine runs a gorgonia graph as compiled vector code. It is a gorgonia.VM.
//
// Each run reads the current value of every input and parameter, so gorgonia.Let and gorgonia's
// solvers work as usual. Afterwards every node has its Value, and every differentiated input its
// Grad. The next run overwrites both in place. Gradients do not add up from run to run. Only the nodes
// within the body of a loop, and those that gorgonia.Conv2d declares on the way to its result, have no Value.
type Machine struct {
	graph   *gorgonia.ExprGraph
	options options
	runner  interface {
		run() error
		profile() (Profile, error)
	}
	inputs, grads gorgonia.Nodes // as they were compiled
}

var _ gorgonia.VM = (*Machine)(nil)

// Option configures [NewMachine].
type Option func(*options)

type options struct {
	outputs    gorgonia.Nodes
	narrow     bool
	threads    int
	seed       uint64
	evaluating bool
	watching   bool
	reference  bool
}

// Outputs makes the machine compute only these nodes and the gorgonia.Read nodes, so that the others
// can be fused away. Those have no Value after a run. The inputs get their Grad if a differentiated
// cost is among the outputs.
func Outputs(nodes ...*gorgonia.Node) Option {
	return func(o *options) { o.outputs, o.narrow = append(o.outputs, nodes...), true }
}

// Threads limits how many threads a run uses. The default is GOMAXPROCS.
// The results are the same for any number.
func Threads(n int) Option { return func(o *options) { o.threads = n } }

// Seed decides the numbers that dropout and random nodes draw. The default is 0.
func Seed(seed uint64) Option { return func(o *options) { o.seed = seed } }

// EvalMode starts dropout and batch normalisation out of training mode, like gorgonia.EvalMode.
// Their SetTraining methods switch them at any time.
func EvalMode() Option { return func(o *options) { o.evaluating = true } }

// Reference runs the graph as it was declared, in plain loops that compute in float64 and share no code with
// the compiler. It is slow, and is there to hold results against.
func Reference() Option { return func(o *options) { o.reference = true } }

// NewMachine compiles the graph as it now stands, and again after any later call of Grad. It refuses, by name, an op that it does not know.
func NewMachine(g *gorgonia.ExprGraph, opts ...Option) (*Machine, error) {
	var o options
	for _, opt := range opts {
		if opt != nil {
			opt(&o)
		}
	}
	if g == nil {
		return nil, errors.New("the graph is nil")
	}
	for _, n := range o.outputs {
		if n == nil || !slices.Contains(g.AllNodes(), n) {
			return nil, errors.New("an output is nil or belongs to another graph")
		}
	}
	m := &Machine{graph: g, options: o}
	if err := cmp.Or(translate.SetTraining(g.AllNodes(), !o.evaluating), m.compile()); err != nil {
		return nil, err
	}
	return m, nil
}

func (m *Machine) compile() (err error) {
	defer translate.Recover(&err)
	if err := findDamage(m.graph.AllNodes()); err != nil {
		return err
	}
	if err := mendBypassedGradients(m.graph); err != nil {
		return err
	}
	if needsFloat64(m.graph.AllNodes()) {
		m.runner, err = newRunner[float64](m.graph, m.options)
	} else {
		m.runner, err = newRunner[float32](m.graph, m.options)
	}
	if err == nil {
		m.inputs, m.grads = m.graph.Inputs(), nil
		for _, n := range m.inputs {
			m.grads = append(m.grads, n.Deriv())
		}
	}
	return err
}

// needsFloat64 chooses the one precision in which all the nodes are computed: float32 only if some
// are of that type and none is float64.
func needsFloat64(nodes gorgonia.Nodes) bool {
	has := func(dtype tensor.Dtype) bool {
		return slices.ContainsFunc(nodes, func(n *gorgonia.Node) bool {
			return n.Type() != nil && translate.KindOf(n) != "constantScalar" && n.Dtype() == dtype
		})
	}
	return has(tensor.Float64) || !has(tensor.Float32)
}

// RunAll computes the graph.
func (m *Machine) RunAll() (err error) {
	defer translate.Recover(&err)
	if m.runner == nil {
		return errors.New("the machine is closed")
	}
	for i, n := range m.inputs {
		if n.Deriv() != m.grads[i] { // differentiated since
			if err := m.compile(); err != nil {
				return err
			}
			break
		}
	}
	return m.runner.run()
}

// Profile lists the compiled stages: their fused ops, shapes, bytes and time. Print it to see where
// a run's time goes.
type Profile = compile.Profile

// StageProfile is one line of a [Profile].
type StageProfile = compile.StageProfile

func profile[T Float](plan backend.Plan[T], rows []int, tables []ir.Data[T]) (Profile, error) {
	compiled, ok := plan.(*compile.Plan[T])
	if !ok {
		return Profile{}, errors.New("the reference evaluator has no stages to profile")
	}
	return compiled.Profile(rows, tables)
}

// Profile runs the graph, and then times each of its stages for about a fifth of a second in all.
func (m *Machine) Profile() (Profile, error) {
	if err := m.RunAll(); err != nil {
		return Profile{}, err
	}
	return m.runner.profile()
}

// Let is gorgonia.Let, as a method like that of gorgonia's TapeMachine.
func (m *Machine) Let(input *gorgonia.Node, value any) (err error) {
	defer translate.Recover(&err)
	if input == nil || input.Graph() != m.graph && !slices.Contains(m.inputs, input) {
		return errors.New("the input is nil or belongs to another graph")
	}
	return gorgonia.Let(input, value)
}

// Set gives an input a copy of the value that another node now has.
func (m *Machine) Set(input, from *gorgonia.Node) error {
	if from == nil || from.Value() == nil {
		return errors.New("the node to copy is nil or has no value")
	}
	value, err := gorgonia.CloneValue(from.Value())
	if err != nil {
		return err
	}
	return m.Let(input, value)
}

// Reset does nothing, since every run starts afresh.
func (m *Machine) Reset() {}

// Close lets go of the machine's memory. The nodes keep their values.
func (m *Machine) Close() error {
	m.runner = nil
	return nil
}
