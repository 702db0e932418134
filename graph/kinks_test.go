package graph_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/kernel/tiertest"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// The numbers are worked by hand from gorgonia's rules. The gradients are those of the result's sum.
func TestKinksAndTiesKeepGorgoniasConventionsOnEveryTier(t *testing.T) {
	type list = []float64
	zeros, pair := []list{{-2, 0, math.Copysign(0, -1), 2}}, []list{{1, 2, 3, 4}, {2, 2, 2, 2}}
	for _, c := range []struct {
		op        string
		shape     []int
		in        []list
		out       list
		gradients []list
	}{
		{"Rectify", []int{4}, zeros, list{0, 0, 0, 2}, []list{{0, 1, 1, 1}}},
		{"LeakyRelu", []int{4}, zeros, list{-0.5, 0, 0, 2}, []list{{0.25, 1, 1, 1}}},
		{"Abs", []int{4}, zeros, list{2, 0, 0, 2}, []list{{-1, 0, 0, 1}}},
		{"Softplus", []int{2}, []list{{0, 0}}, list{math.Ln2, math.Ln2}, []list{{0.5, 0.5}}},

		// These are multiplied by their first operand, so its gradient is their own value.
		{"Sign", []int{4}, zeros, list{2, 0, 0, 2}, []list{{-1, 0, 0, 1}}},
		{"Floor", []int{4}, zeros, list{4, 0, 0, 4}, []list{{-2, 0, 0, 2}}},
		{"Ceil", []int{4}, zeros, list{4, 0, 0, 4}, []list{{-2, 0, 0, 2}}},
		{"Lt", []int{4}, pair, list{1, 0, 0, 0}, []list{{1, 0, 0, 0}, {0, 0, 0, 0}}},
		{"Lte", []int{4}, pair, list{1, 2, 0, 0}, []list{{1, 1, 0, 0}, {0, 0, 0, 0}}},
		{"Gt", []int{4}, pair, list{0, 0, 3, 4}, []list{{0, 0, 1, 1}, {0, 0, 0, 0}}},
		{"Gte", []int{4}, pair, list{0, 2, 3, 4}, []list{{0, 1, 1, 1}, {0, 0, 0, 0}}},
		{"Eq", []int{4}, pair, list{0, 2, 0, 0}, []list{{0, 1, 0, 0}, {0, 0, 0, 0}}},
		{"Ne", []int{4}, pair, list{1, 0, 3, 4}, []list{{1, 0, 1, 1}, {0, 0, 0, 0}}},

		// Every tie gets the whole gradient, where PyTorch shares it out.
		{"Max", []int{4}, []list{{3, 1, 3, 3}}, list{3}, []list{{1, 0, 1, 1}}},
		{"Max 0", []int{2, 2}, []list{{3, 1, 3, 2}}, list{3, 2}, []list{{1, 0, 1, 1}}},
		{"Max 1", []int{2, 2}, []list{{3, 3, 1, 2}}, list{3, 2}, []list{{1, 1, 0, 1}}},

		// Between two nodes, and in a pool, the first takes it.
		{"MinBetween", []int{4}, pair, list{1, 2, 2, 2}, []list{{1, 1, 0, 0}, {0, 0, 1, 1}}},
		{"MaxBetween", []int{4}, pair, list{2, 2, 3, 4}, []list{{0, 1, 1, 1}, {1, 0, 0, 0}}},
		{"MaxPool2D", []int{1, 1, 2, 4}, []list{{1, 5, 0, 0, 5, 5, 0, 0}}, list{5, 0}, []list{{0, 1, 1, 0, 0, 0, 0, 0}}},

		// These subtract the maximum inside, and its ties must not show.
		{"SoftMax", []int{2}, []list{{7, 7}}, list{0.5, 0.5}, []list{{0, 0}}},
		{"LogSoftMax", []int{2}, []list{{7, 7}}, list{-math.Ln2, -math.Ln2}, []list{{0, 0}}},
	} {
		for name, grad := range map[string]differentiator{"graph.Grad": graph.Grad, "gorgonia.Grad": gorgoniaGrad} {
			for _, dtype := range []tensor.Dtype{tensor.Float64, tensor.Float32} {
				t.Run(c.op+" "+name+" "+dtype.String(), func(t *testing.T) {
					g, d := G.NewGraph(), opGraph{}
					for i, numbers := range c.in {
						d.inputs = append(d.inputs, variable(g, dtype, string(rune('a'+i)), numbers, c.shape...))
					}
					d.out = G.Must(opTable[c.op](d.inputs))
					_, err := grad(G.Must(G.Sum(d.out)), d.inputs...)
					require.NoError(t, err)
					tiertest.Each(t, func(t *testing.T) {
						for i, got := range d.results(t) {
							require.InDeltaSlice(t, append([]list{c.out}, c.gradients...)[i], got, 1e-6, "result %d is %v", i, got)
						}
					})
				})
			}
		}
	}
}
