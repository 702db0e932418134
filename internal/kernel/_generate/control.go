package main

import "fmt"

func describeControl(f *file) {
	anySize := tile{1, 1}
	f.handler("finishAdam", anySize, func(v *vector) { finishAdam(v, nil) })
	for _, loop := range [][2]string{{"nextRow", f.r.row}, {"nextPanel", f.r.panel}} {
		f.handler(loop[0], anySize, func(v *vector) {
			position, next := loop[1], v.r.first
			v.set(next, position)
			v.increase(next, "A(address_down)")
			v.jumpIf(next, notBelow, v.field("depth"), "done")
			v.set(position, next)
			v.decrease(v.r.instruction, "A(address_step)")
			v.dispatch()
			v.label("done")
			v.set(position, immediate(0))
		})
	}
	f.register("halt", anySize, f.define("halt", []string{"RET"}))
}

// field addresses a field of the current instruction.
func (v *vector) field(name string) string { return memory("encoded_"+name, v.r.instruction) }

// point sets a register to the current tile of operand "a" or "b", and r.pitch to the distance
// between its rows. It overwrites r.temp.
func (v *vector) point(register, operand string) { v.emit("LOCATE(encoded_%s, %s)", operand, register) }

// locate addresses the rows of an operand's current tile.
func (v *vector) locate(operand string, count int) rows {
	v.point(v.r.first, operand)
	return v.rowsFrom(count)
}

// cursor addresses an operand that has one row. It must be set before any rows are.
type cursor struct{ v *vector }

func (v *vector) cursor(operand string) cursor {
	v.point(v.r.cursor, operand)
	return cursor{v}
}

func (c cursor) at(i int) string { return memory(i*c.v.bytes, c.v.r.cursor) }

func (c cursor) load(dsts []string) { c.v.loadRow(dsts, c.v.r.cursor) }

func (c cursor) advance(by string) { c.v.increase(c.v.r.cursor, by) }

// steps returns registers that hold the Step of each operand.
func (v *vector) steps() (a, b string) {
	v.set(v.r.stepA, "A(address_step)")
	v.set(v.r.stepB, "B(address_step)")
	return v.r.stepA, v.r.stepB
}

// fixed points at an operand B that does not move with the tile.
func (v *vector) fixed() cursor {
	v.set(v.r.cursor, "B(address_base)")
	return cursor{v}
}

// masks points at the two vectors that blank out the padding of a row's last vector.
func (v *vector) masks() cursor {
	v.set(v.r.cursor, v.field("masks"))
	return cursor{v}
}

// whileDepth runs body, and takes amount off Depth, for as long as at least that much more than
// keep is left.
func (v *vector) whileDepth(amount, keep int, body func()) {
	label := fmt.Sprint("loop", len(v.lines))
	v.jumpIf(v.r.depth, below, immediate(amount+keep), label+"End")
	v.label(label)
	body()
	v.decrease(v.r.depth, immediate(amount))
	v.jumpIf(v.r.depth, notBelow, immediate(amount+keep), label)
	v.label(label + "End")
}

func (v *vector) loadDepth() { v.set(v.r.depth, v.field("depth")) }
