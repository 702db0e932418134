package lbfgs

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/search"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
	"gorgonia.org/gorgonia"
)

// costs shows a sum of compiled terms to gonum as one function of a list of weights.
type costs[T graph.Float] struct {
	trainable func(*graph.Builder) gorgonia.Nodes
	store     *graph.Store[T]
	terms     []term[T]
	names     []string // of the parameters that are not frozen
	scratch   [][]T    // as large as each
}

// term is a function whose outputs are a cost and its gradients, with what to run it on.
type term[T graph.Float] struct {
	function *graph.Function[T]
	share    float64
	batches  [][]int
	tables   [][]T
}

func (c *costs[T]) add(b *graph.Builder, inputs gorgonia.Nodes, cost *gorgonia.Node, t term[T]) error {
	if len(b.Buffers()) > 0 {
		b.Failf("L-BFGS cannot keep running statistics such as %q: use another optimiser, or layers.LayerNorm", b.Buffers()[0].Name())
	}
	params := c.trainable(b)
	if b.Err() != nil {
		return b.Err()
	}
	grads, err := graph.Grad(cost, params...)
	if err != nil {
		return err
	}
	var names []string
	for _, w := range params {
		names = append(names, w.Name())
	}
	if c.terms != nil && !slices.Equal(c.names, names) {
		return fmt.Errorf("the parameters were declared as %q, and then as %q", c.names, names)
	}
	if t.function, err = c.store.Compile(b, inputs, append(gorgonia.Nodes{cost}, grads...)); err != nil {
		return err
	}
	c.terms, c.names, c.scratch = append(c.terms, t), names, nil
	for _, w := range params {
		c.scratch = append(c.scratch, make([]T, w.DataSize()))
	}
	return c.checkSteady(t)
}

// checkSteady runs a term a few times, since a line search cannot work with noise.
func (c *costs[T]) checkSteady(t term[T]) error {
	const runs = 4 // since two small masks may happen to be alike
	t.batches = t.batches[:min(1, len(t.batches))]
	var results [runs][]float64
	for run := range runs {
		at := optimize.Location{Gradient: make([]float64, len(c.read()))}
		if err := c.sum(context.Background(), t, &at); err != nil {
			return err
		}
		results[run] = append(at.Gradient, at.F)
		if !floats.Same(results[run], results[0]) {
			return errors.New("L-BFGS needs the same cost each time, but this one is random: leave out dropout, or use another optimiser")
		}
	}
	return nil
}

// evaluate fills in the cost and the gradient for at.X. The cost is the worst if either is not finite,
// or if ctx ends.
func (c *costs[T]) evaluate(ctx context.Context, at *optimize.Location) error {
	at.F = 0
	clear(at.Gradient)
	if err := c.write(at.X); err != nil {
		return err
	}
	for _, t := range c.terms {
		if err := c.sum(ctx, t, at); err != nil {
			return err
		}
	}
	if !search.Finite(at.F+floats.Sum(at.Gradient)) || ctx.Err() != nil {
		at.F = search.Worst
	}
	return nil
}

// sum adds a term's cost and gradient to those that at has.
func (c *costs[T]) sum(ctx context.Context, t term[T], at *optimize.Location) error {
	for _, rows := range t.batches {
		if err := t.function.Run(rows, t.tables...); err != nil || ctx.Err() != nil {
			return err
		}
		at.F += t.share * float64(t.function.Scalar(0))
		gradient := at.Gradient
		for i, values := range c.scratch {
			t.function.Read(1+i, values)
			for j, x := range values {
				gradient[j] += t.share * float64(x)
			}
			gradient = gradient[len(values):]
		}
	}
	return nil
}

func (c *costs[T]) read() (weights []float64) {
	for _, name := range c.names {
		for _, x := range c.store.Get(name) {
			weights = append(weights, float64(x))
		}
	}
	return weights
}

func (c *costs[T]) write(weights []float64) error {
	for i, values := range c.scratch {
		for j := range values {
			values[j] = T(weights[j])
		}
		if err := c.store.Set(c.names[i], values...); err != nil {
			return err
		}
		weights = weights[len(values):]
	}
	return nil
}
