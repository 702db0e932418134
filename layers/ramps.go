package layers

import (
	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// Ramps is the piecewise-linear encoding of Gorishniy et al. (2022). edges has a rising list for each
// column of x, which may be empty. Each pair of neighbours in a list gives one output, which climbs
// from 0 to 1 as the column goes from the lower to the higher.
func Ramps(b *graph.Builder, x *gorgonia.Node, edges [][]float64) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		if x.Dims() != 2 || x.Shape()[1] != len(edges) {
			return b.Failf("there are edges for %d columns, but the input has shape %v", len(edges), []int(x.Shape()))
		}
		var columns []int
		var lows, slopes []float64
		for column, own := range edges {
			for i := 1; i < len(own); i++ {
				if !(own[i] > own[i-1]) {
					return b.Failf("the edges of column %d must rise, but %v follows %v", column+1, own[i], own[i-1])
				}
				columns, lows, slopes = append(columns, column), append(lows, own[i-1]), append(slopes, 1/(own[i]-own[i-1]))
			}
		}
		count := len(columns)
		picker := make([]float64, len(edges)*count)
		for i, column := range columns {
			picker[column*count+i] = 1
		}
		picked, one := b.MatMul(x, b.Table(picker, len(edges), count)), b.Const(1)
		rise := b.Mul(b.Sub(picked, b.Table(lows, count)), b.Table(slopes, count))
		return b.Sub(one, ReLU(b, b.Sub(one, ReLU(b, rise))))
	}, x)
}
