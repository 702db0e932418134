package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// neon emits Arm's Advanced SIMD. Its instructions take no memory operands, so it keeps two
// registers to itself to load them into.
type neon struct{ *code }

const neonTemp, neonOtherTemp = "V30", "V31"

// opcodes encodes the instructions that Go's assembler lacks, for lanes of 4 bytes and with every
// register 0. A few that it has are here too, so that their kin are all written one way.
var opcodes = map[string]uint32{
	"fadd": 0x4e20d400, "fsub": 0x4ea0d400, "fmul": 0x6e20dc00, "fdiv": 0x6e20fc00,
	"fmla": 0x4e20cc00, "fmls": 0x4ea0cc00, "fmax": 0x4e20f400, "fmin": 0x4ea0f400,
	"fcmeq": 0x4e20e400, "fcmge": 0x6e20e400, "fcmgt": 0x6ea0e400,
	"fsqrt": 0x6ea1f800, "fneg": 0x6ea0f800, "ucvtf": 0x6e21d800,
	"add": 0x4ea08400, "cmtst": 0x4ea08c00, "zip1": 0x4e803800, "zip2": 0x4e807800,
}

// bitwiseOpcodes are those that know no lanes.
var bitwiseOpcodes = map[string]uint32{"and": 0x4e201c00, "bic": 0x4e601c00, "orr": 0x4ea01c00, "bit": 0x6ea01c00}

const (
	fmlaByElement = 0x4f801000
	cmltZero      = 0x4ea0a800
	wideLanes     = 1 << 22 // turns an opcode for lanes of 4 bytes into that for 8
)

// word emits an instruction by its encoding, with Arm's notation for it in a comment.
func (v neon) word(opcode uint32, comment string, registers ...string) {
	for i, register := range registers {
		n, err := strconv.Atoi(register[1:])
		if err != nil {
			panic("not a register: " + register)
		}
		opcode |= uint32(n) << []int{0, 5, 16}[i]
	}
	v.emit("WORD $%#08x // %s", opcode, strings.ToLower(comment))
}

// sized returns opcode for the file's precision, and Arm's name for that arrangement of lanes.
func (v neon) sized(opcode uint32) (uint32, string) {
	if v.precision.size == 8 {
		return opcode | wideLanes, ".2d"
	}
	return opcode, ".4s"
}

// op emits the named instruction. Its last operand may be memory.
func (v neon) op(name string, operands ...string) {
	defer v.join(len(v.lines))
	opcode, lanes := v.sized(opcodes[name])
	if bitwise, ok := bitwiseOpcodes[name]; ok {
		opcode, lanes = bitwise, ".16b"
	}
	last := len(operands) - 1
	operands[last] = v.loaded(operands[last], neonTemp)
	v.word(opcode, name+" "+strings.Join(operands, lanes+", ")+lanes, operands...)
}

// loaded returns a register that holds x: x itself, or else temp.
func (v neon) loaded(x, temp string) string {
	if !isMemory(x) {
		return x
	}
	v.emit("FMOVQ %s, %s", v.address(x, v.bytes), floating(temp))
	return temp
}

// floating is the name that Go's loads and stores have for a vector register.
func floating(register string) string { return "F" + register[1:] }

// arranged is the name that Go has for a register with lanes of the file's precision.
func (v neon) arranged(register string) string {
	return fmt.Sprintf("%s.%s%d", register, v.precision.suffix, v.bytes/v.precision.size)
}

func (v neon) move(dst, x string) {
	switch {
	case isMemory(dst):
		v.emit("FMOVQ %s, %s", floating(x), v.address(dst, v.bytes))
	case isMemory(x):
		v.loaded(x, dst)
	default:
		v.emit("VMOV %s.B16, %s.B16", x, dst)
	}
}

func (v neon) loadRow(dsts []string, base string) {
	for i := 0; i < len(dsts); i += 2 {
		if at := memory(i*v.bytes, base); i+1 < len(dsts) {
			v.emit("FLDPQ %s, (%s, %s)", at, floating(dsts[i]), floating(dsts[i+1]))
		} else {
			v.move(dsts[i], at)
		}
	}
}

