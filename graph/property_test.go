package graph_test

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/kernel"
	"github.com/xigua-nn/xigua/internal/translate"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

var (
	graphCount = flag.Uint64("graphs", 600, "how many random graphs to try; a thirtieth as many with -short")
	firstGraph = flag.Uint64("first-graph", 0, "the seed of the first random graph")
)

func TestRandomGraphsAgreeWithTheReferenceAndFiniteDifferencesOnEveryTier(t *testing.T) {
	defer func(before kernel.Tier) { kernel.Active = before }(kernel.Active)
	count, failures, tally := *graphCount, 0, map[string]int{}
	if testing.Short() {
		count = (count + 29) / 30 // for the emulator, which is a hundred times slower
	}
	for seed := *firstGraph; seed < *firstGraph+count && failures < 20; seed++ {
		if r, err := tryRandomGraph(t, seed, tally); err != nil {
			failures++
			t.Errorf("-first-graph %d -graphs 1: in %v: %v\n%v", seed, r.dtype, err, r)
		}
	}
	t.Log(count, "graphs:", tally)
	assert.LessOrEqual(t, tally[excused], 1+int(count)/100, "too many graphs were excused")
	assert.LessOrEqual(t, tally[tooSteep], 1+int(count)/10_000, "too many graphs were too steep")
}

// A step that gorgonia always refused would be skipped without a sign.
func TestRandomGraphsTakeEveryStep(t *testing.T) {
	taken := make([]bool, len(randomSteps))
	for seed := uint64(0); seed < 600 && slices.Contains(taken, false); seed++ {
		r, _ := newRandomGraph(seed)
		for _, step := range r.steps {
			taken[step] = true
		}
	}
	assert.Equal(t, -1, slices.Index(taken, false), "this step was never taken")
}

const (
	excused  = "differing by no more than rounding explains"
	tooSteep = "too steep for finite differences"
)

func tryRandomGraph(t *testing.T, seed uint64, tally map[string]int) (r *randomGraph, err error) {
	defer translate.Recover(&err)
	r, cost, how, err := differentiatedGraph(seed)
	if err != nil {
		return r, err
	}
	tally[how]++
	wrt := r.inputsOf(cost)

	// With few outputs the rest is fused, and with many it is stored.
	outputs := G.Nodes{cost}
	for _, n := range wrt {
		if n.Deriv() != nil && n.Deriv().Graph() == r.g {
			outputs = append(outputs, n.Deriv())
		}
	}
	if r.IntN(3) == 0 {
		outputs = translate.OperandsFirst(outputs...)
	}
	outputs = slices.DeleteFunc(outputs, func(n *G.Node) bool { return len(translate.Children(n)) == 0 })

	tiers, near := kernel.Tiers(), true
	want, err := newPlainRun(outputs)
	if err != nil {
		return r, err
	}
	for _, kernel.Active = range tiers {
		same, err := want.compare(r, outputs)
		if err != nil {
			return r, fmt.Errorf("on %s: %w", kernel.Active.Name, err)
		}
		near = near && same
	}
	if !near {
		tally[excused]++
	}

	// The tiers agree, so one stands for all.
	kernel.Active = oneOf(r, tiers...)
	report, err := graph.Check(t.Context(), cost, slices.Compact(G.Nodes{wrt[0], oneOf(r, wrt...)})...)
	switch {
	case err != nil || report.OK():
	case want.isSteep():
		tally[tooSteep]++
	default:
		err = fmt.Errorf("on %s, with %s: %v", kernel.Active.Name, how, report)
	}
	return r, err
}

func (r *randomGraph) inputsOf(cost *G.Node) G.Nodes {
	return slices.DeleteFunc(translate.OperandsFirst(cost), func(n *G.Node) bool { return !slices.Contains(r.inputs, n) })
}

