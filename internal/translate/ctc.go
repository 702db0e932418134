package translate

import (
	"fmt"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
)

func ctcLossGradient(s site, args []*ir.Node) *ir.Node {
	return s.Pullback(args[0], args[4], func(x *ir.Node) *ir.Node { return ctcLoss(s, []*ir.Node{x, args[1], args[2], args[3]}) })
}

// ctcLoss is the loss of connectionist temporal classification. Its operands are log-probabilities
// by step, sample and class, the targets, and each sample's number of steps and of targets.
func ctcLoss(s site, args []*ir.Node) *ir.Node {
	shape, targets := args[0].Shape, args[1].Shape
	if len(shape) != 3 || args[2].Shape.Size() != shape[1] || args[3].Shape.Size() != shape[1] ||
		len(targets) != 1 && (len(targets) != 2 || targets[0] != shape[1]) {
		s.refuse("it needs shapes (steps, batch, classes), (batch, targets) or (targets), (batch) and (batch), but has %v, %v, %v and %v",
			shape, targets, args[2].Shape, args[3].Shape)
	}
	batch := ctcBatch{shape, targets, s.op.get("reduction") == gorgonia.ReductionMean}
	function := func(add func(result []float64, a alignments)) *ir.Function {
		return ir.OnFloats(Describe(s.node), func(result []float64, args [][]float64) error {
			return batch.each(args, func(a alignments) { add(result, a) })
		})
	}
	loss := function(func(result []float64, a alignments) {
		_, all := a.sweep()
		result[0] -= a.weight * all.logP
	})
	slope := function(func(result []float64, a alignments) {
		a.visits(func(at int, chance, _ float64) { result[at] -= a.weight * chance })
	})
	curvature := function(func(result []float64, a alignments) {
		a.visits(func(at int, chance, excess float64) { result[at] -= a.weight * chance * excess })
	})
	loss.Gradient = func(g *ir.Graph, call *ir.Node, _ int, grad *ir.Node) *ir.Node {
		return g.Map(ir.Mul, grad, g.Call(slope, call.Type, shape, call.Args...))
	}
	slope.Gradient = func(g *ir.Graph, call *ir.Node, _ int, grad *ir.Node) *ir.Node {
		return g.Call(curvature, call.Type, shape, append(slices.Clone(call.Args), grad)...)
	}
	curvature.Gradient = func(*ir.Graph, *ir.Node, int, *ir.Node) *ir.Node { panic("CTCLoss has no third derivative") }
	return s.Call(loss, args[0].Type, nil, args...)
}

type ctcBatch struct {
	shape, targets ir.Shape
	mean           bool
}

// each checks and visits the samples. A fifth argument is a direction in which to differentiate.
func (b ctcBatch) each(args [][]float64, visit func(alignments)) error {
	samples, classes, rest := b.shape[1], b.shape[2], args[1]
	for i := range samples {
		if len(b.targets) == 2 {
			rest = args[1][i*b.targets[1]:][:b.targets[1]]
		}
		steps, count := int(args[2][i]), int(args[3][i])
		if steps < 1 || steps > b.shape[0] || count < 0 || count > len(rest) {
			return fmt.Errorf("sample %d has %d steps and %d targets, but must have 1 to %d and 0 to %d", i, steps, count, b.shape[0], len(rest))
		}
		a := alignments{logProbs: args[0], states: []int{0}, weight: 1}
		for _, target := range rest[:count] {
			if target < 0 || int(target) >= classes {
				return fmt.Errorf("sample %d has target %.0f, but there are %d classes", i, target, classes)
			}
			a.states = append(a.states, int(target), 0)
		}
		for step := range steps {
			a.rows = append(a.rows, (step*samples+i)*classes)
		}
		if rest = rest[count:]; b.mean {
			a.weight /= float64(max(1, count) * samples)
		}
		if len(args) > 4 {
			a.direction = args[4]
		}
		visit(a)
	}
	return nil
}

// alignments are the ways in which one sample's steps can spell its targets.
type alignments struct {
	logProbs, direction []float64
	rows                []int // where each step's classes start
	states              []int // the targets, between blanks, which are class 0
	weight              float64
}

// paths sums up some paths: their probability, and the mean of their sums of the direction.
type paths struct{ logP, mean float64 }

var noPaths = paths{logP: math.Inf(-1)}

func (p paths) or(q paths) paths {
	if p.logP < q.logP {
		p, q = q, p
	}
	if math.IsInf(q.logP, -1) {
		return p
	}
	ratio := math.Exp(q.logP - p.logP)
	return paths{p.logP + math.Log1p(ratio), (p.mean + ratio*q.mean) / (1 + ratio)}
}

func (p paths) then(q paths) paths { return paths{p.logP + q.logP, p.mean + q.mean} }

func (a alignments) emit(step, state int) paths {
	at := a.rows[step] + a.states[state]
	if a.direction == nil {
		return paths{logP: a.logProbs[at]}
	}
	return paths{a.logProbs[at], a.direction[at]}
}

// sweep returns the paths that lead up to each step and state, and all complete paths.
func (a alignments) sweep() (before []paths, all paths) {
	width := len(a.states)
	before = slices.Repeat([]paths{noPaths}, (len(a.rows)+1)*width)
	clear(before[:min(2, width)])
	for step := range a.rows {
		next := before[(step+1)*width:]
		for state, class := range a.states {
			here := before[step*width+state].then(a.emit(step, state))
			for to := state; to < min(state+3, width); to++ {
				if to < state+2 || a.states[to] != class { // a blank may be skipped between different targets
					next[to] = next[to].or(here)
				}
			}
		}
	}
	// One more step would reach the last blank from just the states in which a path may end.
	return before[:len(a.rows)*width], before[len(before)-1]
}

// visits gives, for each step and state, its place among the log-probabilities, the chance that a
// path passes through it, and how far the mean of those paths lies above that of all.
func (a alignments) visits(visit func(at int, chance, excess float64)) {
	mirror := a
	mirror.rows, mirror.states = slices.Clone(a.rows), slices.Clone(a.states)
	slices.Reverse(mirror.rows)
	slices.Reverse(mirror.states)
	before, all := a.sweep()
	after, _ := mirror.sweep()
	for i := range before {
		step, state := i/len(a.states), i%len(a.states)
		through := before[i].then(a.emit(step, state)).then(after[len(after)-1-i])
		visit(a.rows[step]+a.states[state], math.Exp(through.logP-all.logP), through.mean-all.mean)
	}
}
