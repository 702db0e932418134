package ir

// A convolution and its two gradients add up the same products of three values: images, filters and
// outputs. Each op takes two of those and gives the third, so their gradients are the same three ops.

// Conv adds the cross-correlation of images with filters.
func (g *Graph) Conv(images, filters *Node, w Window) *Node {
	return g.Make(Node{Op: Conv, Args: []*Node{images, filters}, Attr: w})
}

// ConvTranspose is the gradient of Conv for images of the given shape.
func (g *Graph) ConvTranspose(outputs, filters *Node, w Window, images Shape) *Node {
	return g.Make(Node{Op: ConvTranspose, Args: []*Node{outputs, filters}, Attr: w, Shape: images})
}

// ConvFilters is the gradient of Conv for its filters.
func (g *Graph) ConvFilters(images, outputs *Node, w Window) *Node {
	return g.Make(Node{Op: ConvFilters, Args: []*Node{images, outputs}, Attr: w})
}

// convRoles sorts what belongs to an op's result and arguments into images, filters and outputs.
func convRoles[E any](op Op, result, first, second E) (images, filters, outputs E) {
	switch op {
	case ConvTranspose:
		return result, second, first
	case ConvFilters:
		return first, result, second
	}
	return first, second, result
}

func convShape(n *Node) (Shape, bool) {
	w := n.Window()
	images, filters, outputs := convRoles(n.Op, n.Shape, n.Args[0].Shape, n.Args[1].Shape)
	count := n.Args[1].Shape.Cols() // of the filters
	if !w.Fits(images) || w.Groups < 1 || images[3]%w.Groups != 0 || count%w.Groups != 0 || n.TouchesIntegers() {
		return nil, false
	}
	wantFilters, wantOutputs := Shape{w.Down.Size, w.Across.Size, images[3] / w.Groups, count}, w.Outputs(images, count)
	switch n.Op {
	case ConvTranspose:
		return images, filters.Equal(wantFilters) && outputs.Equal(wantOutputs)
	case ConvFilters:
		return wantFilters, outputs.Equal(wantOutputs)
	}
	return wantOutputs, filters.Equal(wantFilters)
}

func evalConv(n *Node) Evaluator {
	w := n.Window()
	imageShape, filterShape, _ := convRoles(n.Op, n.Shape, n.Args[0].Shape, n.Args[1].Shape)
	channels, perGroup, count := imageShape[3], filterShape[2], filterShape[3]
	return func(result Value, args []Value) error {
		images, filters, outputs := convRoles(n.Op, result.Floats, args[0].Floats, args[1].Floats)
		w.eachTap(imageShape, func(output, tap, source int) {
			for filter := range count {
				firstChannel := filter / (count / w.Groups) * perGroup
				for c := range perGroup {
					x, weight, y := &images[source*channels+firstChannel+c], &filters[(tap*perGroup+c)*count+filter], &outputs[output*count+filter]
					switch n.Op {
					case ConvTranspose:
						*x += *y * *weight
					case ConvFilters:
						*weight += *x * *y
					default:
						*y += *x * *weight
					}
				}
			}
		})
		return nil
	}
}

func convGradient(g *Graph, n *Node, i int, grad *Node) *Node {
	images, filters, outputs := convRoles(n.Op, grad, n.Args[0], n.Args[1])
	isImages, isFilters, _ := convRoles(n.Op, false, i == 0, i == 1)
	switch {
	case isImages:
		return g.ConvTranspose(outputs, filters, n.Window(), images.Shape)
	case isFilters:
		return g.ConvFilters(images, outputs, n.Window())
	}
	return g.Conv(images, filters, n.Window())
}
