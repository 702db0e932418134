package translate

import "github.com/xigua-nn/xigua/internal/ir"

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

// imageGradient takes the cheapest way. Convolving back wastes work on zeros and on the lanes beside a
// few channels, while adding up patches has to store them. Between the two lies convolving back along the lines alone.
func (f frame) imageGradient(s site, filters, grad *ir.Node) *ir.Node {
	const storingCost, leastLanes = 24, 12 // in multiplications
	count := grad.Shape.Cols()
	if f.down.length*f.across.length*max(f.channels, leastLanes)*count <= f.down.stops()*f.across.stops()*f.channels*(count+storingCost) {
		return f.convolveBack(s, filters, grad)
	}
	if f.across.stride == 1 && f.across.taps > 1 && f.down.taps > 1 && count <= storingCost*f.down.taps/2 {
		return f.convolveBackByLines(s, filters, grad)
	}
	patches := s.MatMul(s.Reshape(grad, ir.Shape{grad.Shape.Rows(), count}), s.Reshape(filters, ir.Shape{filters.Shape.Rows(), count}), false, true)
	pixels, taps := f.images*f.down.length*f.across.length, f.windows()
	return s.SumRows(taps.Inverses(len(taps.At), []int{pixels})[0], pixels, s.Reshape(patches, ir.Shape{len(taps.At), f.channels}))
}

// convolveBack convolves the gradient, spread out by the stride, with the filters turned round.
func (f frame) convolveBack(s site, filters, grad *ir.Node) *ir.Node {
	count := grad.Shape.Cols()
	down, fromDown := f.down.back()
	across, fromAcross := f.across.back()
	stops := frame{f.images, count, slide{length: f.down.stops()}, slide{length: f.across.stops()}}
	spread := stops.spread(s, grad, down.length, across.length, fromDown, fromAcross)

	taps, perTap := f.down.taps*f.across.taps, f.channels*count
	order := ir.Walk((taps-1)*perTap, ir.Shape{taps, count, f.channels}, []int{-perTap, 1, count})
	turned := s.Take(ir.NewTable(order), 0, ir.Shape{taps * count, f.channels}, filters)
	return s.ViewMul(spread, frame{f.images, count, down, across}.patches(), turned)
}

// convolveBackByLines gives each line of the filters its own columns, and then adds those up down the image.
func (f frame) convolveBackByLines(s site, filters, grad *ir.Node) *ir.Node {
	count, lines, width := grad.Shape.Cols(), f.down.stops(), f.across.length
	across, fromAcross := f.across.back()
	stops := frame{f.images, count, slide{length: lines}, slide{length: f.across.stops()}}
	spread := stops.spread(s, grad, lines, across.length, func(line int) []int { return []int{line} }, fromAcross)

	perTap := f.channels * count
	order := ir.Walk((across.taps-1)*perTap, ir.Shape{across.taps, count, f.down.taps, f.channels}, []int{-perTap, 1, across.taps * perTap, count})
	turned := s.Take(ir.NewTable(order), 0, ir.Shape{across.taps * count, f.down.taps * f.channels}, filters)
	parts := s.ViewMul(spread, frame{f.images, count, slide{lines, 1, 1, 1, 0, 0}, across}.patches(), turned)

	pixels, taps := f.images*f.down.length*width, frame{f.images, f.channels, f.down, slide{width, 1, 1, 1, 0, 0}}.windows()
	return s.SumRows(taps.Inverses(len(taps.At), []int{pixels})[0], pixels, s.Reshape(parts, ir.Shape{len(taps.At), f.channels}))
}

// back returns the slide over a gradient that is spread out by the stride, and the stop that lies at each place of that.
func (a slide) back() (spread slide, source func(int) []int) {
	reach := a.dilation * (a.taps - 1)
	return slide{a.length + reach, a.taps, a.dilation, 1, 0, 0}, func(place int) []int {
		if at := place - reach + a.padding; at >= 0 && at%a.stride == 0 && at/a.stride < a.stops() {
			return []int{at / a.stride}
		}
		return []int{-1}
	}
}
