package main

import "fmt"

// gemmAt keeps the address of each row in a register. Some of those are Adam's, whose work must
// therefore be done first.
func gemmAt(v *vector, size tile) {
	finishAdam(v, nil)
	b, rows := v.cursor("b"), []string{"AX", "CX", "DX", "R9", "R13", "R14"}[:size.rows]
	v.emit("MOVQ encoded_masks(SI), R10")
	v.emit("MOVQ A(address_base), R11")
	for i, row := range rows {
		v.emit("MOVQ %d(R10)(R8*8), %s", 8*i, row)
		v.emit("LEAQ (R11)(%s*%d), %[1]s", row, v.precision.size)
	}
	v.emit("MOVQ encoded_terms(SI), BP")
	v.emit("MOVQ B(address_step), R11")
	terms := func(count int) {
		v.whileDepth(count, 0, func() {
			for k := range count {
				v.emit("MOVQ %d(BP), R10", 8*k)
				addTerm(v, size, b, func(row int) string { return fmt.Sprintf("(%s)(R10*%d)", rows[row], v.precision.size) })
				b.advance("R11")
			}
			v.emit("ADDQ $%d, BP", 8*count)
		})
	}
	start(v, size)
	terms(2)
	terms(1)
}

// sumAt finds its offsets through operand B.
func sumAt(v *vector, size tile) {
	v.cursor("a")
	offsets := v.locate("b", size.rows)
	start(v, size)
	v.whileDepth(1, 0, func() {
		for row := range size.rows {
			v.emit("MOVQ %s, R10", offsets.at(row, 0))
			for i := range size.vectors {
				t := v.reg(row*size.vectors + i)
				v.add(t, t, fmt.Sprintf("%d(DI)(R10*%d)", i*v.bytes, v.precision.size))
			}
		}
		offsets.advance("$8")
	})
}
