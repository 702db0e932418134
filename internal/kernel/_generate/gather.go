package main

import "fmt"

func describeGather(f *file) {
	f.handler("Gather", tile{1, 1}, func(v *vector) {
		finishDescent(v, nil) // which frees its registers
		x, keep, lanes := v.spare(0), v.spare(1), v.bytes/v.precision.size
		v.move(keep, v.masks().at(0))
		v.emit("LOCATE(encoded_a, R13)")
		v.emit("MOVQ B(address_base), R9")
		v.emit("MOVQ B(address_across), R10") // R10 points into the table's first row
		v.emit("IMULQ PANEL, R10")
		v.emit("ADDQ B(address_step), R10")
		v.emit("ADDQ source_table(R9), R10")
		v.emit("MOVQ B(address_pitch), R14") // R14 points to the number of the next row
		v.emit("ADDQ R8, R14")
		v.emit("SHLQ $3, R14")
		v.emit("ADDQ source_rows(R9), R14")
		v.emit("MOVL encoded_rows(SI), R11")
		v.emit("row:")
		v.emit("MOVQ (R14), AX")
		v.emit("IMULQ source_rowBytes(R9), AX")
		v.emit("ADDQ R10, AX")
		v.emit("MOVQ R13, DI")
		v.loadDepth()
		for _, count := range []int{4, 1} {
			v.whileDepth(count*lanes, 1, func() {
				for i := range count {
					v.move(x, fmt.Sprintf("%d(AX)", i*v.bytes))
					v.move(fmt.Sprintf("%d(DI)", i*v.bytes), x)
				}
				v.emit("ADDQ $%d, AX", count*v.bytes)
				v.emit("ADDQ $%d, DI", count*v.bytes)
			})
		}
		v.loadMasked(x, keep, "(AX)")
		v.move("(DI)", x)
		v.emit("ADDQ CX, R13")
		v.emit("ADDQ $8, R14")
		v.emit("DECL R11")
		v.emit("JNZ row")
	})
}
