package graph_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/translate"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// randomGraph grows a small gorgonia graph, one step at a time.
type randomGraph struct {
	*rand.Rand
	g      *G.ExprGraph
	dtype  tensor.Dtype
	inputs G.Nodes
	nodes  G.Nodes // the first input, and the result of each step
	steps  []int   // taken, as places in randomSteps
}

// newRandomGraph returns a graph and its cost, which may depend on any step.
func newRandomGraph(seed uint64) (*randomGraph, *G.Node) {
	r := &randomGraph{Rand: rand.New(rand.NewPCG(seed, 1)), g: G.NewGraph()}
	r.dtype = oneOf(r, tensor.Float32, tensor.Float64)
	r.nodes = G.Nodes{r.input(r.shape()...)}
	for steps := 2 + r.IntN(5); len(r.nodes) <= steps; {
		x := r.nodes[len(r.nodes)-1]
		if r.IntN(8) == 0 {
			x = oneOf(r, r.nodes...)
		}
		step := r.IntN(len(randomSteps))
		if n := r.try(randomSteps[step], x); n != nil {
			r.nodes, r.steps = append(r.nodes, n), append(r.steps, step)
		}
	}
	cost := r.total(r.nodes[len(r.nodes)-1])
	if r.IntN(3) == 0 {
		cost = G.Must(G.Add(cost, r.total(oneOf(r, r.nodes...))))
	}
	return r, cost
}

func (r *randomGraph) total(x *G.Node) *G.Node { return sumOf(G.Sin(x)) }

// try takes a step, unless gorgonia cannot declare it for x or the result is large.
func (r *randomGraph) try(step randomStep, x *G.Node) (n *G.Node) {
	var refused error
	defer translate.Recover(&refused)
	result := G.Must(step(r, x))
	if size := result.Shape().TotalSize(); size == 0 || size > 300 {
		return nil
	}
	// Gorgonia types some results with the wrong rank, and then cannot use them.
	G.Must(G.Sum(result))
	return result
}

func oneOf[T any](r *randomGraph, choices ...T) T { return choices[r.IntN(len(choices))] }

func (r *randomGraph) length() int { return oneOf(r, 1, 1, 2, 2, 3, 3, 4, 5) }

// shape has at most one long axis, whose length lies around a vector's.
func (r *randomGraph) shape() []int {
	shape := make([]int, oneOf(r, 0, 1, 1, 2, 2, 2, 2, 3, 3, 4, 4, 4))
	for i := range shape {
		shape[i] = min(r.length(), 7-len(shape))
	}
	if len(shape) > 0 && r.IntN(len(shape)+1) < 2 {
		shape[r.IntN(len(shape))] = min(oneOf(r, 7, 8, 9, 15, 16, 17, 33), max(4, 100/tensor.Shape(shape).TotalSize()))
	}
	return shape
}

func (r *randomGraph) input(shape ...int) *G.Node {
	numbers := make([]float64, tensor.Shape(shape).TotalSize())
	for i := range numbers {
		numbers[i] = float64(float32(3*r.Float64() - 1.5))
	}
	r.inputs = append(r.inputs, variable(r.g, r.dtype, fmt.Sprint("x", len(r.inputs)), numbers, slices.Clone(shape)...))
	return r.inputs[len(r.inputs)-1]
}

func (r *randomGraph) wholeInput(lowest, highest int, shape ...int) *G.Node {
	numbers := make([]int, tensor.Shape(shape).TotalSize())
	for i := range numbers {
		numbers[i] = lowest + r.IntN(highest-lowest+1)
	}
	return wholeNumbers(r.g, fmt.Sprint("whole", len(r.g.AllNodes())), numbers, shape...)
}

func (r *randomGraph) constant(x float64) *G.Node {
	if r.dtype == tensor.Float32 {
		return G.NewConstant(float32(x))
	}
	return G.NewConstant(x)
}

// operand is mostly an earlier node, if one has the shape, and otherwise a new input.
func (r *randomGraph) operand(shape ...int) *G.Node {
	for _, i := range r.Perm(len(r.nodes)) {
		if slices.Equal(r.nodes[i].Shape(), shape) && r.IntN(3) > 0 {
			return r.nodes[i]
		}
	}
	return r.input(shape...)
}

// partner can be combined with x element by element.
func (r *randomGraph) partner(x *G.Node) *G.Node {
	switch shape := x.Shape(); r.IntN(8) {
	case 0:
		return r.operand()
	case 1:
		return r.constant(oneOf(r, 0, 1, 1, -1, 2, 0.5))
	case 2:
		if len(shape) == 1 {
			return r.operand(shape[0], 1)
		}
	}
	return r.operand(x.Shape()...)
}

