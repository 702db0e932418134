package main

import "math"

// binaryOp sets t to t ∘ y, where y is a register that it may read but not change.
type binaryOp struct {
	name      string
	apply     func(v *vector, t, y string)
	memoryToo bool // y may be memory
}

var binaryOps = []binaryOp{
	{"Add", func(v *vector, t, y string) { v.add(t, t, y) }, true},
	{"Sub", func(v *vector, t, y string) { v.sub(t, t, y) }, true},
	{"SubFrom", func(v *vector, t, y string) { v.sub(t, y, t) }, false},
	{"Mul", func(v *vector, t, y string) { v.mul(t, t, y) }, true},
	{"Div", func(v *vector, t, y string) { v.div(t, t, y) }, true},
	{"DivInto", func(v *vector, t, y string) { v.div(t, y, t) }, false},
	{"Max", func(v *vector, t, y string) { v.maximum(t, t, y, v.spare(1)) }, false},
	{"Gate", func(v *vector, t, y string) { v.gate(t, t, y) }, false},
	{"Gating", func(v *vector, t, y string) { v.gate(t, y, t) }, false},
	comparison("Less", less),
	comparison("LessEq", lessEq),
	comparison("Greater", greater),
	comparison("GreaterEq", greaterEq),
	comparison("Equal", equal),
	comparison("NotEqual", notEqual),
}

func comparison(name string, p predicate) binaryOp {
	return binaryOp{name, func(v *vector, t, y string) { v.where(t, t, p, y, v.number(1)) }, true}
}

func describeElementwise(f *file, size tile) {
	s := f.spare(0)
	loadScalar := func(v *vector) { v.broadcast(s, v.fixed().at(0)) }
	// each calls do for each register of the tile; eachWithA adds its place in operand A.
	each := func(do func(t string)) {
		for i := range size.count() {
			do(f.reg(i))
		}
	}
	eachWithA := func(v *vector, do func(t, a string)) {
		a := v.locate("a", size.rows)
		for i := range size.count() {
			do(f.reg(i), a.at(i/size.vectors, i%size.vectors))
		}
	}
	handler := func(op string, describe func(v *vector)) { f.handler(op, size, describe) }

	handler("Load", func(v *vector) { eachWithA(v, v.move) })
	handler("Store", func(v *vector) { eachWithA(v, func(t, a string) { v.move(a, t) }) })
	handler("LoadScalar", func(v *vector) { loadScalar(v); each(func(t string) { v.move(t, s) }) })
	handler("LoadColumn", func(v *vector) {
		a := v.locate("a", size.rows)
		for i := range size.count() {
			v.broadcast(f.reg(i), a.at(i/size.vectors, 0))
		}
	})
	handler("Abs", func(v *vector) { each(func(t string) { v.and(t, t, v.bits(1<<(8*v.precision.size-1)-1)) }) })
	handler("Rectify", func(v *vector) {
		zero := f.spare(1)
		v.zero(zero)
		v.move(s, v.number(math.Copysign(0, -1)))
		each(func(t string) {
			v.add(t, t, zero) // turns −0 into +0
			v.atLeast(t, s, t)
		})
	})
	handler("Square", func(v *vector) { each(func(t string) { v.mul(t, t, t) }) })
	handler("Sqrt", func(v *vector) { each(func(t string) { v.sqrt(t, t) }) })
	handler("AddScaled", func(v *vector) { loadScalar(v); eachWithA(v, func(t, a string) { v.addProduct(t, s, a) }) })
	handler("ScaleAdd", func(v *vector) { loadScalar(v); eachWithA(v, func(t, a string) { v.mulAdd(t, s, a) }) })
	for _, op := range binaryOps {
		handler(op.name, func(v *vector) {
			eachWithA(v, func(t, a string) {
				if !op.memoryToo {
					v.move(s, a)
					a = s
				}
				op.apply(v, t, a)
			})
		})
		handler(op.name+"Scalar", func(v *vector) { loadScalar(v); each(func(t string) { op.apply(v, t, s) }) })
	}
}
