package book

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/derivation"
)

// mistake multiplies one term of the formulas by a factor.
type mistake struct {
	term   string
	factor float64
}

func (m mistake) in(term string, value float64) float64 {
	if term == m.term {
		return m.factor * value
	}
	return value
}

// formulas writes the derivation again, with a place for a mistake in each formula.
func (m mistake) formulas(perceptron bool) formulas {
	return func(net derivation.Multilayer, samples []derivation.Sample, eta, lambda float64) (update, error) {
		// Only the mistake's effect on the updates is to be seen, so the error is the right one.
		rule := derivation.Regularised[derivation.Multilayer]
		if perceptron {
			rule = perceptronRule
		}
		u, err := rule(net, samples, eta, lambda)
		decay := m.in("5.17 penalty", -2*eta*(1-lambda))
		for n, layer := range net {
			u.Delta[n].Bias = scaled(decay, layer.Bias)
			for i := range layer.W {
				u.Delta[n].W[i] = scaled(decay, layer.W[i])
			}
		}
		rate := m.in("5.17 λ", lambda) * m.in("5.16 1/m", 1/float64(len(samples))) * eta
		for _, s := range samples {
			m.addUpdate(u.Delta, net, s, rate, perceptron)
		}
		return u, err
	}
}

func (m mistake) addUpdate(delta, net derivation.Multilayer, s derivation.Sample, eta float64, perceptron bool) {
	pass, _ := net.Forward(s.X)
	inputs, last := append([][]float64{s.X}, pass.O...), len(net)-1
	var terms []float64
	for j, o := range pass.O[last] {
		term := m.in("5.10 g", o*(1-m.in("5.10 ŷ", o))*(s.Y[j]-o))
		if perceptron {
			term = s.Y[j] - derivation.Step(pass.I[last][j])
		}
		terms = append(terms, term)
	}
	for n := last; n >= 0; n-- {
		weight, threshold := "5.13 Δυ", "5.14 Δγ"
		if n == last {
			weight, threshold = "5.11 Δω", "5.12 Δθ"
		}
		before := make([]float64, len(inputs[n]))
		for j, term := range terms {
			delta[n].Bias[j] += m.in(threshold, eta*term)
			for h, b := range inputs[n] {
				change := m.in(weight, eta*term*b)
				delta[n].W[h][j] += change
				omega := net[n].W[h][j]
				if m.term == "ω updated first" {
					omega += change
				}
				before[h] += b * (1 - m.in("5.15 b", b)) * omega * term
			}
		}
		if n == last { // once only, since two wrong signs would cancel
			before = scaled(m.in("5.15 e", 1), before)
		}
		terms = before
	}
}

func TestDerivationCheckCatchesAMistakeInAnyFormula(t *testing.T) {
	if testing.Short() {
		t.Skip("it does not depend on the CPU")
	}
	all, hidden := []int{0, 1, 2, 3}, []int{0, 1} // of υ, γ, ω, θ
	for name, c := range map[string]struct {
		spec
		wrong map[string][]int // the parameters that each term spoils
	}{
		"Zhou": {spec{samples: 1, sizes: []int{3, 4, 2}}, map[string][]int{
			"5.10 g": all, "5.10 ŷ": all, "5.11 Δω": {2}, "5.12 Δθ": {3}, "5.13 Δυ": {0}, "5.14 Δγ": {1},
			"5.15 e": hidden, "5.15 b": hidden, "ω updated first": hidden,
		}},
		"regularised": {spec{samples: 5, sizes: []int{3, 3, 3}, lambda: 0.9}, map[string][]int{"5.16 1/m": all, "5.17 λ": all, "5.17 penalty": all}},
		"Han and Kamber": {spec{samples: 2, sizes: []int{3, 4, 3, 2}, biases: true}, map[string][]int{
			"5.10 g": {0, 1, 2, 3, 4, 5}, "5.11 Δω": {4}, "5.12 Δθ": {5}, "5.13 Δυ": {0, 2}, "5.14 Δγ": {1, 3}, "5.15 e": all, "ω updated first": all,
		}},
		"perceptron": {spec{samples: 9, sizes: []int{3, 2}, perceptron: true}, map[string][]int{"5.11 Δω": {0}, "5.12 Δθ": {1}}},
	} {
		g := c.declare(t, rand.New(rand.NewPCG(3, 4)))
		report, err := check(t.Context(), g, mistake{}.formulas(c.perceptron))
		require.NoError(t, err)
		require.True(t, report.OK(), "without a mistake, %s must pass\n%s", name, report)

		for term, wrong := range c.wrong {
			for _, factor := range []float64{-1, 2, 0.5, 1 + 1e-6} {
				t.Run(fmt.Sprint(name, "/", term, "×", factor), func(t *testing.T) {
					report, err := check(t.Context(), g, mistake{term, factor}.formulas(c.perceptron))
					require.NoError(t, err)
					assert.False(t, report.OK())
					assert.Contains(t, report.Cause, "not the update of "+report.Params[wrong[0]].Name)
					for i, p := range report.Params {
						switch dissenters := report.dissenters(p); {
						case !slices.Contains(wrong, i):
							assert.Empty(t, dissenters, p.Name)
						case factor == 1+1e-6: // too fine for differences
							assert.Subset(t, dissenters, methodNames[:3], p.Name)
						default:
							assert.Equal(t, methodNames, dissenters, p.Name)
						}
					}
				})
			}
		}
	}
}