// positive keeps an op away from its pole and its overflow.
func (r *randomGraph) positive(x *G.Node) *G.Node {
	if x.Graph() == nil {
		return r.constant(2)
	}
	return G.Must(G.Add(G.Must(oneOf(r, G.Tanh, G.Sigmoid, G.Cos)(x)), r.constant(1.5)))
}

// untied has no equal elements. A tie gets a gradient by convention, which differences cannot confirm.
func (r *randomGraph) untied(x *G.Node) *G.Node { return G.Must(G.Add(x, r.input(x.Shape()...))) }

func (r *randomGraph) axis(x *G.Node) int { return r.IntN(x.Dims()) }

func (r *randomGraph) axes(x *G.Node) []int {
	return slices.Sorted(slices.Values(r.Perm(x.Dims())[:r.IntN(x.Dims()+1)]))
}

func (r *randomGraph) pair(choices ...int) []int {
	return []int{oneOf(r, choices...), oneOf(r, choices...)}
}

func withLength(shape []int, axis, length int) []int {
	shape = slices.Clone(shape)
	shape[axis] = length
	return shape
}

// window returns the size and padding of a window that fits an image.
func (r *randomGraph) window(x *G.Node) (size, pad []int) {
	for _, length := range x.Shape()[2:4] {
		size = append(size, 1+r.IntN(min(3, length)))
		pad = append(pad, r.IntN(size[len(size)-1]/2+1))
	}
	return size, pad
}

func (r *randomGraph) perChannel(x *G.Node) *G.Node {
	return r.operand(withLength(slices.Repeat([]int{1}, x.Dims()), 1, x.Shape()[1])...)
}

func (r *randomGraph) swapped(f func(a, b *G.Node) (*G.Node, error), a, b *G.Node) (*G.Node, error) {
	if r.IntN(2) == 0 {
		a, b = b, a
	}
	return f(a, b)
}

// named declares an op of opTable.
func (r *randomGraph) named(names string, x ...*G.Node) (*G.Node, error) {
	return opTable[oneOf(r, strings.Split(names, ",")...)](x)
}

// A randomStep may fail or panic on a node of the wrong rank.
type randomStep func(r *randomGraph, x *G.Node) (*G.Node, error)

