package layers

import (
	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// Dropout zeroes, in training, each element with probability rate and scales the others by
// 1/(1 − rate). When predicting it is x. The rate must be at least 0 and below 1.
func Dropout(b *graph.Builder, x *gorgonia.Node, rate float64) *gorgonia.Node {
	switch {
	case !(rate >= 0 && rate < 1):
		return b.Failf("the dropout rate is %v, but it must be at least 0 and below 1", rate)
	case rate == 0 || b.Mode() != graph.Training:
		return x
	}
	return b.Apply(func(x *gorgonia.Node) (*gorgonia.Node, error) { return graph.Dropout(x, rate) }, x)
}
