package graphfile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/weights"
	"gorgonia.org/tensor"
)

// Source is a function that can be declared at any size.
type Source struct {
	Declare Declaration
	Params  *weights.Set // packed

	Example      map[string]int // lengths at which it is known to work, if any are
	LargestPiece int            // see [Function]
}

const (
	mostSymbols = 8
	mostGraphs  = 16

	longest      = 1 << 20 // of the lengths that are tried
	largestPiece = 256     // of a batch whose rows are apart

	// largestConstant limits a length with which a constant grows, and so the time of saving and the size of the file.
	largestConstant = 1 << 18
)

// startingLengths are tried for all symbols at once, until the function can be declared.
var startingLengths = []int{16, 64, 8, 32, 4, 224, 256, 2, 1}

// rungs are the lengths at which a graph is checked, up to the first at which it is wrong.
var rungs = []int{67, 523, 4099, 32771, longest}

// Add adds a function. If it has no saved form, the file says why in its place.
func (f *File) Add(name string, source Source) {
	source.Params = source.Params.Packed() // which shares the weights
	source.Params.Seal()
	function := &Function{Name: name, LargestPiece: source.LargestPiece}
	s := &search{source: source, Function: function, tables: f.Tables, declared: map[string]declaration{}, tolerance: 0x1p-21}
	if source.Params.Dtype() == tensor.Float64 {
		s.tolerance = 0x1p-50
	}
	f.Version = Version
	if err := s.run(); err != nil {
		f.Functions = append(f.Functions, &Function{Name: name, Refusal: err.Error()})
		return
	}
	f.Functions = append(f.Functions, s.Function)
	f.Tables = s.tables
}

// search finds the graphs of a function.
type search struct {
	*Function
	source    Source
	tables    []*Table
	tolerance float64

	declared  map[string]declaration // by lengths
	constants []ir.Value             // which the traces share
}

type declaration struct {
	trace *trace
	err   error
}

func (s *search) run() error {
	start, err := s.start()
	if err != nil {
		return err
	}
	if s.LargestPiece > 0 {
		err = s.coverPieces(start)
	} else {
		err = s.cover(slices.Repeat([]Range{{1, longest, 1}}, len(start)), start)
	}
	s.describeOutputs()
	return err
}

// LengthsToTry lists ways to give each symbol a length, for a declaration that takes only some. The example, which
// is known to work, comes last, since its axes may be too short to show the network's structure.
func LengthsToTry(example map[string]int) (ways []func(symbol string) int) {
	for _, length := range startingLengths {
		ways = append(ways, func(string) int { return length })
	}
	return append(ways, func(symbol string) int { return max(1, example[symbol]) })
}

// start learns the function's inputs, and returns lengths at which it can be declared.
func (s *search) start() (_ []int, err error) {
	for _, lengthOf := range LengthsToTry(s.source.Example) {
		t, failure := s.trace(lengthOf)
		if failure == nil {
			return s.begin(t, lengthOf)
		}
		err = cmp.Or(err, failure)
	}
	return nil, fmt.Errorf("it could not be declared at any size that was tried: %w", err)
}

func (s *search) begin(t *trace, length func(string) int) ([]int, error) {
	s.Inputs, s.Outputs = t.inputs, slices.Clone(t.outputs)
	for _, input := range s.Inputs {
		for _, word := range input.Shape {
			if _, err := strconv.Atoi(word); err != nil && !slices.Contains(s.Symbols, word) {
				s.Symbols = append(s.Symbols, word)
			}
		}
	}
	if len(s.Symbols) > mostSymbols {
		return nil, fmt.Errorf("it has more than %d symbols", mostSymbols)
	}
	lengths := each(s.Symbols, length)
	s.remember(lengths, t, nil)
	for symbol, length := range lengths { // a short axis has its own graph, which says nothing about longer ones
		longer := with(lengths, symbol, max(length, startingLengths[0]))
		if _, err := s.declare(longer); err == nil {
			lengths = longer
		}
	}
	return lengths, nil
}

func (s *search) trace(lengthOf func(symbol string) int) (*trace, error) {
	return newTrace((*graph.Params)(s.source.Params), s.source.Declare, lengthOf)
}