func (v neon) loadFirst(dst, at string) {
	v.emit("FMOV%s %s, %s", v.precision.suffix, v.address(at, v.precision.size), floating(dst))
}

func (v neon) storeFirst(at, x string) {
	v.emit("FMOV%s %s, %s", v.precision.suffix, floating(x), v.address(at, v.precision.size))
}

func (v neon) broadcast(dst, at string) {
	if base := strings.TrimPrefix(at, "0"); onlyBase.MatchString(base) { // all that LD1R can address
		v.emit("VLD1R %s, [%s]", base, v.arranged(dst))
		return
	}
	v.loadFirst(dst, at)
	v.emit("VDUP %s.%s[0], %s", dst, v.precision.suffix, v.arranged(dst))
}

// loadMasked goes lane by lane, since NEON has no masked load.
func (v neon) loadMasked(dst, mask, at string) {
	done := fmt.Sprint("masked", len(v.lines))
	v.zero(dst)
	for lane := range v.bytes / v.precision.size {
		v.emit("VMOV %s.%s[%d], %s", mask, v.precision.suffix, lane, armTemp)
		v.jumpIfZero(armTemp, done)
		v.emit("MOVD $%d%s, %s", lane*v.precision.size, at, armTemp)
		v.emit("VLD1 (%s), %s.%s[%d]", armTemp, dst, v.precision.suffix, lane)
	}
	v.label(done)
}

func (v neon) zero(dst string)             { v.emit("VMOVI $0, %s.B16", dst) }
func (v neon) negate(dst, x string)        { v.op("fneg", dst, x) }
func (v neon) sqrt(dst, x string)          { v.op("fsqrt", dst, x) }
func (v neon) add(dst, x, y string)        { v.op("fadd", dst, x, y) }
func (v neon) sub(dst, x, y string)        { v.op("fsub", dst, x, y) }
func (v neon) mul(dst, x, y string)        { v.op("fmul", dst, x, y) }
func (v neon) div(dst, x, y string)        { v.op("fdiv", dst, x, y) }
func (v neon) and(dst, x, y string)        { v.op("and", dst, x, y) }
func (v neon) or(dst, x, y string)         { v.op("orr", dst, x, y) }
func (v neon) addInt(dst, x, y string)     { v.op("add", dst, x, y) }
func (v neon) addProduct(dst, x, y string) { v.op("fmla", dst, x, y) }
func (v neon) subProduct(dst, x, y string) { v.op("fmls", dst, x, y) }

// FMAX and FMIN keep a NaN in either operand.
func (v neon) atLeast(dst, bound, x string) { v.op("fmax", dst, bound, x) }
func (v neon) atMost(dst, bound, x string)  { v.op("fmin", dst, bound, x) }
func (v neon) maximum(dst, x, y, _ string)  { v.op("fmax", dst, x, y) }

// mulAdd works in a copy of y, since FMLA overwrites its addend.
func (v neon) mulAdd(dst, x, y string) {
	defer v.join(len(v.lines))
	v.move(neonTemp, y)
	v.addProduct(neonTemp, dst, x)
	v.move(dst, neonTemp)
}

// addMultiples multiplies by one lane. Spreading the number over all lanes would, on some cores, take
// a turn of a multiplier's pipe.
func (v neon) addMultiples(sums []string, at string, vectors []string, scratch string) {
	v.loadFirst(scratch, at)
	opcode, lanes := v.sized(fmlaByElement)
	for i, sum := range sums {
		x := v.loaded(vectors[i], neonTemp)
		v.word(opcode, fmt.Sprintf("fmla %s, %s, %s.%s[0]", sum+lanes, x+lanes, scratch, v.precision.suffix), sum, x, scratch)
	}
}

