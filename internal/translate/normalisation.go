package translate

import (
	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/tensor"
)

// These ops only standardise. Gorgonia declares the scale and the bias as ordinary nodes.

// normGradient is the rule for an op that gorgonia.Grad declares on an operand and a gradient.
func normGradient(norm forward) rule {
	return rule{
		flows:   all,
		forward: func(s site, args []*ir.Node) *ir.Node { return s.pullThrough(norm, args[0], args[1]) },
	}
}

func batchNorm(s site, args []*ir.Node) *ir.Node {
	x := args[0]
	var axes []int // all but the channels
	for axis := len(x.Shape) - 1; axis >= 0; axis-- {
		if axis != 1 {
			axes = append(axes, axis)
		}
	}
	means, variances := s.op.get("runningMean").(*tensor.Dense), s.op.get("runningVariance").(*tensor.Dense)
	running := func(state *tensor.Dense) *ir.Node {
		return s.Reshape(s.state(state), ir.Shape{}.Padded(len(x.Shape)).With(1, x.Shape[1]))
	}
	if !s.watch(s.op.flag("training")) {
		return s.standardise(x, running(means), running(variances))
	}
	momentum := s.op.get("momentum").(float64)
	follow := func(state *tensor.Dense, batch *ir.Node) {
		s.write(state, s.Map(ir.Add, s.Map(ir.Mul, batch, s.Const(momentum)), s.Map(ir.Mul, running(state), s.Const(1-momentum))))
	}
	mean, variance := s.moments(x, axes...)
	follow(means, mean)
	if n := float64(x.Shape.Size() / x.Shape[1]); n > 1 { // one number says nothing of the spread
		follow(variances, s.Map(ir.Mul, variance, s.Const(n/(n-1))))
	}
	return s.standardise(x, mean, variance)
}

func groupNorm(s site, args []*ir.Node) *ir.Node {
	shape, groups := args[0].Shape, s.op.Int("numGroups")
	if len(shape) < 2 || groups < 1 || shape[1]%groups != 0 {
		s.refuse("the channels, on axis 1, cannot be split into %d equal groups", groups)
	}
	x := s.Reshape(args[0], ir.Shape{shape[0] * groups, shape[1:].Size() / groups})
	mean, variance := s.moments(x, 1)
	return s.standardise(x, mean, variance)
}

// moments returns the mean and the biased variance along the axes, which stay.
func (s site) moments(x *ir.Node, axes ...int) (mean, variance *ir.Node) {
	mean = s.average(x, axes...)
	centred := s.Map(ir.Sub, x, mean)
	return mean, s.average(s.Map(ir.Mul, centred, centred), axes...)
}

func (s site) standardise(x, mean, variance *ir.Node) *ir.Node {
	deviation := s.Map(ir.Sqrt, s.Map(ir.Add, variance, s.Const(s.op.get("epsilon").(float64))))
	return s.Map(ir.Mul, s.Map(ir.Sub, x, mean), s.Map(ir.Div, s.Const(1), deviation))
}

// average is the mean along the axes, which stay.
func (s site) average(x *ir.Node, axes ...int) *ir.Node {
	sum := s.reduce(ir.Sum, x, axes...)
	return s.Map(ir.Div, sum, s.Const(float64(x.Shape.Size()/sum.Shape.Size())))
}
