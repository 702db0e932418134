// Package ir is the compiler's form of a computation: typed tensors, one node type, and one table that
// gives each op its shape, its evaluator and its gradient. The evaluators define what the ops mean.
package ir

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
)

// Node is one value. It never changes once it is in a graph.
type Node struct {
	ID    int // index in Graph.Nodes
	Args  []*Node
	Shape Shape
	Op    Op
	Type  Type

	// The list of ops says which of these each uses.
	TransA, TransB bool
	Value          float64
	Slot           int
	Axis           int
	Attr           Attribute
}

// Attribute is the settings of an op that need more than a number.
type Attribute interface {
	// appendKey appends what tells it from another.
	appendKey(key []byte) []byte
}

// Graph is a list of nodes in which arguments come first. Equal nodes are shared as they are
// added, so two nodes compute the same expression only if they are the same pointer.
// Its results are its Outputs, and the nodes that have an effect.
type Graph struct {
	Nodes   []*Node
	Outputs []*Node

	known map[string]*Node // by key; made when it is first needed
	key   []byte           // the last that was looked up
	keys  strings.Builder  // holds those in known, which saves an allocation for each
	spare []Node           // likewise for the nodes
}

// Make adds n with the shape and the type that its op gives it. If its arguments do not fit the op, it
// panics with a [Misfit].
func (g *Graph) Make(n Node) *Node {
	shape, ok := ops[n.Op].shape(&n)
	if !ok {
		panic(misfitOf(&n))
	}
	n.Shape, n.Type = shape, ops[n.Op].typeOf(&n)
	return g.Add(n)
}

// Add returns the graph's node that equals n, adding it if it is new. It checks nothing.
func (g *Graph) Add(n Node) *Node {
	if known := g.Find(n); known != nil {
		return known
	}
	added := g.append(n)
	g.remember(added)
	return added
}

func (g *Graph) append(n Node) *Node {
	if len(g.spare) == 0 {
		g.spare = make([]Node, min(4+len(g.Nodes), 64))
	}
	added := &g.spare[0]
	n.ID = len(g.Nodes)
	*added, g.spare, g.Nodes = n, g.spare[1:], append(g.Nodes, added)
	return added
}

// remember files n under the last key.
func (g *Graph) remember(n *Node) {
	start := g.keys.Len()
	g.keys.Write(g.key)
	g.known[g.keys.String()[start:]] = n
}

// Find returns the graph's node that equals n, or nil.
func (g *Graph) Find(n Node) *Node {
	if g.known == nil {
		g.known = make(map[string]*Node, cap(g.Nodes))
		g.keys.Grow(16 * cap(g.Nodes))
		for _, old := range g.Nodes {
			g.setKey(old)
			g.remember(old)
		}
	}
	g.setKey(&n)
	return g.known[string(g.key)]
}

func (g *Graph) setKey(n *Node) {
	storage := Untyped // floats of all types are computed alike
	if n.Type.IsInteger() {
		storage = n.Type
	}
	key := g.key[:0]
	key = append(key, byte(n.Op), byte(storage), byte(truth(n.TransA)), byte(truth(n.TransB)))
	key = binary.AppendUvarint(key, math.Float64bits(n.Value))
	key = appendInts(key, n.Shape...)
	key = appendInts(key, n.Slot, n.Axis, len(n.Args))
	for _, arg := range n.Args {
		key = binary.AppendUvarint(key, uint64(arg.ID))
	}
	if n.Attr != nil {
		key = n.Attr.appendKey(key)
	}
	g.key = key
}

func appendInts(key []byte, values ...int) []byte {
	key = binary.AppendUvarint(key, uint64(len(values)))
	for _, value := range values {
		key = binary.AppendVarint(key, int64(value))
	}
	return key
}

func appendAddress(key []byte, pointer any) []byte { return fmt.Appendf(key, "%p", pointer) }

// Rewrite returns a new graph that holds, for each node that a result depends on, what rule
// makes of it. The rule sees the node with its old ID, and with its arguments already replaced.
func (g *Graph) Rewrite(rule func(to *Graph, n Node) *Node) *Graph {
	to := &Graph{Nodes: make([]*Node, 0, len(g.Nodes)+len(g.Nodes)/8)}
	live := g.Live(g.Outputs...)
	replaced := make([]*Node, len(g.Nodes))
	args := make([]*Node, 0, 2*len(g.Nodes))
	for _, n := range g.Nodes {
		if live[n.ID] {
			moved, first := *n, len(args)
			for _, arg := range n.Args {
				args = append(args, replaced[arg.ID])
			}
			moved.Args = args[first:len(args):len(args)]
			replaced[n.ID] = rule(to, moved)
		}
	}
	to.Outputs = lookUp(replaced, g.Outputs)
	return to
}

// Pruned returns the graph without the nodes that no result depends on.
func (g *Graph) Pruned() *Graph { return g.Rewrite((*Graph).append) }

// lookUp returns the entries for some nodes of a list that goes by ID.
func lookUp[E any](byID []E, nodes []*Node) []E {
	entries := make([]E, len(nodes))
	for i, n := range nodes {
		entries[i] = byID[n.ID]
	}
	return entries
}

// Live says, by node ID, what is needed for the roots and for the graph's effects.
func (g *Graph) Live(roots ...*Node) []bool {
	live := make([]bool, len(g.Nodes))
	for _, n := range roots {
		live[n.ID] = true
	}
	for _, n := range slices.Backward(g.Nodes) {
		if live[n.ID] || n.Op.HasEffect() {
			live[n.ID] = true
			for _, arg := range n.Args {
				live[arg.ID] = true
			}
		}
	}
	return live
}

// Has reports whether any node has one of the ops.
func (g *Graph) Has(ops ...Op) bool {
	return slices.ContainsFunc(g.Nodes, func(n *Node) bool { return slices.Contains(ops, n.Op) })
}

// Users lists, by node ID, the nodes that take each node as an argument, once for each use.
func (g *Graph) Users() [][]*Node {
	counts, total := make([]int, len(g.Nodes)), 0
	for _, n := range g.Nodes {
		total += len(n.Args)
		for _, arg := range n.Args {
			counts[arg.ID]++
		}
	}
	users, room := make([][]*Node, len(g.Nodes)), make([]*Node, total)
	for _, n := range g.Nodes {
		users[n.ID], room = room[:0:counts[n.ID]], room[counts[n.ID]:]
		for _, arg := range n.Args {
			users[arg.ID] = append(users[arg.ID], n)
		}
	}
	return users
}

// Is reports whether n is the constant value.
func (n *Node) Is(value float64) bool { return n.Op == Const && n.Value == value }

// TouchesIntegers reports whether n or one of its arguments has an integer type.
func (n *Node) TouchesIntegers() bool {
	return n.Type.IsInteger() || slices.ContainsFunc(n.Args, func(arg *Node) bool { return arg.Type.IsInteger() })
}
