package optim_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/kernel/tiertest"
	"github.com/xigua-nn/xigua/optim"
	"gorgonia.org/gorgonia"
)

// descend takes steps on Σ w⁴/4, whose gradient is w³.
func descend(o optim.Optimizer, start []float64, steps int) ([]float64, error) {
	params := graph.NewParams[float64](0)
	if err := params.Set("w", start, len(start)); err != nil {
		return nil, err
	}
	b := graph.NewBuilder(params, graph.Training)
	w := b.Param("w", nil, len(start))
	b.Update(w, o.Step(b, b.Const(o.LearningRate()), gorgonia.Nodes{w}, gorgonia.Nodes{b.Apply(gorgonia.Cube, w)})[0])
	store := graph.NewStore[float64](params, 0)
	step, err := store.Compile(b, nil, nil)
	if err != nil {
		return nil, err
	}
	for range steps {
		if err := step.Run(nil); err != nil {
			return nil, err
		}
	}
	return store.Get("w"), nil
}

// paper holds the rules as their authors wrote them, for one weight.
type paper struct{ w, m, v float64 }

func (p *paper) adam(t, rate, beta1, beta2, epsilon, decay float64) {
	g := p.w * p.w * p.w
	p.m, p.v = beta1*p.m+(1-beta1)*g, beta2*p.v+(1-beta2)*g*g
	mHat, vHat := p.m/(1-math.Pow(beta1, t)), p.v/(1-math.Pow(beta2, t))
	p.w -= rate * (mHat/(math.Sqrt(vHat)+epsilon) + decay*p.w)
}

func (p *paper) momentum(rate, beta float64) {
	p.m = beta*p.m + p.w*p.w*p.w
	p.w -= rate * p.m
}

func TestRulesFollowTheirPapersOnEveryTier(t *testing.T) {
	rules := map[optim.Optimizer]func(p *paper, t float64){
		optim.SGD{}:                          func(p *paper, _ float64) { p.momentum(0.1, 0) },
		optim.Momentum{}:                     func(p *paper, _ float64) { p.momentum(0.01, 0.9) },
		optim.Momentum{Rate: 0.1, Beta: 0.5}: func(p *paper, _ float64) { p.momentum(0.1, 0.5) },
		optim.Adam{}:                         func(p *paper, t float64) { p.adam(t, 1e-3, 0.9, 0.999, 1e-8, 0) },
		optim.AdamW{}:                        func(p *paper, t float64) { p.adam(t, 1e-3, 0.9, 0.999, 1e-8, 0.01) },
		optim.AdamW{Rate: 0.01, Decay: 0.2, Beta1: 0.8, Beta2: 0.9, Epsilon: 1e-3}: func(p *paper, t float64) {
			p.adam(t, 0.01, 0.8, 0.9, 1e-3, 0.2)
		},
	}
	start := []float64{1.5, -0.7, 1e-3, 0}
	tiertest.Each(t, func(t *testing.T) {
		for o, rule := range rules {
			got, err := descend(o, start, 200)
			require.NoError(t, err)
			for i, w := range start {
				p := paper{w: w}
				for step := range 200 {
					rule(&p, float64(step+1))
				}
				require.InDelta(t, p.w, got[i], 1e-12, "%#v from %v", o, w)
			}
		}
	})
}

func TestImpossibleSettingsAreRefused(t *testing.T) {
	for want, o := range map[string]optim.Optimizer{
		"Beta is 1":      optim.Momentum{Beta: 1},
		"Beta2 is -0.5":  optim.Adam{Beta2: -0.5},
		"Epsilon is NaN": optim.Adam{Epsilon: math.NaN()},
		"Decay is -1":    optim.AdamW{Decay: -1},
	} {
		_, err := descend(o, []float64{1}, 1)
		require.ErrorContains(t, err, want)
	}
}

// signDescent is a rule of one's own: it moves every weight by the rate, against its gradient.
type signDescent struct{}

func (signDescent) LearningRate() float64 { return 0.25 }

func (signDescent) Step(b *graph.Builder, rate *gorgonia.Node, params, grads gorgonia.Nodes) (next gorgonia.Nodes) {
	for i, w := range params {
		next = append(next, b.Sub(w, b.Mul(rate, b.Apply(gorgonia.Sign, grads[i]))))
	}
	return next
}

func ExampleOptimizer() {
	fmt.Println(descend(signDescent{}, []float64{1, -2}, 3))
	// Output: [0.25 -1.25] <nil>
}
