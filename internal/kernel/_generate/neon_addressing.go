package main

import (
	"fmt"
	"math/bits"
	"regexp"
	"strconv"
	"strings"
)

// Nothing here touches R16 and R17 (the linker's), R18 (the system's), R27 (the assembler's),
// R28 (the goroutine), R29 (the frame) or R30 (the way back to runAssembly).
var arm64 = architecture{
	goarch:     "arm64",
	newEmitter: func(c *code) emitter { return neon{c} },
	r: general{
		instruction: "R0", row: "R1", panel: "R2",
		first: "R3", cursor: "R4", pitch: "R5", depth: "R6", stepA: "R7", stepB: "R8", temp: "R9",
		pending: "R10", length: "R11", w: "R12", m: "R13", squares: "R14", roots: "R15",
	},
	macros:     armMacros,
	entryPoint: armEntryPoint,
	constantAt: "%d(CONSTANTS)",
	prologue: func(body string) string {
		if strings.Contains(body, "CONSTANTS") {
			return "\tMOVD $constants<>(SB), CONSTANTS\n"
		}
		return ""
	},
}

// The emitter's own registers. R26 is CONSTANTS.
const armTemp, armProgress = "R24", "R25"

var armLaterRows = []string{"R19", "R20", "R21", "R22", "R23"}

const armMacros = `
#define A(field) (encoded_a+field)(R0)
#define B(field) (encoded_b+field)(R0)

#define CONSTANTS R26

// These lie in the frame of runAssembly.
#define SCALAR(i) (16+8*i)(RSP)

#define DISPATCH MOVD encoded_handler(R0), R24; JMP (R24)
#define NEXT ADD $encoded__size, R0; DISPATCH

// LOCATE points to at an operand's tile, and leaves the distance between its rows in R5.
#define LOCATE(operand, to) \
	MOVD (operand+address_base)(R0), to; \
	MOVD (operand+address_down)(R0), R9; \
	MOVD (operand+address_across)(R0), R24; \
	MOVD (operand+address_pitch)(R0), R5; \
	MADD R1, to, R9, to; \
	MADD R2, to, R24, to
`

const armEntryPoint = `
#define FLUSH_TO_ZERO (1<<24)

// func runAssembly(first *encoded)
TEXT ·runAssembly(SB), NOSPLIT, $56-8
	MRS FPCR, R1
	MOVD R1, 8(RSP)
	ORR $FLUSH_TO_ZERO, R1
	MSR R1, FPCR
	MOVD first+0(FP), R0
	MOVD ZR, R1
	MOVD ZR, R2
	MOVD ZR, R10
	MOVD encoded_handler(R0), R24
	CALL (R24)
	MOVD 8(RSP), R1
	MSR R1, FPCR
	RET

// func Pause()
TEXT ·Pause(SB), NOSPLIT, $0-0
	ISB $15 // YIELD does not wait on a core with one thread
	RET
`

var (
	onlyBase  = regexp.MustCompile(`^\(R\d+\)$`)
	withIndex = regexp.MustCompile(`^(\d*)\((R\d+)\)\((R\d+)\*(\d)\)$`)
)

func isMemory(operand string) bool { return strings.Contains(operand, "(") }

// address rewrites a memory operand for an access of size bytes. Arm takes an offset or an index but
// not both, and scales an index only by the size.
func (v neon) address(at string, size int) string {
	parts := withIndex.FindStringSubmatch(at)
	if parts == nil {
		return at
	}
	offset, base, index := parts[1], parts[2], parts[3]
	scale, _ := strconv.Atoi(parts[4])
	// Go's assembler has no indexed form for whole vectors.
	if (offset == "" || offset == "0") && (scale == 1 || scale == size) && size <= 8 {
		return fmt.Sprintf("(%s)(%s)", base, scaled(index, scale))
	}
	v.setIndexed(armTemp, base, index, scale)
	return memory(offset, armTemp)
}

func scaled(index string, scale int) string {
	if scale == 1 {
		return index
	}
	return fmt.Sprint(index, "<<", bits.TrailingZeros(uint(scale)))
}

// fetched returns x as a register or a number.
func (v neon) fetched(x string) string {
	if !isMemory(x) {
		return x
	}
	v.set(armTemp, x)
	return armTemp
}

func (v neon) set(dst, x string)       { v.emit("MOVD %s, %s", v.address(x, 8), dst) }
func (v neon) set32(dst, at string)    { v.emit("MOVWU %s, %s", at, dst) }
func (v neon) increase(dst, by string) { v.emit("ADD %s, %s", v.fetched(by), dst) }
func (v neon) decrease(dst, by string) { v.emit("SUB %s, %s", v.fetched(by), dst) }
func (v neon) multiply(dst, by string) { v.emit("MUL %s, %s", v.fetched(by), dst) }
func (v neon) prefetch(at string)      { v.emit("PRFM %s, PLDL1KEEP", v.address(at, v.bytes)) }

func (v neon) setMultiple(dst, x string, factor int) {
	v.set(dst, immediate(factor))
	v.multiply(dst, x)
}

func (v neon) setIndexed(dst, base, index string, scale int) {
	v.emit("ADD %s, %s, %s", scaled(index, scale), base, dst)
}

func (v neon) setIfAtLeast(dst, value, x, y string) {
	v.emit("CMP %s, %s", v.fetched(y), x)
	v.emit("CSEL GE, %s, %s, %[2]s", value, dst)
}

// pointAtRows gives each row a register.
func (v neon) pointAtRows(count int) []string {
	bases := append([]string{v.r.first}, armLaterRows...)[:count]
	for row := 1; row < count; row++ {
		v.setIndexed(bases[row], bases[row-1], v.r.pitch, 1)
	}
	return bases
}

func (v neon) rowsFrom(count int) rows {
	bases := v.pointAtRows(count)
	return rows{
		at: func(row, i int) string { return memory(i*v.bytes, bases[row]) },
		advance: func(by string) {
			for _, base := range bases {
				v.increase(base, by)
			}
		},
	}
}

// numbersFrom needs no offsets, so it can advance all rows by one index.
func (v neon) numbersFrom(count int) rows {
	bases := v.pointAtRows(count)
	v.set(armProgress, immediate(0))
	return rows{
		at:      func(row, _ int) string { return indexed("", bases[row], armProgress, 1) },
		advance: func(by string) { v.increase(armProgress, by) },
	}
}

func (v neon) jumpIf(x string, c condition, y, label string) {
	v.emit("CMP %s, %s", v.fetched(y), x)
	v.emit("B%s %s", c, label)
}

func (v neon) jumpIfZero(x, label string) { v.emit("CBZ %s, %s", x, label) }

func (v neon) jumpIfResult(x string, c condition, label string) {
	if c == nonzero {
		v.emit("CBNZ %s, %s", x, label)
		return
	}
	v.jumpIf(x, c, immediate(0), label)
}

func (v neon) repeat(counter, label string) {
	v.decrease(counter, immediate(1))
	v.jumpIfResult(counter, nonzero, label)
}

func (v neon) dispatch() { v.emit("DISPATCH") }
