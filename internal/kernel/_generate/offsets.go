package main

// gemmAt keeps the address of each row in a register. Some of those are Adam's, whose work must
// therefore be done first.
func gemmAt(v *vector, size tile) {
	finishAdam(v, nil)
	r, b := v.r, v.cursor("b")
	rows := []string{r.first, r.pitch, r.temp, r.roots, r.w, r.m}[:size.rows]
	offsets, base := r.stepA, r.stepB
	v.set(offsets, v.field("masks"))
	v.set(base, "A(address_base)")
	for i, row := range rows {
		v.set(row, indexed(8*i, offsets, r.row, 8))
		v.setIndexed(row, base, row, v.precision.size)
	}
	list, term := r.squares, r.stepA
	v.set(list, v.field("terms"))
	v.set(r.stepB, "B(address_step)")
	terms := func(count int) {
		v.whileDepth(count, 0, func() {
			for k := range count {
				v.set(term, memory(8*k, list))
				addTerm(v, size, b, func(row int) string { return indexed("", rows[row], term, v.precision.size) })
				b.advance(r.stepB)
			}
			v.increase(list, immediate(8*count))
		})
	}
	start(v, size)
	terms(2)
	terms(1)
}

// sumAt finds its offsets through operand B.
func sumAt(v *vector, size tile) {
	a, offset := v.r.cursor, v.r.stepA
	v.point(a, "a")
	offsets := v.locate("b", size.rows)
	start(v, size)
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
