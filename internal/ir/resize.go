package ir

import "slices"

// Interpolation is the attribute of a Resize. Both kinds are PyTorch's, without align_corners.
type Interpolation int

// The interpolations.
const (
	Nearest Interpolation = iota
	Bilinear
)

func (i Interpolation) appendKey(key []byte) []byte { return append(key, byte(i)) }

// sources returns the two old pixels between which a new one lies along an axis, and the second's share.
func (i Interpolation) sources(pixel, oldLength, newLength int) (first, second int, share float64) {
	if i == Nearest {
		first = int(int64(pixel) * int64(oldLength) / int64(newLength))
		return first, first, 0
	}
	centre := max(0, (float64(pixel)+0.5)*float64(oldLength)/float64(newLength)-0.5)
	first = int(centre)
	return first, min(first+1, oldLength-1), centre - float64(first)
}

// Resize gives images another height and width.
func (g *Graph) Resize(images *Node, height, width int, how Interpolation) *Node {
	return g.Make(Node{Op: Resize, Args: []*Node{images}, Attr: how, Shape: Shape{images.Shape[0], height, width, images.Shape.Cols()}})
}

func resizeShape(n *Node) (Shape, bool) {
	return n.Shape, len(n.Args[0].Shape) == 4 && slices.Min(n.Shape) >= 1 && !n.TouchesIntegers()
}

func evalResize(n *Node) Evaluator {
	how, from := n.Attr.(Interpolation), n.Args[0].Shape
	height, width, channels := n.Shape[1], n.Shape[2], n.Shape[3]
	return func(result Value, args []Value) error {
		for i := range result.Floats {
			pixel := i / channels
			top, bottom, down := how.sources(pixel/width%height, from[1], height)
			left, right, across := how.sources(pixel%width, from[2], width)
			at := func(y, x int) float64 {
				return args[0].Floats[((pixel/width/height*from[1]+y)*from[2]+x)*channels+i%channels]
			}
			result.Floats[i] = at(top, left)
			if how == Bilinear {
				result.Floats[i] = (1-down)*((1-across)*at(top, left)+across*at(top, right)) + down*((1-across)*at(bottom, left)+across*at(bottom, right))
			}
		}
		return nil
	}
}

// expandResize resizes one axis at a time.
func expandResize(g *Graph, n *Node) *Node {
	how, x := n.Attr.(Interpolation), n.Args[0]
	if height, width := x.Shape[1], x.Shape[2]; how == Nearest && n.Shape[1]%height == 0 && n.Shape[2]%width == 0 {
		pixels := Shape{x.Shape[0], height, 1, width, 1, x.Shape[3]}
		return g.Reshape(g.Broadcast(g.Reshape(x, pixels), pixels.With(2, n.Shape[1]/height).With(4, n.Shape[2]/width)), n.Shape)
	}
	for axis := 1; axis <= 2; axis++ {
		length := n.Shape[axis]
		firsts, seconds, shares := make([]int64, length), make([]int64, length), make([]float64, length)
		for pixel := range length {
			first, second, share := how.sources(pixel, x.Shape[axis], length)
			firsts[pixel], seconds[pixel], shares[pixel] = int64(first), int64(second), share
		}
		resized := g.Gather(x, g.Literal(Value{Ints: firsts}, length), axis)
		if how == Bilinear {
			share := g.Literal(Value{Floats: shares}, Shape{1, 1, 1, 1}.With(axis, length)...)
			second := g.Gather(x, g.Literal(Value{Ints: seconds}, length), axis)
			resized = g.Map(Add, g.Map(Mul, resized, g.oneMinus(share)), g.Map(Mul, second, share))
		}
		x = resized
	}
	return x
}
