package graph

import (
	"errors"
	"fmt"

	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// AveragePool1D averages windows along the last axis of x, whose axes are batch, channel, height
// and width. Padding counts as zeros. Use it for gorgonia.AveragePool1D, which declares a max pool.
// Run it with [NewMachine]: gorgonia's own machines divide by the width of x, not of the window.
func AveragePool1D(x *gorgonia.Node, kernel, pad, stride int) (n *gorgonia.Node, err error) {
	defer translate.Recover(&err)
	switch {
	case x == nil:
		return nil, errors.New("cannot pool a nil node")
	case kernel < 1:
		return nil, fmt.Errorf("cannot pool %s with a window of %d", translate.Describe(x), kernel)
	}
	return gorgonia.AveragePool2D(x, tensor.Shape{1, kernel}, []int{0, pad}, []int{1, stride})
}