var randomSteps = []randomStep{
	func(r *randomGraph, x *G.Node) (*G.Node, error) {
		return r.named("Neg,Sin,Cos,Square,Tanh,Sigmoid,Softplus,Mish,graph.StopGradient,a node used twice,Iop", x)
	},
	func(r *randomGraph, x *G.Node) (*G.Node, error) {
		return r.named("Abs,Sign,Floor,Ceil,Rectify,Rectify,LeakyRelu,Dropout of nothing", x)
	},
	func(r *randomGraph, x *G.Node) (*G.Node, error) {
		return r.named("Exp,Expm1,Log,Log1p,Log2,Cube,Sqrt,Inverse,InverseSqrt", r.positive(x))
	},
	func(r *randomGraph, x *G.Node) (*G.Node, error) { // the forms that the compiler stabilises
		p := G.Must(r.named("Sigmoid,SoftMax,SoftMax 0,Exp", G.Must(G.Sin(x))))
		return oneOf(r, G.Log, G.Log1p, G.Inverse)(p)
	},
	func(r *randomGraph, x *G.Node) (*G.Node, error) {
		return r.named("BinaryXent", G.Must(G.Sin(x)), r.operand(x.Shape()...))
	},
	func(r *randomGraph, x *G.Node) (*G.Node, error) {
		return r.swapped(oneOf(r, G.Add, G.Sub), x, r.partner(x))
	},
	func(r *randomGraph, x *G.Node) (*G.Node, error) { return r.swapped(G.HadamardProd, x, r.partner(x)) },
	func(r *randomGraph, x *G.Node) (*G.Node, error) { return G.HadamardDiv(x, r.positive(r.partner(x))) },
	func(r *randomGraph, x *G.Node) (*G.Node, error) {
		return G.Pow(r.positive(x), r.positive(r.partner(x)))
	},
	func(r *randomGraph, x *G.Node) (*G.Node, error) {
		return r.named("Lt,Lte,Gt,Gte,Eq,Ne", x, r.partner(x))
	},
	func(r *randomGraph, x *G.Node) (*G.Node, error) {
		return r.swapped(oneOf(r, G.MinBetween, G.MaxBetween), x, r.input(x.Shape()...))
	},
	func(r *randomGraph, x *G.Node) (*G.Node, error) {
		shape := x.Shape().Clone()
		for _, axis := range r.axes(x) {
			if shape[axis] > 1 {
				shape[axis] = 1
			} else {
				shape[axis] = r.length()
			}
		}
		op := oneOf(r, G.BroadcastAdd, G.BroadcastSub, G.BroadcastHadamardProd)
		return r.swapped(func(a, b *G.Node) (*G.Node, error) { return G.Auto(op, a, b) }, x, r.operand(shape...))
	},

	func(r *randomGraph, x *G.Node) (*G.Node, error) { return oneOf(r, G.Sum, G.Mean)(x, r.axes(x)...) },
	func(r *randomGraph, x *G.Node) (*G.Node, error) { return G.Max(r.untied(x), r.axes(x)...) },
	func(r *randomGraph, x *G.Node) (*G.Node, error) { return G.Norm(r.positive(x), r.axis(x), 2+r.IntN(2)) },
	func(r *randomGraph, x *G.Node) (*G.Node, error) {
		return oneOf(r, G.SoftMax, G.LogSoftMax)(x, r.axis(x))
	},
	func(r *randomGraph, x *G.Node) (*G.Node, error) { return G.Sparsemax(r.untied(x), r.axis(x)) },

	func(r *randomGraph, x *G.Node) (*G.Node, error) {
		return G.Mul(x, r.operand([]int{x.Shape()[x.Dims()-1], oneOf(r, 1, 2, 3, 8, 9, 17)}[:1+min(1, r.IntN(4))]...))
	},
	func(r *randomGraph, x *G.Node) (*G.Node, error) { return G.Mul(r.operand(r.length(), x.Shape()[0]), x) },
	func(r *randomGraph, x *G.Node) (*G.Node, error) {
		return r.swapped(G.OuterProd, x, r.operand(r.length()))
	},
	func(r *randomGraph, x *G.Node) (*G.Node, error) {
		if x.Dims() < 3 {
			return nil, errors.New("there is no batch")
		}
		last := x.Dims() - 1
		flipA, flipB, depth := r.IntN(2) == 0, r.IntN(2) == 0, x.Shape()[last]
		if flipA {
			depth = x.Shape()[last-1]
		}
		matrix := []int{depth, r.length()}
		if flipB {
			slices.Reverse(matrix)
		}
		return G.BatchedMatMul(x, r.operand(slices.Concat([]int(x.Shape()[:last-1]), matrix)...), flipA, flipB)
	},
	func(r *randomGraph, x *G.Node) (*G.Node, error) {
		axis, other := r.axis(x), r.IntN(2)
		return G.Tensordot([]int{axis}, []int{other}, x, r.operand(withLength(r.pair(1, 2, 3), other, x.Shape()[axis])...))
	},

	func(r *randomGraph, x *G.Node) (*G.Node, error) { return G.Transpose(x, r.Perm(x.Dims())...) },
	func(r *randomGraph, x *G.Node) (*G.Node, error) {
		shape := []int{r.length(), r.length(), 1, 1}[:1+r.IntN(4)]
		return G.Reshape(x, withLength(shape, r.IntN(len(shape)), -1))
	},
	func(r *randomGraph, x *G.Node) (*G.Node, error) {
		axis := r.axis(x)
		start := r.IntN(x.Shape()[axis])
		step := oneOf(r, 1, 1, 1, 2)
		end := start + step*(1+r.IntN((x.Shape()[axis]-start)/step))
		return oneOf(r, G.Slice, graph.Slice)(x, append(make([]tensor.Slice, axis), G.S(start, end, step))...)
	},
	func(r *randomGraph, x *G.Node) (*G.Node, error) {
		axis := r.axis(x)
		parts := G.Nodes{x, r.operand(withLength(x.Shape(), axis, r.length())...), x}
		return G.Concat(axis, parts[r.IntN(2):]...)
	},
	func(r *randomGraph, x *G.Node) (*G.Node, error) {
		axis := r.axis(x)
		return G.ByIndices(x, r.wholeInput(0, x.Shape()[axis]-1, r.length()), axis)
	},

	func(r *randomGraph, x *G.Node) (*G.Node, error) {
		size, pad := r.window(x)
		dilation := []int{1, 1}
		if 2*size[1]-1 <= x.Shape()[3] {
			dilation[1] += r.IntN(2)
		}
		return G.Conv2d(x, r.operand(r.length(), x.Shape()[1], size[0], size[1]), size, pad, r.pair(1, 1, 2), dilation)
	},
	func(r *randomGraph, x *G.Node) (*G.Node, error) {
		size, pad := r.window(x)
		return oneOf(r, G.MaxPool2D, G.AveragePool2D)(r.untied(x), size, pad, r.pair(1, 2))
	},
	func(r *randomGraph, x *G.Node) (*G.Node, error) {
		r.window(x) // only images have one
		return r.named("GlobalAveragePool2D,Upsample2D", x)
	},
	func(r *randomGraph, x *G.Node) (*G.Node, error) {
		return r.named("BatchNorm", x, r.perChannel(x), r.perChannel(x))
	},
	func(r *randomGraph, x *G.Node) (*G.Node, error) {
		channels := x.Shape()[1]
		return G.GroupNorm(x, r.perChannel(x), r.perChannel(x), oneOf(r, 1, channels, 2-channels%2), channels, 0.01)
	},
	func(r *randomGraph, x *G.Node) (*G.Node, error) { return oneOf(r, G.Dropout, graph.Dropout)(x, 0.25) },
	func(r *randomGraph, x *G.Node) (*G.Node, error) {
		return G.Add(x, G.Must(graph.GaussianRandomNode(r.g, r.dtype, 0, 1, x.Shape()...)))
	},
	func(r *randomGraph, x *G.Node) (*G.Node, error) {
		var place []int
		for _, length := range x.Shape() {
			place = append(place, r.IntN(length))
		}
		return G.Mul(x, G.Must(G.At(x, place...)))
	},
	func(r *randomGraph, x *G.Node) (*G.Node, error) { return r.named("DiagFlat", x) },
	func(r *randomGraph, x *G.Node) (*G.Node, error) {
		doubles := G.Must(G.ConvType(x, r.dtype, tensor.Float64))
		return G.ConvType(G.Must(G.Square(doubles)), tensor.Float64, r.dtype)
	},
	func(r *randomGraph, x *G.Node) (*G.Node, error) {
		frames, batch, classes := x.Shape()[0], x.Shape()[1], x.Shape()[2]
		if x.Dims() != 3 || classes < 2 {
			return nil, errors.New("CTC needs frames, a batch and classes")
		}
		longest := (frames + 1) / 2 // a repeated label needs a blank in between
		return G.CTCLoss(G.Must(G.LogSoftMax(x, 2)), r.wholeInput(1, classes-1, batch, longest),
			r.wholeInput(2*longest-1, frames, batch), r.wholeInput(1, longest, batch), oneOf(r, G.ReductionMean, G.ReductionSum))
	},
	func(r *randomGraph, x *G.Node) (*G.Node, error) { return graph.LogSumExp(x, r.axis(x)) },

	withBuilder(func(r *randomGraph, b *graph.Builder, x *G.Node) *G.Node {
		return oneOf(r, b.Softmax, b.LogSoftmax, b.CumSum)(b.Erf(x), r.axis(x))
	}),
	withBuilder(func(r *randomGraph, b *graph.Builder, x *G.Node) *G.Node {
		return b.Where(r.wholeInput(0, 1, x.Shape()[r.axis(x):]...), x, r.partner(x))
	}),
	withBuilder(func(r *randomGraph, b *graph.Builder, x *G.Node) *G.Node {
		axis := r.axis(x)
		greatest, _ := b.TopK(r.untied(x), 1+r.IntN(x.Shape()[axis]), axis)
		return timesAsFloats(b, greatest, b.ArgMax(r.input(x.Shape()...), axis))
	}),
	withBuilder(func(r *randomGraph, b *graph.Builder, x *G.Node) *G.Node {
		axis := r.axis(x)
		return b.Concat(axis, r.operand(withLength(x.Shape(), axis, r.length())...), x)
	}),
	withBuilder(func(r *randomGraph, b *graph.Builder, x *G.Node) *G.Node {
		axis := r.axis(x)
		shape := r.pair(1, 2, 3)
		if x.Dims() == 4 || r.IntN(2) == 0 { // other steps take four axes or more for images
			shape = shape[1:]
		}
		return b.Gather(x, r.wholeInput(0, x.Shape()[axis]-1, shape...), axis)
	}),
	withBuilder(func(r *randomGraph, b *graph.Builder, x *G.Node) *G.Node {
		axis, count := r.axis(x), r.length()
		indices := r.wholeInput(0, x.Shape()[axis]-1, count)
		return oneOf(r, b.Scatter, b.ScatterAdd)(x, indices, r.operand(withLength(x.Shape(), axis, count)...), axis)
	}),
	withBuilder(func(r *randomGraph, b *graph.Builder, x *G.Node) *G.Node {
		axis := r.axis(x)
		return b.TakeAlong(x, r.wholeInput(0, x.Shape()[axis]-1, withLength(x.Shape(), axis, r.length())...), axis)
	}),
	withBuilder(func(r *randomGraph, b *graph.Builder, x *G.Node) *G.Node {
		classes := x.Shape()[x.Dims()-1]
		return b.Add(x, b.OneHot(r.wholeInput(0, classes-1, x.Shape()[0]), classes))
	}),
	withBuilder(func(r *randomGraph, b *graph.Builder, x *G.Node) *G.Node {
		return b.Resize(x, r.length(), r.length(), oneOf(r, graph.Nearest, graph.Bilinear))
	}),
	withBuilder(func(r *randomGraph, b *graph.Builder, x *G.Node) *G.Node {
		window := func() graph.Window {
			return graph.Window{Size: 1 + r.IntN(3), Stride: 1 + r.IntN(2), Padding: r.IntN(2), Dilation: oneOf(r, 1, 1, 2)}
		}
		down, across, channels := window(), window(), x.Shape()[3]
		groups := oneOf(r, 1, channels, 2-channels%2)
		filters := r.operand(down.Size, across.Size, channels/groups, groups*(1+r.IntN(2)))
		y := b.Convolve(x, filters, down, across)
		if r.IntN(2) == 0 {
			return y
		}
		return b.ConvolveTransposed(y, filters, down, across, x.Shape()[1], x.Shape()[2], channels)
	}),
	withBuilder(func(r *randomGraph, b *graph.Builder, x *G.Node) *G.Node { return r.loop(b, x, 1) }),
	withBuilder(func(r *randomGraph, b *graph.Builder, x *G.Node) *G.Node { return r.loop(b, x, 2) }),
}

