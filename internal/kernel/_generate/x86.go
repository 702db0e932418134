package main

import (
	"fmt"
	"math"
)

// tier is an x86 vector instruction set.
type tier struct {
	name      string
	letter    string // of its registers
	bytes     int
	registers int
	vectors   int // in a row of the widest tile
}

// spare returns the i'th register that no tile occupies.
func (t tier) spare(i int) string { return t.reg(maxRows*t.vectors + i) }

func (t tier) spares() int { return t.registers - maxRows*t.vectors }

func (t tier) reg(i int) string { return fmt.Sprint(t.letter, i) }

// vector emits vector instructions. The destination comes first. Operands are registers, but the
// last may be memory.
type vector struct {
	*file
	lines []string
}

func (v *vector) emit(format string, args ...any) {
	v.lines = append(v.lines, fmt.Sprintf(format, args...))
}

func (v *vector) packed(name, dst, x, y string) {
	v.emit("%sP%s %s, %s, %s", name, v.precision.suffix, y, x, dst)
}

func (v *vector) move(dst, x string) { v.emit("VMOVUP%s %s, %s", v.precision.suffix, x, dst) }
func (v *vector) broadcast(dst, at string) {
	v.emit("VBROADCASTS%s %s, %s", v.precision.suffix, at, dst)
}
func (v *vector) zero(dst string)      { v.packed("VXOR", dst, dst, dst) }
func (v *vector) sqrt(dst, x string)   { v.emit("VSQRTP%s %s, %s", v.precision.suffix, x, dst) }
func (v *vector) add(dst, x, y string) { v.packed("VADD", dst, x, y) }
func (v *vector) sub(dst, x, y string) { v.packed("VSUB", dst, x, y) }
func (v *vector) mul(dst, x, y string) { v.packed("VMUL", dst, x, y) }
func (v *vector) div(dst, x, y string) { v.packed("VDIV", dst, x, y) }
func (v *vector) and(dst, x, y string) { v.packed("VAND", dst, x, y) }
func (v *vector) or(dst, x, y string)  { v.packed("VOR", dst, x, y) }

func (v *vector) negate(dst, x string) { v.packed("VXOR", dst, x, v.number(math.Copysign(0, -1))) }

// addProduct is dst += x·y, subProduct is dst −= x·y, and mulAdd is dst = dst·x + y.
func (v *vector) addProduct(dst, x, y string) { v.packed("VFMADD231", dst, x, y) }
func (v *vector) subProduct(dst, x, y string) { v.packed("VFNMADD231", dst, x, y) }
func (v *vector) mulAdd(dst, x, y string)     { v.packed("VFMADD213", dst, x, y) }

// atLeast and atMost limit x by a bound that is not NaN. A NaN in x stays.
func (v *vector) atLeast(dst, bound, x string) { v.packed("VMAX", dst, bound, x) }
func (v *vector) atMost(dst, bound, x string)  { v.packed("VMIN", dst, bound, x) }

// maximum gives NaN if either operand is NaN, which one VMAX does for its last operand only.
func (v *vector) maximum(dst, x, y, scratch string) {
	v.packed("VMAX", scratch, y, x)
	v.packed("VMAX", dst, x, y)
	v.or(dst, dst, scratch)
}

func (v *vector) addInt(dst, x, y string) {
	v.emit("VPADD%s %s, %s, %s", v.precision.intSuffix, y, x, dst)
}

func (v *vector) shiftLeft(dst, x string, bits int) {
	v.emit("VPSLL%s $%d, %s, %s", v.precision.intSuffix, bits, x, dst)
}

func (v *vector) shiftRight(dst, x string, bits int) {
	v.emit("VPSRL%s $%d, %s, %s", v.precision.intSuffix, bits, x, dst)
}

// predicate is a comparison, by its x86 code.
type predicate int

const (
	equal        predicate = 0x00
	notEqual     predicate = 0x04
	less         predicate = 0x11
	lessEq       predicate = 0x12
	notGreaterEq predicate = 0x19
	greaterEq    predicate = 0x1d
	greater      predicate = 0x1e
)

// where sets dst to value in the lanes where x and y satisfy p, and to 0 in the others.
func (v *vector) where(dst, x string, p predicate, y, value string) {
	if v.bytes == 64 {
		// One line, so that interleaving cannot part the two uses of K1.
		v.emit("VCMPP%s $%d, %s, %s, K1; VMOVUP%[1]s.Z %[5]s, K1, %s", v.precision.suffix, p, y, x, value, dst)
		return
	}
	v.emit("VCMPP%s $%d, %s, %s, %s", v.precision.suffix, p, y, x, dst)
	v.and(dst, dst, value)
}

// loadMasked loads the lanes where mask is set, clears the others, and touches no other memory.
func (v *vector) loadMasked(dst, mask, at string) {
	if v.bytes == 64 {
		v.emit("VPTESTM%s %s, %[2]s, K1", v.precision.intSuffix, mask)
		v.emit("VMOVUP%s.Z %s, K1, %s", v.precision.suffix, at, dst)
		return
	}
	v.emit("VMASKMOVP%s %s, %s, %s", v.precision.suffix, at, mask, dst)
}

// gate sets dst to x, but to 0 in the lanes where sign has its sign bit set.
func (v *vector) gate(dst, x, sign string) {
	if v.bytes == 64 {
		v.emit("VPTESTNM%s %s, %s, K1", v.precision.intSuffix, v.number(math.Copysign(0, -1)), sign)
		v.emit("VMOVUP%s.Z %s, K1, %s", v.precision.suffix, x, dst)
		return
	}
	v.emit("VBLENDVP%s %s, %s, %s, %s", v.precision.suffix, sign, v.number(0), x, dst)
}

// swap exchanges each run of so many bytes with its neighbour.
func (v *vector) swap(dst, x string, bytes int) {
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
