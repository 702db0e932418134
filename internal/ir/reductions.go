package ir

import (
	"math"
	"slices"
)

// These ops work on each line of elements along an axis.

// Reduce adds a Sum or a ReduceMax along axis.
func (g *Graph) Reduce(op Op, x *Node, axis int) *Node {
	if x.Shape[axis] == 1 {
		return x
	}
	return g.Along(op, x, axis)
}

// Along adds an op that takes one argument and an axis.
func (g *Graph) Along(op Op, x *Node, axis int) *Node {
	return g.Make(Node{Op: op, Args: []*Node{x}, Axis: axis})
}

// TopK adds the indices of the k greatest elements along an axis.
func (g *Graph) TopK(x *Node, axis, k int) *Node {
	return g.Make(Node{Op: TopK, Args: []*Node{x}, Axis: axis, Slot: k})
}

func (n *Node) hasAxis() bool { return 0 <= n.Axis && n.Axis < len(n.Args[0].Shape) }

func alongShape(n *Node) (Shape, bool) { return n.Args[0].Shape, n.hasAxis() }

func reducedShape(n *Node) (Shape, bool) {
	if !n.hasAxis() {
		return nil, false
	}
	return n.Args[0].Shape.With(n.Axis, 1), true
}

func topKShape(n *Node) (Shape, bool) {
	if !n.hasAxis() || n.Slot < 1 || n.Slot > n.Depth() {
		return nil, false
	}
	return n.Args[0].Shape.With(n.Axis, n.Slot), true
}

// line is the elements of a value along an axis.
type line struct{ start, stride, length int }

func (l line) at(k int) int { return l.start + k*l.stride }

// lineOf returns the i'th line of a value.
func lineOf(shape Shape, axis, i int) line {
	stride := shape[axis+1:].Size()
	return line{i/stride*stride*shape[axis] + i%stride, stride, shape[axis]}
}

// byLines makes an evaluator of a function of one line of the result and one of the first argument.
func byLines(n *Node, f func(result Value, to line, args []Value, from line)) Evaluator {
	return func(result Value, args []Value) error {
		for i := range n.Shape.Size() / n.Shape[n.Axis] {
			f(result, lineOf(n.Shape, n.Axis, i), args, lineOf(n.Args[0].Shape, n.Axis, i))
		}
		return nil
	}
}

// greatest returns the index of the first greatest element in a line.
func (l line) greatest(x Value) (best int) {
	for k := range l.length {
		if x.exceeds(l.at(k), l.at(best)) {
			best = k
		}
	}
	return best
}

func evalSum(n *Node) Evaluator {
	return byLines(n, func(result Value, to line, args []Value, from line) {
		result.set(to.start, args[0], from.start)
		for k := 1; k < from.length; k++ {
			result.add(to.start, args[0], from.at(k))
		}
	})
}

func sumGradient(g *Graph, n *Node, _ int, grad *Node) *Node {
	return g.Broadcast(grad, n.Args[0].Shape)
}

func evalReduceMax(n *Node) Evaluator {
	return byLines(n, func(result Value, to line, args []Value, from line) {
		result.set(to.start, args[0], from.at(from.greatest(args[0])))
	})
}

// reduceMaxGradient gives every tie the whole gradient, as gorgonia does.
func reduceMaxGradient(g *Graph, n *Node, _ int, grad *Node) *Node {
	return g.Map(Mul, grad, g.Map(Equal, n.Args[0], n))
}

func evalCumSum(n *Node) Evaluator {
	return byLines(n, func(result Value, to line, args []Value, from line) {
		for k := range from.length {
			result.set(to.at(k), args[0], from.at(k))
			if k > 0 {
				result.add(to.at(k), result, to.at(k-1))
			}
		}
	})
}

func cumSumGradient(g *Graph, n *Node, _ int, grad *Node) *Node {
	return g.Flip(g.Along(CumSum, g.Flip(grad, n.Axis), n.Axis), n.Axis)
}

func evalSoftmax(n *Node) Evaluator {
	return byLines(n, func(result Value, l line, args []Value, _ line) {
		x := args[0].Floats
		top, total := x[l.at(l.greatest(args[0]))], 0.0
		for k := range l.length {
			total += math.Exp(x[l.at(k)] - top)
		}
		for k := range l.length {
			if n.Op == LogSoftmax {
				result.Floats[l.at(k)] = x[l.at(k)] - top - math.Log(total)
			} else {
				result.Floats[l.at(k)] = math.Exp(x[l.at(k)]-top) / total
			}
		}
	})
}

func expandSoftmax(g *Graph, n *Node) *Node {
	x := n.Args[0]
	shifted := g.Map(Sub, x, g.Reduce(ReduceMax, x, n.Axis))
	powers := g.Map(Exp, shifted)
	total := g.Reduce(Sum, powers, n.Axis)
	if n.Op == LogSoftmax {
		return g.Map(Sub, shifted, g.Map(Log, total))
	}
	return g.Map(Div, powers, total)
}

func softmaxGradient(g *Graph, n *Node, _ int, grad *Node) *Node {
	return g.SoftmaxGradient(n.Op, n, grad, n.Axis)
}

// SoftmaxGradient is that of a Softmax or a LogSoftmax, from its result. It has the form in which a
// division by the probabilities can be cancelled.
func (g *Graph) SoftmaxGradient(op Op, result, grad *Node, axis int) *Node {
	if op == LogSoftmax {
		return g.Map(Sub, grad, g.Map(Mul, g.Map(Exp, result), g.Reduce(Sum, grad, axis)))
	}
	return g.Map(Mul, result, g.Map(Sub, grad, g.Reduce(Sum, g.Map(Mul, grad, result), axis)))
}

func evalArgMax(n *Node) Evaluator {
	return byLines(n, func(result Value, to line, args []Value, from line) {
		result.Ints[to.start] = int64(from.greatest(args[0]))
	})
}

// evalTopK keeps candidates until it has twice as many as it needs, and then drops the lesser half.
// That takes one comparison for most elements.
func evalTopK(n *Node) Evaluator {
	kept := make([]int, 0, 2*n.Slot)
	return byLines(n, func(result Value, to line, args []Value, from line) {
		x := args[0]
		keepBest := func() {
			slices.SortFunc(kept, func(a, b int) int {
				if x.exceeds(from.at(a), from.at(b)) || a < b && !x.exceeds(from.at(b), from.at(a)) {
					return -1
				}
				return 1
			})
			kept = kept[:to.length]
		}
		kept = kept[:0]
		least := -1 // of the best so far, once there are enough
		for k := range from.length {
			if least < 0 || x.exceeds(from.at(k), from.at(least)) {
				kept = append(kept, k)
			}
			if len(kept) == cap(kept) {
				keepBest()
				least = kept[to.length-1]
			}
		}
		keepBest()
		for k, index := range kept {
			result.Ints[to.at(k)] = int64(index)
		}
	})
}
