package ir

import "math"

// Op says what a node computes.
type Op uint8

// Element-wise ops broadcast their arguments as NumPy does. Comparisons give 1 or 0.
const (
	Input    Op = iota // given by the caller before each run
	Variable           // lasts from run to run
	Const              // Value in every element

	Copy      // its argument, kept apart from it
	Stop      // its argument, through which no gradient flows
	Broadcast // its argument, repeated to fill Shape
	Assign    // its argument, which the Variable in Slot holds after the run
	Neg
	Abs
	Rectify // max(x, 0), but −0 for a negative x and +0 for a zero, so that Gate can tell them apart
	Sqrt
	Exp
	Expm1
	Log
	Log1p
	Tanh
	Sigmoid
	Sin
	Cos
	Floor
	Ceil

	Add
	Sub
	Mul
	Div
	Max
	Gate // x, but 0 where y has its sign bit set
	Pow
	Less
	LessEq
	Equal
	NotEqual

	MatMul    // of two matrices, each transposed if TransA or TransB says so
	ViewMul   // of each matrix in a View of the first argument with its own in the second, a stack
	Sum       // along Axis, which stays with length 1
	Greatest  // along Axis, which stays with length 1
	Reshape   // the same elements in row-major order
	Transpose // of a matrix
	Take      // element i is at position Table.At[i] of its arguments, laid end to end, or else Value
	Put       // zeros, with element i of its argument added at position Table.At[i]
	SumRows   // each row is the sum of some rows of its arguments, which Table lists
	PickRows  // the rows of a matrix whose numbers are in a row; zeros for a number that is none
	AddRows   // zeros, with each row of a matrix added at its number
	Export    // its argument, which each run copies to the caller's memory for Slot
	Call      // Function of its arguments
)

const anyArity = -1

type opInfo struct {
	name  string
	arity int
	// apply defines an element-wise op. A unary op ignores y.
	apply func(x, y float64) float64
}

var ops = [...]opInfo{
	Input:    {name: "input"},
	Variable: {name: "variable"},
	Const:    {name: "const"},

	Copy:      unary("copy", identity),
	Stop:      unary("stop", identity),
	Broadcast: unary("broadcast", identity),
	Assign:    unary("assign", identity),
	Neg:       unary("neg", func(x float64) float64 { return -x }),
	Abs:       unary("abs", math.Abs),
	Rectify:   unary("rectify", rectify),
	Sqrt:      unary("sqrt", math.Sqrt),
	Exp:       unary("exp", math.Exp),
	Expm1:     unary("expm1", math.Expm1),
	Log:       unary("log", math.Log),
	Log1p:     unary("log1p", math.Log1p),
	Tanh:      unary("tanh", math.Tanh),
	Sigmoid:   unary("sigmoid", func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }),
	Sin:       unary("sin", math.Sin),
	Cos:       unary("cos", math.Cos),
	Floor:     unary("floor", math.Floor),
	Ceil:      unary("ceil", math.Ceil),

	Add:      {"add", 2, func(x, y float64) float64 { return x + y }},
	Sub:      {"sub", 2, func(x, y float64) float64 { return x - y }},
	Mul:      {"mul", 2, func(x, y float64) float64 { return x * y }},
	Div:      {"div", 2, func(x, y float64) float64 { return x / y }},
	Max:      {"max", 2, func(x, y float64) float64 { return max(x, y) }},
	Gate:     {"gate", 2, gate},
	Pow:      {"pow", 2, math.Pow},
	Less:     {"less", 2, func(x, y float64) float64 { return truth(x < y) }},
	LessEq:   {"lesseq", 2, func(x, y float64) float64 { return truth(x <= y) }},
	Equal:    {"equal", 2, func(x, y float64) float64 { return truth(x == y) }},
	NotEqual: {"notequal", 2, func(x, y float64) float64 { return truth(x != y) }},

	MatMul:    {name: "matmul", arity: 2},
	Sum:       {name: "sum", arity: 1},
	Greatest:  {name: "greatest", arity: 1},
	Reshape:   {name: "reshape", arity: 1},
	Transpose: {name: "transpose", arity: 1},
	Take:      {name: "take", arity: anyArity},
	Put:       {name: "put", arity: 1},
	ViewMul:   {name: "viewmul", arity: 2},
	SumRows:   {name: "sumrows", arity: anyArity},
	PickRows:  {name: "pickrows", arity: 2},
	AddRows:   {name: "addrows", arity: 2},
	Export:    {name: "export", arity: 1},
	Call:      {name: "call", arity: anyArity},
}

func (op Op) String() string { return ops[op].name }

// IsLeaf reports whether op takes no arguments.
func (op Op) IsLeaf() bool { return ops[op].arity == 0 }

// IsElementwise reports whether each element of the result depends on one element of each argument.
func (op Op) IsElementwise() bool { return ops[op].apply != nil }

// IsComparison reports whether op compares its arguments.
func (op Op) IsComparison() bool { return Less <= op && op <= NotEqual }

// Apply computes an element-wise op on numbers. A unary op ignores y.
func (op Op) Apply(x, y float64) float64 { return ops[op].apply(x, y) }

func unary(name string, f func(float64) float64) opInfo {
	return opInfo{name, 1, func(x, _ float64) float64 { return f(x) }}
}

func identity(x float64) float64 { return x }

func rectify(x float64) float64 {
	if x < 0 {
		return math.Copysign(0, -1)
	}
	return math.Abs(x)
}

func gate(x, y float64) float64 {
	if math.Signbit(y) {
		return 0
	}
	return x
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
