package compile

import (
	"cmp"
	"fmt"
	"unsafe"

	"github.com/xigua-nn/xigua/internal/ir"
	"golang.org/x/sys/cpu"
)

// sharesRows reports whether the Go code for a node can do some of its rows alone.
func sharesRows(n *ir.Node) bool {
	return !n.Type.IsInteger() && (n.Op != ir.Call || isNoise(n) || isIndexing(n) || isAttention(n))
}

// goCode returns Go code for some rows of a node for which there is no kernel.
func (p *Plan[T]) goCode(n *ir.Node, rows interval) func() {
	switch {
	case n.Op == ir.Input:
		return p.gatherInts(n)
	case n.Op == ir.Move || n.Op == ir.Export && n.Attr != nil:
		return p.move(n, rows)
	case n.Op == ir.Export:
		return p.export(n, rows)
	case n.Op == ir.AssignRows:
		return p.assignRows(n, rows)
	case isNoise(n):
		return p.noise(n, rows)
	case isAttention(n):
		return p.attend(n, rows)
	case isIndexing(n):
		return indexingCode[T](n)(p, n, rows)
	case n.Op == ir.Call:
		return p.call(n)
	case n.Type.IsInteger(): // all that is left to do with them is to copy them
		to, from := p.mem.of[n.ID], p.mem.of[n.Args[0].ID]
		return func() { to.copyFrom(from) }
	}
	to, x, y := p.mem.of[n.ID], p.rowReader(n.Args[0], n.Shape.Cols()), p.rowReader(n.Args[len(n.Args)-1], n.Shape.Cols())
	return func() {
		for row := rows.from; row < rows.to; row++ {
			xs, ys, result := x(row), y(row), to.row(row)
			for i := range result {
				result[i] = T(n.Op.Apply(float64(xs[i]), float64(ys[i])))
			}
		}
	}
}

// rowReader returns a function that gives a row of n, broadcast to so many columns.
func (p *Plan[T]) rowReader(n *ir.Node, cols int) func(row int) []T {
	m, values := p.mem.of[n.ID], make([]T, cols)
	return func(row int) []T {
		first := T(n.Value)
		if m != nil {
			m.readRow(min(row, m.rows-1), values)
			first = values[0]
		}
		for i := 0; (m == nil || m.cols < cols) && i < cols; i++ {
			values[i] = first
		}
		return values
	}
}

func isNoise(n *ir.Node) bool { return n.Op == ir.Call && n.Function().NoiseKey != nil }

func (p *Plan[T]) noise(n *ir.Node, rows interval) func() {
	to := p.mem.of[n.ID]
	inPairs := p.target.size == 4 && to.cols%2 == 0 && !cpu.IsBigEndian
	return func() {
		key, before := n.Function().NoiseKey()
		for row := rows.from; row < rows.to; row++ {
			result, first := to.row(row), before+row*to.cols
			if inPairs && first%2 == 0 {
				pairs := unsafe.Slice((*uint64)(unsafe.Pointer(&result[0])), len(result)/2)
				for i := range pairs {
					pairs[i] = ir.NoisePair(key, first/2+i)
				}
				continue
			}
			for i := range result {
				result[i] = T(ir.NoiseAt(key, first+i))
			}
		}
	}
}

// call hands a function its floats in float64. Its first error fails the run.
func (p *Plan[T]) call(n *ir.Node) func() {
	// An integer matrix lies as the evaluator wants it.
	room := func(n *ir.Node) ir.Value {
		if n.Type.IsInteger() {
			return ir.Value{}
		}
		return ir.NewData[float64](n.Type, n.Shape.Size())
	}
	eval, to, result := n.Evaluator(), p.mem.of[n.ID], room(n)
	args := make([]ir.Value, len(n.Args))
	for i, arg := range n.Args {
		args[i] = room(arg)
	}
	return func() {
		defer func() {
			if r := recover(); r != nil {
				p.failure = cmp.Or(p.failure, fmt.Errorf("%s panicked: %v", n.Function().Name, r))
			}
		}()
		for i, arg := range n.Args {
			m := p.mem.of[arg.ID]
			args[i].Ints = m.ints
			m.ReadAt(args[i].Floats, 0)
		}
		result.Ints = to.ints
		result.Clear()
		if err := eval(result, args); err != nil && p.failure == nil {
			p.failure = err
		}
		to.WriteAt(result.Floats, 0)
	}
}
