package onnx

import (
	"slices"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"gorgonia.org/gorgonia"
)

// sweep is how a window of ONNX moves along one axis. Its padding may differ on the two sides.
type sweep struct {
	size, stride, dilation int
	length, before, after  int
	stops                  int
}

func (s sweep) reach() int { return (s.size-1)*s.dilation + 1 }

// overhang is how far the last stop reaches past the image.
func (s sweep) overhang() int { return max((s.stops-1)*s.stride+s.reach()-s.before-s.length, 0) }

// sweeps reads the window's attributes, for each axis of x after the channels.
func (im *importer) sweeps(x operand, kernel []int) (sweeps []sweep) {
	axes := len(x.shape) - 2
	im.need(axes > 0, "it needs sequences or images, but has shape %v", x.shape)
	if axes > 2 {
		im.refuse("a window over %d axes", axes)
	}
	ones := slices.Repeat([]int{1}, axes)
	strides, dilations, pads := im.integers("strides", ones), im.integers("dilations", ones), im.integers("pads", make([]int, 2*axes))
	im.need(len(kernel) == axes && len(strides) == axes && len(dilations) == axes && len(pads) == 2*axes &&
		slices.Min(slices.Concat(kernel, strides, dilations)) > 0 && slices.Min(pads) >= 0,
		"the kernel %v, strides %v, dilations %v and pads %v do not suit shape %v", kernel, strides, dilations, pads, x.shape)
	mode, ceil := im.choice("auto_pad", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"), im.flag("ceil_mode", false)
	im.need(mode == "NOTSET" || slices.Max(pads) == 0, "it has both pads and auto_pad")
	for i := range axes {
		s := sweep{size: kernel[i], stride: strides[i], dilation: dilations[i], length: x.shape[i+2], before: pads[i], after: pads[i+axes]}
		switch padding := max((s.length-1)/s.stride*s.stride+s.reach()-s.length, 0); mode {
		case "SAME_UPPER":
			s.before, s.after = padding/2, padding-padding/2
		case "SAME_LOWER":
			s.before, s.after = padding-padding/2, padding/2
		}
		room := s.before + s.length + s.after - s.reach()
		if ceil && mode == "NOTSET" {
			// One more stop covers what is left, unless it would start in the padding.
			s.stops = min((room+s.stride-1)/s.stride, (s.before+s.length-1)/s.stride) + 1
			room += s.stride - 1
		} else {
			s.stops = room/s.stride + 1
		}
		im.need(room >= 0, "the kernel %v does not fit shape %v", kernel, x.shape)
		sweeps = append(sweeps, s)
	}
	return sweeps
}

type slideFunc func(x *gorgonia.Node, down, across graph.Window) *gorgonia.Node

// slide runs one of the builder's windows over x, giving so many channels. Padding that the builder
// cannot express is added first, in the given mode of Pad.
func (im *importer) slide(x operand, sweeps []sweep, channels int, mode string, f slideFunc) operand {
	order := channelsLastOrder(len(x.shape))
	x = computedOperand(im.nodeOf(x, order), x.shape, order)
	shape, padded := []int{x.shape[0], channels}, slices.Clone(x.shape[:2])
	windows, lengths := []graph.Window{{Size: 1}}, []int{1} // a sequence is an image of one line
	for i, s := range sweeps {
		w := graph.Window{Size: s.size, Stride: s.stride, Dilation: s.dilation, Padding: s.before}
		if room := s.length + 2*s.before - s.reach(); room < 0 || room/s.stride+1 != s.stops || 2*s.before > s.size && mode == "edge" {
			x, w.Padding = im.padded(x, i+2, s.before, s.overhang(), mode), 0
		}
		windows, lengths = append(windows, w), append(lengths, x.shape[i+2])
		shape, padded = append(shape, s.stops), append(padded, x.shape[i+2]+2*w.Padding)
	}
	im.spendPerExample(padded...)
	last := len(windows) - 1
	images := im.Reshape(im.nodeOf(x, order), x.shape[0], lengths[last-1], lengths[last], x.shape[1])
	return computedOperand(f(images, windows[last-1], windows[last]), shape, order)
}

// groups checks the weights of a convolution against the rank of x, and returns the number of its groups.
func (im *importer) groups(x, w operand) int {
	im.need(len(x.shape) > 2 && len(w.shape) == len(x.shape) && slices.Equal(im.integers("kernel_shape", w.shape[2:]), w.shape[2:]),
		"its kernel_shape and its weights of shape %v do not suit shape %v", w.shape, x.shape)
	groups := im.integer("group", 1)
	im.need(groups > 0 && w.shape[0]%groups == 0, "its weights of shape %v do not suit group = %d", w.shape, groups)
	return groups
}

func (im *importer) filters(w operand, down, across graph.Window) *gorgonia.Node {
	return im.Reshape(im.nodeOf(w, filtersLast(len(w.shape))), down.Size, across.Size, w.shape[1], w.shape[0])
}

// biased adds a number to each channel, if they are given.
func (im *importer) biased(y, bias operand) operand {
	if !bias.given() {
		return y
	}
	return im.combine((*graph.Builder).Add, y, im.reshaped(bias, withLength(paddedAxes(nil, len(y.shape)), 1, y.shape[1])...))
}

func (im *importer) opConv(in []operand) operand {
	x, w := in[0], in[1]
	groups := im.groups(x, w)
	im.need(w.shape[1]*groups == x.shape[1], "its weights of shape %v do not suit shape %v with group = %d", w.shape, x.shape, groups)
	y := im.slide(x, im.sweeps(x, w.shape[2:]), w.shape[0], "constant", func(x *gorgonia.Node, down, across graph.Window) *gorgonia.Node {
		return im.Convolve(x, im.filters(w, down, across), down, across)
	})
	return im.biased(y, in[2])
}

// opConvTranspose computes every pixel that a tap reaches, and then cuts the pads off, which may be uneven.
func (im *importer) opConvTranspose(in []operand) operand {
	x, w := in[0], in[1]
	groups := im.groups(x, w)
	if len(x.shape) != 4 {
		im.refuse("a transposed convolution over other than 2 axes")
	}
	strides, dilations := im.integers("strides", []int{1, 1}), im.integers("dilations", []int{1, 1})
	pads, extra := im.integers("pads", make([]int, 4)), im.integers("output_padding", make([]int, 2))
	im.need(len(strides) == 2 && len(dilations) == 2 && len(pads) == 4 && len(extra) == 2 &&
		slices.Min(slices.Concat(strides, dilations)) > 0 && slices.Min(slices.Concat(pads, extra)) >= 0,
		"the strides %v, dilations %v, pads %v and output_padding %v do not suit shape %v", strides, dilations, pads, extra, x.shape)
	var windows [2]graph.Window
	shape, order := withLength(x.shape, 1, w.shape[1]*groups), channelsLastOrder(4)
	for i := range windows {
		windows[i] = graph.Window{Size: w.shape[i+2], Stride: strides[i], Dilation: dilations[i]}
		shape[i+2] = (x.shape[i+2]-1)*strides[i] + (w.shape[i+2]-1)*dilations[i] + 1
	}
	im.spendPerExample(shape...)
	down, across := windows[0], windows[1]
	images := im.ConvolveTransposed(im.nodeOf(x, order), im.filters(w, down, across), down, across, shape[2], shape[3], shape[1])
	y := computedOperand(images, shape, order)
	for i := range windows {
		y = im.padded(y, i+2, 0, max(extra[i]-pads[i+2], 0), "constant")
		length := shape[i+2] + extra[i] - pads[i] - pads[i+2]
		im.need(length > 0, "its pads %v leave nothing of shape %v", pads, shape)
		if length < y.shape[i+2] {
			y = im.taken(y, i+2, length, func(place int) int { return pads[i] + place })
		}
	}
	return im.biased(y, in[2])
}

// poolSweeps also counts each tap at each stop, which bounds the work of declaring a pool.
func (im *importer) poolSweeps(x operand) []sweep {
	sweeps, table := im.sweeps(x, im.integers("kernel_shape", nil)), []int{x.shape[0]}
	for _, s := range sweeps {
		if max(s.before, s.after) >= s.reach() {
			im.refuse("a pool with pads as long as its kernel")
		}
		table = append(table, s.stops, s.size)
	}
	im.spend(table...)
	return sweeps
}

func (im *importer) opMaxPool(in []operand) operand {
	im.flag("storage_order", false) // it concerns only the indices, which are refused
	sweeps, taps := im.poolSweeps(in[0]), 1
	for _, s := range sweeps {
		if s.dilation != 1 {
			im.refuse("dilations = %d", s.dilation)
		}
		taps *= s.size
	}
	im.need(taps <= maxImportTaps, "its kernel is over the limit of %d taps", maxImportTaps)
	// Repeating the edge leaves each maximum as it is.
	return im.slide(in[0], sweeps, in[0].shape[1], "edge", im.MaxPool)
}

func (im *importer) opAveragePool(in []operand) operand {
	sweeps, countPads := im.poolSweeps(in[0]), im.flag("count_include_pad", false)
	y := im.slide(in[0], sweeps, in[0].shape[1], "constant", im.AveragePool)
	// The builder divides by all the taps, so the stops where some do not count are scaled up.
	for i, s := range sweeps {
		first, end := 0, s.length
		if countPads {
			first, end = -s.before, s.length+s.after
		}
		factors := make([]float64, s.stops)
		for stop := range factors {
			counted := 0
			for tap := range s.size {
				if at := stop*s.stride + tap*s.dilation - s.before; first <= at && at < end {
					counted++
				}
			}
			factors[stop] = float64(s.size) / float64(max(counted, 1))
		}
		if slices.Max(factors) > 1 {
			y = im.combine((*graph.Builder).Mul, y, knownOperand(factors, false, withLength(paddedAxes(nil, len(y.shape)), i+2, s.stops)...))
		}
	}
	return y
}

func globalPoolOp(pool layers.Layer) declareOp {
	return func(im *importer, in []operand) operand {
		x := in[0]
		im.need(len(x.shape) > 2, "it needs sequences or images, but has shape %v", x.shape)
		im.spend(x.shape[0], elementsIn(x.shape[2:]))
		order := channelsLastOrder(len(x.shape))
		return computedOperand(pool(im.Builder, im.nodeOf(x, order)), slices.Concat(x.shape[:2], paddedAxes(nil, len(x.shape)-2)), order)
	}
}
