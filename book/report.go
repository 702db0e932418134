package book

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
)

// Report is the result of [Check].
type Report struct {
	Formulas string // which of the derivation's were used
	Sizes    []int  // the number of inputs, and then of each layer's units
	Samples  int

	Cost, BookCost float64 // by the graph and by the derivation
	Params         []ParamReport

	Tolerance            float64 // 1e-12 in float64 and 1e-5 in float32, or one rounding for each number in Y if that is more
	DifferencesTolerance float64 // 1e-6

	// Cause says, if the check failed, how the graph differs from the book.
	Cause string
	// TapeMachineFault says, if gorgonia's TapeMachine is no judge of this graph, why.
	// Its figures then do not count.
	TapeMachineFault string
}

// ParamReport has the largest disagreement with the derivation, over one parameter's update at
// η = 1, for each method. It is relative to the update where that is above 1, and per sample where
// the cost is summed.
type ParamReport struct {
	Name string
	// Update is the largest change that the derivation gives. Where units are saturated it is itself
	// near 0, and agreement shows little.
	Update float64

	TapeMachine float64 // gorgonia.Grad on gorgonia's TapeMachine; NaN if that did not run
	Machine     float64 // graph.Grad on graph.NewMachine
	FusedStep   float64 // the change made by one step of train.Trainer with optim.SGD; relative to the largest weight if that is more
	Differences float64 // central differences in float64, over at most 64 elements
}

func newReport(g Graph, l layout) *Report {
	r := &Report{Sizes: []int{l.x.cols}, Samples: l.x.rows, Tolerance: g.tolerance(), DifferencesTolerance: 1e-6}
	_, r.Formulas = g.formulas()
	for _, weights := range l.weights {
		r.Sizes = append(r.Sizes, weights.cols)
	}
	return r
}

// tolerance allows for one rounding in each addition that makes the cost.
func (g Graph) tolerance() float64 {
	if g.isFloat32() {
		return max(1e-5, 0x1p-24*float64(size(g.Y)))
	}
	return max(1e-12, 0x1p-53*float64(size(g.Y)))
}

// OK reports whether the cost and every update agree with the derivation.
func (r *Report) OK() bool {
	return r.costAgrees() && !slices.ContainsFunc(r.Params, func(p ParamReport) bool { return r.dissenters(p) != nil })
}

func (r *Report) costAgrees() bool { return costGap(r.Cost, r.BookCost) <= r.Tolerance }

// dissenters names the methods that disagree with the derivation about p.
func (r *Report) dissenters(p ParamReport) (names []string) {
	for i, agrees := range []bool{
		p.TapeMachine <= r.Tolerance || r.TapeMachineFault != "",
		p.Machine <= r.Tolerance,
		p.FusedStep <= r.Tolerance,
		p.Differences <= r.DifferencesTolerance,
	} {
		if !agrees {
			names = append(names, methodNames[i])
		}
	}
	return names
}

var methodNames = []string{"TapeMachine", "graph.Machine", "fused step", "differences"}

// String gives a table with a row for each parameter, and the verdict.
func (r *Report) String() string {
	var s strings.Builder
	fmt.Fprintf(&s, "%s network, batch of %d, against %s\n", dashed(r.Sizes), r.Samples, r.Formulas)
	fmt.Fprintf(&s, "cost %.10g, by the book %.10g\n", r.Cost, r.BookCost)

	table := tabwriter.NewWriter(&s, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "parameter\tupdate\t%s\tverdict\n", strings.Join(methodNames, "\t"))
	for _, p := range r.Params {
		verdict := "ok"
		if r.dissenters(p) != nil {
			verdict = "WRONG"
		} else if p.Update <= r.Tolerance {
			verdict = "update too small to tell"
		}
		fmt.Fprintf(table, "%s\t%.1e\t%.1e\t%.1e\t%.1e\t%.1e\t%s\n", p.Name, p.Update, p.TapeMachine, p.Machine, p.FusedStep, p.Differences, verdict)
	}
	_ = table.Flush() // a strings.Builder cannot fail

	if r.TapeMachineFault != "" {
		fmt.Fprintf(&s, "TapeMachine does not count: %s\n", r.TapeMachineFault)
	}
	if !r.OK() {
		return s.String() + "FAILED: " + r.Cause
	}
	return s.String() + fmt.Sprintf("OK: within %.0e of the derivation, and %.0e for differences", r.Tolerance, r.DifferencesTolerance)
}
