package ir

// Op says what a node computes. table.go has a row for each.
type Op uint8

// Element-wise ops broadcast their arguments as NumPy does. Where an op takes indices, one that is out of
// range reads zeros and writes nothing; [Index] makes it an error. Images have the axes batch, height,
// width and channel.
const (
	Input    Op = iota // given by the caller for Slot before each run
	Variable           // in Slot, which lasts from run to run
	Const              // Value in every element
	Literal            // the elements in its attribute

	Assign // its argument, which the Variable in Slot holds after the run
	Export // its argument, which each run copies to the caller's memory for Slot; a back end may give it Blocks, as for a Move

	Copy      // its argument, kept apart from it
	Stop      // its argument, through which no gradient flows
	Broadcast // its argument, repeated to fill Shape
	Neg
	Abs
	Rectify // max(x, 0), but −0 for a negative x and +0 for a zero, so that Gate can tell them apart
	Sqrt
	Exp
	Expm1
	Log
	Log1p
	Softplus
	Tanh
	Sigmoid
	Erf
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

	Convert   // its argument in Type, as Go converts it
	Where     // the second argument where the first is not 0, and the third elsewhere
	WithSlope // the second argument, as an element-wise function of the first whose slope is the third

	MatMul      // of two matrices, each transposed if TransA or TransB says so
	BatchMatMul // the same for each pair of two stacks
	Sum         // along Axis, which stays with length 1
	ReduceMax   // along Axis, which stays with length 1
	CumSum      // along Axis
	Softmax     // along Axis
	LogSoftmax  // along Axis
	ArgMax      // the index of the first greatest along Axis, which stays with length 1
	TopK        // the indices of the greatest along Axis, from the greatest down; of equals the first comes first

	Reshape   // the same elements in row-major order
	Transpose // of a matrix
	Permute   // the axes in an [Order]
	Slice     // the elements at some [Spans]
	Pad       // Value, with its argument at some [Spans]
	Concat    // along Axis

	Index          // its argument as integers, or an error if one is not within its [Bounds]
	Gather         // the slices along Axis that the second argument names, in the shape of that
	Scatter        // zeros, to which each slice along Axis is added where the second argument says
	Overwrite      // the first argument, with the slices along Axis of the third where the second says; the last wins
	TakeAlong      // the first argument's elements along Axis, at the indices in the same places of the second
	ScatterAlong   // zeros, to which each element is added along Axis where the second argument says
	LastOccurrence // for each index, the last place that has the same; −1 unless it is from 0 to below Slot

	Conv          // the cross-correlation of images with filters of (height, width, channels ÷ groups, filters)
	ConvTranspose // the gradient of Conv for its images, from the gradient of its result and the filters
	ConvFilters   // the gradient of Conv for its filters, from the images and the gradient of its result
	Unfold        // the pixels under each position of a [Window], with an axis of taps before the channels
	Fold          // the gradient of Unfold: images to which each tap is added
	AveragePool   // padding counts as zeros
	MaxPool       // padding is ignored
	Resize        // of images, by an [Interpolation]

	Attention         // softmax(queries·keysᵀ)·values for each of its [Heads]; see [Queries]
	AttentionGradient // its gradients for the queries, the keys and the values of each head, end to end along axis 1

	Scan  // a [Loop], whose results are the next two
	Final // the state in Slot after the last step
	Stack // the body's node whose ID is Slot, for each step along a new first axis

	Call // a [Function] of its arguments

	// A back end lowers the ops above to these, which have no gradient.

	Move       // Value, with each of some [Blocks] copied or added to it
	ViewMul    // the product of each matrix in a [View] of the first argument with its own in the second, a stack
	ChannelMul // as ViewMul, but the view has a matrix for each column: a depthwise convolution
	AssignRows // the Variable in Slot, once the slices that the first argument names, along the axis of its [Bounds], are the second

	opCount
)

// opInfo is one row of the table.
type opInfo struct {
	name string

	// shape gives the shape of n from its arguments, and whether they fit. Where it cannot be worked
	// out, n has it already.
	shape func(n *Node) (Shape, bool)

	// typeOf gives the type of n. The default is that of its first argument.
	typeOf func(n *Node) Type

	// eval prepares to compute n.
	eval func(n *Node) Evaluator

	// gradient returns the gradient for n's i'th argument, given that for n, before any broadcast is
	// undone. It returns nil if n is flat in that argument. An op without one cannot be differentiated.
	gradient func(g *Graph, n *Node, i int, grad *Node) *Node

	// expand, if set, writes n in simpler ops, for a back end that does not have it.
	expand func(g *Graph, n *Node) *Node

	// These define an element-wise op. A unary op ignores y.
	onFloats func(x, y float64) float64
	onInts   func(x, y int64) int64
}

func (op Op) String() string { return ops[op].name }

// IsLeaf reports whether op takes no arguments.
func (op Op) IsLeaf() bool { return op <= Literal }

// HasEffect reports whether op is needed even if nothing uses its value.
func (op Op) HasEffect() bool { return op == Assign || op == Export || op == AssignRows }

// IsElementwise reports whether each element of the result is a function of one element of each of at
// most two arguments.
func (op Op) IsElementwise() bool { return ops[op].onFloats != nil }

// IsComparison reports whether op compares its arguments.
func (op Op) IsComparison() bool { return Less <= op && op <= NotEqual }

// TakesIntegers reports whether an element-wise op is defined for them.
func (op Op) TakesIntegers() bool { return ops[op].onInts != nil }

// Apply computes an element-wise op on floats. A unary op ignores y.
func (op Op) Apply(x, y float64) float64 { return ops[op].onFloats(x, y) }

// Expand returns n in simpler ops, or nil if its op has no such form.
func (g *Graph) Expand(n *Node) *Node {
	if expand := ops[n.Op].expand; expand != nil {
		return expand(g, n)
	}
	return nil
}
