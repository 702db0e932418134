package main

import (
	"fmt"
	"strings"
)

// vector is what an instruction is described against. Its operands are written as Go's assembler
// writes them on x86: a register, $number, or offset(base)(index*scale). The destination comes first.
type vector struct {
	*code
	emitter
}

// emitter turns a description into the instructions of one architecture.
type emitter interface {
	arithmetic
	addressing
}

// arithmetic works on vectors. Operands are registers, but the last may be memory.
type arithmetic interface {
	move(dst, x string)                 // dst may be memory, if x is not
	loadRow(dsts []string, base string) // loads vectors that follow each other
	broadcast(dst, at string)           // fills dst with the number at an address
	storeFirst(at, x string)            // stores one lane
	loadMasked(dst, mask, at string)    // loads the leading lanes where mask is set, and no others, which it clears

	zero(dst string)
	negate(dst, x string)
	sqrt(dst, x string)
	add(dst, x, y string)
	sub(dst, x, y string)
	mul(dst, x, y string)
	div(dst, x, y string)
	addProduct(dst, x, y string) // dst += x·y
	subProduct(dst, x, y string) // dst −= x·y
	mulAdd(dst, x, y string)     // dst = dst·x + y
	// addMultiples adds to each of sums the number at an address times the matching one of vectors.
	addMultiples(sums []string, at string, vectors []string, scratch string)

	// atLeast and atMost limit x by a bound that is not NaN. A NaN in x stays.
	atLeast(dst, bound, x string)
	atMost(dst, bound, x string)
	// maximum gives NaN if either operand is NaN.
	maximum(dst, x, y, scratch string)
	// where sets dst to value in the lanes where x and y satisfy p, and to 0 in the others.
	// Both y and value may be memory.
	where(dst, x string, p predicate, y, value string)
	// gate sets dst to x, but to 0 in the lanes where sign has its sign bit set.
	gate(dst, x, sign string)
	// scaleSubnormal prepares for a logarithm. In the lanes where x is subnormal, it scales x up by a
	// power of two, and sets e to minus that power, or to NaN if x is negative. Elsewhere e stays,
	// provided that it is not finite where x is 0 or less.
	scaleSubnormal(x, e, scratch, more string)

	and(dst, x, y string)
	or(dst, x, y string)
	addInt(dst, x, y string)
	shiftLeft(dst, x string, bits int)
	shiftRight(dst, x string, bits int)

	// swap exchanges each run of so many bytes with its neighbour.
	swap(dst, x string, bytes int)
	// moveSquare transposes a square. It may overwrite the tile and r.temp.
	moveSquare(s square)
}

// addressing works on the general registers. The last operand may be a number or memory, except
// where it is an index.
type addressing interface {
	set(dst, x string) // dst may be memory, if x is not
	set32(dst, at string)
	increase(dst, by string)
	decrease(dst, by string)
	multiply(dst, by string)
	setMultiple(dst, x string, factor int)
	setIndexed(dst, base, index string, scale int) // dst = base + index·scale
	setIfAtLeast(dst, value, x, y string)          // dst = value, if x ≥ y
	prefetch(at string)

	// rowsFrom addresses so many rows, from r.first on and r.pitch apart. It may overwrite r.temp.
	rowsFrom(count int) rows
	// numbersFrom is rowsFrom for a caller that reads only the first number of each row.
	numbersFrom(count int) rows

	jumpIf(x string, c condition, y, label string)
	jumpIfZero(x, label string)
	jumpIfResult(x string, c condition, label string) // compares with 0 an x that was just increased or decreased
	repeat(counter, label string)                     // counts down, and jumps unless that gives 0
	dispatch()                                        // jumps to the handler of r.instruction
}

// predicate compares lanes. Its value is the x86 code.
type predicate int

const (
	equal        predicate = 0x00
	notEqual     predicate = 0x04
	less         predicate = 0x11
	lessEq       predicate = 0x12
	notGreaterEq predicate = 0x19
	greaterEq    predicate = 0x1d
	greater      predicate = 0x1e
)

// condition compares signed integers.
type condition string

const (
	below    condition = "LT"
	notAbove condition = "LE"
	above    condition = "GT"
	notBelow condition = "GE"
	nonzero  condition = "NZ"
)

// rows addresses the rows of one operand.
type rows struct {
	at      func(row, i int) string // the i'th vector of a row
	advance func(by string)
}

// code is the text of one piece of assembly.
type code struct {
	*file
	lines []string
}

func (c *code) emit(format string, args ...any) {
	c.lines = append(c.lines, fmt.Sprintf(format, args...))
}

func (c *code) label(name string) { c.emit("%s:", name) }

func (c *code) jump(label string) { c.emit("JMP %s", label) }

// join makes the lines from the given one on count as one, so that interleaving cannot part them.
func (c *code) join(from int) {
	c.lines = append(c.lines[:from], strings.Join(c.lines[from:], "\n\t"))
}

func immediate(n int) string { return fmt.Sprint("$", n) }

func memory(offset any, base string) string { return fmt.Sprintf("%v(%s)", offset, base) }

func indexed(offset any, base, index string, scale int) string {
	return fmt.Sprintf("%v(%s)(%s*%d)", offset, base, index, scale)
}
