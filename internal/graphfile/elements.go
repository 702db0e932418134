package graphfile

import (
	"fmt"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
)

// A constant that grows with the sizes must be a ramp, such as the positions 0, 1, 2, …, or else a corner of the
// same constant for larger sizes, as a causal mask is.

// largestRamp bounds the memory that a few bytes of a file can claim.
const largestRamp = 1 << 24

// elements returns the values of a literal or a constant.
func (b *builder) elements(n ir.Node, e *Elements) ir.Value {
	if e == nil {
		failf("node %d is a constant without elements", len(b.nodes))
	}
	if b.measures {
		b.constants = append(b.constants, n.Shape.Size())
		return ir.NewData[float64](n.Type, 1)
	}
	if e.Table != 0 {
		return b.table(n, e).corner(n.Shape)
	}
	if n.Shape.Size() > largestRamp || len(e.Slopes) != len(n.Shape) {
		failf("node %d cannot be a constant of shape %v", len(b.nodes), n.Shape)
	}
	slopes := make([]float64, len(e.Slopes))
	for axis, slope := range e.Slopes {
		slopes[axis] = b.number(slope)
	}
	return ramp(n.Type, n.Shape, b.number(e.First), slopes)
}

func (b *builder) table(n ir.Node, e *Elements) *Table {
	if e.Table < 1 || e.Table > len(b.tables) {
		failf("there is no table %d", e.Table)
	}
	t := b.tables[e.Table-1]
	if !covers(t.Shape, n.Shape) || n.Type.IsInteger() != (t.Ints != nil) {
		failf("a constant of shape %v is no part of the saved one, of shape %v", n.Shape, ir.Shape(t.Shape))
	}
	return t
}

// wholeTensor returns the name of the tensor of an open file that a constant is all of, if there is one.
// That is read in place, as a weight is.
func (b *builder) wholeTensor(n ir.Node, e *Elements) string {
	if e == nil || e.Table < 1 || e.Table > len(b.tables) {
		return ""
	}
	if t := b.tables[e.Table-1]; t.floats == nil && len(n.Shape) > 0 && n.Shape.Equal(t.Shape) {
		return t.Tensor
	}
	return ""
}

func covers(whole, part []int) bool {
	return slices.EqualFunc(whole, part, func(long, short int) bool { return long >= short })
}

func ramp(t ir.Type, shape ir.Shape, first float64, slopes []float64) ir.Value {
	value := ir.NewData[float64](t, shape.Size())
	for i := range value.Len() {
		x, rest := first, i
		for axis, length := range slices.Backward(shape) {
			x += slopes[axis] * float64(rest%length)
			rest /= length
		}
		if value.Ints != nil {
			value.Ints[i] = int64(x)
		} else {
			value.Floats[i] = x
		}
	}
	return value
}

// asRamp returns the slopes by which value would be a ramp, and whether it is. An axis of length 1 has slope 0.
func asRamp(t ir.Type, shape ir.Shape, value ir.Value) ([]float64, bool) {
	slopes := make([]float64, len(shape))
	for axis, stride := range shape.Strides() {
		slopes[axis] = value.At(stride) - value.At(0)
	}
	return slopes, isSame(value, ramp(t, shape, value.At(0), slopes))
}

func isSame(a, b ir.Value) bool {
	return slices.Equal(a.Ints, b.Ints) && slices.EqualFunc(a.Floats, b.Floats, isSameFloat)
}

func isSameFloat(x, y float64) bool { return math.Float64bits(x) == math.Float64bits(y) }

func newTable(shape ir.Shape, value ir.Value) *Table {
	t := &Table{Shape: shape, Ints: value.Ints, floats: value.Floats}
	t.readAt = func(values []float64, from int) { copy(values, t.floats[from:]) }
	return t
}

func (t *Table) value() ir.Value { return ir.Value{Floats: t.floats, Ints: t.Ints} }

// corner returns the elements whose indices lie within a shape that the table covers.
func (t *Table) corner(shape ir.Shape) ir.Value {
	if shape.Equal(t.Shape) && t.value().Len() > 0 {
		return t.value()
	}
	var value ir.Value
	if t.Ints != nil {
		value.Ints = make([]int64, shape.Size())
	} else {
		value.Floats = make([]float64, shape.Size())
	}
	walk := ir.Walk{Dims: shape, Strides: ir.Shape(t.Shape).Strides()}
	for row := range shape.Rows() {
		part, from := value.Part(row, shape.Cols()), walk.At(row*shape.Cols())
		if t.Ints != nil {
			copy(part.Ints, t.Ints[from:])
		} else {
			t.readAt(part.Floats, from)
		}
	}
	return value
}

// elements finds one description for a constant's values in all the traces.
func (f *fitter) elements(nodes []*ir.Node) *Elements {
	values := make([]ir.Value, len(nodes))
	largest, isFixed := 0, true
	for i, n := range nodes {
		values[i] = f.traces[i].elements(n)
		isFixed = isFixed && n.Shape.Equal(nodes[0].Shape) && isSame(values[i], values[0])
		if n.Shape.Size() > nodes[largest].Shape.Size() {
			largest = i
		}
	}
	if !isFixed {
		if e := f.ramp(nodes, values); e != nil {
			return e
		}
	}
	table := newTable(nodes[largest].Shape, values[largest])
	for i, n := range nodes {
		isCorner := covers(table.Shape, n.Shape) && isSame(table.corner(n.Shape), values[i])
		if !isCorner {
			failf("the values of a constant of shape %v depend on the sizes: compute them in the graph", n.Shape)
		}
	}
	return &Elements{Table: addTable(&f.tables, table)}
}

func (f *fitter) ramp(nodes []*ir.Node, values []ir.Value) *Elements {
	slopes := make([][]float64, len(nodes))
	for i, n := range nodes {
		var isRamp bool
		if slopes[i], isRamp = asRamp(n.Type, n.Shape, values[i]); !isRamp {
			return nil
		}
	}
	e := &Elements{First: f.number(func(i int) float64 { return values[i].At(0) })}
	for axis := range nodes[0].Shape {
		longer := max(0, slices.IndexFunc(nodes, func(n *ir.Node) bool { return n.Shape[axis] > 1 }))
		e.Slopes = append(e.Slopes, f.number(func(i int) float64 {
			if nodes[i].Shape[axis] == 1 { // any slope will do
				return slopes[longer][axis]
			}
			return slopes[i][axis]
		}))
	}
	return e
}

// addTable returns the number of the table that equals t, and adds t if there is none.
func addTable(tables *[]*Table, t *Table) int {
	for i, known := range *tables {
		if slices.Equal(known.Shape, t.Shape) && isSame(known.value(), t.value()) {
			return i + 1
		}
	}
	if t.Ints == nil {
		t.Tensor = fmt.Sprint(TablePrefix, len(*tables)+1)
	}
	*tables = append(*tables, t)
	return len(*tables)
}
