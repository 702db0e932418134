package graph

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Report is the result of [Check].
type Report struct {
	Params    []ParamReport
	Tolerance float64 // 1e-6 in float64 and 1e-3 in float32
	// Culprit describes, if the check failed, the node nearest the cost whose gradient is wrong,
	// and the ops that gave it that gradient.
	Culprit string
}

// ParamReport compares one gradient with finite differences.
type ParamReport struct {
	Name    string
	Checked int     // how many elements were compared
	Error   float64 // the largest disagreement, relative to the gradient where that is above 1

	Index             int // of the element that disagrees most, in row-major order
	Symbolic, Numeric float64
}

// OK reports whether every gradient is within the tolerance.
func (r *Report) OK() bool {
	return !slices.ContainsFunc(r.Params, func(p ParamReport) bool { return !(p.Error <= r.Tolerance) })
}

// String gives one line for each parameter.
func (r *Report) String() string {
	var lines []string
	for _, p := range r.Params {
		verdict := "ok"
		if !(p.Error <= r.Tolerance) {
			verdict = fmt.Sprintf("WRONG: element %d is %g, but finite differences give %g", p.Index, p.Symbolic, p.Numeric)
		}
		lines = append(lines, fmt.Sprintf("%s: largest error %.1e in %d elements: %s", p.Name, p.Error, p.Checked, verdict))
	}
	if r.Culprit != "" {
		lines = append(lines, "the first wrong gradient is that of "+r.Culprit)
	}
	return strings.Join(lines, "\n")
}

// Check holds the compiled gradient of cost for each node in wrt against central differences, at
// the values that the graph's inputs now have. With no wrt it checks every input of the cost.
// If gorgonia.Grad has differentiated cost, those gradients are checked; otherwise [Grad]'s.
//
// The differences are taken in float64 by a plain evaluator that shares no code with the kernels.
// Comparisons and [StopGradient] keep their values while an element is moved, and at any other kink
// every slope between the left and the right one is accepted, so ReLU at 0 is no false alarm.
// Of a large parameter, 64 elements are compared.
//
// A wrong gradient is not an error: see [Report.OK].
func Check(ctx context.Context, cost *gorgonia.Node, wrt ...*gorgonia.Node) (report *Report, err error) {
	defer recovered(&err)
	if err := checkCost(cost, wrt); err != nil {
		return nil, err
	}
	if len(wrt) == 0 {
		wrt = slices.DeleteFunc(operandsFirst(cost), func(n *gorgonia.Node) bool { return !n.IsVar() })
	}
	report = &Report{Tolerance: 1e-6}
	if cost.Dtype() == tensor.Float32 {
		report.Tolerance = 1e-3
	}
	if report.Params, err = compareGradients(ctx, cost, wrt, report.Tolerance); err != nil {
		return nil, err
	}
	if !report.OK() {
		report.Culprit, err = findCulprit(ctx, cost, wrt, report.Tolerance)
	}
	return report, err
}

func compareGradients(ctx context.Context, cost *gorgonia.Node, wrt gorgonia.Nodes, tolerance float64) ([]ParamReport, error) {
	grads, err := gradientValues(cost, wrt)
	if err != nil {
		return nil, err
	}
	reports := make([]ParamReport, len(wrt))
	for i, n := range wrt {
		if reports[i], err = CheckGradient(ctx, cost, n, grads[i], tolerance); err != nil {
			return nil, err
		}
	}
	return reports, nil
}

// CheckGradient is [Check] for one gradient that was computed elsewhere, such as by hand, and is
// given in row-major order. Where the gap is over tolerance, it tries other step sizes.
func CheckGradient(ctx context.Context, cost, wrt *gorgonia.Node, gradient []float64, tolerance float64) (r ParamReport, err error) {
	defer recovered(&err)
	if err := checkCost(cost, gorgonia.Nodes{wrt}); err != nil {
		return r, err
	}
	if len(gradient) != shapeOf(wrt).Size() {
		return r, fmt.Errorf("%d numbers cannot be the gradient of %s", len(gradient), describe(wrt))
	}
	p, err := newProbe(cost, wrt)
	if err != nil {
		return r, err
	}
	r.Name = expression(wrt, 2)
	for _, index := range sampleOf(gradient) {
		if err := ctx.Err(); err != nil {
			return r, err
		}
		symbolic := gradient[index]
		numeric := p.nearestSlope(index, symbolic, tolerance)
		if gap := disagreement(symbolic, numeric); r.Checked == 0 || gap > r.Error || math.IsNaN(gap) {
			r.Error, r.Index, r.Symbolic, r.Numeric = gap, index, symbolic, numeric
		}
		r.Checked++
	}
	return r, nil
}

func disagreement(symbolic, numeric float64) float64 {
	return math.Abs(symbolic-numeric) / max(1, math.Abs(numeric))
}

// gradientValues computes the gradients that are to be checked, leaving the nodes' values alone.
func gradientValues(cost *gorgonia.Node, wrt gorgonia.Nodes) ([][]float64, error) {
	var grads gorgonia.Nodes
	for _, n := range wrt {
		grads = append(grads, n.Deriv())
	}
	if cost.Deriv() == nil || kindOf(cost.Deriv()) != "constantScalar" || slices.Contains(grads, nil) {
		var err error
		if grads, err = differentiate(cost, wrt); err != nil {
			return nil, err
		}
	}
	if cost.Dtype() == tensor.Float32 {
		return evaluate[float32](grads)
	}
	return evaluate[float64](grads)
}

// findCulprit goes from the cost towards wrt until it meets a wrong gradient.
func findCulprit(ctx context.Context, cost *gorgonia.Node, wrt gorgonia.Nodes, tolerance float64) (string, error) {
	order := operandsFirst(cost)
	varies := dependents(order, wrt)
	for _, n := range slices.Backward(order) {
		if !varies[n] {
			continue
		}
		reports, err := compareGradients(ctx, cost, gorgonia.Nodes{n}, tolerance)
		if err != nil {
			return "", err
		}
		if !(reports[0].Error <= tolerance) {
			var users []string
			for _, user := range order {
				if slices.Contains(children(user), n) {
					users = append(users, expression(user, 1))
				}
			}
			return fmt.Sprintf("%s, which it gets from %s", describe(n), strings.Join(users, " and ")), nil
		}
	}
	return "", nil
}
