package ir

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
)

// Leaf adds an Input or a Variable. The two kinds share one numbering of slots.
func (g *Graph) Leaf(op Op, slot int, t Type, shape Shape) *Node {
	return g.Make(Node{Op: op, Slot: slot, Type: t, Shape: shape})
}

// Const adds an untyped constant that fills shape.
func (g *Graph) Const(value float64, shape ...int) *Node {
	return g.Add(Node{Op: Const, Value: value, Shape: shape})
}

// ConstLike adds a constant that fills shape, and is an integer if like is.
func (g *Graph) ConstLike(like *Node, value float64, shape Shape) *Node {
	if like.Type.IsInteger() {
		return g.Add(Node{Op: Const, Type: like.Type, Value: value, Shape: shape})
	}
	return g.Const(value, shape...)
}

// Elements is the attribute of a Literal.
type Elements struct {
	Value
	digest [sha256.Size]byte
}

func (e *Elements) appendKey(key []byte) []byte { return append(key, e.digest[:]...) }

// Literal adds a constant that keeps value, which must not change afterwards.
func (g *Graph) Literal(value Value, shape ...int) *Node {
	n := Node{Op: Literal, Shape: shape}
	bytes := make([]byte, 0, 8*value.Len())
	for _, x := range value.Floats {
		bytes = binary.LittleEndian.AppendUint64(bytes, math.Float64bits(x))
	}
	for _, x := range value.Ints {
		n.Type = Int64
		bytes = binary.LittleEndian.AppendUint64(bytes, uint64(x))
	}
	n.Attr = &Elements{value, sha256.Sum256(bytes)}
	return g.Add(n)
}

// Iota adds the vector 0, 1, …, count − 1, as integers or as floats.
func (g *Graph) Iota(t Type, count int) *Node {
	value := NewData[float64](t, count)
	for i := range value.Ints {
		value.Ints[i] = int64(i)
	}
	for i := range value.Floats {
		value.Floats[i] = float64(i)
	}
	return g.Literal(value, count)
}

// Assign makes the variable in slot hold value after the run.
func (g *Graph) Assign(slot int, value *Node) *Node {
	return g.Make(Node{Op: Assign, Slot: slot, Args: []*Node{value}})
}

// Export has each run copy value out. Unlike an output, it then needs no place until the run ends.
func (g *Graph) Export(slot int, value *Node) *Node {
	return g.Make(Node{Op: Export, Slot: slot, Args: []*Node{value}})
}

func exportShape(n *Node) (Shape, bool) {
	if n.Attr != nil {
		return moveShape(n)
	}
	return sameShape(n)
}

func evalExport(n *Node) Evaluator {
	if n.Attr != nil {
		return evalStrided(n)
	}
	return evalSame(n)
}

func evalConst(n *Node) Evaluator {
	return func(result Value, _ []Value) error {
		result.fill(n.Value)
		return nil
	}
}

func evalLiteral(n *Node) Evaluator {
	return func(result Value, _ []Value) error {
		CopyData(result, n.Attr.(*Elements).Value)
		return nil
	}
}

func evalSame(*Node) Evaluator {
	return func(result Value, args []Value) error {
		CopyData(result, args[0])
		return nil
	}
}
