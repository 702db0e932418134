package book

import (
	"cmp"
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"
)

// grid says how one of the derivation's matrices lies in a node.
type grid struct {
	rows, cols int
	transposed bool
}

// gridOf reads n as a matrix of so many rows, if it can be one. A square does not show which way
// round it lies, so the caller says that.
func gridOf(n *gorgonia.Node, rows int, squareIsTransposed bool) (grid, bool) {
	height, width := sides(n)
	switch {
	case height == rows && (width != rows || !squareIsTransposed):
		return grid{rows, width, false}, true
	case width == rows:
		return grid{rows, height, rows > 1 && height > 1}, true
	}
	return grid{}, false
}

// sides takes a vector or a scalar for one row.
func sides(n *gorgonia.Node) (height, width int) {
	if n.Dims() < 2 {
		return 1, size(n)
	}
	return n.Shape()[0], n.Shape()[1]
}

func (g grid) index(row, col int) int {
	if g.transposed {
		return col*g.rows + row
	}
	return row*g.cols + col
}

func (g grid) matrix(values []float64) [][]float64 {
	matrix := make([][]float64, g.rows)
	for row := range matrix {
		matrix[row] = make([]float64, g.cols)
		for col := range g.cols {
			matrix[row][col] = values[g.index(row, col)]
		}
	}
	return matrix
}

func (g grid) flatten(matrix [][]float64) []float64 {
	values := make([]float64, g.rows*g.cols)
	for row := range g.rows {
		for col := range g.cols {
			values[g.index(row, col)] = matrix[row][col]
		}
	}
	return values
}

// layout is one way to read a graph's nodes: samples by values, and inputs by units.
type layout struct {
	x, y    grid
	weights []grid
}

// layouts lists the readings that the shapes allow.
func (g Graph) layouts() (found []layout, failure error) {
	furthest := -1
	for _, samplesInColumns := range []bool{false, true} {
		for _, unitsInRows := range []bool{false, true} {
			l, err := g.layout(samplesInColumns, unitsInRows)
			switch {
			case err == nil && !slices.ContainsFunc(found, l.equal):
				found = append(found, l)
			case err != nil && len(l.weights) > furthest: // the reading that got furthest is the intended one
				furthest, failure = len(l.weights), err
			}
		}
	}
	if found != nil {
		return found, nil
	}
	return nil, failure
}

func (l layout) equal(other layout) bool {
	return l.x == other.x && l.y == other.y && slices.Equal(l.weights, other.weights)
}

func (g Graph) layout(samplesInColumns, unitsInRows bool) (l layout, err error) {
	samples, width := sides(g.X)
	if samplesInColumns {
		samples = width
	}
	l.x, _ = gridOf(g.X, samples, samplesInColumns)
	units := l.x.cols
	for i, layer := range g.Layers {
		weights, ok := gridOf(layer.Weights, units, unitsInRows)
		if !ok {
			return l, fmt.Errorf("layer %d has %d inputs, which does not fit %s; the layers must be listed from X to the output", i+1, units, describe(layer.Weights))
		}
		l.weights, units = append(l.weights, weights), weights.cols
		if offset := cmp.Or(layer.Threshold, layer.Bias); offset != nil && size(offset) != units {
			return l, fmt.Errorf("layer %d needs one threshold or bias for each of its %d units, but has %s", i+1, units, describe(offset))
		}
	}
	if l.y, _ = gridOf(g.Y, samples, samplesInColumns); l.y.cols != units {
		return l, fmt.Errorf("%s does not hold %d outputs for each of %d samples", describe(g.Y), units, samples)
	}
	return l, nil
}
