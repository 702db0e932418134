package main

import "fmt"

// R15 belongs to Go's dynamic linking.
var amd64 = architecture{
	goarch:     "amd64",
	newEmitter: func(c *code) emitter { return x86{c} },
	r: general{
		instruction: "SI", row: "R8", panel: "PANEL",
		first: "AX", cursor: "DI", pitch: "CX", depth: "BX", stepA: "R10", stepB: "R11", temp: "DX",
		pending: "R12", length: "LENGTH", w: "R13", m: "R14", squares: "BP", roots: "R9",
	},
	macros:     x86Macros,
	entryPoint: x86EntryPoint,
	constantAt: "constants<>+%d(SB)",
	prologue:   func(string) string { return "" },
}

const x86Macros = `
#define A(field) (encoded_a+field)(SI)
#define B(field) (encoded_b+field)(SI)

// These lie in the frame of runAssembly.
#define PANEL 16(SP)
#define LENGTH 24(SP)
#define SCALAR(i) (24+8*i)(SP)

#define NEXT ADDQ $encoded__size, SI; JMP encoded_handler(SI)

// LOCATE points to at an operand's tile, and leaves the distance between its rows in CX.
#define LOCATE(operand, to) \
	MOVQ (operand+address_down)(SI), to; \
	MOVQ (operand+address_across)(SI), DX; \
	MOVQ (operand+address_pitch)(SI), CX; \
	IMULQ R8, to; \
	IMULQ PANEL, DX; \
	ADDQ (operand+address_base)(SI), to; \
	ADDQ DX, to
`

const x86EntryPoint = `
#define FLUSH_TO_ZERO 0x8000

// func runAssembly(first *encoded)
TEXT ·runAssembly(SB), NOSPLIT, $56-8
	STMXCSR 0(SP)
	MOVL 0(SP), AX
	ORL $FLUSH_TO_ZERO, AX
	MOVL AX, 4(SP)
	LDMXCSR 4(SP)
	MOVQ first+0(FP), SI
	XORL R8, R8
	XORL R12, R12
	MOVQ R8, 8(SP)
	CALL encoded_handler(SI)
	LDMXCSR 0(SP)
	VZEROUPPER
	RET

// func Pause()
TEXT ·Pause(SB), NOSPLIT, $0-0
	PAUSE
	RET
`

func (v x86) set(dst, x string)       { v.emit("MOVQ %s, %s", x, dst) }
func (v x86) set32(dst, at string)    { v.emit("MOVL %s, %s", at, dst) }
func (v x86) decrease(dst, by string) { v.emit("SUBQ %s, %s", by, dst) }
func (v x86) multiply(dst, by string) { v.emit("IMULQ %s, %s", by, dst) }
func (v x86) prefetch(at string)      { v.emit("PREFETCHT0 %s", at) }

func (v x86) increase(dst, by string) {
	if by == immediate(1) {
		v.emit("INCQ %s", dst)
		return
	}
	v.emit("ADDQ %s, %s", by, dst)
}

func (v x86) setMultiple(dst, x string, factor int) { v.emit("IMUL3Q $%d, %s, %s", factor, x, dst) }

func (v x86) setIndexed(dst, base, index string, scale int) {
	v.emit("LEAQ %s, %s", indexed("", base, index, scale), dst)
}

func (v x86) setIfAtLeast(dst, value, x, y string) {
	v.emit("CMPQ %s, %s", x, y)
	v.emit("CMOVQGE %s, %s", value, dst)
}

// rowsFrom reaches three rows from AX and three from DX, CX apart.
func (v x86) rowsFrom(count int) rows {
	if count > 3 {
		v.setIndexed("DX", "AX", "CX", 2)
		v.increase("DX", "CX")
	}
	return rows{
		at: func(row, i int) string {
			return fmt.Sprintf("%d(%s)%s", i*v.bytes, []string{"AX", "DX"}[row/3], []string{"", "(CX*1)", "(CX*2)"}[row%3])
		},
		advance: func(by string) {
			if v.increase("AX", by); count > 3 {
				v.increase("DX", by)
			}
		},
	}
}

func (v x86) numbersFrom(count int) rows { return v.rowsFrom(count) }

func (v x86) jumpIf(x string, c condition, y, label string) {
	v.emit("CMPQ %s, %s", x, y)
	v.emit("J%s %s", c, label)
}

func (v x86) jumpIfZero(x, label string) {
	v.emit("TESTQ %s, %[1]s", x)
	v.emit("JZ %s", label)
}

func (v x86) jumpIfResult(_ string, c condition, label string) { v.emit("J%s %s", c, label) }

func (v x86) repeat(counter, label string) {
	v.emit("DECL %s", counter)
	v.emit("JNZ %s", label)
}

func (v x86) dispatch() { v.emit("JMP encoded_handler(SI)") }
