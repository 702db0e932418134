package graph

import (
	"errors"

	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Slice returns a part of x, given a gorgonia.S or nil for each leading axis. A single index, S(i),
// drops its axis; S(i, i+1, 1) keeps it.
//
// Use it for gorgonia.Slice and gorgonia.Unconcat, which return one node for slices that are equal
// modulo 256, and take [0:5:2] to have 2 rows.
func Slice(x *gorgonia.Node, ranges ...tensor.Slice) (n *gorgonia.Node, err error) {
	defer translate.Recover(&err)
	return translate.Slice(x, ranges)
}

// Constant adds a copy of value to g as a constant.
//
// Use it for gorgonia.NewConstant, whose constants are merged if they print alike: large tensors
// that differ only in the middle, or float32(2) and float64(2).
func Constant(g *gorgonia.ExprGraph, value gorgonia.Value) (n *gorgonia.Node, err error) {
	defer translate.Recover(&err)
	if g == nil {
		return nil, errors.New("the graph is nil")
	}
	return translate.Constant(g, value)
}

// LogSumExp returns log Σ exp(x) along an axis, which is dropped; −1 is the last. It does not overflow,
// and x may hold infinities.
//
// Use it for gorgonia.LogSumExp, whose formula is wrong.
func LogSumExp(x *gorgonia.Node, axis int) (n *gorgonia.Node, err error) {
	defer translate.Recover(&err)
	if x == nil {
		return nil, errors.New("the operand is nil")
	}
	b := &Builder{graph: x.Graph(), dtype: x.Dtype()}
	return b.result(b.Squeeze(b.LogSumExp(x, axis), axis))
}

// Fresh returns a node with the value of x that gorgonia takes for no other. Give it to an op that
// gorgonia would merge with another on the same operand, such as LogSoftMax beside SoftMax.
// It costs nothing in compiled code.
func Fresh(x *gorgonia.Node) (n *gorgonia.Node, err error) {
	defer translate.Recover(&err)
	return translate.Fresh(x)
}