func withBuilder(step func(r *randomGraph, b *graph.Builder, x *G.Node) *G.Node) randomStep {
	return func(r *randomGraph, x *G.Node) (*G.Node, error) {
		return built(x, func(b *graph.Builder) *G.Node { return step(r, b, x) })
	}
}

// loop runs along the first axis of x, with loops within it to the given depth. Its factors are at most 1.
func (r *randomGraph) loop(b *graph.Builder, x *G.Node, depth int) *G.Node {
	steps, shape := x.Shape()[0], x.Shape()[1:]
	if steps > 9 {
		return b.Failf("a long recurrence may be chaotic")
	}
	l := graph.Loop{States: G.Nodes{r.operand(shape...), b.Zeros(shape...)}, Sequences: G.Nodes{b.Erf(x)}, Reverse: r.IntN(2) == 0}
	if r.IntN(2) == 0 {
		l.Count = r.wholeInput(0, steps, 1)
	}
	final, stacked := b.Scan(l, func(states, parts G.Nodes) (next, outputs G.Nodes) {
		y := oneOf(r, b.Add, b.Mul)(states[0], parts[0])
		switch choice := r.IntN(5); {
		case depth > 1 && len(shape) > 0:
			y = b.Add(y, b.Mean(r.loop(b, y, depth-1)))
		case choice == 0 && len(shape) == 2:
			y = b.MatMul(y, b.Softmax(r.operand(shape[1], shape[1]), 0))
		case choice == 1 && len(shape) > 0:
			y = b.Apply(G.Log, b.Softmax(y, r.axis(y)))
		case choice == 2:
			y = b.Do(graph.Dropout(y, 0.25))
		default:
			y = b.Mul(y, b.Erf(r.operand(shape...)))
		}
		y = b.Apply(G.Sin, b.Add(y, states[1]))
		return G.Nodes{y, oneOf(r, y, states[0], states[1], parts[0])}, G.Nodes{oneOf(r, y, y, states[0])}
	})
	return oneOf(r, final[0], stacked[0], b.Add(stacked[0], final[1]))
}

// String lists the nodes, for a failure's message.
func (r *randomGraph) String() string {
	var text strings.Builder
	for _, n := range r.g.AllNodes() {
		var operands []int64
		for _, child := range translate.Children(n) {
			operands = append(operands, child.ID())
		}
		fmt.Fprintf(&text, "%d: %s %v %v of shape %v\n", n.ID(), translate.GivenName(n), n.Op(), operands, n.Shape())
	}
	return text.String()
}
