package main

import "fmt"

// AdamStep updates the moments at once, and puts off the rest. That work is described by registers
// that last from handler to handler: R12 holds minus its length in bytes, or 0, and R13, R14, BP and
// R9 point to the ends of w, m, v and the room for the roots. The scalars are copied to the stack.

const (
	beta1 = iota
	beta2
	epsilon
	rate
	keep
)

// postponed is the work in two rounds, each of which is given the address of a vector by its base.
// In one round, the chain of dependent instructions would be longer than the CPU looks ahead.
var postponed = []func(v *vector, at func(base string) string){
	func(v *vector, at func(string) string) {
		root, s := v.spare(0), v.spare(1)
		v.sqrt(root, at("BP"))
		v.broadcast(s, fmt.Sprintf("SCALAR(%d)", epsilon))
		v.add(root, root, s)
		v.move(at("R9"), root)
		for _, base := range []string{"R13", "R14", "BP"} { // the next tiles follow this one in memory
			v.emit("PREFETCHT0 %d%s", 2*maxRows*v.vectors*v.bytes, at(base))
		}
	},
	func(v *vector, at func(string) string) {
		step, w, s := v.spare(0), v.spare(1), v.spare(2)
		v.move(step, at("R14"))
		v.div(step, step, at("R9"))
		v.broadcast(w, fmt.Sprintf("SCALAR(%d)", keep))
		v.mul(w, w, at("R13"))
		v.broadcast(s, fmt.Sprintf("SCALAR(%d)", rate))
		v.addProduct(w, step, s)
		v.move(at("R13"), w)
	},
}

// finishAdam does the work that was put off, with a call of between before each vector.
func finishAdam(v *vector, between func(label string)) {
	v.emit("TESTQ R12, R12")
	v.emit("JZ adamDone")
	v.emit("MOVQ R12, LENGTH")
	for i, round := range postponed {
		if i > 0 {
			v.emit("MOVQ LENGTH, R12")
		}
		v.emit("round%d:", i)
		if between != nil {
			between(fmt.Sprint("between", i))
		}
		round(v, func(base string) string { return fmt.Sprintf("(%s)(R12*1)", base) })
		v.emit("ADDQ $%d, R12", v.bytes)
		v.emit("JNZ round%d", i)
	}
	v.emit("adamDone:")
}

func describeAdamStep(f *file, size tile) {
	f.handler("AdamStep", size, func(v *vector) {
		finishAdam(v, nil)
		v.emit("MOVQ B(address_base), DI")
		scalar := func(i int, to string) {
			v.emit("MOVQ (adamOperands_scalars+%d)(DI), AX", 8*i)
			v.broadcast(to, "(AX)")
		}
		for i := epsilon; i <= keep; i++ {
			scalar(i, v.spare(0))
			v.emit("VMOVS%s X%d, SCALAR(%d)", v.precision.suffix, maxRows*v.vectors, i)
		}
		x := v.spare(2)
		scalar(beta1, v.spare(0))
		scalar(beta2, v.spare(1))
		v.emit("LOCATE(encoded_a, R13)")
		v.emit("MOVQ R13, R14")
		v.emit("SUBQ A(address_base), R14")
		v.emit("MOVQ R14, BP")
		v.emit("ADDQ adamOperands_m(DI), R14")
		v.emit("ADDQ adamOperands_v(DI), BP")
		for row := range size.rows {
			for i := range size.vectors {
				g, m, squares := v.reg(row*size.vectors+i), fmt.Sprintf("%d(R14)", i*v.bytes), fmt.Sprintf("%d(BP)", i*v.bytes)
				v.mul(x, g, g)
				v.addProduct(x, v.spare(1), squares)
				v.move(squares, x)
				v.addProduct(g, v.spare(0), m)
				v.move(m, g)
			}
			v.emit("ADDQ CX, R14")
			v.emit("ADDQ CX, BP")
		}
		v.emit("IMUL3Q $%d, CX, R12", -size.rows)
		v.emit("SUBQ R12, R13")
		v.emit("MOVQ adamOperands_roots(DI), R9")
		v.emit("SUBQ R12, R9")
	})
}
