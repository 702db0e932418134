package graph

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/xigua-nn/xigua/internal/translate"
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
	Checked int     // how many elements were compared one by one
	Largest float64 // the largest magnitude in the gradient
	// Error is the largest disagreement. It is relative to Largest where that is below 1, and to the
	// element where that is above 1, but never to so little that rounding alone would fail it.
	Error float64
	// TooSmall says that the gradient is lost in rounding, so that agreement shows little.
	TooSmall bool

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
		} else if p.TooSmall {
			verdict = "too small to tell"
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
// Up to 64 elements of a parameter are compared one by one, and all of them along a random direction.
//
// A wrong gradient is not an error: see [Report.OK].
func Check(ctx context.Context, cost *gorgonia.Node, wrt ...*gorgonia.Node) (report *Report, err error) {
	defer translate.Recover(&err)
	if err := checkCost(cost, wrt); err != nil {
		return nil, err
	}
	if len(wrt) == 0 {
		wrt = slices.DeleteFunc(translate.OperandsFirst(cost), func(n *gorgonia.Node) bool { return !n.IsVar() || !translate.IsFloat(n.Dtype()) })
	}
	if len(wrt) == 0 {
		return nil, fmt.Errorf("%s depends on no input, so there is no gradient to check", translate.Describe(cost))
	}
	report = &Report{Tolerance: 1e-6}
	if cost.Dtype() == tensor.Float32 {
		report.Tolerance = 1e-3
	}
	c, err := newClaims(cost, wrt)
	if err != nil {
		return nil, err
	}
	report.Params = make([]ParamReport, len(wrt))
	for i := range wrt {
		if report.Params[i], err = c[i].compare(ctx, cost, report.Tolerance); err != nil {
			return nil, err
		}
	}
	if !report.OK() {
		report.Culprit, err = findCulprit(ctx, cost, wrt, report.Tolerance)
	}
	return report, err
}

// CheckGradient is [Check] for one gradient that was computed elsewhere, such as by hand, and is
// given in row-major order. Like gorgonia, it takes the slope of ReLU at 0 to be 1.
func CheckGradient(ctx context.Context, cost, wrt *gorgonia.Node, gradient []float64, tolerance float64) (r ParamReport, err error) {
	defer translate.Recover(&err)
	switch err := checkCost(cost, gorgonia.Nodes{wrt}); {
	case err != nil:
		return r, err
	case len(gradient) != translate.ShapeOf(wrt).Size():
		return r, fmt.Errorf("%d numbers cannot be the gradient of %s", len(gradient), translate.Describe(wrt))
	case !(tolerance > 0):
		return r, fmt.Errorf("the tolerance is %v, but it must be above 0", tolerance)
	}
	// The gradient is allowed as much rounding as the graph's own would have.
	own, err := differentiate(cost, gorgonia.Nodes{wrt})
	if err != nil {
		return r, err
	}
	plain, err := newReference(nil, nil, own...)
	if err != nil {
		return r, err
	}
	return claim{wrt: wrt, gradient: gradient, rounding: roundoff(cost) * plain.sensitivities(roundoff(cost))[0]}.compare(ctx, cost, tolerance)
}

// claim is a gradient that is to be checked.
type claim struct {
	wrt       *gorgonia.Node
	gradient  []float64
	rounding  float64 // how far rounding may have moved an element
	decisions decisions
}

// roundoff is the relative error of a few roundings in n's precision.
func roundoff(n *gorgonia.Node) float64 {
	if n.Dtype() == tensor.Float32 {
		return 0x1p-21
	}
	return 0x1p-50
}

// newClaims computes the gradients with the compiler, leaving the nodes' values alone.
func newClaims(cost *gorgonia.Node, wrt gorgonia.Nodes) ([]claim, error) {
	grads, err := gradientNodes(cost, wrt)
	if err != nil {
		return nil, err
	}
	comparisons := slices.DeleteFunc(translate.OperandsFirst(cost), func(n *gorgonia.Node) bool { return !slices.Contains(comparisonKinds, translate.KindOf(n)) })
	compiled := evaluate[float64]
	if !needsFloat64(translate.OperandsFirst(cost)) {
		compiled = evaluate[float32]
	}
	values, err := compiled(slices.Concat(grads, comparisons), translate.Stream{})
	if err != nil {
		return nil, err
	}
	made := decisions{}
	for i, n := range comparisons {
		made[n] = values[len(grads)+i]
	}
	plain, err := newReference(made, nil, grads...)
	if err != nil {
		return nil, err
	}
	var claims []claim
	for i, sensitivity := range plain.sensitivities(roundoff(cost)) {
		claims = append(claims, claim{wrt[i], values[i], roundoff(cost) * sensitivity, made})
	}
	return claims, nil
}

// gradientNodes takes the gradients that gorgonia.Grad has made for cost, and declares the others.
func gradientNodes(cost *gorgonia.Node, wrt gorgonia.Nodes) (gorgonia.Nodes, error) {
	if err := mendBypassedGradients(cost.Graph()); err != nil {
		return nil, err
	}
	byGorgonia := cost.Deriv() != nil && translate.KindOf(cost.Deriv()) == "constantScalar"
	grads, missing := make(gorgonia.Nodes, len(wrt)), gorgonia.Nodes{}
	for i, n := range wrt {
		if grads[i] = n.Deriv(); !byGorgonia || grads[i] == nil {
			grads[i], missing = nil, append(missing, n)
		}
	}
	declared, err := differentiate(cost, missing)
	if err != nil {
		return nil, err
	}
	for i := range grads {
		if grads[i] == nil {
			grads[i], declared = declared[0], declared[1:]
		}
	}
	return grads, nil
}

// evaluate computes nodes with the compiler, without setting their values.
func evaluate[T Float](nodes gorgonia.Nodes, stream translate.Stream) ([][]float64, error) {
	r := &runner[T]{stream: stream, readOnly: true}
	values := make([][]float64, len(nodes))
	for i, n := range nodes {
		r.want(n, n, func(v gorgonia.Value) (err error) {
			values[i], err = Float64s(v)
			return err
		})
	}
	if err := r.compile(); err != nil {
		return nil, err
	}
	return values, r.run()
}

func (c claim) compare(ctx context.Context, cost *gorgonia.Node, tolerance float64) (r ParamReport, err error) {
	p, err := newProbe(cost, c, tolerance)
	if err != nil {
		return r, err
	}
	r.Name, r.Largest = translate.Expression(c.wrt, 2), p.largest
	for _, index := range p.sample(ctx) {
		if ctx.Err() != nil {
			break
		}
		d := p.nearestSlope(index)
		if r.Checked == 0 || d.gap > r.Error || math.IsNaN(d.gap) {
			r.Error, r.Index, r.Symbolic, r.Numeric = d.gap, index, c.gradient[index], d.slope
		}
		r.TooSmall = d.doubt > max(p.largest, math.Abs(d.slope))/10 && (r.TooSmall || r.Checked == 0)
		r.Checked++
	}
	return r, ctx.Err()
}

// findCulprit goes from the cost towards wrt until it meets a wrong gradient.
func findCulprit(ctx context.Context, cost *gorgonia.Node, wrt gorgonia.Nodes, tolerance float64) (string, error) {
	order := translate.OperandsFirst(cost)
	varies := dependents(order, wrt)
	claims, err := newClaims(cost, slices.DeleteFunc(slices.Clone(order), func(n *gorgonia.Node) bool { return !varies[n] }))
	if err != nil {
		return "", err
	}
	for _, c := range slices.Backward(claims) {
		report, err := c.compare(ctx, cost, tolerance)
		if err != nil {
			return "", err
		}
		if report.Error <= tolerance {
			continue
		}
		var users []string
		for _, user := range order {
			if slices.Contains(translate.Children(user), c.wrt) {
				users = append(users, translate.Expression(user, 1))
			}
		}
		if users == nil {
			return translate.Describe(cost) + ", the cost, which is not finite", nil
		}
		return fmt.Sprintf("%s, which it gets from %s", translate.Describe(c.wrt), strings.Join(users, " and ")), nil
	}
	return "", nil
}