// comparisons makes each predicate from one of NEON's three.
var comparisons = map[predicate]struct {
	name    string
	swapped bool
	pick    string // "bic" inverts the comparison
}{
	equal:        {"fcmeq", false, "and"},
	notEqual:     {"fcmeq", false, "bic"},
	greater:      {"fcmgt", false, "and"},
	less:         {"fcmgt", true, "and"},
	greaterEq:    {"fcmge", false, "and"},
	lessEq:       {"fcmge", true, "and"},
	notGreaterEq: {"fcmge", false, "bic"},
}

func (v neon) where(dst, x string, p predicate, y, value string) {
	defer v.join(len(v.lines))
	c := comparisons[p]
	if y = v.loaded(y, neonTemp); c.swapped {
		x, y = y, x
	}
	v.op(c.name, neonTemp, x, y)
	v.op(c.pick, dst, v.loaded(value, neonOtherTemp), neonTemp)
}

// signs fills each lane of dst with the sign bit of x.
func (v neon) signs(dst, x string) {
	opcode, lanes := v.sized(cmltZero)
	v.word(opcode, fmt.Sprintf("cmlt %s, %s, #0", dst+lanes, x+lanes), dst, x)
}

func (v neon) gate(dst, x, sign string) {
	defer v.join(len(v.lines))
	v.signs(neonTemp, sign)
	v.op("bic", dst, x, neonTemp)
}

// scaleSubnormal reads x as an integer, since Arm's flush-to-zero mode also takes subnormal operands
// as zero. The bits of such an x count multiples of the smallest one.
func (v neon) scaleSubnormal(x, e, subnormal, scaled string) {
	p := v.precision
	v.op("cmtst", subnormal, x, v.bits(1<<p.mantissa-1))
	v.op("cmtst", scaled, x, v.number(math.Inf(1)))
	v.op("bic", subnormal, subnormal, scaled)
	v.signs(scaled, x) // all ones is a NaN
	v.or(scaled, scaled, v.number(float64(1-p.bias-p.mantissa)))
	v.op("bit", e, scaled, subnormal)
	v.op("ucvtf", scaled, x)
	v.op("bit", x, scaled, subnormal)
}

func (v neon) shiftLeft(dst, x string, bits int) {
	v.emit("VSHL $%d, %s, %s", bits, v.arranged(x), v.arranged(dst))
}

func (v neon) shiftRight(dst, x string, bits int) {
	v.emit("VUSHR $%d, %s, %s", bits, v.arranged(x), v.arranged(dst))
}

func (v neon) swap(dst, x string, bytes int) {
	if bytes == 4 {
		v.emit("VREV64 %s.S4, %s.S4", x, dst)
		return
	}
	v.emit("VEXT $8, %s.B16, %[1]s.B16, %s.B16", x, dst)
}

// moveSquare interleaves the upper half of the rows with the lower, once for 2 rows and twice for 4.
func (v neon) moveSquare(s square) {
	in, out := v.regs(0, s.side), v.regs(s.side, s.side)
	rowOf := func(base, pitch string, row int) string {
		if row > 1 {
			v.setIndexed(v.r.temp, base, pitch, 2)
			base = v.r.temp
		}
		if row%2 == 1 {
			return indexed("", base, pitch, 1)
		}
		return memory("", base)
	}
	for row := 1; s.atMargin && row < s.side; row++ {
		v.zero(in[row])
	}
	for row, register := range in {
		s.beforeLoad(row, "loaded")
		v.move(register, rowOf(s.from, s.fromPitch, row))
	}
	if s.atMargin {
		v.label("loaded")
	}
	for done := 1; done < s.side; done *= 2 {
		for i := range s.side / 2 {
			v.op("zip1", out[2*i], in[i], in[i+s.side/2])
			v.op("zip2", out[2*i+1], in[i], in[i+s.side/2])
		}
		in, out = out, in
	}
	for row, register := range in {
		v.move(rowOf(s.to, s.toPitch, row), register)
		s.afterStore(row)
	}
}
