package onnx

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/onnxpb"
	"gorgonia.org/gorgonia"
)

// taken returns so many places along an axis of x. source gives the old place of each, or −1 for zeros.
func (im *importer) taken(x operand, axis, count int, source func(place int) int) operand {
	shape, at := withLength(x.shape, axis, count), slices.Index(x.order, axis)
	outer, inner := elementsIn(x.shapeIn(x.order)[:at]), elementsIn(x.shapeIn(x.order)[at+1:])
	im.spend(outer, count)
	rows := make([]int, outer*count)
	for i := range rows {
		if rows[i] = source(i % count); rows[i] >= 0 {
			rows[i] += i / count * x.shape[axis]
		}
	}
	if !x.isConstant() {
		if len(rows) == 0 {
			im.refuse("an empty tensor")
		}
		im.spendPerExample(shape...)
		return computedOperand(im.GatherRows(rows, im.matrixOf(x, x.order, inner)), shape, x.order)
	}
	im.spend(shape...)
	numbers := make([]float64, len(rows)*inner)
	for i, row := range rows {
		if row >= 0 {
			copy(numbers[i*inner:][:inner], x.numbers[row*inner:])
		}
	}
	return knownOperand(numbers, x.whole, shape...)
}

func (im *importer) opGather(in []operand) operand {
	x, indices := in[0], im.knownInts(in[1], "indices")
	axis := im.axis(im.integer("axis", 0), len(x.shape))
	im.actOn(x, axis)
	length := x.shape[axis]
	y := im.taken(x, axis, len(indices), func(place int) int {
		index := indices[place]
		im.need(-length <= index && index < length, "there is no index %d on an axis of length %d", index, length)
		return (index + length) % length
	})
	return im.reshaped(y, slices.Concat(x.shape[:axis], in[1].shape, x.shape[axis+1:])...)
}

func (im *importer) opSlice(in []operand) operand {
	x, starts, ends := in[0], im.knownInts(in[1], "starts"), im.knownInts(in[2], "ends")
	axes, steps := plainOrder(len(starts)), slices.Repeat([]int{1}, len(starts))
	if in[3].given() {
		axes = im.knownInts(in[3], "axes")
	}
	if in[4].given() {
		steps = im.knownInts(in[4], "steps")
	}
	im.need(len(ends) == len(starts) && len(axes) == len(starts) && len(steps) == len(starts) && !slices.Contains(steps, 0),
		"it needs as many starts, ends, axes and steps, and no step of 0")
	for i, axis := range im.distinctAxes(axes, len(x.shape)) {
		length, step := x.shape[axis], steps[i]
		start := boundOn(starts[i], length, 0, length)
		count := (boundOn(ends[i], length, 0, length) - start + step - 1) / step
		if step < 0 {
			start = boundOn(starts[i], length, 0, length-1)
			count = (boundOn(ends[i], length, -1, length-1) - start + step + 1) / step
		}
		if step != 1 || count != length {
			im.actOn(in[0], axis)
			x = im.taken(x, axis, max(count, 0), func(place int) int { return start + place*step })
		}
	}
	return x
}

func (im *importer) opPad(in []operand) operand {
	x, pads, mode := in[0], im.knownInts(in[1], "pads"), im.choice("mode", "constant", "edge", "reflect", "wrap")
	if value := im.knownNumber(in[2], "constant_value", 0); value != 0 && mode == "constant" {
		im.refuse("constant_value = %v", value)
	}
	axes := plainOrder(len(x.shape))
	if in[3].given() {
		axes = im.axes(in[3], len(x.shape))
	}
	im.need(len(pads) == 2*len(axes), "it needs 2 pads for each of %d axes, but has %d", len(axes), len(pads))
	for i, axis := range axes {
		if min(pads[i], pads[i+len(axes)]) < 0 {
			im.refuse("a negative pad")
		}
		if pads[i]+pads[i+len(axes)] > 0 {
			im.actOn(in[0], axis)
		}
		x = im.padded(x, axis, pads[i], pads[i+len(axes)], mode)
	}
	return x
}

// padded lengthens an axis on both sides, in a mode of Pad.
func (im *importer) padded(x operand, axis, before, after int, mode string) operand {
	length := x.shape[axis]
	if before+after == 0 {
		return x
	}
	im.need(length > 0, "it cannot pad an empty axis")
	return im.taken(x, axis, before+length+after, func(place int) int {
		switch place -= before; {
		case 0 <= place && place < length:
			return place
		case mode == "edge":
			return min(max(place, 0), length-1)
		case mode == "wrap":
			return (place%length + length) % length
		case mode == "reflect":
			period := max(2*length-2, 1)
			place = (place%period + period) % period
			return min(place, period-place)
		}
		return -1
	})
}

// expanded repeats x to a shape that it broadcasts to.
func (im *importer) expanded(x operand, shape []int) operand {
	im.broadcast(x, len(shape))
	x = im.reshaped(x, paddedAxes(x.shape, len(shape))...)
	for axis, length := range shape {
		if x.shape[axis] != length {
			x = im.taken(x, axis, length, func(int) int { return 0 })
		}
	}
	return x
}

func (im *importer) opExpand(in []operand) operand {
	return im.expanded(in[0], im.jointShape(in[0].shape, im.knownInts(in[1], "shape")))
}

func (im *importer) opConstantOfShape(in []operand) operand {
	value := knownOperand([]float64{0}, false)
	if im.attribute("value", onnxpb.AttributeProto_TENSOR) != nil {
		value = im.reshaped(im.step.tensor)
	}
	return im.opExpand([]operand{value, in[0]})
}

func (im *importer) opConcat(in []operand) operand {
	im.need(im.step.attributes["axis"] != nil, "it has no axis")
	return im.joined(im.axis(im.integer("axis", 0), len(in[0].shape)), in...)
}

func (im *importer) joined(axis int, in ...operand) operand {
	first, length := in[0], 0
	order, constant := first.order, true
	for _, x := range in {
		im.need(x.whole == first.whole && len(x.shape) == len(first.shape) && slices.Equal(withLength(x.shape, axis, 0), withLength(first.shape, axis, 0)),
			"it cannot join shapes %v and %v on axis %d, or integers and floats", first.shape, x.shape, axis)
		if len(in) > 1 {
			im.actOn(x, axis)
		}
		length, constant = length+x.shape[axis], constant && x.isConstant()
	}
	shape := withLength(first.shape, axis, length)
	outer := elementsIn(first.shapeIn(order)[:slices.Index(order, axis)])
	if !constant {
		im.fits(shape)
		parts := make(gorgonia.Nodes, len(in))
		for i, x := range in {
			parts[i] = im.matrixOf(x, order, x.size()/max(outer, 1))
		}
		return computedOperand(im.Concat(1, parts...), shape, order)
	}
	im.spend(shape...)
	numbers := make([]float64, 0, elementsIn(shape))
	for row := 0; len(numbers) < cap(numbers); row++ {
		for _, x := range in {
			width := x.size() / outer
			numbers = append(numbers, x.numbers[row*width:][:width]...)
		}
	}
	return knownOperand(numbers, first.whole, shape...)
}
