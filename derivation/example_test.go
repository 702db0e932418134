package derivation_test

import (
	"fmt"
	"log"

	"github.com/xigua-nn/xigua/derivation"
)

// One step of standard BP on Han and Kamber's worked example, written with Zhou's thresholds.
func ExampleNetwork_Backpropagate() {
	network := derivation.Network{
		Upsilon: [][]float64{{0.2, -0.3}, {0.4, 0.1}, {-0.5, 0.2}},
		Gamma:   []float64{0.4, -0.2},
		Omega:   [][]float64{{-0.3}, {-0.2}},
		Theta:   []float64{-0.1},
	}
	trace, err := network.Backpropagate(derivation.Sample{X: []float64{1, 0, 1}, Y: []float64{1}}, 0.9)
	if err != nil {
		log.Fatal(err)
	}
	if network, err = derivation.Apply(network, trace.Delta); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("b %.3f, ŷ %.3f\n", trace.B, trace.YHat)
	fmt.Printf("g %.4f, e %.4f\n", trace.G, trace.E)
	fmt.Printf("ω %.3f, θ %.3f\n", network.Omega, network.Theta)
	// Output:
	// b [0.332 0.525], ŷ [0.474]
	// g [0.1312], e [-0.0087 -0.0065]
	// ω [[-0.261] [-0.138]], θ [-0.218]
}
