package main

import "fmt"

func (v x86) moveSquare(s square) {
	half := s.side / 2
	for part := range 2 { // the left and the right half of the square
		loaded := fmt.Sprint("loaded", part)
		for row := 1; s.atMargin && row < half; row++ {
			v.emit("VXORPS X%d, X%[1]d, X%[1]d", row)
		}
		// Each register takes a row of the upper half and the matching row of the lower.
		for row := range s.side {
			s.beforeLoad(row, loaded)
			if from := v.rowOf(s.from, s.fromPitch, row, 16*part); row < half {
				v.emit("VMOVUPS %s, X%d", from, row)
			} else {
				v.emit("VINSERTF128 $1, %s, Y%d, Y%[2]d", from, row-half)
			}
		}
		if s.atMargin {
			v.label(loaded)
		}
		for i, register := range v.transposeHalves() {
			v.emit("VMOVUPS Y%d, %s", register, v.rowOf(s.to, s.toPitch, part*half+i, 0))
			s.afterStore(part*half + i)
		}
	}
}

// transposeHalves transposes the squares in the 16-byte halves of the lowest registers, and
// returns the registers that hold the result.
func (v x86) transposeHalves() []int {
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
func (v x86) rowOf(base, pitch string, row, offset int) string {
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
