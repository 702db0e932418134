package book

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/graph"
)

// Check holds g, at the values that its nodes now have, against the derivation. For each parameter
// it compares the book's update with the ones from gorgonia.Grad on a TapeMachine, from graph.Grad
// on a graph.Machine, from one fused training step, and from central differences.
//
// It works on copies, so g's graph gains no node and no value changes. Where shapes leave open which
// way round a node lies, it takes the reading that agrees best.
//
// An error means that the nodes cannot be a network of the book's form, or cannot be run.
// A disagreement is not an error: see [Report.OK] and [Report.Cause].
func Check(ctx context.Context, g Graph) (*Report, error) {
	rule, _ := g.formulas()
	return check(ctx, g, rule)
}

// trial is a graph at some values, with what our machine makes of it.
type trial struct {
	Graph
	values  numbers
	layouts []layout
	twin    *twin
	machine outcome
}

func check(ctx context.Context, g Graph, rule formulas) (report *Report, err error) {
	defer recovered(&err)
	t, err := newTrial(g)
	if err != nil {
		return nil, err
	}
	l, want, err := t.closest(g, rule)
	if err != nil {
		return nil, err
	}
	fused := fusedSteps[float64]
	if g.isFloat32() {
		fused = fusedSteps[float32]
	}
	after, err := fused(g, l, 1, t.values)
	if err != nil {
		return nil, fmt.Errorf("the fused step: %w", err)
	}
	tape, tapeErr := runOnce(g.onTapeMachine, t.values)

	report = newReport(g, l)
	report.Cost, report.BookCost = t.machine.cost, want.cost
	meanCost := t.twin.Div(t.twin.cost, t.twin.Const(want.terms))
	for _, n := range g.params() {
		delta := want.deltas[n]
		numeric, err := graph.CheckGradient(ctx, meanCost, t.twin.nodes[n], scaled(-1/want.terms, delta), report.DifferencesTolerance)
		if err != nil {
			return nil, err
		}
		report.Params = append(report.Params, ParamReport{
			Name:        n.Name(),
			Update:      largest(delta),
			TapeMachine: gap(tape.deltas[n], delta, want.terms),
			Machine:     gap(t.machine.deltas[n], delta, want.terms),
			// The step's change is seen through the weights, so it is rounded as they are.
			FusedStep:   gap(minus(after[n], t.values[n]), delta, max(want.terms, largest(t.values[n]))),
			Differences: numeric.Error,
		})
	}
	report.TapeMachineFault = t.tapeFault(report, l, tapeErr)
	if !report.OK() {
		report.Cause = t.cause(report, l, want)
	}
	return report, nil
}

func newTrial(g Graph) (t trial, err error) {
	if err := g.validate(); err != nil {
		return t, err
	}
	t.Graph = g
	if t.values, err = g.read(); err != nil {
		return t, err
	}
	if t.twin, err = g.newTwin(); err != nil {
		return t, err
	}
	if t.layouts, err = g.layouts(); err != nil {
		return t, err
	}
	if t.machine, err = runOnce(g.onOurMachine, t.values); err != nil {
		return t, err
	}
	return t, t.twin.set(t.values)
}

func runOnce(prepare func() (method, error), values numbers) (outcome, error) {
	run, err := prepare()
	if err != nil {
		return outcome{}, err
	}
	return run(values)
}

// closest applies the formulas to g in each layout, and returns the one whose cost is nearest to the
// graph's. The updates break ties: equal weights give one cost whichever way round they lie.
func (t trial) closest(g Graph, rule formulas) (best layout, want outcome, err error) {
	rank := func(o outcome) []float64 {
		return []float64{max(costGap(t.machine.cost, o.cost), g.tolerance()), t.distance(o)}
	}
	for i, l := range t.layouts {
		o, err := g.derive(rule, l, t.values)
		if err != nil {
			return best, want, err
		}
		if i == 0 || slices.Compare(rank(o), rank(want)) < 0 {
			best, want = l, o
		}
	}
	return best, want, nil
}

// distance is our machine's largest gap from want.
func (t trial) distance(want outcome) float64 {
	most := costGap(t.machine.cost, want.cost)
	for n, delta := range want.deltas {
		most = max(most, gap(t.machine.deltas[n], delta, want.terms))
	}
	return most
}

// gap is the largest disagreement, relative to the largest of want or to floor, whichever is more.
// Rounding grows with the terms of a sum even where they cancel, so their number is such a floor.
func gap(got, want []float64, floor float64) float64 {
	if len(got) != len(want) {
		return math.NaN()
	}
	return largest(minus(got, want)) / max(floor, largest(want))
}

func costGap(got, want float64) float64 { return gap([]float64{got}, []float64{want}, 1) }
