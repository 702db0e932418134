package translate

import (
	"slices"

	"gorgonia.org/gorgonia"
)

// Declare calls declare, which adds nodes computed from operands, and makes sure that it gets them.
//
// Gorgonia takes a new node for an old one if their 32-bit hashes, ops and shapes agree, without
// looking at their operands. Among 10,000 like nodes that happens once in a hundred graphs. The old
// node then shows up in the result, so it is given another hash, and declare is called again.
func Declare(declare func() (gorgonia.Nodes, error), operands ...*gorgonia.Node) (gorgonia.Nodes, error) {
	i := slices.IndexFunc(operands, func(n *gorgonia.Node) bool { return n.Graph() != nil })
	if i < 0 {
		return declare()
	}
	g := operands[i].Graph()
	defer suspendRewrites(g)()
	all := g.AllNodes()
	newest := all[len(all)-1].ID()
	defer indexAhead(g, usualNodes+len(operands))()
	own := slices.Clone(operands) // an old node that shows up twice was meant
	for {
		results, err := declare()
		stranger := findStranger(results, own, newest)
		if err != nil || stranger == nil {
			return results, err
		}
		rehash(g, stranger)
		own = append(own, stranger)
	}
}

// DeclareOne is [Declare] for an op with one result.
func DeclareOne(declare func() (*gorgonia.Node, error), operands ...*gorgonia.Node) (*gorgonia.Node, error) {
	results, err := Declare(func() (gorgonia.Nodes, error) {
		n, err := declare()
		return gorgonia.Nodes{n}, err
	}, operands...)
	return results[0], err
}

// usualNodes is more than one op or its gradient adds to a graph, beside one for each operand.
const usualNodes = 8

// indexAhead tells g where its next nodes will lie, and returns the function that takes back what did
// not come true. Gorgonia would search the whole graph for each, which makes a long sequence quadratic.
func indexAhead(g *gorgonia.ExprGraph, count int) (settle func()) {
	all, places := g.AllNodes(), *graphByID.in(g)
	next := all[len(all)-1].ID() + 1
	for i := range count {
		places[next+int64(i)] = len(all) + i
	}
	return func() {
		for i, now := 0, g.AllNodes(); i < count; i++ {
			if at := len(all) + i; at >= len(now) || now[at].ID() != next+int64(i) {
				delete(places, next+int64(i))
			}
		}
	}
}

// findStranger returns an old node in the results that is not computed from own alone.
func findStranger(results, own gorgonia.Nodes, newest int64) *gorgonia.Node {
	const deepest = 8 // no rule declares more levels than this
	var follows func(n *gorgonia.Node, depth int) bool
	follows = func(n *gorgonia.Node, depth int) bool {
		return slices.Contains(own, n) || n.Op() != nil && depth > 0 &&
			!slices.ContainsFunc(Children(n), func(child *gorgonia.Node) bool { return !follows(child, depth-1) })
	}
	seen := map[*gorgonia.Node]bool{nil: true}
	for queue := slices.Clone(results); len(queue) > 0; queue = queue[1:] {
		switch n := queue[0]; {
		case seen[n]:
		case n.ID() > newest:
			seen[n], queue = true, append(queue, Children(n)...)
		case n.Op() != nil && !follows(n, deepest):
			return n
		}
	}
	return nil
}

func rehash(g *gorgonia.ExprGraph, n *gorgonia.Node) {
	byHash, hash := *graphByHash.in(g), nodeHash.in(n)
	if byHash[*hash] != n {
		return
	}
	old := *hash
	for taken := true; taken; _, taken = byHash[*hash] {
		*hash++
	}
	delete(byHash, old)
	byHash[*hash] = n
}
