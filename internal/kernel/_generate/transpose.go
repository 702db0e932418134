package main

import "fmt"

// describeTranspose moves squares with 32-byte rows on every tier: wider shuffles gain little.
// R11 counts the source's rows that are left, and BX its columns.
func describeTranspose(f *file) {
	side := 32 / f.precision.size
	f.handler("Transpose", tile{1, 1}, func(v *vector) {
		finishAdam(v, nil) // which frees its registers
		v.emit("LOCATE(encoded_a, R13)")
		v.emit("MOVQ CX, R10")
		v.emit("LOCATE(encoded_b, R14)")
		v.emit("MOVL encoded_rows(SI), R11")
		v.emit("strip:")
		v.emit("MOVQ R13, AX")
		v.emit("MOVQ R14, DI")
		v.loadDepth()
		next := func() {
			v.emit("ADDQ $32, AX")
			v.emit("LEAQ (DI)(CX*%d), DI", side)
		}
		v.emit("CMPQ R11, $%d", side)
		v.emit("JLT margin")
		v.whileDepth(side, 0, func() { moveSquare(v, side, false); next() })
		v.emit("margin:")
		v.emit("CMPQ BX, $0")
		v.emit("JLE stripEnd")
		moveSquare(v, side, true)
		next()
		v.emit("SUBQ $%d, BX", side)
		v.emit("JMP margin")
		v.emit("stripEnd:")
		v.emit("LEAQ (R13)(R10*%d), R13", side)
		v.emit("ADDQ $32, R14")
		v.emit("SUBQ $%d, R11", side)
		v.emit("JGT strip")
	})
}

// moveSquare transposes the square at AX to DI. At the margins it leaves out the rows that either
// matrix lacks.
func moveSquare(v *vector, side int, atMargin bool) {
	half := side / 2
	stopAt := func(count string, row int, label string) {
		if atMargin && row > 0 {
			v.emit("CMPQ %s, $%d", count, row)
			v.emit("JLE %s", label)
		}
	}
	for part := range 2 { // the left and the right half of the square
		loaded := fmt.Sprint("loaded", part)
		for row := 1; atMargin && row < half; row++ {
			v.emit("VXORPS X%d, X%[1]d, X%[1]d", row)
		}
		// Each register takes a row of the upper half and the matching row of the lower.
		for row := range side {
			stopAt("R11", row, loaded)
			if from := rowOf(v, "AX", "R10", row, 16*part); row < half {
				v.emit("VMOVUPS %s, X%d", from, row)
			} else {
				v.emit("VINSERTF128 $1, %s, Y%d, Y%[2]d", from, row-half)
			}
		}
		if atMargin {
			v.emit("%s:", loaded)
		}
		for i, register := range transposeHalves(v) {
			v.emit("VMOVUPS Y%d, %s", register, rowOf(v, "DI", "CX", part*half+i, 0))
			stopAt("BX", part*half+i+1, "stripEnd")
		}
	}
}

// transposeHalves transposes the squares in the 16-byte halves of the lowest registers, and
// returns the registers that hold the result.
func transposeHalves(v *vector) []int {
	unpack := func(suffix string, x, y, low, high int) {
		v.emit("VUNPCKLP%s Y%d, Y%d, Y%d", suffix, y, x, low)
		v.emit("VUNPCKHP%s Y%d, Y%d, Y%d", suffix, y, x, high)
	}
	if v.precision.size == 8 {
		unpack("D", 0, 1, 2, 3)
		return []int{2, 3}
	}
	unpack("S", 0, 1, 4, 5)
	unpack("S", 2, 3, 6, 7)
	unpack("D", 4, 6, 0, 1)
	unpack("D", 5, 7, 2, 3)
	return []int{0, 1, 2, 3}
}

// rowOf addresses one of eight rows from a base and a pitch, through DX where no addressing mode
// reaches.
func rowOf(v *vector, base, pitch string, row, offset int) string {
	if row == 7 {
		v.emit("LEAQ (%s)(%s*8), DX", base, pitch)
		v.emit("SUBQ %s, DX", pitch)
		base, row = "DX", 0
	} else if extra := row & (row - 1); extra != 0 {
		v.emit("LEAQ (%s)(%s*%d), DX", base, pitch, extra)
		base, row = "DX", row-extra
	}
	if row == 0 {
		return fmt.Sprintf("%d(%s)", offset, base)
	}
	return fmt.Sprintf("%d(%s)(%s*%d)", offset, base, pitch, row)
}
