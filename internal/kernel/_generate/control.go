package main

import "fmt"

// SI points to the current instruction. R8 holds the current tile's row, and PANEL its panel.
// R9, R12, R13, R14 and BP belong to adam.go, and R15 to Go's dynamic linking. The other general
// registers are free in each handler.

const includes = `#include "go_asm.h"
#include "textflag.h"
`

const macros = `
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

const entryPoint = `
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

func describeControl(f *file) {
	anySize := tile{1, 1}
	f.handler("finishAdam", anySize, func(v *vector) { finishAdam(v, nil) })
	for _, loop := range [][2]string{{"nextRow", "R8"}, {"nextPanel", "PANEL"}} {
		f.handler(loop[0], anySize, func(v *vector) {
			position := loop[1]
			v.emit("MOVQ %s, AX", position)
			v.emit("ADDQ A(address_down), AX")
			v.emit("CMPQ AX, encoded_depth(SI)")
			v.emit("JGE done")
			v.emit("MOVQ AX, %s", position)
			v.emit("SUBQ A(address_step), SI")
			v.emit("JMP encoded_handler(SI)")
			v.emit("done:")
			v.emit("MOVQ $0, %s", position)
		})
	}
	f.register("halt", anySize, f.define("halt", []string{"RET"}))
}

// rows addresses the rows of one operand: three from AX and three from DX, CX apart.
type rows struct {
	v     *vector
	count int
}

// locate points at the current tile of operand "a" or "b".
func (v *vector) locate(operand string, count int) rows {
	v.emit("LOCATE(encoded_%s, AX)", operand)
	return v.rowsFromAX(count)
}

func (v *vector) rowsFromAX(count int) rows {
	if count > 3 {
		v.emit("LEAQ (AX)(CX*2), DX")
		v.emit("ADDQ CX, DX")
	}
	return rows{v, count}
}

// at is the i'th vector of a row.
func (r rows) at(row, i int) string {
	return fmt.Sprintf("%d(%s)%s", i*r.v.bytes, []string{"AX", "DX"}[row/3], []string{"", "(CX*1)", "(CX*2)"}[row%3])
}

func (r rows) advance(by string) {
	r.v.emit("ADDQ %s, AX", by)
	if r.count > 3 {
		r.v.emit("ADDQ %s, DX", by)
	}
}

// cursor addresses an operand that has one row, through DI. It must be set before any rows are.
type cursor struct{ v *vector }

func (v *vector) cursor(operand string) cursor {
	v.emit("LOCATE(encoded_%s, DI)", operand)
	return cursor{v}
}

func (c cursor) at(i int) string { return fmt.Sprintf("%d(DI)", i*c.v.bytes) }

func (c cursor) advance(by string) { c.v.emit("ADDQ %s, DI", by) }

// steps returns registers that hold the Step of each operand.
func (v *vector) steps() (a, b string) {
	v.emit("MOVQ A(address_step), R10")
	v.emit("MOVQ B(address_step), R11")
	return "R10", "R11"
}

// fixed points at an operand B that does not move with the tile.
func (v *vector) fixed() cursor {
	v.emit("MOVQ B(address_base), DI")
	return cursor{v}
}

// masks points at the two vectors that blank out the padding of a row's last vector.
func (v *vector) masks() cursor {
	v.emit("MOVQ encoded_masks(SI), DI")
	return cursor{v}
}

// whileDepth runs body, and takes amount off Depth, for as long as at least that much more than
// keep is left.
func (v *vector) whileDepth(amount, keep int, body func()) {
	label := fmt.Sprint("loop", len(v.lines))
	v.emit("CMPQ BX, $%d", amount+keep)
	v.emit("JLT %sEnd", label)
	v.emit("%s:", label)
	body()
	v.emit("SUBQ $%d, BX", amount)
	v.emit("CMPQ BX, $%d", amount+keep)
	v.emit("JGE %s", label)
	v.emit("%sEnd:", label)
}

func (v *vector) loadDepth() { v.emit("MOVQ encoded_depth(SI), BX") }
