package translate

import (
	"math"

	"github.com/xigua-nn/xigua/internal/ir"
)

func init() {
	register(map[string]rule{
		"maxPoolOp": {gradient: maxPoolGradient, forward: func(s site, args []*ir.Node) *ir.Node {
			return s.Reduce(ir.Greatest, s.pools(args[0], math.Inf(-1)), 0)
		}},
		"avgPoolOp": {forward: func(s site, args []*ir.Node) *ir.Node { return s.average(s.pools(args[0], 0), 0) }},
		"globalAveragePoolOp": {forward: func(s site, args []*ir.Node) *ir.Node {
			return s.average(args[0], 3, 2)
		}},
		"maxPoolDiffOp": gradientOfSecondOperand,
		"avgPoolDiffOp": gradientOfSecondOperand,
	})
}

// pools gives each element of the result a column, with the taps of its window.
func (s site) pools(x *ir.Node, padding float64) *ir.Node {
	// Gorgonia's kernels put the southern and the eastern padding first.
	field := s.op.Int
	windows := s.windows(
		slide{x.Shape[2], field("h"), 1, field("strideH"), field("padSouth"), field("padNorth")},
		slide{x.Shape[3], field("w"), 1, field("strideW"), field("padEast"), field("padWest")})
	channels, area := x.Shape[:2].Size(), x.Shape[2:].Size()
	shape := ir.Shape{len(windows[0]), channels * len(windows)}
	at := make([]int32, 0, shape.Size())
	for tap := range shape[0] {
		for channel := range channels {
			for _, window := range windows {
				at = append(at, shifted(window[tap], channel*area))
			}
		}
	}
	return s.Take(ir.NewTable(at), padding, shape, x)
}

// maxPoolGradient gives each window's gradient to the first of its greatest taps alone.
func maxPoolGradient(s site, args []*ir.Node, _ int, grad *ir.Node) *ir.Node {
	pools := s.pools(args[0], math.Inf(-1))
	isGreatest := func(x *ir.Node) *ir.Node { return s.Map(ir.Equal, x, s.Reduce(ir.Greatest, x, 0)) }
	wins := isGreatest(s.Map(ir.Mul, isGreatest(pools), s.countdown(pools.Shape[0])))
	return s.Put(s.Map(ir.Mul, wins, s.asRow(grad)), pools.Table, args[0].Shape)
}

// countdown is the column n, n − 1, …, 1.
func (s site) countdown(n int) *ir.Node {
	return s.Call(&ir.Function{Name: "countdown", Run: func(result []float64, _ [][]float64) error {
		for i := range result {
			result[i] = float64(n - i)
		}
		return nil
	}}, ir.Shape{n, 1})
}

// average is the mean along the axes, which stay.
func (s site) average(x *ir.Node, axes ...int) *ir.Node {
	sum := s.reduce(ir.Sum, x, axes...)
	return s.Map(ir.Div, sum, s.Const(float64(x.Shape.Size()/sum.Shape.Size())))
}
