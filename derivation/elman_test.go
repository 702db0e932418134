package derivation_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/xigua-nn/xigua/derivation"
)

func elman() derivation.Elman {
	return derivation.Elman{
		W: matrix{{0.5, -0.4}, {0.3, 0.8}}, U: matrix{{0.7, -0.2}, {0.6, -0.9}}, B: vector{0.1, -0.3},
		V: matrix{{0.4}, {-0.6}}, C: vector{0.2},
	}
}

func TestDerivationThroughTimeDescendsItsOwnError(t *testing.T) {
	samples := []derivation.Sample{{X: vector{1, 0, -0.5, 0.2, 0.3, 0.9, 0, -1}, Y: vector{1}}, {X: vector{0.4, 0.6}, Y: vector{-1}}}
	assertDescends(t, elman(), samples, 0.9, func(n derivation.Elman) matrix { return slices.Concat(n.W, n.U, n.V, matrix{n.B, n.C}) })
}

func TestElmanRefusesWrongSizes(t *testing.T) {
	assert.ErrorContains(t, errorOf(elman().Learn(derivation.Sample{X: vector{1, 2, 3}, Y: vector{1}}, 1)), "steps of 2 inputs")
	assert.ErrorContains(t, errorOf(elman().Learn(derivation.Sample{X: vector{1, 2}}, 1)), "y has 0 values")
	assert.ErrorContains(t, errorOf(derivation.Elman{}.Learn(sample, 1)), "W is empty")
}

// The input is 1 and then 0, so all that w learns comes back through u.
// By hand, s(1) = tanh 0.5 = 0.4621, s(2) = 0.4318, and Δw = (1 − s(2))(1 − s(2)²)(1 − s(1)²).
func ExampleElman() {
	n := derivation.Elman{W: matrix{{0.5}}, U: matrix{{1}}, B: vector{0}, V: matrix{{1}}, C: vector{0}}
	update, err := n.Learn(derivation.Sample{X: vector{1, 0}, Y: vector{1}}, 1)
	fmt.Printf("Δw = %.3f %v\n", update.Delta.W[0][0], err)
	// Output: Δw = 0.364 <nil>
}
