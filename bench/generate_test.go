package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

// BenchmarkGenerate times one token of the gpt workload after a prompt. It does so in turn with one pass over
// as many weights, the product of a row with one matrix, and reports the ratio.
func BenchmarkGenerate(b *testing.B) {
	const tokens = 32 // after each prompt
	for _, c := range []struct{ capacity, held int }{{128, 16}, {32768, 16}, {32768, 256}, {32768, 2048}} {
		b.Run(fmt.Sprintf("capacity-%d/held-%d", c.capacity, c.held), func(b *testing.B) {
			s := train.NewSession[float32](1)
			generate := s.Function(func(b *graph.Builder) *gorgonia.Node { return gpt(c.capacity)(b, b.Ints("tokens", "1, steps")) })
			product := s.Function(func(b *graph.Builder) *gorgonia.Node {
				return layers.Linear(b, "all", b.Ones(1, gptWidth), gptWeights/gptWidth)
			})
			token, prompt := graph.Tensors{"tokens": graph.NewTensor([]int{7}, 1, 1)}, graph.Tensors{"tokens": graph.NewTensor(make([]int, 16), 1, -1)}
			var logits, sums graph.Tensor
			var generating, passing time.Duration
			timeOf := func(f *train.Function[float32], output *graph.Tensor) time.Duration {
				require.NoError(b, f.RunInto(output, token))
				elapsed, err := timeCalls(tokens, func() error { return f.RunInto(output, token) })
				require.NoError(b, err)
				return elapsed
			}
			for b.Loop() {
				generate.Reset()
				for range c.held / 16 {
					require.NoError(b, generate.RunInto(&logits, prompt))
				}
				generating += timeOf(generate, &logits)
				passing += timeOf(product, &sums)
			}
			b.ReportMetric(float64(generating)/float64(tokens*b.N), "ns/op")
			b.ReportMetric(float64(generating)/float64(passing), "passes")
		})
	}
}
