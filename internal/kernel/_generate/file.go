package main

import (
	"fmt"
	"slices"
	"strings"
)

// tile is a tile's size. Its vectors sit row by row in the lowest registers.
type tile struct{ rows, vectors int }

func (t tile) count() int { return t.rows * t.vectors }

// file collects the handlers of one tier and precision.
type file struct {
	tier
	precision precision
	text      strings.Builder
	table     map[string][]string // entries of the handler table, by op
	symbols   map[string]string   // by body, so that equal handlers are written once
	constants []uint64
}

func newFile(t tier, p precision) *file {
	return &file{tier: t, precision: p, table: map[string][]string{}, symbols: map[string]string{}}
}

// record returns the lines that describe emits.
func (f *file) record(describe func(v *vector)) []string {
	c := &code{file: f}
	describe(&vector{c, f.newEmitter(c)})
	return c.lines
}

// define writes a piece of assembly, unless an equal one exists, and returns its symbol.
func (f *file) define(name string, lines []string) string {
	body := "\t" + strings.Join(lines, "\n\t") + "\n"
	if _, ok := f.symbols[body]; !ok {
		f.symbols[body] = name + "<>(SB)"
		fmt.Fprintf(&f.text, "\nTEXT %s<>(SB), NOSPLIT|NOFRAME, $0\n%s", name, f.prologue(body)+body)
	}
	return f.symbols[body]
}

// register enters symbol in the table as the handler of op for one tile size.
func (f *file) register(op string, t tile, symbol string) {
	f.table[op] = append(f.table[op], fmt.Sprintf("HANDLER(const_%s, %d, %d, %s)\n", op, t.rows, t.vectors, symbol))
}

// handler defines op for one tile size.
func (f *file) handler(op string, t tile, describe func(v *vector)) {
	name := fmt.Sprintf("%s%dx%d", op, t.rows, t.vectors)
	f.register(op, t, f.define(name, append(f.record(describe), "NEXT")))
}

// bits returns a memory operand that holds pattern in every lane.
func (f *file) bits(pattern uint64) string {
	if f.precision.size == 4 {
		pattern = pattern&0xffffffff | pattern<<32
	}
	i := slices.Index(f.constants, pattern)
	if i < 0 {
		i, f.constants = len(f.constants), append(f.constants, pattern)
	}
	return fmt.Sprintf(f.constantAt, i*f.bytes)
}

// number returns a memory operand that holds x in every lane.
func (f *file) number(x float64) string { return f.bits(f.precision.pattern(x)) }

// contents returns the whole file. The assembler wants the table in the order of ops.
func (f *file) contents(ops []string) string {
	var out strings.Builder
	table := "·" + f.name + f.precision.name
	out.WriteString(header + includes + f.macros + f.text.String() + "\n")
	for i, pattern := range f.constants {
		for offset := 0; offset < f.bytes; offset += 8 {
			fmt.Fprintf(&out, "DATA constants<>+%d(SB)/8, $%#016x\n", i*f.bytes+offset, pattern)
		}
	}
	fmt.Fprintf(&out, "GLOBL constants<>(SB), RODATA|NOPTR, $%d\n\n", len(f.constants)*f.bytes)
	fmt.Fprintf(&out, "#define HANDLER(op, rows, vectors, code) "+
		"DATA %s+(((op*const_MaxRows+rows-1)*const_maxVectors+vectors-1)*8)(SB)/8, $code\n", table)
	for _, op := range ops {
		out.WriteString(strings.Join(f.table[op], ""))
	}
	fmt.Fprintf(&out, "GLOBL %s(SB), NOPTR, $(const_opCount*const_MaxRows*const_maxVectors*8)\n", table)
	return out.String()
}
