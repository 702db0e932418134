package main

func describeGather(f *file) {
	f.handler("Gather", tile{1, 1}, func(v *vector) {
		finishAdam(v, nil) // which frees its registers
		r, x, keep, lanes := v.r, v.spare(0), v.spare(1), v.bytes/v.precision.size
		source, nextTo, list, place := r.roots, r.w, r.squares, r.m // place is that of the next row in the list
		table, left, from, to, ahead := r.stepA, r.stepB, r.first, r.cursor, r.temp
		v.move(keep, v.masks().at(0))
		v.point(nextTo, "a")
		v.set(source, "B(address_base)")
		v.set(table, "B(address_across)") // table points into the first row
		v.multiply(table, r.panel)
		v.increase(table, "B(address_step)")
		v.increase(table, memory("source_table", source))
		v.set(place, "B(address_pitch)")
		v.increase(place, r.row)
		v.set(list, memory("source_rows", source))
		v.set32(left, v.field("rows"))
		v.label("row")
		v.set(ahead, memory("source_ahead", source)) // ahead is the way to a later row, which is prefetched
		v.increase(ahead, place)
		v.setIfAtLeast(ahead, place, ahead, memory("source_count", source))
		v.set(ahead, indexed("", list, ahead, 8))
		v.set(from, indexed("", list, place, 8))
		v.decrease(ahead, from)
		v.multiply(ahead, memory("source_rowBytes", source))
		v.multiply(from, memory("source_rowBytes", source))
		v.increase(from, table)
		v.set(to, nextTo)
		v.loadDepth()
		for _, count := range []int{4, 1} {
			v.whileDepth(count*lanes, 1, func() {
				for i := range count {
					if i*v.bytes%64 == 0 {
						v.prefetch(indexed(i*v.bytes, from, ahead, 1))
					}
					v.move(x, memory(i*v.bytes, from))
					v.move(memory(i*v.bytes, to), x)
				}
				v.increase(from, immediate(count*v.bytes))
				v.increase(to, immediate(count*v.bytes))
			})
		}
		v.prefetch(indexed("", from, ahead, 1))
		v.loadMasked(x, keep, memory("", from))
		v.move(memory("", to), x)
		v.increase(nextTo, r.pitch)
		v.increase(place, immediate(1))
		v.repeat(left, "row")
	})
}
