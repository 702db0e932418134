package main

import "fmt"

// maxRows is kernel.MaxRows: on x86, two base registers reach three rows each.
const maxRows = 6

// tier is a vector instruction set.
type tier struct {
	name      string
	letter    string // of its registers
	bytes     int
	registers int // that a description may use
	vectors   int // in a row of the widest tile
	*architecture
}

var tiers = []tier{
	{name: "avx2", letter: "Y", bytes: 32, registers: 16, vectors: 2, architecture: &amd64},
	{name: "avx512", letter: "Z", bytes: 64, registers: 32, vectors: 4, architecture: &amd64},
	{name: "neon", letter: "V", bytes: 16, registers: 30, vectors: 4, architecture: &arm64},
}

// spare returns the i'th register that no tile occupies.
func (t tier) spare(i int) string { return t.reg(maxRows*t.vectors + i) }

func (t tier) spares() int { return t.registers - maxRows*t.vectors }

func (t tier) reg(i int) string { return fmt.Sprint(t.letter, i) }

// regs returns so many registers in a row.
func (t tier) regs(first, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = t.reg(first + i)
	}
	return names
}

// architecture is what the tiers of one GOARCH share.
type architecture struct {
	goarch     string
	newEmitter func(*code) emitter
	r          general
	// macros defines A and B (a field of an operand), SCALAR (room for a number), NEXT and LOCATE.
	macros     string
	entryPoint string
	constantAt string // formats the operand for an offset into the file's constants
	// prologue returns what must run before body.
	prologue func(body string) string
}

// general names the general registers by their main use.
type general struct {
	// These last from handler to handler. Panel may be memory.
	instruction, row, panel string
	// These are free in each handler.
	first, cursor, pitch, depth, stepA, stepB, temp string
	// These belong to adam.go, but finishAdam frees the last four. Length may be memory.
	pending, length, w, m, squares, roots string
}
