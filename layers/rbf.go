package layers

import (
	"cmp"
	"math"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// Gaussians is the settings of [RBF].
type Gaussians struct {
	Units   int
	Centres graph.Init // where the centres start; default evenly within ±1
	Beta    float64    // the β that every unit starts with; default 1/inputs
}

// RBF is a layer of radial basis functions: unit i gives exp(−βᵢ‖x − cᵢ‖²). It acts on the last axis.
// Its parameters are name.centres, of shape (inputs, units), and name.log_beta, of shape (units).
// Learning the logarithm keeps β above 0.
func RBF(b *graph.Builder, name string, x *gorgonia.Node, g Gaussians) *gorgonia.Node {
	return onLastAxis(b, name, x, func(x *gorgonia.Node) *gorgonia.Node {
		inputs := x.Shape()[1]
		beta := cmp.Or(g.Beta, 1/float64(inputs))
		if !(beta > 0 && beta <= math.MaxFloat32) {
			return b.Failf("layer %q has a β of %v, but it must be a number above 0", name, beta)
		}
		if g.Centres == nil {
			g.Centres = Uniform(-1, 1)
		}
		centres := b.Param(paramName(name, "centres"), g.Centres, inputs, g.Units)
		logBeta := b.Param(paramName(name, "log_beta"), Constant(math.Log(beta)), g.Units)

		// −‖x − c‖² = 2x·c − ‖x‖² − ‖c‖², which takes one product for all the pairs.
		squares := func(n *gorgonia.Node, axis int) *gorgonia.Node { return b.Sum(b.Square(n), axis) }
		nearness := b.Sub(b.Sub(b.Scale(2, b.MatMul(x, centres)), squares(x, 1)), squares(centres, 0))
		return b.Exp(b.Mul(nearness, b.Exp(logBeta)))
	})
}
