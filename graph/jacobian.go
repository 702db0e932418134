package graph

import (
	"errors"

	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// maxJacobianRows bounds the graph, which grows by one reverse sweep for each row.
const maxJacobianRows = 10_000

// Jacobian declares the matrix whose row i is the gradient of y's element i with respect to x, both
// counted in row-major order. The Jacobian of a gradient is the Hessian.
// It takes one sweep for each element of y, of which there may be 10,000.
func Jacobian(y, x *gorgonia.Node) (*gorgonia.Node, error) {
	if y == nil || x == nil || y.Graph() == nil {
		return nil, errors.New("cannot differentiate a nil node, or with respect to one")
	}
	b := &Builder{graph: y.Graph(), dtype: y.Dtype()}
	size := y.DataSize()
	if size > maxJacobianRows {
		b.Failf("%s has over %d elements, too many for a Jacobian", translate.Describe(y), maxJacobianRows)
	}
	flat := b.Reshape(y, size)
	var rows gorgonia.Nodes
	for i := 0; i < size && b.Err() == nil; i++ {
		grads, err := differentiate(b.Try(func() *gorgonia.Node { return b.Do(Slice(flat, gorgonia.S(i))) }), gorgonia.Nodes{x})
		if b.Do(nil, err); err == nil {
			rows = append(rows, b.Reshape(grads[0], 1, x.DataSize()))
		}
	}
	jacobian := b.declare(func() (*gorgonia.Node, error) {
		if size == 1 {
			return rows[0], nil
		}
		return gorgonia.Concat(0, rows...)
	}, rows...)
	return b.result(jacobian)
}
