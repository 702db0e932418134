package graph_test

import (
	"fmt"
	"log"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// printValues runs the nodes' graph.
func printValues(nodes ...*gorgonia.Node) {
	machine, err := graph.NewMachine(nodes[0].Graph())
	if err != nil {
		log.Fatal(err)
	}
	if err := machine.RunAll(); err != nil {
		log.Fatal(err)
	}
	for _, n := range nodes {
		fmt.Println(n.Value().Data())
	}
}

// An account doubles in each step, and then gets a deposit.
func ExampleBuilder_Scan() {
	b := graph.NewBuilder(graph.NewParams[float64](0), graph.Predicting)
	deposits := b.Table([]float64{1, 0, 5}, 3)
	loop := graph.Loop{States: gorgonia.Nodes{b.Zeros()}, Sequences: gorgonia.Nodes{deposits}}
	final, stacked := b.Scan(loop, func(states, parts gorgonia.Nodes) (next, outputs gorgonia.Nodes) {
		balance := b.Add(b.Scale(2, states[0]), parts[0])
		return gorgonia.Nodes{balance}, gorgonia.Nodes{balance}
	})
	slopes, err := graph.Grad(final[0], deposits)
	if err != nil {
		log.Fatal(err)
	}
	printValues(final[0], stacked[0], slopes[0])
	// Output:
	// 9
	// [1 2 9]
	// [4 2 1]
}

func ExampleBuilder_TopK() {
	b := graph.NewBuilder(graph.NewParams[float32](0), graph.Predicting)
	printValues(b.TopK(b.Table([]float64{3, 9, 4, 7}, 4), 2, -1))
	// Output:
	// [9 7]
	// [1 3]
}

func ExampleBuilder_Scatter() {
	b := graph.NewBuilder(graph.NewParams[float32](0), graph.Predicting)
	x, indices, parts := b.Table([]float64{1, 2, 3}, 3), b.Table([]float64{2, 2}, 2), b.Table([]float64{10, 20}, 2)
	printValues(b.Scatter(x, indices, parts, 0), b.ScatterAdd(x, indices, parts, 0), b.Gather(x, indices, 0))
	// Output:
	// [1 2 20]
	// [1 2 33]
	// [3 3]
}

// The residual of u″ + u = 0, as a physics-informed network would minimise it.
func ExampleBuilder_Grad() {
	b := graph.NewBuilder(graph.NewParams[float64](1), graph.Training)
	x := b.Uniform(16, 1)
	u := b.Sin(x)
	slope := b.Grad(b.Sum(u), x)[0]
	curvature := b.Grad(b.Sum(slope), x)[0]
	residual := b.Mean(b.Square(b.Add(curvature, u)))

	machine, err := graph.NewMachine(b.Graph())
	if err != nil {
		log.Fatal(err)
	}
	if err := machine.RunAll(); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.6f\n", residual.Value().Data())
	// Output: 0.000000
}
