package onnx

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/onnxpb"
)

// attribute returns an attribute of the current step, or nil.
func (im *importer) attribute(name string, kind onnxpb.AttributeProto_AttributeType) *onnxpb.AttributeProto {
	a := im.step.attributes[name]
	im.need(a == nil || a.GetType() == kind, "the attribute %q is %v, but must be %v", name, a.GetType(), kind)
	return a
}

func (im *importer) integer(name string, otherwise int) int {
	if a := im.attribute(name, onnxpb.AttributeProto_INT); a != nil {
		return clampedInts([]int64{a.GetI()})[0]
	}
	return otherwise
}

func (im *importer) flag(name string, otherwise bool) bool {
	if im.step.attributes[name] == nil {
		return otherwise
	}
	value := im.integer(name, 0)
	if value != 0 && value != 1 {
		im.refuse("%s = %d", name, value)
	}
	return value == 1
}

func (im *importer) number(name string, otherwise float64) float64 {
	if a := im.attribute(name, onnxpb.AttributeProto_FLOAT); a != nil {
		return float64(a.GetF())
	}
	return otherwise
}

func (im *importer) integers(name string, otherwise []int) []int {
	if a := im.attribute(name, onnxpb.AttributeProto_INTS); a != nil {
		return clampedInts(a.Ints)
	}
	return otherwise
}

// choice returns a text that must be among the choices, of which the first is the default.
func (im *importer) choice(name string, choices ...string) string {
	a := im.attribute(name, onnxpb.AttributeProto_STRING)
	if a == nil {
		return choices[0]
	}
	if !slices.Contains(choices, string(a.S)) {
		im.refuse("%s = %q", name, a.S)
	}
	return string(a.S)
}

// knownInts returns an input that must be known before a run, or nil if it is left out.
func (im *importer) knownInts(v operand, name string) []int {
	if !v.given() {
		return nil
	}
	im.need(v.whole, "its %s must be integers", name)
	return clampedInts(v.numbers)
}

// knownNumber is like knownInts for one number.
func (im *importer) knownNumber(v operand, name string, otherwise float64) float64 {
	switch {
	case !v.given():
		return otherwise
	case v.numbers == nil:
		im.refuse("a %s that is no constant", name)
	}
	im.need(v.size() == 1, "its %s must be one number, but has shape %v", name, v.shape)
	return v.numbers[0]
}

// axis counts an axis from the start, for a tensor of so many.
func (im *importer) axis(axis, axes int) int {
	im.need(-axes <= axis && axis < axes, "there is no axis %d among %d", axis, axes)
	return (axis + axes) % axes
}

// axes returns the axes that an op lists: in an input, or in older opsets in an attribute.
func (im *importer) axes(input operand, among int) []int {
	im.need(!input.given() || im.step.attributes["axes"] == nil, "it has axes both as an input and as an attribute")
	return im.distinctAxes(im.integers("axes", im.knownInts(input, "axes")), among)
}

func (im *importer) distinctAxes(listed []int, among int) (axes []int) {
	for _, axis := range listed {
		axis = im.axis(axis, among)
		im.need(!slices.Contains(axes, axis), "it lists axis %d twice", axis)
		axes = append(axes, axis)
	}
	return axes
}
