package compile

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/kernel"
)

// emitter writes the instructions that compute one tile of a stage. It is a register allocator
// for a machine with one register: a value that is still needed when the tile is wanted for
// another goes to a spill slot, unless it was stored anyway.
type emitter[T Float] struct {
	*stage
	target
	mem *memory[T]
	tileCode[T]
	free slots

	tile    *ir.Node                       // the value in the tile
	uses    map[*ir.Node]int               // still to come
	pending map[*ir.Node]bool              // not computed yet
	copies  map[*ir.Node]kernel.Operand[T] // of values that this stage computed; empty for a spill
	slots   map[*ir.Node]int               // of the copies that are spills
}

func emit[T Float](s *stage, mem *memory[T], t target) *tileCode[T] {
	e := &emitter[T]{
		stage: s, target: t, mem: mem, tileCode: tileCode[T]{spills: map[int]int{}, turned: map[int]int{}},
		uses: map[*ir.Node]int{}, pending: map[*ir.Node]bool{},
		copies: map[*ir.Node]kernel.Operand[T]{}, slots: map[*ir.Node]int{},
	}
	isStored := func(n *ir.Node) bool { return mem.of[n.ID] != nil }
	nodes, d := s.nodes, findAdamStep(s, isStored)
	if d != nil {
		nodes = slices.DeleteFunc(slices.Clone(nodes), func(n *ir.Node) bool { return slices.Contains(d.nodes, n) })
		e.uses[d.g]++
	}
	formulas := selectFormulas(nodes, func(n *ir.Node) bool { return isStored(n) || d != nil && n == d.g })
	var assigns []*ir.Node
	for _, n := range nodes {
		if n.Op == ir.Assign {
			assigns = append(assigns, n)
			e.uses[n.Args[0]]++
		}
	}
	for _, f := range formulas {
		e.pending[f.node] = true
		for _, arg := range f.args {
			e.uses[arg]++
		}
	}
	if s.head != nil {
		e.emitTerms(interval{0, depthOf(s.head)})
		e.finish(s.head)
	}
	for len(formulas) > 0 {
		for {
			i := slices.IndexFunc(assigns, func(n *ir.Node) bool { return n.Args[0] == e.tile && !readsVariable(formulas, n.Slot) })
			if i < 0 {
				break
			}
			e.assign(assigns[i])
			assigns = slices.Delete(assigns, i, i+1)
		}
		next := e.choose(formulas[:min(len(formulas), lookAhead)])
		e.emitFormula(formulas[next])
		copy(formulas[1:], formulas[:next])
		formulas = formulas[1:]
	}
	for _, n := range assigns {
		e.assign(n)
	}
	if d != nil {
		e.emitAdamStep(d)
	}
	return &e.tileCode
}

func readsVariable(formulas []formula, slot int) bool {
	isIt := func(n *ir.Node) bool { return n != nil && n.Op == ir.Variable && n.Slot == slot }
	return slices.ContainsFunc(formulas, func(f formula) bool { return isIt(f.scalar) || slices.ContainsFunc(f.args, isIt) })
}

// lookAhead keeps the time to compile a long stage linear.
const lookAhead = 64

// choose prefers a formula that is ready and continues from the tile. The first is always ready.
func (e *emitter[T]) choose(formulas []formula) int {
	if e.uses[e.tile] == 0 {
		return 0
	}
	return max(0, slices.IndexFunc(formulas, func(f formula) bool {
		return slices.Contains(f.args, e.tile) && !slices.ContainsFunc(f.args, func(n *ir.Node) bool { return e.pending[n] })
	}))
}

func (e *emitter[T]) emitFormula(f formula) {
	held := e.argToHold(f)
	var other *ir.Node
	if len(f.args) == 2 {
		other = f.args[1-held]
		// Only a load can spread a column, and an instruction takes only one scalar.
		if e.isColumn(other) || e.isScalar(other) && f.scalar != nil {
			e.load(other)
			e.spill()
		}
	}
	e.load(f.args[held])
	if e.uses[e.tile]--; e.uses[e.tile] > 0 {
		e.preserve()
	}
	if f.ops != nil {
		in := kernel.Instruction[T]{Op: f.ops[held]}
		switch {
		case other != nil && e.isScalar(other):
			in.Op, in.B = in.Op.WithScalar(), e.scalar(other)
		case other != nil:
			in.A = e.nextOperand(other)
		}
		if f.scalar != nil {
			in.B = e.scalar(f.scalar)
		}
		e.code = append(e.code, in)
	}
	if other != nil {
		e.uses[other]--
	}
	for _, arg := range f.args {
		e.release(arg)
	}
	e.finish(f.node)
}

// argToHold picks the argument to have in the tile: the one that is there, or else the one that
// is the worst as a memory operand.
func (e *emitter[T]) argToHold(f formula) int {
	last := len(f.args) - 1
	switch {
	case last == 0:
		return 0
	case e.isColumn(f.args[0]) != e.isColumn(f.args[1]):
		return slices.IndexFunc(f.args, e.isColumn)
	case f.scalar != nil && e.isScalar(f.args[0]) != e.isScalar(f.args[1]):
		return slices.IndexFunc(f.args, e.isScalar)
	case f.args[last] == e.tile || e.isScalar(f.args[0]) && f.args[0] != e.tile:
		return last
	}
	return 0
}

// finish records that the tile holds n, and stores it if a later stage needs it.
func (e *emitter[T]) finish(n *ir.Node) {
	e.tile = n
	delete(e.pending, n)
	if m := e.mem.of[n.ID]; m != nil {
		e.store(e.follow(m))
	}
}

func (e *emitter[T]) assign(n *ir.Node) {
	e.load(n.Args[0])
	e.uses[e.tile]--
	e.store(e.follow(e.mem.of[n.ID]))
}

func (e *emitter[T]) load(n *ir.Node) {
	if n == e.tile {
		return
	}
	if e.uses[e.tile] > 0 {
		e.preserve()
	}
	in := kernel.Instruction[T]{Op: kernel.Load}
	switch {
	case e.isScalar(n):
		in.Op, in.B = kernel.LoadScalar, e.scalar(n)
	case e.isColumn(n):
		in.Op, in.A = kernel.LoadColumn, e.nextOperand(n)
		in.A.Across = 0
	default:
		in.A = e.nextOperand(n)
	}
	e.code, e.tile = append(e.code, in), n
}

// preserve makes sure that the tile's value can be had again.
func (e *emitter[T]) preserve() {
	if e.tile.Op != ir.Const && e.mem.of[e.tile.ID] == nil {
		e.spill()
	}
}

func (e *emitter[T]) spill() {
	if _, ok := e.copies[e.tile]; !ok {
		e.slots[e.tile] = e.free.take()
		e.spills[len(e.code)] = e.slots[e.tile]
		e.store(kernel.Operand[T]{})
	}
}

func (e *emitter[T]) release(n *ir.Node) {
	if slot, ok := e.slots[n]; ok && e.uses[n] == 0 {
		e.free.release(slot)
		delete(e.slots, n)
	}
}

func (e *emitter[T]) store(to kernel.Operand[T]) {
	e.code = append(e.code, kernel.Instruction[T]{Op: kernel.Store, A: to})
	e.copies[e.tile] = to
}
