package translate

import (
	"fmt"

	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
)

// The images of our own ops have the axes batch, height, width and channel, so a pixel is a row.

// Window says how a window moves along one axis of an image.
type Window struct {
	Size     int // its number of taps
	Stride   int // from one stop to the next
	Padding  int // zeros before and after the image
	Dilation int // from one tap to the next
}

// frame is a window on each of a batch of images.
type frame struct {
	images, channels int
	down, across     slide
}

const maxPixels = 1<<31 - 1

func newFrame(x *gorgonia.Node, down, across Window) (f frame, err error) {
	shape := ShapeOf(x)
	if len(shape) != 4 {
		return f, fmt.Errorf("%s should have the axes batch, height, width and channel", Describe(x))
	}
	size := float64(shape[0] * shape[3])
	along := func(w Window, length int) slide {
		a := slide{length, w.Size, w.Dilation, w.Stride, w.Padding, w.Padding}
		size *= float64(length) + 2*float64(w.Padding)
		if min(w.Size, w.Stride, w.Dilation) < 1 || w.Padding < 0 || size > maxPixels || float64(w.Dilation)*float64(w.Size-1) >= float64(a.padded()) {
			err = fmt.Errorf("a window with size %d, stride %d, padding %d and dilation %d does not fit %s", w.Size, w.Stride, w.Padding, w.Dilation, Describe(x))
		}
		return a
	}
	f = frame{shape[0], shape[3], along(down, shape[1]), along(across, shape[2])}
	return f, err
}

func (a slide) padded() int { return a.padding + a.length + a.trailer }

func (f frame) result(channels int) ir.Shape {
	return ir.Shape{f.images, f.down.stops(), f.across.stops(), channels}
}

// pixelTable lists, for each pixel of a batch of new images, the rows of the old ones that it is
// made of. down and across give the old places for a new one, or −1 for none.
func (f frame) pixelTable(height, width int, down, across func(place int) []int) *ir.Table {
	first := make([]int32, 0, height*width*len(down(0))*len(across(0)))
	for y := range height {
		for x := range width {
			for _, row := range down(y) {
				for _, col := range across(x) {
					if first = append(first, -1); row >= 0 && col >= 0 {
						first[len(first)-1] = int32(row*f.across.length + col)
					}
				}
			}
		}
	}
	at := make([]int32, 0, f.images*len(first))
	for image := range f.images {
		for _, position := range first {
			at = append(at, shifted(position, image*f.down.length*f.across.length))
		}
	}
	return ir.NewTable(at)
}

// windows lists the pixel under each tap at each stop.
func (f frame) windows() *ir.Table {
	taps := func(a slide) func(int) []int {
		return func(stop int) (places []int) {
			for tap := range a.taps {
				places = append(places, a.at(stop, tap))
			}
			return places
		}
	}
	return f.pixelTable(f.down.stops(), f.across.stops(), taps(f.down), taps(f.across))
}

// AveragePool declares the mean under each stop of a window. Padding counts as zeros.
func AveragePool(x *gorgonia.Node, down, across Window) (*gorgonia.Node, error) {
	f, err := newFrame(x, down, across)
	if err != nil {
		return nil, err
	}
	op, table := &definedOp{name: "averagePool", shape: f.result(f.channels), windows: []Window{down, across}}, f.windows()
	op.forward = func(s site, args []*ir.Node) *ir.Node {
		return s.Map(ir.Mul, s.SumRows(table, op.shape.Rows(), args[0]), s.Const(1/float64(down.Size*across.Size)))
	}
	return op.applyTo(x)
}

// MaxPool declares the maximum under each stop of a window. The first of equal taps gets the gradient.
func MaxPool(x *gorgonia.Node, down, across Window) (*gorgonia.Node, error) {
	f, err := newFrame(x, down, across)
	if err != nil {
		return nil, err
	}
	if 2*down.Padding > down.Size || 2*across.Padding > across.Size || down.Dilation*across.Dilation != 1 {
		return nil, fmt.Errorf("a max pool of %s can have no dilation, and no more padding than half its size", Describe(x))
	}
	tap := func(a slide, tap int) func(int) []int { // in the padding, the nearest pixel stands in
		return func(stop int) []int { return []int{min(max(stop*a.stride+tap-a.padding, 0), a.length-1)} }
	}
	op := &definedOp{name: "maxPool", shape: f.result(f.channels), windows: []Window{down, across}}
	var tables []*ir.Table
	for i := range down.Size * across.Size {
		tables = append(tables, f.pixelTable(op.shape[1], op.shape[2], tap(f.down, i/across.Size), tap(f.across, i%across.Size)))
	}
	op.forward = func(s site, args []*ir.Node) *ir.Node {
		greatest := s.SumRows(tables[0], op.shape.Rows(), args[0])
		for _, table := range tables[1:] {
			greatest = s.Map(ir.Max, greatest, s.SumRows(table, op.shape.Rows(), args[0]))
		}
		return greatest
	}
	return op.applyTo(x)
}
