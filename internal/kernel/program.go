package kernel

import (
	"math"
	"slices"
	"unsafe"
)

// encoded is an instruction as the assembly reads it: steps are in bytes, and the tile size is
// part of the handler.
type encoded struct {
	handler       uintptr
	a, b          address
	depth         int
	masks         unsafe.Pointer // see tailMasks; for GemmAt and MulAt, the offsets of the rows
	terms         unsafe.Pointer
	rows, vectors int32
	op            Op
}

type address struct {
	base                      unsafe.Pointer
	down, across, pitch, step int
}

// Span is Count tiles in a line, each of the same Size in rows or vectors.
// First is the row, or the panel, of the first.
type Span struct{ First, Size, Count int }

// Program is a sequence of sweeps over tiles.
type Program[T Float] struct {
	tier     Tier
	handlers *handlers
	code     []encoded // ends in a halt
	roots    []T       // see adamOperands
	sliding  []slidingAddress
}

// NewProgram returns an empty program.
func NewProgram[T Float](tier Tier) *Program[T] {
	p := &Program[T]{tier: tier, handlers: handlersFor[T](tier)}
	p.emit(encoded{op: halt})
	return p
}

// Take returns the program so far, in no more memory than it needs, and leaves p empty to write another.
func (p *Program[T]) Take() *Program[T] {
	taken := *p
	taken.code = slices.Clone(p.code)
	p.code, p.roots = append(p.code[:0], p.code[len(p.code)-1]), nil
	return &taken
}

// Run runs the program. It allocates nothing.
func (p *Program[T]) Run() {
	if p.handlers != nil {
		runAssembly(&p.code[0])
	} else {
		runPortable[T](p.code, p.tier)
	}
}

// Pass runs Body on a line of tiles.
type Pass[T Float] struct {
	Body []Instruction[T]
	Span Span
}

// Sweep appends code that takes the panels in turn, and makes the passes down the rows of each.
// It panics if an operand would be overrun, which is a fault in the caller.
func (p *Program[T]) Sweep(panels Span, passes ...Pass[T]) {
	p.nest(nextPanel, nextRow, panels, passes)
}

// SweepAcross is like [Program.Sweep], but takes the rows in turn and passes across the panels.
func (p *Program[T]) SweepAcross(rows Span, passes ...Pass[T]) {
	p.nest(nextRow, nextPanel, rows, passes)
}

// nest writes two loops. Outside its loop a position is 0, and operands start at their first tile.
func (p *Program[T]) nest(outer, inner Op, span Span, passes []Pass[T]) {
	p.code = p.code[:len(p.code)-1]
	outerStart, postpones := len(p.code), false
	for _, pass := range passes {
		innerStart, panels, rows := len(p.code), span, pass.Span
		if outer == nextRow {
			panels, rows = rows, panels
		}
		for i := range pass.Body {
			in := &pass.Body[i]
			p.check(in, panels, rows)
			p.encode(in, panels, rows)
			postpones = postpones || in.Op == AdamStep
		}
		p.loop(inner, innerStart, pass.Span)
	}
	p.loop(outer, outerStart, span)
	if postpones {
		p.emit(encoded{op: finishAdam})
	}
	p.emit(encoded{op: halt})
}

// loop repeats the code from start on: it adds a.down to the position and jumps back by a.step
// until the position reaches depth, then resets it.
func (p *Program[T]) loop(op Op, start int, span Span) {
	step := 1
	if op == nextRow {
		step = span.Size
	}
	if span.Count > 1 {
		back := (len(p.code) - start) * int(unsafe.Sizeof(encoded{}))
		p.emit(encoded{op: op, a: address{down: step, step: back}, depth: step * span.Count})
	}
}

func (p *Program[T]) encode(in *Instruction[T], panels, rows Span) {
	offset := rows.First*in.A.Down + panels.First*in.A.Across
	a, b := in.A.at(rows.First, panels.First), in.B.at(rows.First, panels.First)
	e := encoded{op: in.Op, a: a.address(), b: b.address(), depth: in.Depth, rows: int32(rows.Size), vectors: int32(panels.Size)}
	switch in.Op {
	case Transpose:
		e.rows = int32(in.Rows)
	case GemmAt, MulAt, SumAt:
		encodeOffsets(&e, in, rows)
	case AdamStep:
		e.b.base = p.encodeAdam(in.Adam, offset)
	case Gather:
		panelBytes := p.tier.Vectors * p.tier.VectorBytes
		e.rows = int32(in.Rows)
		e.b = address{base: unsafe.Pointer(&in.Source.source), pitch: rows.First, across: panelBytes, step: panels.First * panelBytes}
		fallthrough
	case SumAcross, MaxAcross, Dot:
		e.masks = tailMasks[T](in.Op, in.Depth, Lanes[T](p.tier))
	}
	p.emit(e)
}

func (p *Program[T]) emit(e encoded) {
	switch {
	case p.handlers == nil:
	case e.op >= Transpose: // these do not depend on the tile's size
		e.handler = p.handlers[e.op][0][0]
	default:
		e.handler = p.handlers[e.op][e.rows-1][e.vectors-1]
	}
	p.code = append(p.code, e)
}

// tailMasks returns two vectors that turn the padding in a row's last vector into numbers that
// do not affect the reduction: the first is ANDed with it and the second ORed.
func tailMasks[T Float](op Op, depth, lanes int) unsafe.Pointer {
	mask := make([]T, 2*lanes)
	used := (depth-1)%lanes + 1
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&mask[0])), used*sizeOf[T]())
	copy(bytes, slices.Repeat([]byte{0xff}, len(bytes)))
	if op == MaxAcross {
		copy(mask[lanes+used:], slices.Repeat([]T{T(math.Inf(-1))}, lanes))
	}
	return unsafe.Pointer(&mask[0])
}

func (o Operand[T]) at(row, panel int) Operand[T] {
	o.Data = o.Data[row*o.Down+panel*o.Across:]
	return o
}

func (o Operand[T]) address() address {
	size := sizeOf[T]()
	return address{unsafe.Pointer(unsafe.SliceData(o.Data)), o.Down * size, o.Across * size, o.Pitch * size, o.Step * size}
}
