package compile

import (
	"cmp"
	"fmt"
	"unsafe"

	"github.com/xigua-nn/xigua/internal/ir"
	"golang.org/x/sys/cpu"
)

// plainLoop returns Go code for some rows of a node for which there is no kernel.
func (p *Plan[T]) plainLoop(n *ir.Node, rows interval) func() {
	switch n.Op {
	case ir.Take:
		return p.take(n, rows)
	case ir.Put:
		return p.put(n, rows)
	case ir.PickRows:
		return p.pickRows(n, rows)
	case ir.AddRows:
		return p.addRows(n, rows)
	case ir.Export:
		return p.export(n, rows)
	case ir.Call:
		if isNoise(n) {
			return p.noise(n, rows)
		}
		return p.call(n)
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

func isNoise(n *ir.Node) bool { return n.Op == ir.Call && n.Function.NoiseKey != nil }

func (p *Plan[T]) noise(n *ir.Node, rows interval) func() {
	to := p.mem.of[n.ID]
	inPairs := p.target.size == 4 && to.cols%2 == 0 && !cpu.IsBigEndian
	return func() {
		key, before := n.Function.NoiseKey()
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

// call hands a function its arguments in float64. Its first error fails the run.
func (p *Plan[T]) call(n *ir.Node) func() {
	largest, args := n.Shape.Size(), make([][]float64, len(n.Args))
	for i, arg := range n.Args {
		largest, args[i] = max(largest, arg.Shape.Size()), make([]float64, arg.Shape.Size())
	}
	result, numbers := make([]float64, n.Shape.Size()), make([]T, largest)
	return func() {
		defer func() {
			if r := recover(); r != nil {
				p.failure = cmp.Or(p.failure, fmt.Errorf("%s panicked: %v", n.Function.Name, r))
			}
		}()
		for i, arg := range n.Args {
			p.mem.of[arg.ID].Read(numbers)
			convertInto(args[i], numbers)
		}
		clear(result)
		if err := n.Function.Run(result, args); err != nil {
			p.failure = cmp.Or(p.failure, fmt.Errorf("%s: %w", n.Function.Name, err))
		}
		convertInto(numbers[:len(result)], result)
		p.mem.of[n.ID].Write(numbers)
	}
}

// convertInto fills to from the start of from.
func convertInto[To, From Float](to []To, from []From) {
	for i, x := range from[:len(to)] {
		to[i] = To(x)
	}
}
