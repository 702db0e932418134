package ir

import (
	"fmt"
	"slices"
)

// Function is what a Call computes: anything that the other ops cannot express.
type Function struct {
	Name string

	// Prepare returns the evaluator for one use. Within one run of a graph, all must give the same result.
	Prepare func() Evaluator

	// Gradient returns the gradient for the i'th argument of call, given that for its result, or nil if
	// the result is flat in that argument. Without it the call cannot be differentiated.
	Gradient func(g *Graph, call *Node, i int, grad *Node) *Node

	// Of is set by [Graph.Opaque].
	Of *Node

	// NoiseKey is set by [Noise].
	NoiseKey func() (key uint64, first int)
}

func (f *Function) appendKey(key []byte) []byte { return appendAddress(key, f) }

// Function returns that of a Call.
func (n *Node) Function() *Function { return n.Attr.(*Function) }

// OnFloats makes a function that sees all its values as floats. Its errors start with its name.
func OnFloats(name string, run func(result []float64, args [][]float64) error) *Function {
	return &Function{Name: name, Prepare: func() Evaluator {
		var floats [][]float64
		return func(result Value, args []Value) error {
			floats = floats[:0]
			for _, arg := range args {
				floats = append(floats, asFloats(arg))
			}
			numbers := asFloats(result)
			if err := run(numbers, floats); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			for i := range result.Ints {
				result.Ints[i] = int64(numbers[i])
			}
			return nil
		}
	}}
}

func asFloats(v Value) []float64 {
	if v.Ints != nil {
		return v.Float64s()
	}
	return v.Floats
}

// Call adds a function whose result has the given type and shape.
func (g *Graph) Call(f *Function, t Type, shape Shape, args ...*Node) *Node {
	return g.Make(Node{Op: Call, Args: args, Attr: f, Type: t, Shape: shape})
}

// Opaque adds n as a Call of its own evaluator, for a back end that has no kernel for it. A call's values
// may be reshaped freely.
func (g *Graph) Opaque(n *Node) *Node {
	op := *n
	op.Args = slices.Clone(n.Args)
	return g.Call(&Function{Name: n.Op.String(), Prepare: op.Evaluator, Of: &op}, n.Type, n.Shape, n.Args...)
}

func evalCall(n *Node) Evaluator { return n.Function().Prepare() }

func callGradient(g *Graph, n *Node, i int, grad *Node) *Node {
	f := n.Function()
	if f.Gradient == nil {
		panic(NoGradient(f.Name))
	}
	return f.Gradient(g, n, i, grad)
}
