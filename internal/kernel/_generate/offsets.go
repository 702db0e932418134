package main

import "math"

func gemmAt(v *vector, size tile) {
	sumOfTermsAt(v, size, 2, func(b cursor, at func(row, vector int) string) {
		addTerm(v, size, b, func(row int) string { return at(row, 0) })
	})
}

func mulAt(v *vector, size tile) {
	sumOfTermsAt(v, size, 1, func(b cursor, at func(row, vector int) string) {
		factors := v.regs(maxRows*v.vectors, size.vectors) // the first spares
		b.load(factors)
		for row := range size.rows {
			for i, factor := range factors {
				v.addProduct(v.reg(row*size.vectors+i), factor, at(row, i))
			}
		}
	})
}

// sumOfTermsAt calls add for each term, so many to a turn of the loop. It keeps the address of each row
// in a register. Some of those are Adam's, whose work must therefore be done first.
func sumOfTermsAt(v *vector, size tile, unrolled int, add func(b cursor, at func(row, vector int) string)) {
	finishAdam(v, nil)
	r, b := v.r, v.cursor("b")
	rows := []string{r.first, r.pitch, r.temp, r.roots, r.w, r.m}[:size.rows]
	offsets, base := r.stepA, r.stepB
	v.point(base, "a")
	v.set(offsets, v.field("masks"))
	for i, row := range rows {
		v.set(row, indexed(8*i, offsets, r.row, 8))
		v.setIndexed(row, base, row, v.precision.size)
	}

	list, term := r.squares, r.stepA
	v.set(list, v.field("terms"))
	v.set(r.stepB, "B(address_step)")
	start(v, size)
	for count := unrolled; count > 0; count-- {
		v.whileDepth(count, 0, func() {
			for k := range count {
				v.set(term, memory(8*k, list))
				add(b, func(row, vector int) string { return indexed(vector*v.bytes, rows[row], term, v.precision.size) })
				b.advance(r.stepB)
			}
			v.increase(list, immediate(8*count))
		})
	}
}

// sumAt finds its offsets through operand B.
func sumAt(v *vector, size tile) {
	a, offset := v.r.cursor, v.r.stepA
	v.point(a, "a")
	offsets := v.locate("b", size.rows)
	v.move(v.reg(0), v.number(math.Copysign(0, -1)))
	for i := 1; i < size.count(); i++ {
		v.move(v.reg(i), v.reg(0))
	}
	v.loadDepth()
	v.whileDepth(1, 0, func() {
		for row := range size.rows {
			v.set(offset, offsets.at(row, 0))
			for i := range size.vectors {
				t := v.reg(row*size.vectors + i)
				v.add(t, t, indexed(i*v.bytes, a, offset, v.precision.size))
			}
		}
		offsets.advance(immediate(8))
	})
}
