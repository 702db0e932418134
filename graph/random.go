package graph

import (
	"errors"
	"fmt"

	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Dropout zeroes each element of x with probability rate and scales the others by 1/(1 − rate),
// with a new mask in each run. Out of training it is x. Each call has a mask of its own, whereas
// gorgonia.Dropout returns its first node for x whatever the rate.
func Dropout(x *gorgonia.Node, rate float64) (n *gorgonia.Node, err error) {
	defer translate.Recover(&err)
	switch {
	case x == nil:
		return nil, errors.New("cannot apply dropout to a nil node")
	case !translate.IsFloat(x.Dtype()):
		return nil, fmt.Errorf("dropout needs float32 or float64, but %s is %v", translate.Describe(x), x.Dtype())
	case !(rate >= 0 && rate < 1):
		return nil, fmt.Errorf("the dropout rate for %s is %v, but it must be at least 0 and below 1", translate.Describe(x), rate)
	}
	mask, err := translate.DropoutMask(x, rate)
	if err != nil {
		return nil, err
	}
	return gorgonia.HadamardProd(x, mask)
}

// Normal declares noise with a mean of 0 and a variance of 1. It is drawn anew in each run, also when predicting.
func (b *Builder) Normal(shape ...int) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node { return b.Do(GaussianRandomNode(b.graph, b.dtype, 0, 1, shape...)) })
}

// Uniform is like [Builder.Normal] for noise that lies evenly from 0 up to, but not including, 1.
func (b *Builder) Uniform(shape ...int) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node { return b.Do(UniformRandomNode(b.graph, b.dtype, 0, 1, shape...)) })
}

// UniformRandomNode declares numbers from low up to, but not including, high that are drawn anew in
// each run. Each call gives a node of its own, whereas gorgonia merges all its random nodes of one
// shape. With no shape it is a scalar.
func UniformRandomNode(g *gorgonia.ExprGraph, dtype tensor.Dtype, low, high float64, shape ...int) (*gorgonia.Node, error) {
	return randomNode(gorgonia.UniformRandomNode, g, dtype, low, high, shape)
}

// GaussianRandomNode is like [UniformRandomNode] for a normal distribution.
func GaussianRandomNode(g *gorgonia.ExprGraph, dtype tensor.Dtype, mean, deviation float64, shape ...int) (*gorgonia.Node, error) {
	return randomNode(gorgonia.GaussianRandomNode, g, dtype, mean, deviation, shape)
}

// BinomialRandomNode is like [UniformRandomNode] for the number of successes in so many trials.
func BinomialRandomNode(g *gorgonia.ExprGraph, dtype tensor.Dtype, trials, probability float64, shape ...int) (*gorgonia.Node, error) {
	return randomNode(gorgonia.BinomialRandomNode, g, dtype, trials, probability, shape)
}

type randomConstructor func(g *gorgonia.ExprGraph, dtype tensor.Dtype, a, b float64, shape ...int) *gorgonia.Node

func randomNode(declare randomConstructor, g *gorgonia.ExprGraph, dtype tensor.Dtype, a, b float64, shape []int) (n *gorgonia.Node, err error) {
	defer translate.Recover(&err)
	if g == nil {
		return nil, errors.New("the graph is nil")
	}
	if err := checkShape(shape); err != nil && len(shape) > 0 {
		return nil, fmt.Errorf("a random node: %w", err)
	}
	return translate.FreshRandom(g, declare(gorgonia.NewGraph(), dtype, a, b, shape...))
}
