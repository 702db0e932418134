package bench

import (
	"errors"
	"fmt"

	"github.com/xigua-nn/xigua/graph"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// droppedIn names the network of gorgonia's convnet example. All is plain gorgonia, its Grad and its solver
// too, except that graph.NewMachine runs it, with no options.
const droppedIn = "gorgonia-convnet"

// costAlone names the same with graph.Outputs, so that the nodes on the way need no values.
const costAlone = "gorgonia-convnet-outputs"

var gorgoniaConvnet = deepNetwork{forward: 9*(28*28*32+14*14*32*64+7*7*64*128) + 1152*625 + 6250, first: 9 * 28 * 28 * 32}

func (w Workload) isDroppedIn() bool { return w.Name == droppedIn || w.Name == costAlone }

// droppedInMachine returns the machine, which has taken a step, and the function that takes another.
func droppedInMachine[T graph.Float](w Workload) (*graph.Machine, func() error, error) {
	g, dtype := G.NewGraph(), graph.DtypeOf[T]()
	var weights G.Nodes
	weight := func(shape ...int) *G.Node {
		weights = append(weights, G.NewTensor(g, dtype, len(shape), G.WithShape(shape...), G.WithName(fmt.Sprint("w", len(weights))), G.WithInit(G.GlorotN(1))))
		return weights[len(weights)-1]
	}
	x := G.NewTensor(g, dtype, 4, G.WithShape(w.Batch, 1, 28, 28), G.WithName("x"))
	y := G.NewMatrix(g, dtype, G.WithShape(w.Batch, 10), G.WithName("y"))
	h, once := x, []int{1, 1}
	for _, filters := range []int{32, 64, 128} {
		h = G.Must(G.Conv2d(h, weight(filters, h.Shape()[1], 3, 3), tensor.Shape{3, 3}, once, once, once))
		h = G.Must(G.MaxPool2D(G.Must(G.Rectify(h)), tensor.Shape{2, 2}, []int{0, 0}, []int{2, 2}))
		h = G.Must(G.Dropout(h, 0.2))
	}
	h = G.Must(G.Reshape(h, tensor.Shape{w.Batch, 128 * 3 * 3}))
	h = G.Must(G.Dropout(G.Must(G.Rectify(G.Must(G.Mul(h, weight(128*3*3, 625))))), 0.55))
	logProbabilities := G.Must(G.Log(G.Must(G.SoftMax(G.Must(G.Mul(h, weight(625, 10)))))))
	cost := G.Must(G.Neg(G.Must(G.Mean(G.Must(G.HadamardProd(logProbabilities, y))))))
	if _, err := G.Grad(cost, weights...); err != nil {
		return nil, nil, err
	}
	var options []graph.Option
	if w.Name == costAlone {
		options = append(options, graph.Outputs(cost))
	}
	machine, err := graph.NewMachine(g, options...)
	if err != nil {
		return nil, nil, err
	}

	images, classes := examples[T](w, w.Batch)
	oneHot := make([]T, w.Batch*10)
	for row, class := range classes.Values {
		oneHot[row*10+int(class)] = 1
	}
	batch, targets := tensor.New(tensor.WithShape(x.Shape()...), tensor.WithBacking(images.Values)), tensor.New(tensor.WithShape(y.Shape()...), tensor.WithBacking(oneHot))
	solver, model := G.NewRMSPropSolver(G.WithBatchSize(float64(w.Batch))), G.NodesToValueGrads(weights)
	step := func() error {
		return errors.Join(G.Let(x, batch), G.Let(y, targets), machine.RunAll(), solver.Step(model))
	}
	return machine, step, step()
}