func with(lengths []int, symbol, length int) []int {
	lengths = slices.Clone(lengths)
	lengths[symbol] = length
	return lengths
}

func (s *search) declare(lengths []int) (*trace, error) {
	if _, isKnown := s.declared[fmt.Sprint(lengths)]; !isKnown {
		t, err := s.trace(func(name string) int {
			if symbol := slices.Index(s.Symbols, name); symbol >= 0 {
				return lengths[symbol]
			}
			return 1 // the trace then has other inputs, and fits no other
		})
		s.remember(lengths, t, err)
	}
	d := s.declared[fmt.Sprint(lengths)]
	return d.trace, d.err
}

func (s *search) remember(lengths []int, t *trace, err error) {
	s.declared[fmt.Sprint(lengths)] = declaration{t, err}
	if err != nil {
		return
	}
	t.lengths = lengths
	for _, l := range t.leaves {
		if known := slices.IndexFunc(s.constants, func(c ir.Value) bool { return isSame(c, l.constant) }); known >= 0 {
			l.constant = s.constants[known]
		} else {
			s.constants = append(s.constants, l.constant)
		}
	}
}

// cover adds a graph for as much of a box as it can around some lengths, and further graphs for the shorter ones.
func (s *search) cover(box []Range, start []int) error {
	d, err := s.draftAround(box, start)
	if err != nil {
		return err
	}
	d.grow(box)
	d.keep()
	rest := slices.Clone(box)
	for symbol, r := range d.ranges {
		rest[symbol].Max = r.Max
	}
	for symbol, r := range d.ranges {
		shorter := slices.Clone(rest)
		shorter[symbol] = Range{box[symbol].Min, r.Min - r.Step, r.Step}
		for _, length := range slices.Compact([]int{r.Min - r.Step, r.Step}) {
			if len(s.Graphs) < mostGraphs && shorter[symbol].has(length) && s.cover(shorter, with(start, symbol, length)) == nil {
				break
			}
		}
		rest[symbol] = r
	}
	return nil
}

// coverPieces is cover for the powers of two, each of which is checked. One that no graph fits gets its own.
func (s *search) coverPieces(start []int) error {
	general, _ := s.draftAround([]Range{{1, largestPiece, 1}}, start)
	if general != nil {
		r := Range{start[0], start[0], 1}
		for r.Min > 1 && general.admit([]int{r.Min / 2}) {
			r.Min /= 2
		}
		for r.Max < largestPiece && general.admit([]int{r.Max * 2}) {
			r.Max *= 2
		}
		general.ranges = []Range{r}
		general.keep()
	}
	for _, rows := range []int{1, start[0]} {
		if s.graphFor([]int{rows}) != nil {
			continue
		}
		d, err := s.draftAround([]Range{{rows, rows, 1}}, []int{rows})
		if err != nil {
			return err
		}
		d.keep()
	}
	return nil
}

// describeOutputs names each axis of each output by what it was in all the traces that a graph is for.
func (s *search) describeOutputs() {
	for k := range s.Outputs {
		var shapes []ir.Shape
		var sizes [][]int
		for _, d := range s.declared {
			if d.err == nil && s.graphFor(d.trace.lengths) != nil && len(d.trace.outputs) == len(s.Outputs) {
				shapes = append(shapes, d.trace.graph.Outputs[k].Shape)
				sizes = append(sizes, d.trace.lengths)
			}
		}
		s.Outputs[k].Shape = s.describeShape(shapes, sizes)
	}
}

func (s *search) describeShape(shapes []ir.Shape, sizes [][]int) []string {
	words := []string{}
	for _, shape := range shapes {
		for len(words) < len(shape) {
			words = append(words, "?")
		}
	}
	for axis := range words {
		lengths := each(shapes, func(shape ir.Shape) int { return shape.Padded(len(words))[axis] })
		if slices.Min(lengths) == slices.Max(lengths) {
			words[axis] = strconv.Itoa(lengths[0])
			continue
		}
		for symbol, name := range s.Symbols {
			if slices.Equal(lengths, each(sizes, func(size []int) int { return size[symbol] })) {
				words[axis] = name
			}
		}
	}
	return words
}
