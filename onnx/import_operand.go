package onnx

import (
	"slices"

	"gorgonia.org/gorgonia"
)

// operand is a tensor of the file while it is declared: a constant, a weight, or a computed node.
//
// Its node may hold the axes in another order than ONNX's. Each op asks for the order that suits it,
// so the images of a convnet are transposed once, and then keep their channels last.
type operand struct {
	shape []int // in ONNX's order
	order []int // axis i of the node is axis order[i] of shape

	node       *gorgonia.Node // of any shape with the right elements; nil for a constant or a weight
	numbers    []float64      // of a constant or a weight, in ONNX's order
	weight     string         // the name of a weight
	mergedInto string         // the initialiser that the file has in place of this weight, if any
	role       role           // of a weight
	whole      bool           // a constant of integers or truth values
	compared   bool           // the result of a comparison, perhaps moved about
	varies     bool           // computed from the inputs' values
}

func knownOperand(numbers []float64, whole bool, shape ...int) operand {
	return operand{shape: shape, order: plainOrder(len(shape)), numbers: numbers, whole: whole}
}

func computedOperand(n *gorgonia.Node, shape, order []int) operand {
	return operand{shape: shape, order: order, node: n}
}

// given reports whether v is not an optional input that was left out.
func (v operand) given() bool { return v.order != nil }

func (v operand) isConstant() bool { return v.numbers != nil && v.weight == "" }

func (v operand) size() int { return elementsIn(v.shape) }

// shapeIn returns the shape of a node that holds v in the given order. A node has at least one axis.
func (v operand) shapeIn(order []int) []int {
	if len(order) == 0 {
		return []int{1}
	}
	return pickedAxes(v.shape, order)
}

// numbersIn returns the numbers of a constant or a weight in the given order.
func (v operand) numbersIn(order []int) []float64 {
	if slices.IsSorted(order) {
		return v.numbers
	}
	numbers := make([]float64, 0, len(v.numbers))
	var walk func(at int, axes []int)
	walk = func(at int, axes []int) {
		if len(axes) == 0 {
			numbers = append(numbers, v.numbers[at])
			return
		}
		stride := elementsIn(v.shape[axes[0]+1:])
		for i := range v.shape[axes[0]] {
			walk(at+i*stride, axes[1:])
		}
	}
	walk(0, order)
	return numbers
}

// nodeOf returns v as a node with its axes in the given order.
func (im *importer) nodeOf(v operand, order []int) *gorgonia.Node {
	switch {
	case v.whole:
		im.refuse("computing with integers, other than on shapes,")
	case v.size() == 0:
		im.refuse("an empty tensor")
	case v.isConstant():
		im.spend(v.shape...)
		return im.Table(v.numbersIn(order), v.shapeIn(order)...)
	case v.node == nil:
		v.node = im.param(v)
	}
	// Axes of length 1 move for free.
	long := func(order []int) []int {
		return slices.DeleteFunc(slices.Clone(order), func(axis int) bool { return v.shape[axis] == 1 })
	}
	if from, to := long(v.order), long(order); !slices.Equal(from, to) {
		v.node = im.Transpose(im.Reshape(v.node, v.shapeIn(from)...), placesIn(from, to)...)
	}
	return im.Reshape(v.node, v.shapeIn(order)...)
}

// matrixOf is nodeOf for a matrix with so many columns.
func (im *importer) matrixOf(v operand, order []int, columns int) *gorgonia.Node {
	n := im.nodeOf(v, order)
	return im.Reshape(n, v.size()/columns, columns)
}

// reshaped returns v with another shape.
func (im *importer) reshaped(v operand, shape ...int) operand {
	im.fits(shape)
	im.need(elementsIn(shape) == v.size(), "cannot reshape %v to %v", v.shape, shape)
	switch {
	case slices.Equal(shape, v.shape):
		return v
	case v.isConstant():
		return knownOperand(v.numbers, v.whole, shape...)
	}
	return computedOperand(im.nodeOf(v, plainOrder(len(v.shape))), shape, plainOrder(len(shape)))
}

// transposed returns v with axis i taken from axis perm[i]. It only notes the new order.
func (im *importer) transposed(v operand, perm ...int) operand {
	if v.isConstant() {
		im.spend(v.shape...)
		return knownOperand(v.numbersIn(perm), v.whole, pickedAxes(v.shape, perm)...)
	}
	return computedOperand(im.nodeOf(v, v.order), pickedAxes(v.shape, perm), placesIn(perm, v.order))
}

// each applies an element-wise function, in whatever order v has.
func (im *importer) each(v operand, f func(*gorgonia.Node) *gorgonia.Node) operand {
	return computedOperand(f(im.nodeOf(v, v.order)), v.shape, v.order)
}

func elementsIn(shape []int) int {
	size := 1
	for _, length := range shape {
		size *= length
	}
	return size
}

func withBatch(shape []int, rows int) []int { return withLength(shape, 0, rows) }

func withLength(shape []int, axis, length int) []int {
	shape = slices.Clone(shape)
	shape[axis] = length
	return shape
}

func pickedAxes(shape, axes []int) []int {
	picked := make([]int, len(axes))
	for i, axis := range axes {
		picked[i] = shape[axis]
	}
	return picked
}

// placesIn returns where each of the axes is in order.
func placesIn(order, axes []int) []int {
	places := make([]int, len(axes))
	for i, axis := range axes {
		places[i] = slices.Index(order, axis)
	}
	return places
}

// plainOrder returns 0, 1, ... n − 1, and never nil.
func plainOrder(n int) []int {
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	return order
}

// movedLast returns order with one axis moved to the end.
func movedLast(order []int, axis int) []int {
	return append(slices.DeleteFunc(slices.Clone(order), func(other int) bool { return other == axis }), axis)
}

// channelsLastOrder is the order of our images.
func channelsLastOrder(axes int) []int { return movedLast(plainOrder(axes), 1) }

// filtersLast is the order of our weights: the window, the inputs, the outputs.
func filtersLast(axes int) []int { return movedLast(channelsLastOrder(axes), 0) }
