package graphfile

import (
	"cmp"
	"fmt"
	"math/bits"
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

// draft is a graph that matches some traces, and the ranges for which it is taken to hold.
type draft struct {
	*search
	start   []int
	ranges  []Range
	traces  []*trace // that the graph was fitted to
	checked []*trace // that it gives too. They may lack ops that do nothing at their sizes
	graph   *Graph
	tables  []*Table
}

// draftAround fits a graph to the nearest lengths of each symbol, and to some where all symbols differ from start.
func (s *search) draftAround(box []Range, start []int) (*draft, error) {
	first, err := s.declare(start)
	if err != nil {
		return nil, err
	}
	d := &draft{search: s, start: start, traces: []*trace{first}}
	if err := d.refit(d.traces); err != nil {
		return nil, err
	}
	traces := d.traces
	for symbol := range start {
		r, neighbours, err := d.vary(symbol, box[symbol])
		if err != nil {
			return nil, fmt.Errorf("its graph cannot be saved for any length of %s, since %w", s.Symbols[symbol], err)
		}
		d.ranges = append(d.ranges, r)
		traces = append(traces, neighbours...)
	}
	for _, shift := range []int{0, 1} {
		lengths := make([]int, len(start))
		for symbol, r := range d.ranges {
			lengths[symbol] = max(r.Min, r.Max-shift*(symbol%3)*r.Step)
		}
		if t, err := s.declare(lengths); err == nil && !slices.Contains(traces, t) {
			traces = append(traces, t)
		}
	}
	return d, d.refit(traces)
}

// neighbours is how many lengths beside the first a symbol needs, to show how numbers depend on it.
const neighbours = 3

// vary finds the least step by which a symbol can change, and the traces for the nearest lengths. A symbol that
// cannot be declared at another length keeps the one that it has.
func (d *draft) vary(symbol int, box Range) (_ Range, _ []*trace, err error) {
	length := d.start[symbol]
	for step := box.Step; step <= length; step += box.Step {
		if length%step != 0 {
			continue
		}
		r, traces := d.nearest(symbol, box, step)
		if len(traces) < neighbours {
			continue
		}
		_, _, failure := fit(d.Symbols, slices.Concat(d.traces, traces), d.search.tables, d.tolerance)
		if failure == nil {
			return r, traces, nil
		}
		err = cmp.Or(err, failure)
	}
	if err != nil {
		return Range{}, nil, err
	}
	return Range{length, length, box.Step}, nil, nil
}

// nearest declares the next longer lengths or, where those fail, the shorter ones.
func (d *draft) nearest(symbol int, box Range, step int) (r Range, traces []*trace) {
	r = Range{d.start[symbol], d.start[symbol], step}
	for _, direction := range []int{step, -step} {
		for length := d.start[symbol] + direction; len(traces) < neighbours && length > 1 && box.has(length); length += direction {
			t, err := d.declare(with(d.start, symbol, length))
			if err != nil {
				break
			}
			traces = append(traces, t)
			r.Min, r.Max = min(r.Min, length), max(r.Max, length)
		}
	}
	return r, traces
}

// refit replaces the graph if one fits the traces, and gives each of them again when it is built.
func (d *draft) refit(traces []*trace) error {
	fitted, tables, err := fit(d.Symbols, traces, d.search.tables, d.tolerance)
	if err != nil {
		return err
	}
	next := *d
	next.graph, next.tables, next.traces = fitted, tables, traces
	for _, t := range slices.Concat(traces, d.checked) {
		if err := next.check(t); err != nil {
			return fmt.Errorf("its saved form would differ from it: %w", err)
		}
	}
	*d = next
	return nil
}

func (d *draft) builder(lengths []int) *builder {
	return &builder{function: d.Function, graph: d.graph, tables: d.tables, lengths: lengths, float: ir.Float64}
}

func (d *draft) check(t *trace) error {
	built, err := d.builder(t.lengths).build()
	if err != nil {
		return err
	}
	return checkEqual(built, t, d.tolerance)
}

// isAffordable reports whether the graph's constants stay small at these lengths.
func (d *draft) isAffordable(lengths []int) bool {
	before, after := d.constantSizes(d.start), d.constantSizes(lengths)
	isSmall := func(old, grown int) bool { return grown <= max(old, largestConstant) }
	return slices.EqualFunc(before[:len(after)], after, isSmall)
}

// constantSizes goes as far as the graph can be built. Where that fails, another formula may still fit.
func (d *draft) constantSizes(lengths []int) []int {
	b := d.builder(lengths)
	b.measures = true
	_, _ = b.build()
	return b.constants
}

// admit reports whether the graph holds at some lengths, or can be made to.
func (d *draft) admit(lengths []int) bool {
	if !d.isAffordable(lengths) {
		return false
	}
	t, err := d.declare(lengths)
	switch {
	case err != nil:
		return false
	case slices.Contains(d.traces, t) || slices.Contains(d.checked, t):
		return true
	case d.check(t) != nil:
		return d.refit(append(slices.Clone(d.traces), t)) == nil
	}
	d.checked = append(d.checked, t)
	return true
}

// grow widens the ranges as far as the graph holds: first each alone, and then at the corners.
func (d *draft) grow(box []Range) {
	near := slices.Clone(d.ranges)
	for symbol := range d.ranges {
		r := &d.ranges[symbol]
		if r.Min == r.Max {
			continue
		}
		holds := func(steps int) bool { return d.admit(with(d.start, symbol, steps*r.Step)) }
		r.Max = r.Step * highest(r.Max/r.Step, box[symbol].Max/r.Step, r.Step, holds)
		r.Min = r.Step * lowest(r.Min/r.Step, (box[symbol].Min+r.Step-1)/r.Step, holds)
	}
	for !d.holdsAtTop(near) {
		for symbol, r := range d.ranges {
			d.ranges[symbol].Max = halved(r.Max, near[symbol])
		}
	}
	d.checkBottom(near)
}

// highest climbs the rungs from good up to a limit, all counted in steps, and returns the last that holds.
func highest(good, limit, step int, holds func(steps int) bool) int {
	for _, rung := range rungs {
		next := min(limit, rung/step|1)
		if next <= good {
			continue
		}
		if !holds(next) {
			return lastBefore(good, next, holds)
		}
		good = next
	}
	return good
}

// lastBefore bisects. A limit is mostly a round number, such as that of a table of positions, so it tries those first.
func lastBefore(good, bad int, holds func(int) bool) int {
	for bad-good > 1 {
		low := bits.Len(uint(good^(bad-1))) - 1
		middle := (bad - 1) >> low << low
		switch {
		case !holds(middle):
			bad = middle
		case middle+1 == bad || !holds(middle+1):
			return middle
		default:
			good = middle + 1
		}
	}
	return good
}

// lowest goes down from good to a limit. Short lengths are where special cases lie, so it tries the last few in turn.
func lowest(good, limit int, holds func(steps int) bool) int {
	for good > limit {
		next := max(limit, good/2)
		if next > 3 && holds(next) {
			good = next
			continue
		}
		if !holds(good - 1) {
			break
		}
		good--
	}
	return good
}

func halved(length int, near Range) int { return max(near.Max, length/2/near.Step*near.Step) }

// holdsAtTop checks the largest size that can be declared with all the symbols long at once.
func (d *draft) holdsAtTop(near []Range) bool {
	lengths := each(d.ranges, func(r Range) int { return r.Max })
	for !contain(near, lengths) {
		if d.isAffordable(lengths) {
			if _, err := d.declare(lengths); err == nil {
				return d.admit(lengths)
			}
		}
		for symbol, length := range lengths {
			lengths[symbol] = halved(length, near[symbol])
		}
	}
	return true
}

// checkBottom checks each set of symbols at their shortest, and gives up the shortest lengths until all hold.
func (d *draft) checkBottom(near []Range) {
	for set := 1; set < 1<<len(d.ranges); set++ {
		lengths, last := slices.Clone(d.start), -1
		for symbol, r := range d.ranges {
			if set>>symbol&1 == 1 && r.Min < near[symbol].Min {
				lengths[symbol], last = r.Min, symbol
			}
		}
		if last >= 0 && !d.admit(lengths) {
			d.ranges[last].Min += d.ranges[last].Step
			set = 0
		}
	}
}

// keep adds the graph to the function.
func (d *draft) keep() {
	d.graph.Ranges = d.ranges
	d.Graphs = append(d.Graphs, d.graph)
	d.search.tables = d.tables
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
