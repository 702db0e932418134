package passes

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
)

// The gradient of an embedding is zero but for a few rows. This pass follows such a value through an
// optimiser's rule, keeping apart what becomes of those rows and of all the others. If the others stay
// as they were, the update overwrites just the few. So it knows no optimiser: it finds that SGD and
// AdaGrad qualify, and that momentum does not.

// leastSaving is how many times as many rows a table must have as are read, for that to pay.
const leastSaving = 4

// patched is a value that is base, but for the rows at some indices. Of equal indices the last counts,
// and the rows of the others are those of base.
type patched struct{ base, indices, rows *ir.Node }

type sparsifier struct {
	*ir.Graph
	patches map[*ir.Node]patched
	terms   map[*ir.Node][]*ir.Node // of a Scatter that is a sum of others
	picked  map[[2]*ir.Node]*ir.Node
}

func sparsify(g *ir.Graph) *ir.Graph {
	if !g.Has(ir.Scatter) {
		return g
	}
	s := &sparsifier{patches: map[*ir.Node]patched{}, terms: map[*ir.Node][]*ir.Node{}, picked: map[[2]*ir.Node]*ir.Node{}}
	return g.Rewrite(func(to *ir.Graph, n ir.Node) *ir.Node {
		s.Graph = to
		if replacement := s.replace(&n); replacement != nil {
			return replacement
		}
		added := to.Add(n)
		s.follow(added)
		return added
	})
}

func scattersRows(n *ir.Node) bool { return n.Op == ir.Scatter && n.Axis == 0 && !n.Type.IsInteger() }

// replace returns a cheaper form of n, or nil.
func (s *sparsifier) replace(n *ir.Node) *ir.Node {
	if len(n.Args) == 0 {
		return nil
	}
	p, isPatched := s.patches[n.Args[0]]
	switch {
	case n.Op == ir.Add && scattersRows(n.Args[0]) && scattersRows(n.Args[1]) && n.Args[0].Shape.Equal(n.Args[1].Shape):
		return s.mergeScatters(n.Args[0], n.Args[1])
	case isPatched && n.Op == ir.Sum && n.Axis == 0 && p.base.Is(0):
		return s.Reduce(ir.Sum, p.rows, 0)
	case isPatched && n.Op == ir.ReduceMax && n.Axis == 0 && p.base.Is(0): // some rows are always left out
		return s.Map(ir.Max, s.Reduce(ir.ReduceMax, p.rows, 0), p.base)
	case isPatched && n.Op == ir.Assign && p.base.Op == ir.Variable && p.base.Slot == n.Slot:
		return s.Assign(n.Slot, s.Overwrite(p.base, p.indices, p.rows, 0))
	}
	return nil
}

// mergeScatters makes one Scatter of the gradients for two uses of a table.
func (s *sparsifier) mergeScatters(x, y *ir.Node) *ir.Node {
	termsOf := func(n *ir.Node) []*ir.Node {
		if s.terms[n] != nil {
			return s.terms[n]
		}
		return []*ir.Node{n}
	}
	terms := slices.Concat(termsOf(x), termsOf(y))
	// In one order, so that another sum over the same uses gets the same indices.
	slices.SortStableFunc(terms, func(a, b *ir.Node) int { return a.Args[1].ID - b.Args[1].ID })
	var allRows, allIndices []*ir.Node
	for _, term := range terms {
		rows, indices := s.listed(term)
		allRows, allIndices = append(allRows, rows), append(allIndices, indices)
	}
	merged := s.Scatter(s.Concat(0, allRows...), s.Concat(0, allIndices...), 0, x.Shape)
	s.terms[merged] = terms
	s.follow(merged)
	return merged
}

// listed returns the arguments of a Scatter with one axis of indices.
func (s *sparsifier) listed(scatter *ir.Node) (rows, indices *ir.Node) {
	count := scatter.Args[1].Shape.Size()
	return s.Reshape(scatter.Args[0], scatter.Shape.With(0, count)), s.Reshape(scatter.Args[1], ir.Shape{count})
}

// follow records the patched form of n, if it has one.
func (s *sparsifier) follow(n *ir.Node) {
	if scattersRows(n) && n.Shape[0] >= leastSaving*n.Args[1].Shape.Size() {
		rows, indices := s.listed(n)
		s.patches[n] = patched{s.Const(0), indices, s.Scatter(rows, s.LastOccurrence(indices, n.Shape[0]), 0, rows.Shape)}
		return
	}
	i := slices.IndexFunc(n.Args, func(arg *ir.Node) bool { return s.patches[arg].rows != nil })
	if i < 0 || len(n.Shape) == 0 || n.Shape[0] != n.Args[i].Shape[0] || n.TouchesIntegers() {
		return
	}
	switch p := s.patches[n.Args[i]]; {
	case isPointwise(n) && len(n.Shape) == len(n.Args[i].Shape):
		s.patches[n] = patched{s.baseOf(n, p.indices), p.indices, s.onRows(n, p.indices)}
	case !p.base.Is(0):
	case n.Op == ir.Reshape:
		s.patches[n] = patched{p.base, p.indices, s.Reshape(p.rows, n.Shape.With(0, p.rows.Shape[0]))}
	case n.Op == ir.Sum || n.Op == ir.ReduceMax:
		s.patches[n] = patched{p.base, p.indices, s.Reduce(n.Op, p.rows, n.Axis)}
	}
}

func isPointwise(n *ir.Node) bool {
	return n.Op.IsElementwise() && n.Op != ir.Assign || n.Op == ir.Where
}

// baseOf returns what a pointwise node is in the rows that the indices leave out.
func (s *sparsifier) baseOf(n, indices *ir.Node) *ir.Node {
	args := slices.Clone(n.Args)
	for i, arg := range args {
		if p := s.patches[arg]; p.indices == indices {
			args[i] = p.base
		}
	}
	x, y := args[0], args[len(args)-1]
	switch {
	case n.Op == ir.Where && x.Is(0):
		return y
	case n.Op == ir.Where:
		return n
	case x.Op == ir.Const && y.Op == ir.Const:
		return s.Const(n.Op.Apply(x.Value, y.Value))
	case n.Op == ir.Sub && x == y, n.Op == ir.Mul && y.Is(0), x.Is(0) && (n.Op == ir.Mul || n.Op == ir.Div || n.Op == ir.Gate):
		return s.Const(0)
	case y.Is(0) && (n.Op == ir.Add || n.Op == ir.Sub) && x.Shape.Equal(n.Shape):
		return x
	case x.Is(0) && n.Op == ir.Add && y.Shape.Equal(n.Shape):
		return y
	}
	return n
}

// onRows computes a pointwise node for the rows at the indices alone.
func (s *sparsifier) onRows(n, indices *ir.Node) *ir.Node {
	twin := *n
	twin.Args, twin.Shape = slices.Clone(n.Args), n.Shape.With(0, indices.Shape[0])
	for i, arg := range n.Args {
		if len(arg.Shape) == len(n.Shape) && arg.Shape[0] > 1 { // or it is the same for every row
			twin.Args[i] = s.rowsOf(arg, indices)
		}
	}
	return s.Add(twin)
}

func (s *sparsifier) rowsOf(x, indices *ir.Node) *ir.Node {
	key := [2]*ir.Node{x, indices}
	switch {
	case s.patches[x].indices == indices:
		return s.patches[x].rows
	case s.picked[key] != nil:
	case x.Op == ir.Const || isPointwise(x) && !x.TouchesIntegers():
		s.picked[key] = s.onRows(x, indices)
	default:
		s.picked[key] = s.Gather(x, indices, 0)
	}
	return s.picked[key]
}
