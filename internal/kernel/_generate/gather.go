package main

import "fmt"

func describeGather(f *file) {
	f.handler("Gather", tile{1, 1}, func(v *vector) {
		finishAdam(v, nil) // which frees its registers
		x, keep, lanes := v.spare(0), v.spare(1), v.bytes/v.precision.size
		v.move(keep, v.masks().at(0))
		v.emit("LOCATE(encoded_a, R13)")
		v.emit("MOVQ B(address_base), R9")
		v.emit("MOVQ B(address_across), R10") // R10 points into the table's first row
		v.emit("IMULQ PANEL, R10")
		v.emit("ADDQ B(address_step), R10")
		v.emit("ADDQ source_table(R9), R10")
		v.emit("MOVQ B(address_pitch), R14") // R14 is the place of the next row in the list, BP
		v.emit("ADDQ R8, R14")
		v.emit("MOVQ source_rows(R9), BP")
		v.emit("MOVL encoded_rows(SI), R11")
		v.emit("row:")
		v.emit("MOVQ source_ahead(R9), DX") // DX is the way to a later row, which is prefetched
		v.emit("ADDQ R14, DX")
		v.emit("CMPQ DX, source_count(R9)")
		v.emit("CMOVQGE R14, DX")
		v.emit("MOVQ (BP)(DX*8), DX")
		v.emit("MOVQ (BP)(R14*8), AX")
		v.emit("SUBQ AX, DX")
		v.emit("IMULQ source_rowBytes(R9), DX")
		v.emit("IMULQ source_rowBytes(R9), AX")
		v.emit("ADDQ R10, AX")
		v.emit("MOVQ R13, DI")
		v.loadDepth()
		for _, count := range []int{4, 1} {
			v.whileDepth(count*lanes, 1, func() {
				for i := range count {
					if i*v.bytes%64 == 0 {
						v.emit("PREFETCHT0 %d(AX)(DX*1)", i*v.bytes)
					}
					v.move(x, fmt.Sprintf("%d(AX)", i*v.bytes))
					v.move(fmt.Sprintf("%d(DI)", i*v.bytes), x)
				}
				v.emit("ADDQ $%d, AX", count*v.bytes)
				v.emit("ADDQ $%d, DI", count*v.bytes)
			})
		}
		v.emit("PREFETCHT0 (AX)(DX*1)")
		v.loadMasked(x, keep, "(AX)")
		v.move("(DI)", x)
		v.emit("ADDQ CX, R13")
		v.emit("INCQ R14")
		v.emit("DECL R11")
		v.emit("JNZ row")
	})
}
