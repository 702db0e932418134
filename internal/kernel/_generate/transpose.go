package main

// describeTranspose moves squares with rows of at most 32 bytes: wider shuffles gain little.
func describeTranspose(f *file) {
	bytes := min(32, f.bytes)
	side := bytes / f.precision.size
	f.handler("Transpose", tile{1, 1}, func(v *vector) {
		finishAdam(v, nil) // which frees its registers
		r := v.r
		s := square{v: v, side: side, from: r.first, fromPitch: r.stepA, to: r.cursor, toPitch: r.pitch, rowsLeft: r.stepB}
		stripFrom, stripTo := r.w, r.m
		v.point(stripFrom, "a")
		v.set(s.fromPitch, r.pitch)
		v.point(stripTo, "b")
		v.set32(s.rowsLeft, v.field("rows"))
		v.label("strip")
		v.set(s.from, stripFrom)
		v.set(s.to, stripTo)
		v.loadDepth()
		move := func() {
			v.moveSquare(s)
			v.increase(s.from, immediate(bytes))
			v.setIndexed(s.to, s.to, s.toPitch, side)
		}
		v.jumpIf(s.rowsLeft, below, immediate(side), "margin")
		v.whileDepth(side, 0, move)
		v.label("margin")
		v.jumpIf(r.depth, notAbove, immediate(0), "stripEnd")
		s.atMargin = true
		move()
		v.decrease(r.depth, immediate(side))
		v.jump("margin")
		v.label("stripEnd")
		v.setIndexed(stripFrom, stripFrom, s.fromPitch, side)
		v.increase(stripTo, immediate(bytes))
		v.decrease(s.rowsLeft, immediate(side))
		v.jumpIfResult(s.rowsLeft, above, "strip")
	})
}

// square is a part of the matrix that an emitter transposes with its own shuffles. At the margins
// it takes the rows that the source lacks as zeros, and leaves out those that the destination lacks.
type square struct {
	v                            *vector
	side                         int
	from, fromPitch, to, toPitch string
	rowsLeft                     string // of the source; r.depth counts its columns
	atMargin                     bool
}

// beforeLoad jumps to label if the source lacks the row.
func (s square) beforeLoad(row int, label string) {
	if s.atMargin && row > 0 {
		s.v.jumpIf(s.rowsLeft, notAbove, immediate(row), label)
	}
}

// afterStore ends the strip if the row is the destination's last.
func (s square) afterStore(row int) {
	if s.atMargin {
		s.v.jumpIf(s.v.r.depth, notAbove, immediate(row+1), "stripEnd")
	}
}
