package main

import "fmt"

// describeTransposes uses 32-byte registers on every tier: wider shuffles gain little.
func describeTransposes(f *file) {
	size, suffix := f.precision.size, f.precision.suffix
	f.handler("Transpose", tile{1, 1}, func(v *vector) {
		sweepSquares(v, 1, func(from, to func(row, offset int) string) {
			v.emit("VMOVS%s %s, X0", suffix, from(0, 0))
			v.emit("VMOVS%s X0, %s", suffix, to(0, 0))
		})
	})
	side := 32 / size
	f.handler("transposeBlocks", tile{1, 1}, func(v *vector) {
		sweepSquares(v, side, func(from, to func(row, offset int) string) {
			half := side / 2
			for part := range 2 { // the left and the right half of the square
				// Each register takes a row of the upper half and the matching row of the lower.
				for row := range half {
					v.emit("VMOVUPS %s, X%d", from(row, 16*part), row)
					v.emit("VINSERTF128 $1, %s, Y%d, Y%[2]d", from(row+half, 16*part), row)
				}
				for row, register := range transposeHalves(v) {
					v.emit("VMOVUPS Y%d, %s", register, to(part*half+row, 0))
				}
			}
		})
	})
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

// sweepSquares runs move on each square of the given side, with functions that address the rows
// of the square in the source and in the destination.
func sweepSquares(v *vector, side int, move func(from, to func(row, offset int) string)) {
	bytes := side * v.precision.size
	finishDescent(v, nil) // which frees its registers
	v.emit("LOCATE(encoded_a, R13)")
	v.emit("LOCATE(encoded_b, R14)")
	v.emit("MOVQ A(address_pitch), R10")
	v.emit("MOVL encoded_rows(SI), R11")
	v.emit("strip:")
	v.emit("MOVQ R13, AX")
	v.emit("MOVQ R14, DI")
	v.loadDepth()
	v.whileDepth(side, 0, func() {
		move(rowOf(v, "AX", "R10"), rowOf(v, "DI", "CX"))
		v.emit("ADDQ $%d, AX", bytes)
		v.emit("LEAQ (DI)(CX*%d), DI", side)
	})
	v.emit("LEAQ (R13)(R10*%d), R13", side)
	v.emit("ADDQ $%d, R14", bytes)
	v.emit("SUBL $%d, R11", side)
	v.emit("JGT strip")
}

// rowOf addresses up to eight rows from a base and a pitch, through DX where no addressing mode
// reaches.
func rowOf(v *vector, base, pitch string) func(row, offset int) string {
	return func(row, offset int) string {
		from := base
		if row == 7 {
			v.emit("LEAQ (%s)(%s*8), DX", base, pitch)
			v.emit("SUBQ %s, DX", pitch)
			from, row = "DX", 0
		} else if extra := row & (row - 1); extra != 0 {
			v.emit("LEAQ (%s)(%s*%d), DX", base, pitch, extra)
			from, row = "DX", row-extra
		}
		if row == 0 {
			return fmt.Sprintf("%d(%s)", offset, from)
		}
		return fmt.Sprintf("%d(%s)(%s*%d)", offset, from, pitch, row)
	}
}
