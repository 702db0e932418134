package main

import "fmt"

// AdamStep updates the moments at once, and puts off the rest. That work is described by registers
// that last from handler to handler: pending holds minus its length in bytes, or 0, and w, m, squares
// and roots point to the ends of w, m, v and the room for the roots. The scalars are copied to the stack.

const (
	beta1 = iota
	beta2
	epsilon
	rate
	keep
)

func onStack(scalar int) string { return fmt.Sprintf("SCALAR(%d)", scalar) }

// postponed is the work in two rounds, each of which is given the address of a vector by its base.
// In one round, the chain of dependent instructions would be longer than the CPU looks ahead.
var postponed = []func(v *vector, at func(base string) string){
	func(v *vector, at func(string) string) {
		root, s := v.spare(0), v.spare(1)
		v.sqrt(root, at(v.r.squares))
		v.broadcast(s, onStack(epsilon))
		v.add(root, root, s)
		v.move(at(v.r.roots), root)
	},
	func(v *vector, at func(string) string) {
		step, w, s := v.spare(0), v.spare(1), v.spare(2)
		v.move(step, at(v.r.m))
		v.div(step, step, at(v.r.roots))
		v.broadcast(w, onStack(keep))
		v.mul(w, w, at(v.r.w))
		v.broadcast(s, onStack(rate))
		v.addProduct(w, step, s)
		v.move(at(v.r.w), w)
	},
}

// finishAdam does the work that was put off, with a call of between before each vector.
func finishAdam(v *vector, between func(label string)) {
	pending := v.r.pending
	v.jumpIfZero(pending, "adamDone")
	v.set(v.r.length, pending)
	for i, round := range postponed {
		if i > 0 {
			v.set(pending, v.r.length)
		}
		label := fmt.Sprint("round", i)
		v.label(label)
		if between != nil {
			between(fmt.Sprint("between", i))
		}
		at := func(base string) string { return indexed("", base, pending, 1) }
		round(v, at)
		// The next tiles follow this one in memory. Without a product in between, the CPU's own prefetch does better.
		for _, base := range []string{v.r.w, v.r.m, v.r.squares} {
			if i == 0 && between != nil {
				v.prefetch(fmt.Sprint(2*maxRows*v.vectors*v.bytes, at(base)))
			}
		}
		v.increase(pending, immediate(v.bytes))
		v.jumpIfResult(pending, nonzero, label)
	}
	v.label("adamDone")
}

func describeAdamStep(f *file, size tile) {
	f.handler("AdamStep", size, func(v *vector) {
		finishAdam(v, nil)
		r, operands := v.r, v.r.cursor
		v.set(operands, "B(address_base)")
		scalar := func(i int, to string) {
			v.set(r.first, memory(fmt.Sprintf("(adamOperands_scalars+%d)", 8*i), operands))
			v.broadcast(to, memory("", r.first))
		}
		for i := epsilon; i <= keep; i++ {
			scalar(i, v.spare(0))
			v.storeFirst(onStack(i), v.spare(0))
		}
		x := v.spare(2)
		scalar(beta1, v.spare(0))
		scalar(beta2, v.spare(1))
		v.point(r.w, "a")
		v.set(r.m, r.w)
		v.decrease(r.m, "A(address_base)")
		v.set(r.squares, r.m)
		v.increase(r.m, memory("adamOperands_m", operands))
		v.increase(r.squares, memory("adamOperands_v", operands))
		for row := range size.rows {
			for i := range size.vectors {
				g, m, squares := v.reg(row*size.vectors+i), memory(i*v.bytes, r.m), memory(i*v.bytes, r.squares)
				v.mul(x, g, g)
				v.addProduct(x, v.spare(1), squares)
				v.move(squares, x)
				v.addProduct(g, v.spare(0), m)
				v.move(m, g)
			}
			v.increase(r.m, r.pitch)
			v.increase(r.squares, r.pitch)
		}
		v.setMultiple(r.pending, r.pitch, -size.rows)
		v.decrease(r.w, r.pending)
		v.set(r.roots, memory("adamOperands_roots", operands))
		v.decrease(r.roots, r.pending)
	})
}
