package main

import "math"

// x86 emits AVX2 or AVX-512, by the size of the vectors.
type x86 struct{ *code }

func (v x86) packed(name, dst, x, y string) {
	v.emit("%sP%s %s, %s, %s", name, v.precision.suffix, y, x, dst)
}

func (v x86) move(dst, x string) { v.emit("VMOVUP%s %s, %s", v.precision.suffix, x, dst) }
func (v x86) broadcast(dst, at string) {
	v.emit("VBROADCASTS%s %s, %s", v.precision.suffix, at, dst)
}

func (v x86) loadRow(dsts []string, base string) {
	for i, dst := range dsts {
		v.move(dst, memory(i*v.bytes, base))
	}
}

func (v x86) storeFirst(at, x string) { v.emit("VMOVS%s X%s, %s", v.precision.suffix, x[1:], at) }

func (v x86) zero(dst string)      { v.packed("VXOR", dst, dst, dst) }
func (v x86) sqrt(dst, x string)   { v.emit("VSQRTP%s %s, %s", v.precision.suffix, x, dst) }
func (v x86) add(dst, x, y string) { v.packed("VADD", dst, x, y) }
func (v x86) sub(dst, x, y string) { v.packed("VSUB", dst, x, y) }
func (v x86) mul(dst, x, y string) { v.packed("VMUL", dst, x, y) }
func (v x86) div(dst, x, y string) { v.packed("VDIV", dst, x, y) }
func (v x86) and(dst, x, y string) { v.packed("VAND", dst, x, y) }
func (v x86) or(dst, x, y string)  { v.packed("VOR", dst, x, y) }

func (v x86) negate(dst, x string) { v.packed("VXOR", dst, x, v.number(math.Copysign(0, -1))) }

func (v x86) addProduct(dst, x, y string) { v.packed("VFMADD231", dst, x, y) }
func (v x86) subProduct(dst, x, y string) { v.packed("VFNMADD231", dst, x, y) }
func (v x86) mulAdd(dst, x, y string)     { v.packed("VFMADD213", dst, x, y) }

func (v x86) addMultiples(sums []string, at string, vectors []string, scratch string) {
	v.broadcast(scratch, at)
	for i, sum := range sums {
		v.addProduct(sum, scratch, vectors[i])
	}
}

func (v x86) atLeast(dst, bound, x string) { v.packed("VMAX", dst, bound, x) }
func (v x86) atMost(dst, bound, x string)  { v.packed("VMIN", dst, bound, x) }

// maximum takes two VMAX, since one keeps a NaN in its last operand only.
func (v x86) maximum(dst, x, y, scratch string) {
	v.packed("VMAX", scratch, y, x)
	v.packed("VMAX", dst, x, y)
	v.or(dst, dst, scratch)
}

func (v x86) addInt(dst, x, y string) {
	v.emit("VPADD%s %s, %s, %s", v.precision.intSuffix, y, x, dst)
}

func (v x86) shiftLeft(dst, x string, bits int) {
	v.emit("VPSLL%s $%d, %s, %s", v.precision.intSuffix, bits, x, dst)
}

func (v x86) shiftRight(dst, x string, bits int) {
	v.emit("VPSRL%s $%d, %s, %s", v.precision.intSuffix, bits, x, dst)
}

func (v x86) where(dst, x string, p predicate, y, value string) {
	if v.bytes == 64 {
		// One line, so that interleaving cannot part the two uses of K1.
		v.emit("VCMPP%s $%d, %s, %s, K1; VMOVUP%[1]s.Z %[5]s, K1, %s", v.precision.suffix, p, y, x, value, dst)
		return
	}
	v.emit("VCMPP%s $%d, %s, %s, %s", v.precision.suffix, p, y, x, dst)
	v.and(dst, dst, value)
}

func (v x86) loadMasked(dst, mask, at string) {
	if v.bytes == 64 {
		v.emit("VPTESTM%s %s, %[2]s, K1", v.precision.intSuffix, mask)
		v.emit("VMOVUP%s.Z %s, K1, %s", v.precision.suffix, at, dst)
		return
	}
	v.emit("VMASKMOVP%s %s, %s, %s", v.precision.suffix, at, mask, dst)
}

func (v x86) gate(dst, x, sign string) {
	if v.bytes == 64 {
		v.emit("VPTESTNM%s %s, %s, K1", v.precision.intSuffix, v.number(math.Copysign(0, -1)), sign)
		v.emit("VMOVUP%s.Z %s, K1, %s", v.precision.suffix, x, dst)
		return
	}
	v.emit("VBLENDVP%s %s, %s, %s, %s", v.precision.suffix, sign, v.number(0), x, dst)
}

func (v x86) scaleSubnormal(x, e, scratch, _ string) {
	p := v.precision
	smallest := v.number(math.Ldexp(1, 1-p.bias))
	v.where(scratch, x, less, smallest, v.number(float64(p.mantissa)))
	v.sub(e, e, scratch)
	v.where(scratch, x, less, smallest, v.number(math.Ldexp(1, p.mantissa)-1))
	v.addProduct(x, x, scratch)
}

func (v x86) swap(dst, x string, bytes int) {
	const neighbours, pairs = 0xb1, 0x4e
	switch {
	case bytes == 4:
		v.emit("VSHUFPS $%d, %s, %[2]s, %s", neighbours, x, dst)
	case bytes == 8:
		v.emit("VSHUFPS $%d, %s, %[2]s, %s", pairs, x, dst)
	case v.bytes == 32:
		v.emit("VPERM2F128 $1, %s, %[1]s, %s", x, dst)
	case bytes == 16:
		v.emit("VSHUFF32X4 $%d, %s, %[2]s, %s", neighbours, x, dst)
	default:
		v.emit("VSHUFF32X4 $%d, %s, %[2]s, %s", pairs, x, dst)
	}
}
