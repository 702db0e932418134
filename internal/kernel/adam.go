package kernel

import (
	"math"
	"unsafe"
)

// Adam holds the operands of AdamStep, which does, with the tile as g and operand A as w,
//
//	m = Beta1·m + g
//	v = Beta2·v + g²
//	w = Keep·w + Rate·m/(√v + Epsilon)
//
// Other instructions could do the same, but the CPU's multipliers would idle while it divides.
// The assembly instead puts the last line off, and does it between the terms of the next Gemm. It is
// complete when the sweep ends.
//
// M and V lie like A, whose rows must follow each other. The padding in those rows may change.
type Adam[T Float] struct {
	M, V                              []T
	Beta1, Beta2, Epsilon, Rate, Keep *T
}

// adamOperands is an Adam as the assembly reads it.
type adamOperands struct {
	m, v    unsafe.Pointer
	roots   unsafe.Pointer // room for one tile
	scalars [5]unsafe.Pointer
}

func (p *Program[T]) encodeAdam(d *Adam[T], offset int) unsafe.Pointer {
	if p.roots == nil {
		p.roots = Aligned[T](MaxRows * maxWidth)
	}
	e := &adamOperands{m: unsafe.Pointer(&d.M[offset]), v: unsafe.Pointer(&d.V[offset]), roots: unsafe.Pointer(&p.roots[0])}
	for i, scalar := range []*T{d.Beta1, d.Beta2, d.Epsilon, d.Rate, d.Keep} {
		e.scalars[i] = unsafe.Pointer(scalar)
	}
	return unsafe.Pointer(e)
}

// adamStep is the twin of AdamStep, for row r of the tile.
func (m *machine[T]) adamStep(in *encoded, r int, g []T) {
	d, sums, squares := (*adamOperands)(in.b.base), in.a, in.a
	sums.base, squares.base = d.m, d.v
	ms, vs, ws := m.numbers(&sums, r, len(g)), m.numbers(&squares, r, len(g)), m.numbers(&in.a, r, len(g))
	scalar := func(i int) T { return *(*T)(d.scalars[i]) }
	beta1, beta2, epsilon, rate, keep := scalar(0), scalar(1), scalar(2), scalar(3), scalar(4)
	for i, g := range g {
		ms[i], vs[i] = beta1*ms[i]+g, beta2*vs[i]+g*g
		ws[i] = keep*ws[i] + rate*(ms[i]/(T(math.Sqrt(float64(vs[i])))+epsilon))
	}
}
