package onnx

import (
	"math"
	"slices"

	"github.com/xigua-nn/xigua/internal/onnxpb"
)

func (im *importer) opConstant([]operand) operand {
	im.need(len(im.step.attributes) == 1, "it needs exactly one value")
	if a := im.attribute("value_floats", onnxpb.AttributeProto_FLOATS); a != nil {
		im.spend(len(a.Floats))
		return knownOperand(appendWidened([]float64{}, a.Floats), false, len(a.Floats))
	}
	if a := im.attribute("value_ints", onnxpb.AttributeProto_INTS); a != nil {
		im.spend(len(a.Ints))
		return knownOperand(appendWidened([]float64{}, a.Ints), true, len(a.Ints))
	}
	if a := im.attribute("value_int", onnxpb.AttributeProto_INT); a != nil {
		return knownOperand([]float64{float64(a.GetI())}, true)
	}
	if im.attribute("value", onnxpb.AttributeProto_TENSOR) != nil {
		return im.step.tensor
	}
	return knownOperand([]float64{im.number("value_float", 0)}, false)
}

// opCast leaves floats as they are, since a graph has one precision.
func (im *importer) opCast(in []operand) operand {
	im.flag("saturate", true) // it concerns only 8-bit floats, which are refused
	x, to := in[0], onnxpb.TensorProto_DataType(im.integer("to", 0))
	kind, err := storedTypeOf(int32(to))
	im.check(err)
	if to == onnxpb.TensorProto_BOOL || kind.whole && !x.isConstant() {
		im.refuse("a cast of values to %v", to)
	}
	if kind.whole && !x.whole {
		im.spend(x.shape...)
		x.numbers = slices.Clone(x.numbers)
		for i, number := range x.numbers {
			im.need(!math.IsNaN(number), "it casts NaN to an integer")
			x.numbers[i] = math.Trunc(number)
		}
	}
	x.whole = kind.whole
	return x
}

// opCastLike takes only what exporters use it for: to make a constant a float.
func (im *importer) opCastLike(in []operand) operand {
	im.flag("saturate", true)
	x := in[0]
	// The result of a comparison passes for a float, and a cast to that would have to give 0 or 1.
	if in[1].whole || in[1].compared {
		im.refuse("a cast to a type that may be no float")
	}
	x.whole = false
	return x
}

// opShape gives a constant, since a network is declared anew for each batch size.
func (im *importer) opShape(in []operand) operand {
	shape := in[0].shape
	start, end := boundOn(im.integer("start", 0), len(shape), 0, len(shape)), boundOn(im.integer("end", len(shape)), len(shape), 0, len(shape))
	shape = shape[start:max(start, end)]
	return knownOperand(appendWidened([]float64{}, shape), true, len(shape))
}

// boundOn counts a place from the start of an axis of that length, and keeps it from least to most.
func boundOn(place, length, least, most int) int {
	if place < 0 {
		place += length
	}
	return min(max(place, least), most)
}

func (im *importer) opReshape(in []operand) operand {
	x, shape, allowZero := in[0], im.knownInts(in[1], "shape"), im.flag("allowzero", false)
	if rebatched, ok := im.rebatched(); ok && x.varies {
		if elementsIn(rebatched) != x.size() {
			im.refuseBatch()
		}
		return im.reshaped(x, rebatched...)
	}
	for i, length := range shape {
		if length == 0 && !allowZero && i < len(x.shape) {
			shape[i] = x.shape[i]
		}
	}
	if open := slices.Index(shape, -1); open >= 0 {
		shape[open] = x.size() / max(elementsIn(withLength(shape, open, 1)), 1)
	}
	return im.reshaped(x, shape...)
}

func (im *importer) opFlatten(in []operand) operand {
	axis := im.integer("axis", 1)
	if axis != len(in[0].shape) {
		axis = im.axis(axis, len(in[0].shape))
	}
	return im.flattened(in[0], axis)
}

// flattened returns a matrix whose columns are the axes from that one on.
func (im *importer) flattened(x operand, axis int) operand {
	return im.reshaped(x, elementsIn(x.shape[:axis]), elementsIn(x.shape[axis:]))
}

func (im *importer) opSqueeze(in []operand) operand {
	x := in[0]
	axes := im.axes(in[1], len(x.shape))
	if !in[1].given() && im.step.attributes["axes"] == nil {
		axes = slices.DeleteFunc(plainOrder(len(x.shape)), func(axis int) bool { return x.shape[axis] != 1 })
	}
	return im.squeezed(x, axes)
}

// squeezed drops axes of length 1, and keeps the order of the others.
func (im *importer) squeezed(x operand, axes []int) operand {
	dropped := func(axis int) bool { return slices.Contains(axes, axis) }
	im.need(!slices.ContainsFunc(axes, func(axis int) bool { return x.shape[axis] != 1 }), "the axes %v of shape %v are not of length 1", axes, x.shape)
	kept := slices.DeleteFunc(plainOrder(len(x.shape)), dropped)
	if x.isConstant() {
		return im.reshaped(x, pickedAxes(x.shape, kept)...)
	}
	return computedOperand(im.nodeOf(x, x.order), pickedAxes(x.shape, kept), placesIn(kept, slices.DeleteFunc(slices.Clone(x.order), dropped)))
}

func (im *importer) opUnsqueeze(in []operand) operand {
	count := len(im.integers("axes", im.knownInts(in[1], "axes")))
	im.need(0 < count && count <= maxImportAxes, "it needs from 1 to %d axes", maxImportAxes)
	shape := slices.Clone(in[0].shape)
	for _, axis := range slices.Sorted(slices.Values(im.axes(in[1], len(shape)+count))) {
		shape = slices.Insert(shape, axis, 1)
	}
	return im.reshaped(in[0], shape...)
}

func (im *importer) opTranspose(in []operand) operand {
	axes := len(in[0].shape)
	reversed := plainOrder(axes)
	slices.Reverse(reversed)
	perm := im.integers("perm", reversed)
	im.need(slices.Equal(slices.Sorted(slices.Values(perm)), plainOrder(axes)), "perm %v is no order of %d axes", perm, axes)
	return im.transposed(in[0], perm...)
}
