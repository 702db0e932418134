package ir

import "slices"

// NoGradient is the error for an op or a function, by its name, through which a gradient would have to flow.
type NoGradient string

func (name NoGradient) Error() string { return "the op " + string(name) + " has no derivative rule" }

// Pullback returns the gradient of f with respect to its argument, at x, given the gradient for its
// result. The new nodes are like any others, so it can be applied to its own results.
// It panics with [NoGradient] if it meets an op that has none.
func (g *Graph) Pullback(x, grad *Node, f func(x *Node) *Node) *Node {
	return g.SteepPullback(x, grad, false, f)
}

// SteepPullback is [Graph.Pullback] for a gradient that, if steep, may be infinite: 0 times that is 0.
func (g *Graph) SteepPullback(x, grad *Node, steep bool, f func(x *Node) *Node) *Node {
	// A fresh copy tells f's uses of x apart from those that were there before.
	fresh := Node{Op: Copy, Slot: len(g.Nodes), Args: []*Node{x}, Type: max(Untyped, x.Type), Shape: x.Shape}
	for g.Find(fresh) != nil {
		fresh.Slot++
	}
	x = g.Add(fresh)
	result := f(x)
	s := newSweep(g, x.ID, x)
	s.add(result, g.Reshape(grad, result.Shape))
	s.steep[result] = steep
	s.run()
	if s.sums[x] == nil {
		return g.Const(0, x.Shape...)
	}
	return s.sums[x]
}

// Reaches says, by ID, to which nodes a gradient could flow from a result.
func (g *Graph) Reaches(result *Node) []bool {
	reaches := make([]bool, len(g.Nodes))
	reaches[result.ID] = result.Type.HasGradient()
	for _, n := range slices.Backward(g.Nodes) {
		for _, arg := range n.Args {
			reaches[arg.ID] = reaches[arg.ID] || reaches[n.ID] && n.Op != Stop && arg.Type.HasGradient()
		}
	}
	return reaches
}

// sweep is one pass of reverse-mode differentiation.
type sweep struct {
	*Graph
	nodes   []*Node
	varies  map[*Node]bool
	sums    map[*Node]*Node   // of each node's gradients so far
	steep   map[*Node]bool    // the nodes whose gradient may be infinite though their value is not
	results map[*Node][]*Node // of each Scan, those that have a gradient
}

// newSweep prepares to differentiate the nodes from an ID onwards with respect to some of them.
func newSweep(g *Graph, first int, wrt ...*Node) *sweep {
	s := &sweep{g, g.Nodes[first:], map[*Node]bool{}, map[*Node]*Node{}, map[*Node]bool{}, map[*Node][]*Node{}}
	for _, n := range wrt {
		s.varies[n] = n.Type.HasGradient()
	}
	for _, n := range s.nodes {
		if n.Type.HasGradient() && n.Op != Stop && slices.ContainsFunc(n.Args, func(arg *Node) bool { return s.varies[arg] }) {
			s.varies[n] = true
		}
	}
	return s
}

func (s *sweep) run() {
	for _, n := range slices.Backward(s.nodes) {
		switch {
		case s.results[n] != nil:
			for i, term := range s.scanGradients(n, s.results[n], s.sums) {
				s.add(n.Args[i], term)
			}
		case s.sums[n] == nil:
		case n.Op == Final || n.Op == Stack:
			s.results[n.Args[0]] = append(s.results[n.Args[0]], n)
		default:
			s.passBack(n)
		}
	}
}

func (s *sweep) passBack(n *Node) {
	first := len(s.Nodes) // for all the arguments, since those of x·x share one term
	for i, arg := range n.Args {
		if !s.varies[arg] {
			continue
		}
		term := s.gradient(n, i, s.sums[n])
		if term != nil && (s.steep[n] || hasSteepSlope(n)) && n.Op != MatMul {
			term = s.WithStrongZeros(term, first)
			s.steep[arg] = true
		}
		s.add(arg, term)
	}
}

// add adds a term, which may be nil, to the gradient of n.
func (s *sweep) add(n, term *Node) {
	if term == nil || term.Is(0) || !s.varies[n] {
		return
	}
	term = s.sumTo(term, n.Shape)
	if sum := s.sums[n]; sum != nil {
		term = s.Map(Add, sum, term)
	}
	s.sums[n] = term
}

// gradient returns the gradient for n's i'th argument from the op's row in the table, before any broadcast
// is undone, or nil if n is flat in it. It panics with [NoGradient] if the row has none.
func (g *Graph) gradient(n *Node, i int, grad *Node) *Node {
	rule := ops[n.Op].gradient
	if rule == nil {
		panic(NoGradient(n.Op.String()))
	}
	return rule(g, n, i, grad)
}

// sumTo undoes a broadcast.
func (g *Graph) sumTo(x *Node, shape Shape) *Node {
	if x.Shape.Size() != shape.Size() {
		for axis, length := range slices.Backward(shape.Padded(len(x.Shape))) {
			if length == 1 {
				x = g.Reduce(Sum, x, axis)
			}
		}
	}
	return g.Reshape(x, shape)
}

// hasSteepSlope reports whether n is a root or a power, whose slope at 0 may be infinite.
func hasSteepSlope(n *Node) bool {
	isAtLeast := func(least float64) func(*Node) bool {
		return func(x *Node) bool { return x.Op == Const && x.Value >= least }
	}
	if n.Op != Sqrt && (n.Op != Pow || isAtLeast(1)(n.Args[1])) {
		return false
	}
	const leastFloat32 = 0x1p-126
	base := n.Args[0]
	addsEpsilon := base.Op == Add && slices.ContainsFunc(base.Args, isAtLeast(leastFloat32))
	return !addsEpsilon
}

// WithStrongZeros returns result with each product or quotient from the ID first onwards changed to give 0
// where it would make a NaN of two numbers. A NaN that reaches it still comes out.
func (g *Graph) WithStrongZeros(result *Node, first int) *Node {
	if result.ID < first {
		return result
	}
	isNumber := func(x *Node) *Node { return g.Map(Equal, x, x) }
	var guarded []*Node // by ID, from first
	for _, original := range g.Nodes[first : result.ID+1] {
		twin := *original
		twin.Args = slices.Clone(twin.Args)
		for i, arg := range twin.Args {
			if arg.ID >= first {
				twin.Args[i] = guarded[arg.ID-first]
			}
		}
		n := g.Add(twin)
		if (n.Op == Mul || n.Op == Div) && !n.Type.IsInteger() {
			madeNaN := g.Map(Less, isNumber(n), g.Map(Mul, isNumber(n.Args[0]), isNumber(n.Args[1])))
			n = g.ZeroWhere(madeNaN, n)
		}
		guarded = append(guarded, n)
	}
	return guarded[result.ID-first]
}
