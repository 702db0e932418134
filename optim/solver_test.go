package optim_test

import (
	"fmt"
	"log"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/optim"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

func newVector(g *gorgonia.ExprGraph, name string, values ...float64) *gorgonia.Node {
	return gorgonia.NewVector(g, tensor.Float64, gorgonia.WithName(name), gorgonia.WithValue(tensor.New(tensor.WithShape(len(values)), tensor.WithBacking(values))))
}

func TestSolverFollowsAdamOnBothMachines(t *testing.T) {
	for name, start := range map[string]func(*gorgonia.ExprGraph, gorgonia.Nodes) (gorgonia.VM, error){
		"ours": func(g *gorgonia.ExprGraph, _ gorgonia.Nodes) (gorgonia.VM, error) { return graph.NewMachine(g) },
		"tape": func(g *gorgonia.ExprGraph, params gorgonia.Nodes) (gorgonia.VM, error) {
			return gorgonia.NewTapeMachine(g, gorgonia.BindDualValues(params...)), nil
		},
	} {
		g := gorgonia.NewGraph()
		params := gorgonia.Nodes{newVector(g, "w", 1.5, -0.7)}
		fourth := gorgonia.Must(gorgonia.Square(gorgonia.Must(gorgonia.Square(params[0]))))
		_, err := gorgonia.Grad(gorgonia.Must(gorgonia.Mul(gorgonia.Must(gorgonia.Sum(fourth)), gorgonia.NewConstant(0.25))), params...)
		require.NoError(t, err)
		machine, err := start(g, params)
		require.NoError(t, err)
		solver, want := optim.NewSolver(optim.AdamW{Decay: 0.1}), []paper{{w: 1.5}, {w: -0.7}}
		for step := range 50 {
			rate := 0.01 / float64(1+step)
			solver.SetRate(rate)
			require.NoError(t, machine.RunAll())
			require.NoError(t, solver.Step(gorgonia.NodesToValueGrads(params)))
			machine.Reset()
			for i := range want {
				want[i].adam(float64(step+1), rate, 0.9, 0.999, 1e-8, 0.1)
			}
		}
		require.InDeltaSlice(t, []float64{want[0].w, want[1].w}, params[0].Value().Data(), 1e-12, name)
		require.ErrorContains(t, solver.Step(gorgonia.NodesToValueGrads(append(params, params...))), "started with 1 parameters")
	}
	unrun := gorgonia.Nodes{newVector(gorgonia.NewGraph(), "w", 1)}
	require.ErrorContains(t, optim.NewSolver(optim.SGD{}).Step(gorgonia.NodesToValueGrads(unrun)), "run the machine first")
}

// A gorgonia training loop, with our machine and our Adam.
func ExampleNewSolver() {
	g := gorgonia.NewGraph()
	w, target := newVector(g, "w", 0, 0), newVector(g, "target", 3, -1)
	cost := gorgonia.Must(gorgonia.Sum(gorgonia.Must(gorgonia.Square(gorgonia.Must(gorgonia.Sub(w, target))))))
	if _, err := graph.Grad(cost, w); err != nil {
		log.Fatal(err)
	}
	machine, err := graph.NewMachine(g, graph.Outputs(cost))
	if err != nil {
		log.Fatal(err)
	}
	solver := optim.NewSolver(optim.Adam{Rate: 0.1})
	for range 300 {
		if err := machine.RunAll(); err != nil {
			log.Fatal(err)
		}
		if err := solver.Step([]gorgonia.ValueGrad{w}); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Printf("%.2f\n", w.Value().Data())
	// Output: [3.00 -1.00]
}
