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

// pieceNumbers is about how many numbers of the images and of the gradient stay in the cache together.
const pieceNumbers = 48 << 10

// filterGradient is a sum over every stop. It is made in pieces of whole images or lines, which
// threads can share, and whose operands stay in the cache.
func (f frame) filterGradient(s site, padded, grad *ir.Node) *ir.Node {
	height, perLine := f.down.stops(), f.across.stops()*(f.channels+grad.Shape.Cols())
	// A piece must also have enough stops to repay storing its sum.
	wanted := max(pieceNumbers/perLine, 512/f.across.stops(), 1)
	images, lines := largestFactor(f.images, min(wanted/height, max(f.images/2, 1))), largestFactor(height, wanted)
	image, line, _ := f.strides()
	starts := ir.Walk(0, ir.Shape{f.images / images, height / lines}, []int{images * image, lines * line * f.down.stride})
	view := &ir.View{Groups: ir.NewTable(starts), Rows: f.taps(), Terms: f.stopsOf(images, lines)}
	pieces, taps := s.ViewMul(padded, view, grad), len(view.Rows.At)
	if len(starts) == 1 {
		return pieces
	}
	return s.SumRows(ir.NewTable(ir.Walk(0, ir.Shape{taps, len(starts)}, []int{1, taps})), taps, pieces)
}

// largestFactor returns the largest factor of n up to limit, or 1.
func largestFactor(n, limit int) int {
	factor := max(min(n, limit), 1)
	for n%factor != 0 {
		factor--
	}
	return factor
}

// imageGradient takes the cheaper of two ways. Convolving back wastes work on zeros and on the lanes
// beside a few channels, while adding up patches has to store them.
func (f frame) imageGradient(s site, filters, grad *ir.Node) *ir.Node {
	const storingCost, leastLanes = 24, 12 // in multiplications
	count := grad.Shape.Cols()
	if f.down.length*f.across.length*max(f.channels, leastLanes)*count <= f.down.stops()*f.across.stops()*f.channels*(count+storingCost) {
		return f.convolveBack(s, filters, grad)
	}
	patches := s.MatMul(s.Reshape(grad, ir.Shape{grad.Shape.Rows(), count}), s.Reshape(filters, ir.Shape{filters.Shape.Rows(), count}), false, true)
	pixels, taps := f.images*f.down.length*f.across.length, f.windows()
	return s.SumRows(taps.Inverses(len(taps.At), []int{pixels})[0], pixels, s.Reshape(patches, ir.Shape{len(taps.At), f.channels}))
}

// convolveBack convolves the gradient, spread out by the stride, with the filters turned round.
func (f frame) convolveBack(s site, filters, grad *ir.Node) *ir.Node {
	count := grad.Shape.Cols()
	back := func(a slide) (spread slide, source func(int) []int) {
		reach := a.dilation * (a.taps - 1)
		return slide{a.length + reach, a.taps, a.dilation, 1, 0, 0}, func(place int) []int {
			if at := place - reach + a.padding; at >= 0 && at%a.stride == 0 && at/a.stride < a.stops() {
				return []int{at / a.stride}
			}
			return []int{-1}
		}
	}
	down, fromDown := back(f.down)
	across, fromAcross := back(f.across)
	stops := frame{f.images, count, slide{length: f.down.stops()}, slide{length: f.across.stops()}}
	spread := stops.spread(s, grad, down.length, across.length, fromDown, fromAcross)

	taps, perTap := f.down.taps*f.across.taps, f.channels*count
	order := ir.Walk((taps-1)*perTap, ir.Shape{taps, count, f.channels}, []int{-perTap, 1, count})
	turned := s.Take(ir.NewTable(order), 0, ir.Shape{taps * count, f.channels}, filters)
	return s.ViewMul(spread, frame{f.images, count, down, across}.patches(), turned)
}
