// Package ir is the compiler's form of a computation: one node type, one table of ops, a
// verifier, a printer, and a plain evaluator that defines what every op means.
package ir

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
)

// Node is one value. It never changes once it is in a graph.
type Node struct {
	ID    int // index in Graph.Nodes
	Op    Op
	Args  []*Node
	Shape Shape

	Value          float64   // Const, Take
	Slot           int       // Input, Variable, Assign, Export
	Axis           int       // Sum, Greatest
	TransA, TransB bool      // MatMul
	Table          *Table    // Take, Put, SumRows
	View           *View     // ViewMul
	Function       *Function // Call
}

// Graph is a list of nodes in which arguments come first. Equal nodes are shared as they are
// added, so two nodes compute the same expression only if they are the same pointer.
// Its results are its Outputs, and its Assign and Export nodes.
type Graph struct {
	Nodes   []*Node
	Outputs []*Node
	known   map[string]*Node
}

// Add returns the graph's node that equals n, adding it if it is new.
func (g *Graph) Add(n Node) *Node {
	key := n.key()
	if known, ok := g.known[key]; ok {
		return known
	}
	if g.known == nil {
		g.known = map[string]*Node{}
	}
	n.ID = len(g.Nodes)
	g.Nodes = append(g.Nodes, &n)
	g.known[key] = &n
	return &n
}

// Find returns the graph's node that equals n, or nil.
func (g *Graph) Find(n Node) *Node { return g.known[n.key()] }

func (n *Node) key() string {
	fields := []int{int(n.Op), n.Slot, n.Axis, int(truth(n.TransA)), int(truth(n.TransB)), len(n.Shape), len(n.Args)}
	for _, arg := range n.Args {
		fields = append(fields, arg.ID)
	}
	key := binary.AppendUvarint(nil, math.Float64bits(n.Value))
	for _, field := range slices.Concat(fields, n.Shape) {
		key = binary.AppendVarint(key, int64(field))
	}
	switch {
	case n.Table != nil:
		key = binary.AppendUvarint(key, n.Table.hash)
	case n.View != nil:
		key = fmt.Append(key, n.View.Groups.hash, n.View.Rows.hash, n.View.Terms.hash)
	case n.Function != nil:
		key = fmt.Appendf(key, "%p", n.Function)
	}
	return string(key)
}

// Rewrite returns a new graph that holds, for each node that a result depends on, what rule
// makes of it. The rule sees the node with its arguments already replaced.
func (g *Graph) Rewrite(rule func(to *Graph, n Node) *Node) *Graph {
	to := &Graph{known: make(map[string]*Node, len(g.Nodes))}
	live := g.live()
	replaced := make([]*Node, len(g.Nodes))
	lookUp := func(nodes []*Node) []*Node {
		result := make([]*Node, len(nodes))
		for i, n := range nodes {
			result[i] = replaced[n.ID]
		}
		return result
	}
	for _, n := range g.Nodes {
		if live[n.ID] {
			moved := *n
			moved.Args = lookUp(n.Args)
			replaced[n.ID] = rule(to, moved)
		}
	}
	to.Outputs = lookUp(g.Outputs)
	return to
}

func (g *Graph) live() []bool {
	live := make([]bool, len(g.Nodes))
	for _, n := range g.Outputs {
		live[n.ID] = true
	}
	for _, n := range slices.Backward(g.Nodes) {
		if live[n.ID] = live[n.ID] || n.Op == Assign || n.Op == Export; live[n.ID] {
			for _, arg := range n.Args {
				live[arg.ID] = true
			}
		}
	}
	return live
}

// Users lists, by node ID, the nodes that take each node as an argument, once for each use.
func (g *Graph) Users() [][]*Node {
	users := make([][]*Node, len(g.Nodes))
	for _, n := range g.Nodes {
		for _, arg := range n.Args {
			users[arg.ID] = append(users[arg.ID], n)
		}
	}
	return users
}
