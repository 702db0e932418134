package translate

import (
	"fmt"

	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
)

// Convolve declares the cross-correlation of images with filters, whose axes are height, width,
// channel and filter. It is a product with a view of the images, so no patch is ever copied.
func Convolve(x, filters *gorgonia.Node, down, across Window) (*gorgonia.Node, error) {
	f, err := newFrame(x, down, across)
	if err != nil {
		return nil, err
	}
	count := ShapeOf(filters).Cols()
	if !ShapeOf(filters).Equal(ir.Shape{down.Size, across.Size, f.channels, count}) {
		return nil, fmt.Errorf("%s are not filters of %d by %d for %s", Describe(filters), down.Size, across.Size, Describe(x))
	}
	op := &definedOp{name: "convolve", shape: f.result(count), windows: []Window{down, across}}
	op.forward = func(s site, args []*ir.Node) *ir.Node { return s.ViewMul(f.pad(s, args[0]), f.patches(), args[1]) }
	op.gradient = func(s site, args []*ir.Node, i int, grad *ir.Node) *ir.Node {
		if i == 0 {
			return s.Reshape(f.imageGradient(s, args[1], grad), args[0].Shape)
		}
		return s.Reshape(f.filterGradient(s, f.pad(s, args[0]), grad), args[1].Shape)
	}
	return op.applyTo(x, filters)
}

// pad puts the zeros around the images.
func (f frame) pad(s site, x *ir.Node) *ir.Node {
	if f.down.padding+f.across.padding == 0 {
		return x
	}
	within := func(a slide) func(int) []int {
		return func(place int) []int { return []int{slide{a.length, 1, 1, 1, a.padding, 0}.at(place, 0)} }
	}
	return f.spread(s, x, f.down.padded(), f.across.padded(), within(f.down), within(f.across))
}

// fewChannels are too few to fill a vector, so that whole lines of an image are better rows than pixels.
const fewChannels = 4

// spread moves the pixels to their places in larger images of zeros.
func (f frame) spread(s site, x *ir.Node, height, width int, down, across func(int) []int) *ir.Node {
	pixels := f.pixelTable(height, width, down, across)
	if f.channels > fewChannels {
		return s.SumRows(pixels, len(pixels.At), x)
	}
	at := make([]int32, 0, len(pixels.At)*f.channels)
	for _, pixel := range pixels.At {
		for channel := range f.channels {
			at = append(at, max(-1, shifted(pixel*int32(f.channels), channel)))
		}
	}
	return s.Take(ir.NewTable(at), 0, ir.Shape{f.images * height, width * f.channels}, x)
}

// strides returns the steps between the images, lines and pixels of the padded images.
func (f frame) strides() (image, line, pixel int) {
	line = f.across.padded() * f.channels
	return f.down.padded() * line, line, f.channels
}

func (f frame) taps() *ir.Table {
	_, line, pixel := f.strides()
	return ir.NewTable(ir.Walk(0, ir.Shape{f.down.taps, f.across.taps, f.channels}, []int{line * f.down.dilation, pixel * f.across.dilation, 1}))
}

// stopsOf lists the places of the window on so many lines of so many padded images.
func (f frame) stopsOf(images, lines int) *ir.Table {
	image, line, pixel := f.strides()
	return ir.NewTable(ir.Walk(0, ir.Shape{images, lines, f.across.stops()}, []int{image, line * f.down.stride, pixel * f.across.stride}))
}

// patches views the padded images as a matrix with a row for each stop of the window.
func (f frame) patches() *ir.View {
	return &ir.View{Groups: ir.Steps(1, 0), Rows: f.stopsOf(f.images, f.down.stops()), Terms: f.taps()}
}
