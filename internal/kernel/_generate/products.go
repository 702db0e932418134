package main

import "math"

func describeProducts(f *file, size tile) {
	f.handler("Gemm", size, func(v *vector) { gemm(v, size) })
	f.handler("Gemv", size, func(v *vector) { gemv(v, size) })
	f.handler("GemmAt", size, func(v *vector) { gemmAt(v, size) })
	f.handler("MulAt", size, func(v *vector) { mulAt(v, size) })
	f.handler("SumAt", size, func(v *vector) { sumAt(v, size) })
	f.handler("MaxDown", size, func(v *vector) { maxDown(v, size) })
	if size.vectors == 1 {
		f.handler("SumAcross", size, func(v *vector) { across(v, size, 0, false, v.add) })
		f.handler("Dot", size, func(v *vector) { across(v, size, 0, true, v.add) })
		f.handler("MaxAcross", size, func(v *vector) {
			across(v, size, math.Inf(-1), false, func(dst, x, y string) { v.maximum(dst, x, y, v.spare(1)) })
		})
	}
}

// start clears the tile for a sum of Depth terms.
func start(v *vector, size tile) {
	for i := range size.count() {
		v.zero(v.reg(i))
	}
	v.loadDepth()
}

// addTerm adds to each row of the tile its own number times the vectors at b.
func addTerm(v *vector, size tile, b cursor, number func(row int) string) {
	vectors := v.regs(maxRows*v.vectors, size.vectors) // the first spares
	b.load(vectors)
	for row := range size.rows {
		v.addMultiples(v.regs(row*size.vectors, size.vectors), number(row), vectors, v.spare(size.vectors+row%2))
	}
}

func gemm(v *vector, size tile) {
	b := v.cursor("b")
	v.point(v.r.first, "a")
	a := v.numbersFrom(size.rows)
	aStep, bStep := v.steps()
	term := func() {
		addTerm(v, size, b, func(row int) string { return a.at(row, 0) })
		a.advance(aStep)
		b.advance(bStep)
	}
	start(v, size)
	finishAdam(v, func(label string) {
		v.decrease(v.r.depth, immediate(1))
		v.jumpIfResult(v.r.depth, below, label)
		term()
		v.label(label)
	})
	v.whileDepth(2, 0, func() { term(); term() })
	v.whileDepth(1, 0, term)
}

func gemv(v *vector, size tile) {
	a := v.cursor("a")
	b := v.locate("b", size.rows)
	aStep, bStep := v.steps()
	start(v, size)
	v.whileDepth(1, 0, func() {
		vectors := make([]string, size.count())
		for i := range vectors {
			vectors[i] = b.at(i/size.vectors, i%size.vectors)
		}
		v.addMultiples(v.regs(0, size.count()), a.at(0), vectors, v.spare(0))
		a.advance(aStep)
		b.advance(bStep)
	})
}

func maxDown(v *vector, size tile) {
	b := v.locate("b", size.rows)
	_, bStep := v.steps()
	for i := range size.count() {
		v.move(v.reg(i), v.number(math.Inf(-1)))
	}
	v.loadDepth()
	v.whileDepth(1, 0, func() {
		for i := range size.count() {
			v.move(v.spare(0), b.at(i/size.vectors, i%size.vectors))
			v.maximum(v.reg(i), v.reg(i), v.spare(0), v.spare(1))
		}
		b.advance(bStep)
	})
}

// across reduces each row lane by lane, and then folds the lanes together. If weighted, the terms are
// the row's products with operand B.
func across(v *vector, size tile, neutral float64, weighted bool, combine func(dst, x, y string)) {
	x, weights, keep, blank := v.spare(0), v.spare(1), v.spare(2), v.spare(3)
	eachRow := func(do func(t string, row int)) {
		for row := range size.rows {
			do(v.reg(row), row)
		}
	}
	masks := v.masks()
	v.move(keep, masks.at(0))
	v.move(blank, masks.at(1))
	eachRow(func(t string, _ int) { v.move(t, v.number(neutral)) })
	a, b := v.locate("a", size.rows), v.fixed()
	take := func(vectors int, aStep string) {
		v.whileDepth(vectors*v.bytes/v.precision.size, 1, func() {
			for i := range vectors {
				if weighted {
					v.move(weights, b.at(i))
					eachRow(func(t string, row int) { v.addProduct(t, weights, a.at(row, i)) })
				} else {
					eachRow(func(t string, row int) { v.move(x, a.at(row, i)); combine(t, t, x) })
				}
			}
			a.advance(aStep)
			b.advance(immediate(vectors * v.bytes))
		})
	}
	v.loadDepth()
	panelStep, _ := v.steps()
	take(v.vectors, panelStep)
	take(1, immediate(v.bytes))
	eachRow(func(t string, row int) {
		if v.move(x, a.at(row, 0)); weighted {
			v.mul(x, x, b.at(0))
		}
		v.and(x, x, keep)
		v.or(x, x, blank)
		combine(t, t, x)
	})
	for bytes := v.bytes / 2; bytes >= v.precision.size; bytes /= 2 {
		eachRow(func(t string, _ int) {
			v.swap(x, t, bytes)
			combine(t, t, x)
		})
	}
}