// differentiatedGraph uses gorgonia.Grad for a third of the seeds, where that is possible, and takes
// a second derivative for a sixth.
func differentiatedGraph(seed uint64) (r *randomGraph, cost *G.Node, how string, err error) {
	r, cost = newRandomGraph(seed)
	if seed%3 == 0 {
		if _, err = gorgoniaGrad(cost, r.inputsOf(cost)...); err == nil {
			_, err = graph.NewMachine(r.g, graph.Outputs(cost))
			if err == nil || !strings.Contains(err.Error(), "graph.Grad") {
				return r, cost, "gorgonia.Grad", err
			}
		}
		r, cost = newRandomGraph(seed)
	}
	grads, err := graph.Grad(cost, r.inputsOf(cost)...)
	if err != nil || seed%6 != 1 {
		return r, cost, "graph.Grad", err
	}
	cost = r.total(oneOf(r, grads...))
	_, err = graph.Grad(cost, r.inputsOf(cost)...)
	return r, cost, "graph.Grad twice", err
}

// plainRun is a graph as the reference evaluator computes it.
type plainRun struct {
	*translate.Translator
	values []ir.Value
}

func newPlainRun(outputs G.Nodes) (p plainRun, err error) {
	p.Translator = translate.New(ir.Input, &translate.Stream{})
	p.Unrolls = true
	if err := p.Output(outputs...); err != nil {
		return p, err
	}
	slots, err := p.LeafValues(0)
	if err == nil {
		p.values, err = p.Eval(slots)
	}
	return p, err
}

// isSteep reports whether repeated squaring made a sine swing faster than any step can follow.
func (p plainRun) isSteep() bool {
	return slices.ContainsFunc(p.Nodes, func(n *ir.Node) bool { return n.Op == ir.Sin && largestOf(p.values[n.Args[0].ID].Floats) > 1e6 })
}

// compare runs the machine. Its results must be close to the reference's, or else no further off
// than rounding can take them, as it does past a jump or in the sine of a large number.
func (p plainRun) compare(r *randomGraph, outputs G.Nodes) (near bool, err error) {
	m, err := graph.NewMachine(r.g, graph.Outputs(outputs...))
	if err != nil {
		return false, err
	}
	if err := errors.Join(m.RunAll(), m.Close()); err != nil {
		return false, err
	}
	rounding := 0x1p-52
	if r.dtype == tensor.Float32 {
		rounding = 0x1p-23
	}
	var spreads []float64
	for _, n := range outputs {
		got, err := graph.Float64s(n.Value())
		if err != nil {
			return false, err
		}
		id := p.Of(n).ID
		tolerance := 1000 * rounding * max(1, largestOf(p.values[id].Float64s()))
		for i, want := range p.values[id].Float64s() {
			if math.Abs(got[i]-want) <= tolerance {
				continue
			}
			if spreads == nil {
				spreads = p.spreads(4 * rounding)
			}
			if !(math.Abs(got[i]-want) <= tolerance+2*spreads[id]) {
				return false, fmt.Errorf("element %d of node %d is %v, but the reference gives %v", i, n.ID(), got[i], want)
			}
		}
	}
	return spreads == nil, nil
}

// spreads finds how far each node moves when every rounded number has such a relative error.
func (p plainRun) spreads(rounding float64) []float64 {
	exact := []ir.Op{ir.Reshape, ir.Transpose, ir.Permute, ir.Slice, ir.Concat, ir.Gather, ir.Unfold, ir.MaxPool, ir.ReduceMax, ir.Max, ir.Neg, ir.Abs, ir.Stop}
	random, most := rand.New(rand.NewPCG(1, 2)), make([]float64, len(p.Nodes))
	for range 32 {
		shaken := slices.Clone(p.values)
		for _, n := range p.Nodes {
			if n.Op.IsLeaf() || n.Op == ir.Scan || n.Op == ir.Final || n.Op == ir.Stack {
				continue
			}
			shaken[n.ID], _ = n.Eval(shaken)
			for i, x := range shaken[n.ID].Floats {
				if !slices.Contains(exact, n.Op) && x != math.Trunc(x) {
					shaken[n.ID].Floats[i] *= 1 + rounding*(2*random.Float64()-1)
				}
				most[n.ID] = max(most[n.ID], math.Abs(shaken[n.ID].Floats[i]-p.values[n.ID].Floats[i]))
			}
		}
	}
	return most
}
